//! What the programme's office sends on a stick.

use std::path::Path;

use anyhow::{Context, ensure};
use fovea_common::files::is_within;
use fovea_records::seal::{ENROLMENT, Enrolment};
use fovea_records::{REFERRALS, Store};

use crate::station::{Config, StickWarning};

impl Config {
    /// Enrols the station with the office's file, or the one on the stick, and names the office.
    pub fn enrol(&self, file: Option<&Path>) -> anyhow::Result<String> {
        self.check_user()?;
        enrol(file.unwrap_or(&self.stick.join(ENROLMENT)), &self.data)
    }

    /// Ends the station's enrolment.
    pub fn leave_office(&self) -> anyhow::Result<()> {
        self.check_user()?;
        Ok(Store::leave_office(&self.data)?)
    }

    /// Fails if the station is enrolled and `path` is on its stick.
    pub fn check_may_write_plainly(&self, path: &Path) -> anyhow::Result<()> {
        ensure!(
            !is_within(path, &self.stick) || Enrolment::of_station(&self.data)?.is_none(),
            "this station is enrolled, so it puts only sealed backups on its stick: \
             use `fovea backup`, and export at the office"
        );
        Ok(())
    }
}

fn enrol(file: &Path, data: &Path) -> anyhow::Result<String> {
    let file = match file.is_dir() {
        true => &file.join(ENROLMENT),
        false => file,
    };
    let new = Enrolment::open(file).with_context(|| file.display().to_string())?;
    match Enrolment::of_station(data).context("mend this with `fovea enrol --leave`")? {
        Some(own) => ensure!(
            own == new,
            "this station belongs to office {}, not {}: to change, run `fovea enrol --leave` first",
            own.office(),
            new.office()
        ),
        None => log::info!("enrolled with office {}", new.office()),
    }
    new.enrol(data)?;
    Ok(new.office())
}

/// A station that was meant to be enrolled and could not be writes nothing.
pub(super) fn take_files(stick: &Path, store: &Store) -> anyhow::Result<Option<StickWarning>> {
    let (enrolment, referrals) = (stick.join(ENROLMENT), stick.join(REFERRALS));
    let take = || -> anyhow::Result<()> {
        if enrolment.exists() {
            enrol(&enrolment, store.folder())?;
        }
        if referrals.exists() {
            store.take_referrals(&referrals).context(REFERRALS)?;
        }
        Ok(())
    };
    match take() {
        Ok(()) => Ok(None),
        Err(error) if Enrolment::of_station(store.folder())?.is_none() => Err(error),
        Err(error) => {
            log::warn!("{error:#}");
            Ok(Some(StickWarning::Office))
        }
    }
}
