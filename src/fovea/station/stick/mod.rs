//! Exports and backups on the USB stick.

mod days;
mod office;

use std::path::{Path, PathBuf};

use anyhow::ensure;
use fovea_board::storage::Stick;
use fovea_records::export::Roster;
use fovea_records::seal::Seal;
use fovea_records::{DayFilter, Store, StoreError, Tally};

use super::{Config, StickResult, StickTask, StickWarning};

/// Spreadsheets save Unicode text as the second. The last is found so that its fault is shown.
const ROSTERS: [&str; 3] = ["roster.csv", "roster.txt", "roster.xlsx"];

impl Config {
    pub(super) fn find_stick(&self) -> Option<Stick> {
        Stick::remount(&self.stick);
        let others = [&self.watch[..], std::slice::from_ref(&self.data)].concat();
        Stick::at(&self.stick, &others)
    }

    /// The roster in `file`, or else the configured one. Its faults are logged.
    pub fn roster_or(&self, file: Option<PathBuf>) -> Roster {
        let file = file.or(self.roster.clone());
        let roster = file.map(|file| Roster::open(&file)).unwrap_or_default();
        for fault in roster.faults() {
            log::warn!("{fault}");
        }
        roster
    }
}

/// Also says whether what was written is sealed.
pub(super) fn carry_out(
    task: StickTask,
    config: &Config,
) -> (StickResult, Option<StickWarning>, bool) {
    let Some(stick) = config.find_stick() else {
        return (StickResult::NoStick, None, false);
    };
    let written = write(task, stick.path(), config);
    // After a failure too, since the worker will pull it.
    let ejected = stick.eject();
    match written.and_then(|written| Ok(ejected.and(Ok(written))?)) {
        Ok((warning, is_sealed)) => (StickResult::SafeToPull, warning, is_sealed),
        Err(error) => {
            log::error!("USB stick: {error:#}");
            (StickResult::Failed, None, false)
        }
    }
}

fn write(
    task: StickTask,
    stick: &Path,
    config: &Config,
) -> anyhow::Result<(Option<StickWarning>, bool)> {
    let store = Store::open(&config.data)?;
    let office = office::take_files(stick, &store)?;
    let seal = Seal::of_station(&config.data)?;
    // Named by the records, so that several stations can share a stick.
    let folder = stick.join(store.short_name()?);
    let warning = match task {
        // Only the office could open the exports, and it makes its own.
        StickTask::Export if seal.is_none() => export(&store, stick, &folder, config)?,
        _ => back_up(&store, &folder, task == StickTask::Purge)?,
    };
    match &seal {
        Some(seal) => seal.seal_in_place(&folder, |_| true)?,
        None => log::warn!("this station is not enrolled, so anyone can read its stick"),
    }
    Ok((warning.or(office), seal.is_some()))
}

fn export(
    store: &Store,
    stick: &Path,
    folder: &Path,
    config: &Config,
) -> anyhow::Result<Option<StickWarning>> {
    let mut rosters = ROSTERS.into_iter().map(|name| stick.join(name));
    let roster = config.roster_or(rosters.find(|roster| roster.exists()));
    days::export(store, &roster, folder, config)?;
    in_first_free(folder, "records", |folder| store.back_up_records(folder))?;
    Ok((!roster.faults().is_empty()).then_some(StickWarning::Roster))
}

fn back_up(store: &Store, folder: &Path, purges: bool) -> anyhow::Result<Option<StickWarning>> {
    let (backup, copied) = in_first_free(folder, "backup", |folder| store.back_up(folder))?;
    if copied.left > 0 {
        log::warn!(
            "{} photographs are missing or damaged on the card, and not in the backup",
            copied.left
        );
    }
    for elsewhere in store.only_elsewhere(DayFilter::All, &backup)? {
        log::warn!("{elsewhere}");
    }
    if purges {
        let purged = store.purge(&backup)?;
        ensure!(
            purged.left <= copied.left,
            "{} photographs did not read back from the stick and were kept",
            purged.left
        );
    }
    Ok((copied.left > 0).then_some(StickWarning::Photographs))
}

/// After a restore, an earlier backup may be the only copy of some records, so it is left alone.
fn in_first_free(
    station: &Path,
    name: &str,
    copy: impl Fn(&Path) -> Result<Tally, StoreError>,
) -> Result<(PathBuf, Tally), StoreError> {
    let (mut folder, mut turn) = (station.join(name), 1);
    loop {
        match copy(&folder) {
            Err(
                error @ (StoreError::WouldLose(_)
                | StoreError::Unreadable(..)
                | StoreError::Sealed(..)),
            ) => log::warn!("{error}"),
            copied => return Ok((folder, copied?)),
        }
        turn += 1;
        folder = station.join(format!("{name}-{turn}"));
    }
}
