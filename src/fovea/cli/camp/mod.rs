//! The commands of a camp day.

mod backup;
mod doctor;
mod enrol;
mod export;
mod install_model;
mod run;

use std::path::PathBuf;
use std::process::ExitCode;

use fovea::station::Config;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the station: screen photographs as they arrive, show the results and keep records
    Run(run::Args),
    /// Write the records as CSV, JSON Lines, an HTML report, FHIR or DHIS2 events
    Export(export::Args),
    /// Copy the records and photographs to a folder, or bring the copy there up to date
    Backup(backup::Args),
    /// Fill a new data folder from a backup
    Restore(backup::RestoreArgs),
    /// Delete the photographs of closed days that a backup holds; their records stay
    Purge(backup::Args),
    /// Check the model, display, serial port, camera, storage and clock, and say how to mend each
    ///
    /// It can run beside the station. The exit status is 1 if any part failed; a warning is not a
    /// failure.
    Doctor(run::Args),
    /// Verify a model pack and make it the station's; a bad one leaves the old in use
    InstallModel(install_model::Args),
    /// Join a programme: seal backups and sticks to its office, and install only its packs
    Enrol(enrol::Args),
}

/// The options that find a station's records.
#[derive(clap::Args)]
struct Location {
    /// The configuration [default: /etc/fovea/fovea.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The records' folder [default: /var/lib/fovea if it exists, else ~/.local/share/fovea]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

impl Location {
    fn config(self) -> anyhow::Result<Config> {
        let mut config = Config::load(self.config.as_deref())?;
        config.data = self.data.unwrap_or(config.data);
        Ok(config)
    }
}

pub fn run(command: Command) -> anyhow::Result<ExitCode> {
    // Also covers what the capture command writes.
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
    match command {
        Command::Run(args) => run::run(args),
        Command::Export(args) => export::run(args),
        Command::Backup(args) => backup::back_up(args),
        Command::Restore(args) => backup::restore(args),
        Command::Purge(args) => backup::purge(args),
        Command::Doctor(args) => doctor::run(args),
        Command::InstallModel(args) => install_model::run(args),
        Command::Enrol(args) => enrol::run(args),
    }
}
