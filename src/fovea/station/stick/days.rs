//! Each day's exports on a stick that is not sealed.

use std::fs;
use std::path::{Path, PathBuf};

use fovea_common::files::{create_private_folder, write_durably};
use fovea_records::export::{Export, Format, Roster};
use fovea_records::{DayFilter, Store};
use serde_json::Value;

use crate::station::Config;

/// In a day's folder, says that the day was closed when it was written, and that all went well.
const CLOSED_MARK: &str = "closed";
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

pub(super) fn export(
    store: &Store,
    roster: &Roster,
    folder: &Path,
    config: &Config,
) -> anyhow::Result<()> {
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
