//! `fovea doctor`.

use std::io::{self, Write};
use std::process::ExitCode;

use fovea::station::doctor::{Health, examine};

use super::run::Args;

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (config, engine) = args.into_parts();
    engine.start_threads()?;
    let mut has_failed = false;
    let mut report = |(part, health): (&str, Health)| {
        has_failed |= matches!(health, Health::Failed(_));
        let (mark, trouble) = match health {
            Health::Good(found) => return writeln!(io::stdout(), "ok    {part:<9}{found}"),
            Health::Warning(trouble) => ("warn", trouble),
            Health::Failed(trouble) => ("FAIL", trouble),
        };
        let lines = format!("{}\n{}", trouble.cause.trim_end(), trouble.remedy);
        let indented = lines.replace('\n', &format!("\n{:15}", ""));
        writeln!(io::stdout(), "{mark}  {part:<9}{indented}")
    };
    match config {
        Ok(config) => examine(&config, engine.model.as_deref()).try_for_each(&mut report)?,
        Err(error) => report(("settings", Health::failed(error, "Correct that file.")))?,
    }
    Ok(ExitCode::from(u8::from(has_failed)))
}
