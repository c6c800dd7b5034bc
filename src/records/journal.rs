//! A second copy of every row, in a file that is only appended to.
//!
//! SQLite takes a flipped bit in its log for the log's end, and checks no row's contents. The
//! journal shows what it has lost or altered, and the records are rebuilt from it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use fovea_common::files::{private_file, write_durably};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::Digest;
use super::error::Result;
use super::rows::{Row, TABLES};

pub(super) const JOURNAL: &str = "journal";
const CHECK_LENGTH: usize = 16;
/// In place of a number, since a purge is not one of the station's writes.
const PURGE: i64 = -1;

/// One line: the rows that a write added or altered.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    /// The UUID of the records.
    pub(super) station: String,
    /// The write's number. A journal opens with all the rows so far, under one number.
    pub(super) serial: i64,
    pub(super) rows: Vec<Row>,
}

impl Entry {
    fn line(&self) -> String {
        let text = serde_json::json!(self).to_string();
        format!("{} {text}", check(text.as_bytes()))
    }

    /// `None` for a line that is cut short or damaged.
    pub(super) fn parse(line: &[u8]) -> Option<Self> {
        let (sum, text) = (line.get(..CHECK_LENGTH)?, line.get(CHECK_LENGTH + 1..)?);
        (check(text).as_bytes() == sum).then(|| serde_json::from_slice(text).ok())?
    }
}

fn check(text: &[u8]) -> String {
    Digest::of(text).to_string()[..CHECK_LENGTH].into()
}

/// The sound entries of a data folder's journal, of those within its last `bytes`.
pub(super) fn entries(folder: &Path, bytes: u64) -> impl Iterator<Item = Entry> + use<> {
    let file = File::open(folder.join(JOURNAL)).and_then(|mut file| {
        file.seek(SeekFrom::Start(
            file.metadata()?.len().saturating_sub(bytes),
        ))?;
        Ok(BufReader::new(file).split(b'\n').map_while(io::Result::ok))
    });
    file.into_iter()
        .flatten()
        .filter_map(|line| Entry::parse(&line))
}

/// Every command asks, so it reads little more than it must. A purge leaves long lines to pass over.
pub(super) fn last_entry(folder: &Path) -> Option<Entry> {
    let tails = [16 << 10, 256 << 10, 4 << 20, 64 << 20, u64::MAX];
    tails.into_iter().find_map(|bytes| {
        entries(folder, bytes)
            .filter(|entry| entry.serial != PURGE)
            .last()
    })
}

/// The UUID of the records, the number of their last write, and its line.
pub(super) fn position(db: &Connection) -> rusqlite::Result<(String, i64, Option<String>)> {
    db.query_one("SELECT id, serial, last_entry FROM station", [], |row| {
        row.try_into()
    })
}

/// Numbers the write that is under way, and gives its line.
pub(super) fn note_write(db: &Connection) -> Result<String> {
    let (station, last, _) = position(db)?;
    let mut entry = Entry {
        station,
        serial: last + 1,
        rows: Vec::new(),
    };
    for table in TABLES {
        let touched = format!("number IN (SELECT number FROM touched WHERE name = '{table}')");
        Row::each(db, table, &touched, |row| {
            entry.rows.push(row);
            Ok(())
        })?;
    }
    let line = entry.line();
    db.execute("DELETE FROM touched", [])?;
    db.execute(
        "UPDATE station SET serial = ?1, last_entry = ?2",
        (entry.serial, &line),
    )?;
    Ok(line)
}

/// Notes captures as purged, within the write that marks them so.
pub(super) fn note_purge(db: &Connection, folder: &Path, which: &str) -> Result<()> {
    let mut entry = Entry {
        station: position(db)?.0,
        serial: PURGE,
        rows: Vec::new(),
    };
    Row::each(db, "captures", which, |row| {
        entry.rows.push(row);
        Ok(())
    })?;
    Journal::within(folder).append(&entry.line());
    Ok(())
}

/// The station's hold on the journal.
pub(super) struct Journal {
    path: PathBuf,
    /// Lines that the card has refused so far.
    unwritten: String,
    pub(super) is_flushed: bool,
}

impl Journal {
    fn within(folder: &Path) -> Self {
        Self {
            path: folder.join(JOURNAL),
            unwritten: String::new(),
            is_flushed: true,
        }
    }

    /// Brings the journal level with the database, and starts noting the rows that change.
    pub(super) fn resume(db: &Connection, folder: &Path) -> Result<Self> {
        let mut journal = Self::within(folder);
        let (station, serial, line) = position(db)?;
        let last = last_entry(folder).filter(|last| last.station == station);
        match (last.map(|last| serial - last.serial), line) {
            (Some(0), _) => {}
            // The power failed between the two writes.
            (Some(1), Some(line)) => journal.append(&line),
            _ => begin(db, folder),
        }
        let mut sql = "CREATE TEMP TABLE touched (name TEXT, number INTEGER);".to_owned();
        for (table, event) in TABLES
            .iter()
            .flat_map(|table| [(table, "INSERT"), (table, "UPDATE")])
        {
            // Each write looks its setup up by way of an update that changes nothing.
            if (*table, event) != ("setups", "UPDATE") {
                sql += &format!(
                    "CREATE TEMP TRIGGER {table}_{event} AFTER {event} ON main.{table}
                     BEGIN INSERT INTO touched VALUES ('{table}', new.number); END;"
                );
            }
        }
        db.execute_batch(&sql)?;
        Ok(journal)
    }

    /// The write is in the database by now, so a failure here loses nothing and is made up later.
    pub(super) fn append(&mut self, line: &str) {
        // The break comes first, to end any line that a power cut left unfinished.
        self.unwritten += &format!("\n{line}");
        let written = private_file()
            .create(false)
            .append(true)
            .open(&self.path)
            .and_then(|mut file| {
                file.write_all(self.unwritten.as_bytes())?;
                if self.is_flushed {
                    file.sync_data()
                } else {
                    Ok(())
                }
            });
        match written {
            Ok(()) => self.unwritten.clear(),
            // The next start writes a missing journal afresh.
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.unwritten.clear(),
            Err(error) => log::warn!("cannot write the journal: {error}"),
        }
    }
}

/// Writes the journal afresh. A card too full for that must not keep the station from starting.
pub(super) fn begin(db: &Connection, folder: &Path) {
    let write = |file: &mut dyn Write| -> Result<()> {
        let (station, serial, _) = position(db)?;
        for table in TABLES {
            Row::each(db, table, "TRUE", |row| {
                let entry = Entry {
                    station: station.clone(),
                    serial,
                    rows: vec![row],
                };
                Ok(write!(file, "\n{}", entry.line())?)
            })?;
        }
        Ok(())
    };
    let path = folder.join(JOURNAL);
    if let Err(error) = write_durably(&path, |file| write(file)) {
        log::warn!("cannot begin the journal: {error}");
        // One with a gap in it would be taken for whole.
        let _ = std::fs::remove_file(path);
    }
}
