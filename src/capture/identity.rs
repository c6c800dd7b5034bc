//! The patient and eye that a file's name gives. An unclear name gives neither.

use std::path::Path;

use crate::Eye;

/// Whose eye a photograph shows, as far as one source says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// The patient's ID.
    pub patient: Option<String>,
    /// The eye.
    pub eye: Option<Eye>,
}

impl Identity {
    /// Reads `ID_Retina_OD_…`, `ID_/ID_OD_…`, or an eye alone from any other name.
    pub fn from_path(path: &Path) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let folder = folder_name(path).filter(|folder| folder.len() > 1 && folder.ends_with('_'));
        let named = stem
            .to_ascii_lowercase()
            .rfind("_retina_")
            .filter(|&end| end > 0);
        let prefix = named
            .map(|end| &stem[..=end])
            .or(folder.filter(|folder| stem.starts_with(folder)));
        let Some(prefix) = prefix else {
            return Self {
                patient: None,
                eye: eye_named_in(&stem),
            };
        };
        // A file in another patient's folder could belong to either.
        let agreed =
            folder.is_none_or(|folder| folder.eq_ignore_ascii_case(prefix) || !has_digit(folder));
        Self {
            patient: agreed.then(|| prefix[..prefix.len() - 1].to_owned()),
            eye: eye_named_in(&stem[prefix.len()..]),
        }
    }
}

/// The ID in the `Name_ID_Date` folder of an unpacked export, which never names the eye.
///
/// A folder such as `Camp_101_20260602` looks the same, so this labels a result and must not be
/// used to join photographs into a visit unless the folder is known to come from an export.
pub fn patient_of_export_folder(path: &Path) -> Option<String> {
    let mut parts = folder_name(path)?.rsplitn(3, '_');
    let (date, id, name) = (parts.next()?, parts.next()?, parts.next()?);
    let is_date = date.chars().all(|c| c.is_ascii_digit() || "-.".contains(c))
        && date.chars().filter(char::is_ascii_digit).count() == 8;
    let is_name = name.chars().any(char::is_alphabetic) && !has_digit(name);
    let is_export = is_date && is_name && id.len() >= 3 && has_digit(id);
    (is_export && Identity::from_path(path) == Identity::default()).then(|| id.to_owned())
}

fn folder_name(path: &Path) -> Option<&str> {
    path.parent()?.file_name()?.to_str()
}

fn has_digit(text: &str) -> bool {
    text.chars().any(|c| c.is_ascii_digit())
}

fn eye_named_in(name: &str) -> Option<Eye> {
    let words: Vec<_> = name
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    // "Le Van An" and "re-take" open with a word that is not an eye.
    let opens_a_phrase = matches!(words[..], [first, second, ..]
        if ["le", "re"].contains(&first.to_ascii_lowercase().as_str()) && !has_digit(second));
    let mut eyes = words
        .iter()
        .skip(opens_a_phrase.into())
        .filter_map(|word| Eye::from_word(word));
    let first = eyes.next()?;
    eyes.all(|eye| eye == first).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;
    use Eye::{Left, Right};

    #[test]
    fn names_give_patient_and_eye_only_when_clear() {
        for (path, patient, eye) in [
            (
                "105-10-0989-3_/105-10-0989-3_Retina_OD_20260602_121802.jpg",
                Some("105-10-0989-3"),
                Some(Right),
            ),
            ("loose/A_7_RETINA_os_1.JPG", Some("A_7"), Some(Left)),
            ("R-12_/R-12_Retina_Left_1.jpg", Some("R-12"), Some(Left)),
            ("R-12_/R-12_Retina_1.jpg", Some("R-12"), None),
            ("44_/44_le_2.png", Some("44"), Some(Left)),
            ("44_/45_Retina_OD_1.jpg", None, Some(Right)),
            ("44_/445_OD.jpg", None, Some(Right)),
            ("DCIM/P0001/IM0002EY.JPG", None, None),
            ("left/photo.jpg", None, None),
            ("RE_001.jpg", None, Some(Right)),
            ("Le Van An.jpg", None, None),
            ("re-take.jpg", None, None),
            ("OD_and_OS.jpg", None, None),
            ("œil droit आँख.jpeg", None, None),
        ] {
            let expected = Identity {
                patient: patient.map(String::from),
                eye,
            };
            assert_eq!(Identity::from_path(Path::new(path)), expected, "{path}");
        }
    }

    #[test]
    fn export_folders_give_the_id_and_never_the_name() {
        for (path, patient) in [
            ("First Last_MR1043_2026-06-02/1.jpg", Some("MR1043")),
            ("First_Last_1043_02062026/1.jpg", Some("1043")),
            ("Camp_3_20260602/1.jpg", None),
            ("Camp_101_20260602/7_left.jpg", None),
            ("holiday_photos_2026/1.jpg", None),
        ] {
            assert_eq!(
                patient_of_export_folder(Path::new(path)).as_deref(),
                patient,
                "{path}"
            );
        }
    }
}
