//! Deleting the photographs that a backup holds, and saying where they are afterwards.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use fovea_common::files::{flush_drive, remove};

use super::backup::is_same_file;
use super::error::Result;
use super::kept::{Kept, kept_in};
use super::photographs::{preview_names, signature_name};
use super::seal::Seal;
use super::sealed_backup::captures_in;
use super::{DayFilter, Outcome, Photographs, Source, Store, Tally, journal};

/// Captures whose purging is noted in one write, since each write waits for the card.
const PURGED_AT_ONCE: usize = 100;

/// Purged photographs that one backup held.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct OtherBackup {
    /// The backup's folder, unless an earlier release purged them.
    backup: Option<String>,
    /// The first and last number of each unbroken run.
    runs: Vec<(u32, u32)>,
}

impl fmt::Display for OtherBackup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let run = |&(first, last): &(u32, u32)| match last - first {
            0 => first.to_string(),
            _ => format!("{first} to {last}"),
        };
        let runs = self.runs.iter().map(run).collect::<Vec<_>>().join(", ");
        let backup = self.backup.as_deref().unwrap_or("an earlier backup");
        write!(f, "purged photographs that exist only in {backup}: {runs}")
    }
}

impl Store {
    /// Deletes the photographs of closed days that `backup`'s drive is seen to hold, byte for byte.
    pub fn purge(&self, backup: &Path) -> Result<Tally> {
        let seal = Seal::of_station(&self.folder)?.filter(|_| Source::is_sealed(backup));
        let captures = match &seal {
            Some(seal) => captures_in(backup, seal)?,
            None => {
                let records = Self::open_backup(backup, &self.folder)?;
                let ids = records.all("SELECT id FROM captures", [], |row| row.get(0))?;
                HashSet::from_iter(ids)
            }
        };
        let there = Photographs::sealed(backup, seal);
        // What a backup that was cut short wrote may be only in memory.
        flush_drive(backup)?;
        let place = backup.canonicalize()?.display().to_string();
        let mut tally = Tally::default();
        let closed = "NOT purged AND day < (SELECT max(number) FROM days)";
        for batch in kept_in(&self.db, closed)?.chunks(PURGED_AT_ONCE) {
            let mut purged = Vec::new();
            for kept in batch {
                let is_purged = captures.contains(&kept.id) && self.remove_if_in(&there, kept)?;
                purged.extend(is_purged.then_some(kept.number));
                tally.add(is_purged);
            }
            let db = self.db.unchecked_transaction()?;
            let which = format!("number IN (SELECT value FROM json_each('{purged:?}'))");
            db.execute(
                &format!("UPDATE captures SET purged = 1, purged_to = ?1 WHERE {which}"),
                [&place],
            )?;
            journal::note_purge(&self.db, &self.folder, &which)?;
            db.commit()?;
        }
        Ok(tally)
    }

    /// The purged photographs of some days that are not in `folder`, by the backup that held them.
    #[doc(hidden)]
    pub fn only_elsewhere(&self, days: DayFilter, folder: &Path) -> Result<Vec<OtherBackup>> {
        let sql = format!(
            "SELECT number, purged_to, content, extension FROM captures c WHERE purged AND {} ORDER BY purged_to, number",
            days.condition_on("c")
        );
        let mut all: Vec<OtherBackup> = Vec::new();
        for row in self.all(&sql, [], |row| row.try_into())? {
            let (number, backup, content, extension): (u32, _, _, String) = row;
            if Photographs::within(folder).has(&super::photographs::name(content, &extension)) {
                continue;
            }
            match all.last_mut().filter(|last| last.backup == backup) {
                None => all.push(OtherBackup {
                    backup,
                    runs: vec![(number, number)],
                }),
                Some(OtherBackup { runs, .. }) => match runs.last_mut() {
                    Some((_, last)) if *last + 1 == number => *last = number,
                    _ => runs.push((number, number)),
                },
            }
        }
        Ok(all)
    }

    /// A file that is already gone counts as removed, so a purge that was cut short can be finished.
    fn remove_if_in(&self, there: &Photographs, kept: &Kept) -> Result<bool> {
        let here = self.photographs();
        let mut files = vec![kept.original.clone()];
        if !self.needs_preview(kept.number)? {
            files.extend(preview_names(kept.content));
        }
        let mut is_backed_up = there.has(&kept.original);
        for file in &files {
            is_backed_up &= here
                .read(file)?
                .is_none_or(|bytes| there.holds(file, &bytes));
            // A link to our own file is no copy.
            is_backed_up &= !is_same_file(&self.folder.join(file), &there.folder().join(file));
        }
        if is_backed_up {
            // A power cut may have kept the day's close from deleting it.
            files.push(signature_name(kept.content));
            files
                .iter()
                .try_for_each(|file| remove(&self.folder.join(file)))?;
        }
        Ok(is_backed_up)
    }

    /// A referral's slip may be printed again, and a waiting photograph is still to be shown.
    fn needs_preview(&self, capture: u32) -> Result<bool> {
        Ok(match self.capture(capture)?.visit {
            Some(visit) => matches!(self.visit(visit)?.visit.outcome(), Outcome::Refer(..)),
            None => true,
        })
    }
}
