//! Exports and backups on the USB stick.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use fovea_board::storage::Stick;
use fovea_common::files::{create_private_folder, write_durably};
use fovea_records::export::{Export, Format, Roster};
use fovea_records::{DayFilter, Store};
use serde_json::Value;

use super::{Config, StickResult, StickTask, StickWarning};

/// In a day's folder, says that the day was closed when it was written, and that all went well.
const CLOSED_MARK: &str = "closed";
/// Spreadsheets save Unicode text as the second. The last is found so that its fault is shown.
const ROSTERS: [&str; 3] = ["roster.csv", "roster.txt", "roster.xlsx"];
/// The columns that say who was seen and with what result. The first is the record's UUID.
const FACTS: [&str; 7] = [
    "id",
    "patient",
    "result",
    "urgency",
    "right",
    "left",
    "photographs",
];

impl Config {
    pub(super) fn find_stick(&self) -> Option<Stick> {
        Stick::remount(&self.stick);
        let others = [&self.watch[..], std::slice::from_ref(&self.data)].concat();
        Stick::at(&self.stick, &others)
    }
}

pub(super) fn carry_out(task: StickTask, config: &Config) -> (StickResult, Option<StickWarning>) {
    let Some(stick) = config.find_stick() else {
        return (StickResult::NoStick, None);
    };
    let written = write(task, stick.path(), config);
    // After a failure too, since the worker will pull it.
    let ejected = stick.eject();
    match written.and_then(|warning| Ok(ejected.and(Ok(warning))?)) {
        Ok(warning) => (StickResult::SafeToPull, warning),
        Err(error) => {
            log::error!("USB stick: {error:#}");
            (StickResult::Failed, None)
        }
    }
}

fn write(task: StickTask, stick: &Path, config: &Config) -> anyhow::Result<Option<StickWarning>> {
    let store = Store::open(&config.data)?;
    // Named by the records, so that several stations can share a stick.
    let folder = stick.join(store.short_name()?);
    if task == StickTask::Export {
        let on_stick = ROSTERS
            .map(|name| stick.join(name))
            .into_iter()
            .find(|roster| roster.exists());
        let roster = on_stick
            .or(config.roster.clone())
            .map(|path| Roster::open(&path))
            .unwrap_or_default();
        roster
            .faults()
            .iter()
            .for_each(|fault| log::warn!("{fault}"));
        export(&store, &roster, &folder, config)?;
        return Ok((!roster.faults().is_empty()).then_some(StickWarning::Roster));
    }
    let backup = folder.join("backup");
    let copied = store.back_up(&backup)?;
    if copied.left > 0 {
        log::warn!(
            "{} photographs are missing or damaged on the card, and not in the backup",
            copied.left
        );
    }
    for elsewhere in store.only_elsewhere(DayFilter::All, &backup)? {
        log::warn!("{elsewhere}");
    }
    if task == StickTask::Purge {
        let purged = store.purge(&backup)?;
        ensure!(
            purged.left <= copied.left,
            "{} photographs did not read back from the stick and were kept",
            purged.left
        );
    }
    Ok((copied.left > 0).then_some(StickWarning::Photographs))
}

fn export(store: &Store, roster: &Roster, folder: &Path, config: &Config) -> anyhow::Result<()> {
    let language = config.language()?;
    for (day, is_closed) in store.days()? {
        let export = Export {
            store,
            days: DayFilter::Number(day),
            roster,
            dhis2: &config.dhis2,
            wording: language.results(),
        };
        let folder = folder_of(day, store, folder)?;
        let (mark, mut table) = (folder.join(CLOSED_MARK), Vec::new());
        // Written again, a purged day's report would lose its pictures, so only a change calls for that.
        export.write(Format::Csv, &mut table)?;
        if mark.exists() && facts(&read(&folder, Format::Csv)) == facts(&table) {
            continue;
        }
        create_private_folder(&folder)?;
        let _ = fs::remove_file(&mark);
        for format in Format::ALL {
            write_durably(&folder.join(format.file_name()), |file| {
                export.write(format, file)
            })?;
        }
        if is_closed && roster.faults().is_empty() {
            write_durably(&mark, |_| std::io::Result::Ok(()))?;
        }
    }
    Ok(())
}

/// After a restore a day's number comes again, and its folder may hold the only copy of the first.
fn folder_of(day: u32, store: &Store, station: &Path) -> anyhow::Result<PathBuf> {
    let mut folder = station.join(format!("day-{day:04}"));
    for turn in 2.. {
        let (table, lines) = (read(&folder, Format::Csv), read(&folder, Format::Jsonl));
        let captures = serde_json::Deserializer::from_slice(&lines)
            .into_iter::<Value>()
            .map_while(Result::ok);
        let captures = captures.filter_map(|line| line["record"]["id"].as_str().map(String::from));
        let visits = facts(&table)
            .into_iter()
            .filter_map(|row| row.into_iter().next());
        let known = visits.chain(captures).map(|id| store.has_record(&id));
        if !known.collect::<Result<Vec<_>, _>>()?.contains(&false) {
            break;
        }
        folder = station.join(format!("day-{day:04}-{turn}"));
    }
    Ok(folder)
}

fn read(folder: &Path, format: Format) -> Vec<u8> {
    fs::read(folder.join(format.file_name())).unwrap_or_default()
}

/// The [`FACTS`] of each row of a CSV export.
fn facts(table: &[u8]) -> Vec<Vec<String>> {
    let mut table = csv::Reader::from_reader(table);
    let headings = table.headers().cloned().unwrap_or_default();
    let columns = FACTS.map(|fact| headings.iter().position(|heading| heading == fact));
    let cells = |row: csv::StringRecord| {
        columns
            .iter()
            .filter_map(|column| Some(row.get((*column)?)?.to_owned()))
            .collect()
    };
    table.into_records().flatten().map(cells).collect()
}
