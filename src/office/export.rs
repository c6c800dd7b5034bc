//! `fovea-office export`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use fovea_common::cli::one_of;
use fovea_common::files::write_output;
use fovea_records::export::{CombinedExport, ExportError, Format, Wording};
use fovea_records::{Combined, DayFilter, Referral, Store};
use jiff::civil::{Date, date};

use crate::office::Office;
use crate::progress;

#[derive(clap::Args)]
pub struct Args {
    /// What to write
    #[arg(long, ignore_case = true, value_parser = one_of(Format::ALL.map(|format| (format, format.description()))))]
    format: Format,
    /// The first date, such as 2027-01-01
    #[arg(long, value_name = "DATE")]
    from: Option<Date>,
    /// The last date
    #[arg(long, value_name = "DATE")]
    to: Option<Date>,
    /// The file to write, or a folder for it [default: standard output]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

pub fn run(office: &Office, args: Args) -> Result<()> {
    let (first, last) = (
        args.from.unwrap_or(date(1, 1, 1)),
        args.to.unwrap_or(Date::MAX),
    );
    ensure!(first <= last, "--from {first} is after --to {last}");
    let days = match args.from.or(args.to) {
        None => DayFilter::All,
        Some(_) => {
            let visits = office.visits()?.into_iter().flat_map(|station| station.1);
            let undated = visits.filter(|visit| !visit.is_dated).count();
            if undated > 0 {
                log::warn!(
                    "visits that may be missed by date, since a station's clock was not set: {undated}"
                );
            }
            DayFilter::Between(first, last)
        }
    };
    let stores = office.copies()?.into_values().flatten();
    let stores = stores
        .map(|copy| office.store(&copy))
        .collect::<Result<Vec<_>>>()?;
    let _reading = (stores.iter().map(Store::begin_reading)).collect::<Result<Vec<_>, _>>()?;
    let export = CombinedExport {
        records: &Combined::of(stores.iter().collect())?,
        days,
        roster: &office.roster()?,
        dhis2: &office.settings.dhis2,
        wording: Wording {
            referral: Referral {
                deadlines: office.settings.deadlines(),
                hospital: &office.settings.referral.hospital,
                clinic_days: &office.settings.referral.clinic_days,
            },
            ..Wording::default()
        },
        has_findings: true,
    };
    let write = |out: &mut dyn Write| match export.write(args.format, out) {
        // As a plain I/O error, so that `main` knows a closed pipe.
        Err(ExportError::Write(error)) => Err(error.into()),
        written => anyhow::Ok(written.map(|()| out.flush())??),
    };
    let Some(mut path) = args.out else {
        return write(&mut BufWriter::new(std::io::stdout().lock()));
    };
    if path.is_dir() {
        path.push(args.format.file_name());
    }
    office.check_output_of_names(&path)?;
    let _bar = progress::bar("Exporting", None);
    write_output(&path, |file| write(file))
        .with_context(|| format!("cannot write {}", path.display()))
}
