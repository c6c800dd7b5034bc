//! `fovea enrol`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

use super::Location;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    location: Location,
    /// End the enrolment, so that sticks are no longer sealed
    #[arg(long, conflicts_with = "file")]
    leave: bool,
    /// The office's file [default: fovea-enrolment.json at the top of the USB stick]
    file: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.location.config()?;
    if args.leave {
        config.leave_office()?;
        println!("This station is not enrolled. Anyone can read what it writes to a stick.");
    } else {
        let office = (config.enrol(args.file.as_deref())).context("nothing was changed")?;
        println!("This station's backups and sticks are sealed to office {office}.");
    }
    Ok(ExitCode::SUCCESS)
}
