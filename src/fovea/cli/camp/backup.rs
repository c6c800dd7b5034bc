//! `fovea backup`, `fovea restore` and `fovea purge`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use fovea::record::{DayFilter, Store, Tally};
use fovea_records::{Source, seal::Key};

use super::Location;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    location: Location,
    /// The backup's folder
    #[arg(value_name = "BACKUP")]
    backup: PathBuf,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    #[command(flatten)]
    args: Args,
    /// For a sealed backup, the file that `fovea-office restore-key` wrote
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

pub fn back_up(args: Args) -> anyhow::Result<ExitCode> {
    let store = Store::open(&args.location.config()?.data)?;
    let tally = store.back_up(&args.backup).context("the backup failed")?;
    for elsewhere in store.only_elsewhere(DayFilter::All, &args.backup)? {
        println!("This backup lacks {elsewhere}");
    }
    match Source::is_sealed(&args.backup) {
        true => println!("The backup is sealed to the office."),
        false => log::warn!("this station is not enrolled, so anyone can read its backup"),
    }
    Ok(report(
        tally,
        "The records are backed up. Photographs",
        "are missing or damaged in the data folder",
    ))
}

pub fn restore(RestoreArgs { args, key }: RestoreArgs) -> anyhow::Result<ExitCode> {
    let data = args.location.config()?.data;
    let restored = match key.filter(|_| Source::is_sealed(&args.backup)) {
        Some(file) => {
            let key = Key::open(&file).with_context(|| file.display().to_string())?;
            Store::restore_sealed(&args.backup, &data, &key)
        }
        None => Store::restore(&args.backup, &data),
    };
    let tally = restored.context("nothing was restored")?;
    Ok(report(
        tally,
        "The records are restored. Photographs",
        "are missing or damaged in the backup",
    ))
}

pub fn purge(args: Args) -> anyhow::Result<ExitCode> {
    let tally = Store::open(&args.location.config()?.data)?
        .purge(&args.backup)
        .context("the purge stopped")?;
    Ok(report(
        tally,
        "Photographs of closed days purged",
        "are not in the backup yet, and were kept",
    ))
}

fn report(tally: Tally, done: &str, left: &str) -> ExitCode {
    println!("{done}: {}", tally.done);
    if tally.left == 0 {
        return ExitCode::SUCCESS;
    }
    eprintln!("fovea: photographs that {left}: {}", tally.left);
    ExitCode::FAILURE
}
