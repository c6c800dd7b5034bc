//! The patient, eye and study that a file's path gives.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::Deserialize;

use crate::capture::Identity;
use crate::{Eye, EyeSource, Screening};

const GROUPS: [&str; 3] = ["patient", "eye", "study"];
/// What cameras write when nobody typed an ID. Taken as one, it would join every patient.
const NO_ID: [&str; 12] = [
    "anonymous",
    "anonymized",
    "anon",
    "unknown",
    "none",
    "null",
    "na",
    "noid",
    "default",
    "patient",
    "patientid",
    "test",
];

/// `DCIM/P0001` holds one patient. A general folder such as `DCIM/100CANON` does not match.
static STUDY_FOLDER: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::try_from(r"(?i)(?:^|/)(?<study>P\d{3,})/[^/]+$".to_owned()).expect("tested")
});

/// A regular expression with any of the groups `patient`, `eye` and `study`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(in crate::station) struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let regex = Regex::new(&text).map_err(|error| error.to_string())?;
        let names: Vec<_> = regex.capture_names().flatten().collect();
        let is_usable = !names.is_empty() && names.iter().all(|name| GROUPS.contains(name));
        is_usable
            .then(|| Self(regex.clone()))
            .ok_or("a pattern's groups must be named patient, eye or study".into())
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

/// What the first pattern that has `group` and matches finds for it.
fn find(patterns: &[Pattern], group: &str, relative: &Path) -> Option<String> {
    let path = relative.to_string_lossy();
    let found = patterns
        .iter()
        .chain([&*STUDY_FOLDER])
        .find_map(|pattern| pattern.0.captures(&path)?.name(group));
    found.map(|found| found.as_str().to_owned())
}

/// The name of the file's folder, if that holds one patient.
pub(super) fn study_name(patterns: &[Pattern], relative: &Path) -> Option<String> {
    find(patterns, "study", relative)
}

/// Settles the patient and eye: DICOM tags first, then the patterns, then the usual names.
pub(super) fn identify(
    screening: &mut Screening,
    patterns: &[Pattern],
    relative: &Path,
    exported_for: Option<&str>,
) {
    let named = Identity::from_path(Path::new(&screening.file)).patient;
    let tagged = screening
        .patient
        .take()
        .filter(|patient| Some(patient) != named.as_ref());
    let exported = exported_for.map(String::from);
    let candidates = [tagged, find(patterns, "patient", relative), named, exported];
    screening.patient = candidates
        .into_iter()
        .flatten()
        .find(|id| is_an_id(id))
        .map(|id| id.trim().to_owned());
    if screening.eye_source != Some(EyeSource::Dicom)
        && let Some(eye) = find(patterns, "eye", relative).and_then(|word| Eye::from_word(&word))
    {
        (screening.eye, screening.eye_source) = (Some(eye), Some(EyeSource::Name));
    }
}

fn is_an_id(text: &str) -> bool {
    let letters: String = text
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect();
    letters.contains(|letter| letter != '0') && !NO_ID.contains(&letters.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_cameras_study_folder_is_one_patient() {
        for (path, study) in [
            ("sda1/DCIM/P0001/IM0002EY.JPG", Some("P0001")),
            ("p012/a.jpg", Some("p012")),
            ("DCIM/100CANON/IMG_1.JPG", None),
            ("CAMP0001/a.jpg", None),
            ("P0001/others/a.jpg", None),
        ] {
            assert_eq!(study_name(&[], Path::new(path)).as_deref(), study, "{path}");
        }
    }

    #[test]
    fn a_placeholder_is_no_id() {
        assert!(
            ["", "0000", "N/A", "Anonymous", "NO_ID", "-"]
                .iter()
                .all(|text| !is_an_id(text))
        );
        assert!(["7", "CAMP-0042", "रोगी"].into_iter().all(is_an_id));
    }
}
