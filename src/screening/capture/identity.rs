//! The patient and eye that a file's name gives. An unclear name gives neither.

use std::fs::DirEntry;
use std::io;
use std::path::Path;

use super::laterality::{self, Laterality};
use super::placeholder::is_boilerplate;
use crate::Eye;

/// Four of each eye. A folder with more is likelier to hold several people.
const MOST_EXPORTED: usize = 8;
/// Words that name a folder after many people, not one.
const GROUPS: &str = "backup batch camp centre center clinic export eyecamp hospital images \
    patients phc photos school screening session site village ward";

/// Whose eye a photograph shows, as far as one source says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// The patient's ID.
    pub patient: Option<String>,
    /// The eye.
    pub eye: Option<Eye>,
}

impl Identity {
    /// Reads `ID_Retina_OD_…`, `ID_/ID_OD_…`, `ID_DATE_TIME_Color_R_001`, or an eye alone from any other name.
    ///
    /// ```
    /// use fovea_screening::{Eye, capture::Identity};
    ///
    /// let named = Identity::from_path("1042_Retina_OD_20270105_093012.jpg".as_ref());
    /// assert_eq!((named.patient.as_deref(), named.eye), (Some("1042"), Some(Eye::Right)));
    /// ```
    pub fn from_path(path: &Path) -> Self {
        let [named, filed] = Self::ids_in(path);
        // A file in another patient's folder could belong to either.
        let patient =
            named.filter(|named| filed.is_none_or(|filed| filed.eq_ignore_ascii_case(named)));
        Self {
            patient,
            eye: Self::laterality(path).map(|named| named.eye),
        }
    }

    pub(crate) fn laterality(path: &Path) -> Option<Laterality> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if let Some((_, eye)) = in_fixed_fields(&stem) {
            return Some(Laterality {
                eye,
                is_weak: false,
            });
        }
        let prefix = prefix_of(&stem, path).unwrap_or_default();
        let in_prefix = || laterality::in_name(&stem).filter(|_| is_boilerplate(prefix));
        laterality::in_name(&stem[prefix.len()..]).or_else(in_prefix)
    }

    /// The ID in a file's own name, and the one in its folder's. They may differ.
    #[doc(hidden)]
    pub fn ids_in(path: &Path) -> [Option<String>; 2] {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let (named, filed) = (prefix_of(&stem, path), patients_folder(path));
        let is_agreed = named
            .zip(filed)
            .is_some_and(|(named, filed)| named.eq_ignore_ascii_case(filed));
        // A number that looks like a date is an ID if its folder is named after it too.
        let named = named.filter(|named| {
            !is_boilerplate(named) || is_agreed && !named.contains(char::is_alphabetic)
        });
        let filed = filed.filter(|filed| is_agreed || has_digit(filed) && !is_boilerplate(filed));
        [named, filed.filter(|_| named.is_some())].map(|id| Some(id?.strip_suffix('_')?.to_owned()))
    }

    /// Whether an [export's](Self::patient_of_export) name could as well be a place and a number,
    /// as `Rampur_101_20270105` could.
    #[doc(hidden)]
    pub fn may_be_a_place(folder: &str) -> bool {
        let mut parts = folder.rsplitn(3, '_').skip(1);
        let (id, name) = (
            parts.next().unwrap_or_default(),
            parts.next().unwrap_or_default(),
        );
        id.len() <= 3 || !id.contains(char::is_alphabetic) && !name.contains([' ', '_', '^'])
    }

    /// The ID of a `Name_ID_Date` folder with these `entries`, if it is one patient's export.
    ///
    /// `Camp_101_20260602` has that shape too, so the name is not enough. An export holds a few
    /// JPEGs whose names say nothing, its PDF report, and nothing else.
    #[doc(hidden)]
    pub fn patient_of_export(
        folder: &str,
        entries: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Option<String> {
        let id = id_in_export_name(folder)?;
        let (mut photographs, mut reports) = (0, 0);
        for entry in entries {
            let name = entry.as_ref().to_string_lossy().to_lowercase();
            let is_silent = Self::from_path(name.as_ref()) == Self::default();
            match name.rsplit_once('.').map(|(_, extension)| extension) {
                _ if name.starts_with('.') || ["thumbs.db", "desktop.ini"].contains(&&*name) => {}
                _ if name.contains('/') => return None,
                Some("pdf") if reports < MOST_EXPORTED => reports += 1,
                Some("jpg" | "jpeg") if is_silent && photographs < MOST_EXPORTED => {
                    photographs += 1
                }
                _ => return None,
            }
        }
        (reports > 0).then(|| id.to_owned())
    }
}

