//! `fovea-office import`.

mod files;
mod gaps;
mod station;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fovea_common::files::is_within;
use fovea_records::Source;

use crate::keys;
use crate::office::Office;
use crate::programme::Programme;

/// A folder of sticks has its backups this far down.
const DEEPEST: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// Sticks, backups, data folders, rosters, the doctor's grades, or edited sheets
    #[arg(required = true, value_name = "SOURCE")]
    pub sources: Vec<PathBuf>,
}

/// Each source is taken whole or not at all, and one that fails does not hold up the rest.
pub fn run(office: &Office, args: Args) -> Result<()> {
    let (mut failures, mut has_records) = (0, false);
    let mut attempt = |path: &Path, taken: Result<()>| {
        if let Err(error) = taken {
            failures += 1;
            eprintln!("fovea-office: {}: {error:#}", path.display());
        }
    };
    // Grades and sheets may be about visits that come in the same command.
    let (folders, mut loose): (Vec<_>, Vec<_>) =
        args.sources.into_iter().partition(|path| path.is_dir());
    for folder in &folders {
        let found = match search(office, folder) {
            Ok(found) => found,
            Err(error) => {
                attempt(folder, Err(error));
                continue;
            }
        };
        for records in &found.records {
            has_records = true;
            attempt(records, station::take(office, records));
        }
        for (station, days) in &found.exports {
            attempt(station, gaps::check_exports(office, station, days));
        }
        for roster in &found.rosters {
            attempt(roster, files::take_from_stick(office, roster));
        }
        loose.extend(found.files);
        if found
            .records
            .iter()
            .any(|records| Source::is_sealed(records))
        {
            keys::warn_of_copy(folder);
        }
    }
    for file in &loose {
        attempt(file, files::take(office, file));
    }
    if has_records {
        gaps::print(office)?;
        let doubts = Programme::of(office)?.people.doubts.len();
        if doubts > 0 {
            println!(
                "Visits that may be one person's, and were not joined: {doubts}. Settle them with `fovea-office joins`."
            );
        }
    }
    ensure!(
        failures == 0,
        "sources that were not taken in full: {failures}"
    );
    Ok(())
}

#[derive(Default)]
struct Found {
    records: Vec<PathBuf>,
    /// Each station's folder that has days' exports, with their numbers.
    exports: std::collections::BTreeMap<PathBuf, Vec<u32>>,
    rosters: Vec<PathBuf>,
    /// Grades and sheets.
    files: Vec<PathBuf>,
}

fn is_sheet(name: &str) -> bool {
    name.starts_with("follow-up")
        && [".xlsx", ".xls", ".ods", ".csv"]
            .iter()
            .any(|ending| name.ends_with(ending))
}

fn search(office: &Office, folder: &Path) -> Result<Found> {
    ensure!(
        !is_within(folder, &office.folder) || !is_within(&office.folder, folder),
        "it is this office's own folder"
    );
    folder.read_dir().context("it cannot be read")?;
    let mut found = Found::default();
    let is_passed_over = |name: &str| {
        // A station sets damaged records aside, and a Mac or Windows keeps deleted files.
        name == "photographs" || name.starts_with("damaged-") || name.starts_with(['.', '$'])
    };
    let walk = walkdir::WalkDir::new(folder)
        .min_depth(1)
        .max_depth(DEEPEST)
        .sort_by_file_name();
    let entries = walk.into_iter().filter_entry(|entry| {
        !is_passed_over(&entry.file_name().to_string_lossy()) && !Office::is_in(entry.path())
    });
    for entry in entries.flatten() {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let parent = entry.path().parent().unwrap_or(folder).to_owned();
        let day = name.strip_prefix("day-").and_then(|day| day.parse().ok());
        if Source::is_marked_by(entry.file_name()) && !found.records.contains(&parent) {
            found.records.push(parent);
        } else if let Some(day) = day.filter(|_| entry.file_type().is_dir()) {
            found.exports.entry(parent).or_default().push(day);
        } else if ["roster.csv", "roster.txt", "roster.xlsx", "roster.ods"].contains(&&*name) {
            found.rosters.push(entry.into_path());
        } else if name.starts_with(crate::grades::KIND) && name.ends_with(".json")
            || is_sheet(&name)
        {
            found.files.push(entry.into_path());
        }
    }
    if found.records.is_empty()
        && found.exports.is_empty()
        && found.rosters.is_empty()
        && found.files.is_empty()
    {
        bail!("it holds no station's records, roster, grades or follow-up sheet");
    }
    Ok(found)
}
