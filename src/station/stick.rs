//! Exports and backups on the USB stick.

use std::path::Path;

use anyhow::ensure;
use fovea_board::storage::{Stick, create_private_folder, write_durably};

use super::{Config, StickResult, StickTask};
use crate::export::{Export, Format, Roster};
use crate::record::{DayFilter, Store};

/// In a day's folder, says that the day was closed when it was written, and so cannot change.
const CLOSED_MARK: &str = "closed";

impl Config {
    pub(super) fn find_stick(&self) -> Option<Stick> {
        let others = [&self.watch[..], std::slice::from_ref(&self.data)].concat();
        Stick::at(&self.stick, &others)
    }
}

pub(super) fn carry_out(task: StickTask, config: &Config) -> StickResult {
    let Some(stick) = config.find_stick() else {
        return StickResult::NoStick;
    };
    let written = write(task, stick.path(), config);
    match written.and(stick.flush().map_err(Into::into)) {
        Ok(()) => StickResult::SafeToPull,
        Err(error) => {
            log::error!("USB stick: {error:#}");
            StickResult::Failed
        }
    }
}

fn write(task: StickTask, stick: &Path, config: &Config) -> anyhow::Result<()> {
    let store = Store::open(&config.data)?;
    // Named by the records, so that several stations can share a stick.
    let folder = stick.join(store.short_name()?);
    if task == StickTask::Export {
        let on_stick = Some(stick.join("roster.csv")).filter(|roster| roster.exists());
        let roster = on_stick
            .or(config.roster.clone())
            .map(|path| Roster::open(&path))
            .transpose()?;
        return export(&store, &roster.unwrap_or_default(), &folder, config);
    }
    let backup = folder.join("backup");
    let copied = store.back_up(&backup)?;
    if copied.left > 0 {
        log::warn!(
            "{} photographs are missing or damaged on the card, and not in the backup",
            copied.left
        );
    }
    if task == StickTask::Purge {
        let purged = store.purge(&backup)?;
        ensure!(
            purged.left <= copied.left,
            "{} photographs did not read back from the stick and were kept",
            purged.left
        );
    }
    Ok(())
}

fn export(store: &Store, roster: &Roster, folder: &Path, config: &Config) -> anyhow::Result<()> {
    let language = config.language()?;
    for (day, is_closed) in store.days()? {
        let folder = folder.join(format!("day-{day:04}"));
        if folder.join(CLOSED_MARK).exists() {
            continue;
        }
        create_private_folder(&folder)?;
        let export = Export {
            store,
            days: DayFilter::Number(day),
            roster,
            dhis2: &config.dhis2,
            language: &language,
        };
        for format in Format::ALL {
            write_durably(&folder.join(format.file_name()), |file| {
                export.write(format, file)
            })?;
        }
        if is_closed {
            write_durably(&folder.join(CLOSED_MARK), |_| std::io::Result::Ok(()))?;
        }
    }
    Ok(())
}