/// The ID of the unpacked [export](Identity::patient_of_export) that a file is in.
#[doc(hidden)]
pub fn patient_of_export_folder(path: &Path) -> Option<String> {
    let folder = folder_name(path).filter(|folder| id_in_export_name(folder).is_some())?;
    // An entry that cannot be read has no name here, and so spoils the folder.
    let name = |entry: io::Result<DirEntry>| entry.map(|entry| entry.file_name());
    let entries = path.parent()?.read_dir().ok()?;
    Identity::patient_of_export(folder, entries.map(|entry| name(entry).unwrap_or_default()))
}

fn id_in_export_name(folder: &str) -> Option<&str> {
    let mut parts = folder.rsplitn(3, '_');
    let (date, id, name) = (parts.next()?, parts.next()?, parts.next()?);
    let is_date = date.chars().all(|c| c.is_ascii_digit() || "-.".contains(c))
        && date.chars().filter(char::is_ascii_digit).count() == 8;
    let is_name = name.chars().any(char::is_alphabetic) && !has_digit(name);
    let is_group = |word: &str| GROUPS.split(' ').any(|of| word.eq_ignore_ascii_case(of));
    let is_person = is_name && !folder.split(|c: char| !c.is_alphabetic()).any(is_group);
    (is_date && is_person && id.len() >= 3 && has_digit(id)).then_some(id)
}

/// The ID, with its underscore, and the eye of `ID_DATE_TIME_MODE_EYE_NUMBER`.
fn in_fixed_fields(stem: &str) -> Option<(&str, Eye)> {
    let [number, eye, mode, time, date, id] = Vec::from_iter(stem.rsplitn(6, '_'))[..] else {
        return None;
    };
    let is_number = |field: &str| field.bytes().all(|byte| byte.is_ascii_digit());
    let fits = [number, time, date].into_iter().all(is_number)
        && (date.len(), time.len()) == (8, 6)
        && !has_digit(mode)
        && !id.is_empty();
    Some((&stem[..=id.len()], Eye::from_word(eye).filter(|_| fits)?))
}

/// What stands ahead of `Retina` or of fixed fields, or is also the name of the file's folder, with its underscore.
fn prefix_of<'a>(stem: &'a str, path: &'a Path) -> Option<&'a str> {
    let end = stem
        .to_ascii_lowercase()
        .rfind("_retina_")
        .filter(|&end| end > 0);
    (end.map(|end| &stem[..=end]))
        .or(in_fixed_fields(stem)
            .map(|(id, _)| id)
            .filter(|id| has_digit(id)))
        .or(patients_folder(path).filter(|folder| stem.starts_with(folder)))
}

fn patients_folder(path: &Path) -> Option<&str> {
    folder_name(path).filter(|folder| folder.len() > 1 && folder.ends_with('_'))
}

fn folder_name(path: &Path) -> Option<&str> {
    path.parent()?.file_name()?.to_str()
}

fn has_digit(text: &str) -> bool {
    text.chars().any(|c| c.is_ascii_digit())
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
            ("IMG_Retina_OD_1.jpg", None, Some(Right)),
            ("20270105_Retina_OS_1.jpg", None, Some(Left)),
            (
                "20270105_/20270105_Retina_OS_1.jpg",
                Some("20270105"),
                Some(Left),
            ),
            ("Right_Retina_1.jpg", None, Some(Right)),
            (
                "01001_20260602_080330_Color_L_001.jpg",
                Some("01001"),
                Some(Left),
            ),
            ("IMG_20260602_080330_Color_R_001.jpg", None, Some(Right)),
            ("Camp_20260602_080330_Color_R_001.jpg", None, Some(Right)),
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
    fn only_one_persons_export_gives_an_id() {
        const PERSON: &str = "First Last_MR1043_2026-06-02";
        let export = "1.jpg 2.JPEG report.PDF ._1.jpg Thumbs.db";
        for (folder, entries, patient) in [
            (PERSON, export, Some("MR1043")),
            ("First_Last_1043_02062026", export, Some("1043")),
            ("Campbell_1043_02062026", export, Some("1043")),
            ("Camp_101_20260602", export, None),
            ("North PHC_101_20260602", export, None),
            ("North_Camp101_20260602", export, None),
            ("Pune_3_20260602", export, None),
            ("holiday_snaps_2026", export, None),
            ("Pune_101_20260602", "1.jpg 2.jpg", None),
            (
                PERSON,
                &format!("{}a.pdf", "1.jpg ".repeat(8)),
                Some("MR1043"),
            ),
            (PERSON, &format!("{}a.pdf", "1.jpg ".repeat(9)), None),
            (PERSON, "1.jpg 7_left.jpg report.pdf", None),
            (PERSON, "1.jpg more/1.jpg report.pdf", None),
            (PERSON, "1.jpg roster.csv report.pdf", None),
        ] {
            let found = Identity::patient_of_export(folder, entries.split(' '));
            assert_eq!(found.as_deref(), patient, "{folder}: {entries}");
        }
    }
}
