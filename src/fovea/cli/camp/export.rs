//! `fovea export`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use fovea::export::{Export, ExportError, Format, Roster};
use fovea::record::{DayFilter, Store};
use fovea_common::files::{private_file, write_durably};

use super::Location;
use crate::cli::choice::one_of;

const FORMATS: [(Format, &str); 5] = [
    (Format::Csv, "A row for each patient, for a spreadsheet"),
    (Format::Jsonl, "A JSON object for each photograph"),
    (
        Format::Html,
        "A report with the referral list, photographs and slips",
    ),
    (Format::Fhir, "A FHIR R4 transaction bundle"),
    (Format::Dhis2, "DHIS2 tracker events"),
];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    location: Location,
    /// What to write
    #[arg(long, ignore_case = true, value_parser = one_of(&FORMATS))]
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
    let roster = args
        .roster
        .or(config.roster.clone())
        .map(|path| Roster::open(&path))
        .unwrap_or_default();
    roster
        .faults()
        .iter()
        .for_each(|fault| log::warn!("{fault}"));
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
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ensure!(
        !name.starts_with("records.db") && name != "journal",
        "{} would replace the records",
        path.display()
    );
    // A link, pipe or device is written through, not replaced.
    let written = if path.symlink_metadata().is_ok_and(|file| !file.is_file()) {
        private_file()
            .truncate(true)
            .open(&path)
            .map_err(Into::into)
            .and_then(|file| write(&mut BufWriter::new(file)))
    } else {
        write_durably(&path, |file| write(file))
    };
    written.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(ExitCode::SUCCESS)
}
