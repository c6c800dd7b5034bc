//! `fovea export`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use fovea::export::{Export, ExportError, Format};
use fovea::record::{DayFilter, Store};
use fovea_common::files::write_output;

use super::Location;
use fovea_common::cli::one_of;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    location: Location,
    /// What to write
    #[arg(long, ignore_case = true, value_parser = one_of(Format::ALL.map(|format| (format, format.description()))))]
    format: Format,
    /// The file to write, or a folder for it [default: standard output]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Only one day: a date such as 2026-06-02, the day's number, or "last"
    #[arg(long)]
    day: Option<DayFilter>,
    /// A CSV file with the columns ID, name, phone and village
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.location.config()?;
    let roster = config.roster_or(args.roster);
    let (store, language) = (Store::open(&config.data)?, config.language()?);
    let export = Export {
        store: &store,
        days: args.day.unwrap_or_default(),
        roster: &roster,
        dhis2: &config.dhis2,
        wording: language.results(),
    };
    if !export.store.has_records(export.days)? {
        log::warn!(
            "there are no records{}",
            if args.day.is_some() {
                " for that day"
            } else {
                " yet"
            }
        );
    }
    let write = |out: &mut dyn Write| -> anyhow::Result<()> {
        // As a plain I/O error, so that `main` knows a closed pipe.
        export
            .write(args.format, out)
            .map_err(|error| match error {
                ExportError::Write(error) => anyhow::Error::from(error),
                other => other.into(),
            })?;
        Ok(out.flush()?)
    };
    let Some(mut path) = args.out else {
        return write(&mut BufWriter::new(std::io::stdout().lock())).and(Ok(ExitCode::SUCCESS));
    };
    if path.is_dir() {
        path.push(args.format.file_name());
    }
    config.check_may_write_plainly(&path)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ensure!(
        !name.starts_with("records.db") && name != "journal",
        "{} would replace the records",
        path.display()
    );
    write_output(&path, |file| write(file))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(ExitCode::SUCCESS)
}
