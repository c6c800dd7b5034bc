//! The settings for referrals and slips.

use std::path::{Path, PathBuf};

use fovea_records::{Acuity, Deadlines};
use serde::Deserialize;

use crate::readout::display::Entry;

/// Who is referred, where to, and how soon.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ReferralSettings {
    urgent_days: u16,
    routine_days: u16,
    pub(super) hospital: Option<Entry>,
    pub(super) clinic_days: Option<Entry>,
    pub(super) acuity_worse_than: AcuityLimit,
}

/// The worst acuity that is not referred, if any is.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct AcuityLimit(pub(super) Option<Acuity>);

impl TryFrom<String> for AcuityLimit {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self(None));
        }
        let limit = text
            .parse()
            .map_err(|error| format!("{error}, nor \"none\""))?;
        Ok(Self(Some(limit)))
    }
}

impl Default for ReferralSettings {
    fn default() -> Self {
        let Deadlines {
            urgent_days,
            routine_days,
        } = Deadlines::default();
        Self {
            urgent_days,
            routine_days,
            hospital: None,
            clinic_days: None,
            // The International Council of Ophthalmology's. With no rule, a patient recorded as
            // nearly blind would be told NO REFERRAL.
            acuity_worse_than: AcuityLimit(Some(Acuity::snellen(6, 12))),
        }
    }
}

impl ReferralSettings {
    pub(super) fn deadlines(&self) -> Deadlines {
        Deadlines {
            urgent_days: self.urgent_days,
            routine_days: self.routine_days,
        }
    }

    /// Checks them, and starts their bitmaps' paths from `folder`.
    pub(super) fn settle(&mut self, folder: &Path) -> Result<(), String> {
        if !(1..=self.routine_days).contains(&self.urgent_days) || self.routine_days > 365 {
            return Err("urgent_days must be from 1 to routine_days, which is at most 365".into());
        }
        for entry in self.hospital.iter_mut().chain(&mut self.clinic_days) {
            if let Entry::Bitmap { bitmap, .. } = entry {
                *bitmap = folder.join(&bitmap);
            }
        }
        Ok(())
    }
}

/// The receipt printer.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PrinterSettings {
    pub(super) device: Option<PathBuf>,
    pub(super) dots: u32,
    pub(super) only_referred: bool,
}

impl Default for PrinterSettings {
    fn default() -> Self {
        Self {
            device: None,
            // All of 58 mm paper, and so within any wider one.
            dots: 384,
            only_referred: false,
        }
    }
}

impl PrinterSettings {
    /// Checks them, and starts the device's path from `folder`.
    pub(super) fn settle(&mut self, folder: &Path) -> Result<(), String> {
        if !(256..=832).contains(&self.dots) {
            return Err(
                "dots must be from 256 to 832: 384 for 58 mm paper, or 576 for 80 mm".into(),
            );
        }
        self.device = (self.device.take())
            .filter(|device| !device.as_os_str().eq_ignore_ascii_case("none"))
            .map(|device| folder.join(device));
        Ok(())
    }
}
