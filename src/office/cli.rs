//! The command line.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use jiff::civil::Date;

use crate::office::Office;
use crate::{dataset, demo, export, follow_up, import, joins, keys, report, review};

/// Keeps a screening programme's records, and follows its patients to the hospital.
///
/// It needs no network. Fovea is a screening aid, not a certified medical device.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The date to take for today, such as 2027-01-31
    #[arg(long, global = true, value_name = "DATE")]
    today: Option<Date>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make the programme's keys, their recovery copy, and the file that enrols a station
    Init(With<keys::InitArgs>),
    /// Take in sticks, backups, stations' data folders, rosters, grades and edited sheets
    Import(With<import::Args>),
    /// Write every station's records as CSV, JSON Lines, HTML, slips, FHIR or DHIS2 events
    Export(With<export::Args>),
    /// Make a folder in which a doctor grades photographs in a browser
    Review(With<review::Args>),
    /// Write the spreadsheet of who is due, or read it back
    FollowUp(With<follow_up::Args>),
    /// Write the spreadsheet of visits that may be one person's, for you to decide
    Joins(With<joins::Args>),
    /// Write a month's report, on one page and without identities
    Report(With<report::Args>),
    /// Write the doctor's grades as a data set for fovea-lab
    Dataset(With<dataset::Args>),
    /// Put the enrolment and the open referrals on a stick for the stations
    Stick(With<keys::StickArgs>),
    /// Sign a model pack, so that enrolled stations will install it
    Sign(With<keys::SignArgs>),
    /// Check that a recovery copy opens this programme's sticks
    CheckKey(With<keys::CheckArgs>),
    /// Write the key with which one station's sealed backup is restored
    RestoreKey(With<keys::RestoreArgs>),
    /// Make an office with a month of synthetic records, to try the commands on
    Demo(demo::Args),
}

#[derive(clap::Args)]
struct With<Args: clap::Args> {
    /// The office's folder
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    #[command(flatten)]
    args: Args,
}

impl<Args: clap::Args> With<Args> {
    fn open(self, today: Date, run: fn(&Office, Args) -> Result<()>) -> Result<()> {
        let office = Office::open(&self.data, today)?;
        run(&office, self.args)?;
        keys::remind(&office)
    }
}

pub fn run() -> Result<ExitCode> {
    let cli = Cli::parse();
    fovea_common::cli::start_log(false)?;
    let today = (cli.today).unwrap_or_else(|| jiff::ZonedDateTime::now().date());
    match cli.command {
        Command::Init(with) => keys::init(&Office::create(&with.data, today)?, with.args),
        Command::Import(with) => {
            let office = Office::create(&with.data, today)?;
            import::run(&office, with.args).and_then(|()| keys::remind(&office))
        }
        Command::Export(with) => with.open(today, export::run),
        Command::Review(with) => with.open(today, review::run),
        Command::FollowUp(with) => with.open(today, follow_up::run),
        Command::Joins(with) => with.open(today, joins::run),
        Command::Report(with) => with.open(today, report::run),
        Command::Dataset(with) => with.open(today, dataset::run),
        Command::Stick(with) => with.open(today, keys::write_stick),
        Command::Sign(with) => with.open(today, keys::sign),
        Command::CheckKey(with) => with.open(today, keys::check),
        Command::RestoreKey(with) => with.open(today, keys::write_restore_key),
        Command::Demo(args) => demo::run(args, today),
    }?;
    Ok(ExitCode::SUCCESS)
}
