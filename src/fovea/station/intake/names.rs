//! The patient, eye and study that a file's path gives.

use std::path::Path;
use std::sync::LazyLock;

use crate::station::pattern::Pattern;
use fovea_records::{Clues, Digest, words};
use fovea_screening::capture::{Identity, TaggedPatient, is_placeholder};
use fovea_screening::{Eye, EyeSource, Screening};

/// `DCIM/P0001` holds one patient. A general folder such as `DCIM/100CANON` does not match.
static STUDY_FOLDER: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::try_from(r"(?i)(?:^|/)(?<study>P\d{3,})/[^/]+$".to_owned()).expect("tested")
});

/// What the first pattern that has `group` and matches finds for it.
fn find(patterns: &[Pattern], group: &str, relative: &Path) -> Option<String> {
    let path = relative.to_string_lossy();
    let found = patterns
        .iter()
        .chain([&*STUDY_FOLDER])
        .find_map(|pattern| pattern.find(group, &path));
    found.map(String::from)
}

/// The name of the file's folder, if that holds one patient.
pub(super) fn study_name(patterns: &[Pattern], relative: &Path) -> Option<String> {
    find(patterns, "study", relative)
}

/// Sets a file's tags, the patterns, its name and its export folder side by side, and gives
/// `screening` the patient and eye that they agree on.
pub(super) fn identify(
    screening: &mut Screening,
    tagged: &TaggedPatient,
    patterns: &[Pattern],
    relative: &Path,
    exported_for: Option<&str>,
) -> Clues {
    let folder = relative.parent().unwrap_or(relative);
    let has_no_digit = |id: &String| !id.contains(char::is_numeric);
    let [named, filed] = Identity::ids_in(Path::new(&screening.file));
    let is_place =
        Identity::may_be_a_place(&folder.file_name().unwrap_or_default().to_string_lossy());
    // Each ID, and whether it is weak. A pattern is the programme's own word on its names.
    let in_path = match find(patterns, "patient", relative) {
        Some(id) => [Some((id, false)), None, None],
        None => [
            named.map(|id| (id.clone(), has_no_digit(&id) && filed.is_none())),
            filed.map(|id| (id, false)),
            exported_for.map(|id| (id.into(), is_place)),
        ],
    };
    let in_tags = tagged.id.clone().map(|id| (id.clone(), has_no_digit(&id)));
    let mut ids: Vec<_> = in_tags
        .into_iter()
        .chain(in_path.into_iter().flatten())
        .collect();
    ids.retain(|(id, _)| !is_placeholder(id));
    ids.sort_by_key(|(_, is_weak)| *is_weak);
    let (id, is_weak) = ids
        .first()
        .map(|(id, is_weak)| (id.trim().to_owned(), *is_weak))
        .unzip();
    let is_disputed = (ids.iter())
        .any(|(other, weak)| Some(*weak) == is_weak && words(other) != words(&ids[0].0));
    screening.patient = id.clone();
    if screening.eye_source != Some(EyeSource::Dicom)
        && let Some(eye) = find(patterns, "eye", relative).and_then(|word| Eye::from_word(&word))
    {
        (screening.eye, screening.eye_source) = (Some(eye), Some(EyeSource::Name));
    }

    Clues {
        id,
        is_weak: is_weak == Some(true),
        is_disputed,
        person: tagged
            .name
            .as_deref()
            .filter(|name| !is_placeholder(name))
            .map(person),
        folder: folder_of(relative),
        stem: (relative.file_stem().unwrap_or_default().to_string_lossy()).into(),
        ..Clues::default()
    }
}

/// A file's folder, short of any for one eye, as some cameras keep.
pub(super) fn folder_of(file: &Path) -> String {
    let parts = file
        .parent()
        .unwrap_or(file)
        .iter()
        .map(|part| part.to_string_lossy());
    parts
        .filter(|part| Eye::from_word(part).is_none())
        .collect::<Vec<_>>()
        .join("/")
}

/// Enough to tell two names apart, in whichever order their parts come, and not to read them.
fn person(name: &str) -> String {
    let mut words = words(name);
    words.sort();
    format!("{:.8}", Digest::of(words.join(" ").as_bytes()).to_string())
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
    fn ids_that_differ_are_a_dispute_and_a_word_is_weak() {
        for (file, tag, expected) in [
            ("A1_Retina_OD.dcm", Some("a1"), (Some("a1"), false, false)),
            (
                "2026_7_Retina_OD.dcm",
                Some("2026/7"),
                (Some("2026/7"), false, false),
            ),
            ("A1_Retina_OD.dcm", Some("TEMP"), (Some("A1"), false, false)),
            ("A1_Retina_OD.dcm", Some("B2"), (Some("B2"), false, true)),
            ("44_/45_Retina_OD.jpg", None, (Some("45"), false, true)),
            ("Acme_Retina_OD.dcm", Some("B2"), (Some("B2"), false, false)),
            ("Acme_Retina_OD.jpg", None, (Some("Acme"), true, false)),
            (
                "Acme_/Acme_Retina_OD.jpg",
                None,
                (Some("Acme"), false, false),
            ),
        ] {
            let screening = serde_json::json!({
                "file": file, "decision": "retake", "reason": "", "model": "", "ms": 0.0, "second_opinion": false,
            });
            let tagged = TaggedPatient {
                id: tag.map(String::from),
                name: None,
            };
            let clues = identify(
                &mut serde_json::from_value(screening).unwrap(),
                &tagged,
                &[],
                file.as_ref(),
                None,
            );
            assert_eq!(
                (clues.id.as_deref(), clues.is_weak, clues.is_disputed),
                expected,
                "{file}"
            );
        }
    }
}
