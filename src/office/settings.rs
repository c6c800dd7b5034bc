//! The office's settings. `office.toml` beside this file documents each.

use std::path::Path;

use anyhow::Result;
use fovea_records::Deadlines;
use fovea_records::export::Dhis2;
use serde::Deserialize;

pub const SETTINGS: &str = "office.toml";
pub const COMMENTED: &str = include_str!("office.toml");

#[derive(Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub programme: String,
    pub referral: Referral,
    pub follow_up: FollowUp,
    pub dhis2: Dhis2,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Referral {
    urgent_days: u16,
    routine_days: u16,
    pub hospital: String,
    pub clinic_days: String,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FollowUp {
    pub recall_days: u16,
    pub yearly_days: u16,
    pub notice_days: u16,
    pub lost_days: u16,
}

impl Settings {
    /// Writes the commented file if the folder has none.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(SETTINGS);
        if !path.try_exists()? {
            std::fs::write(&path, COMMENTED)?;
        }
        Ok(toml::from_str(&std::fs::read_to_string(path)?)?)
    }

    pub fn deadlines(&self) -> Deadlines {
        Deadlines {
            urgent_days: self.referral.urgent_days,
            routine_days: self.referral.routine_days,
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            programme: "Eye screening".into(),
            referral: Referral::default(),
            follow_up: FollowUp::default(),
            dhis2: Dhis2::default(),
        }
    }
}

impl Default for Referral {
    fn default() -> Self {
        let deadlines = Deadlines::default();
        Self {
            urgent_days: deadlines.urgent_days,
            routine_days: deadlines.routine_days,
            hospital: String::new(),
            clinic_days: String::new(),
        }
    }
}

impl Default for FollowUp {
    fn default() -> Self {
        Self {
            recall_days: 30,
            yearly_days: 365,
            notice_days: 30,
            lost_days: 90,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commented_file_shows_the_true_defaults() {
        let settings = COMMENTED.replace("\n# ", "\n## ").replace("\n#", "\n");
        assert!(settings.contains("\nlost_days"));
        assert_eq!(toml::from_str(&settings), Ok(Settings::default()));
    }
}
