//! What ties a file that gives no ID to another of the day's patients.

use std::collections::HashSet;

use fovea_records::{Clues, Day, Photo, Visit, is_same_id, words};

/// With a number after it, each of these names a folder that holds one patient.
const ONE_PATIENT: [&str; 8] = [
    "case", "exam", "pat", "patient", "pt", "study", "subject", "visit",
];

/// Whether its path or its DICOM name is that of someone other than the patient of `visit`.
///
/// What two other patients' files have in common is the camera's own, and says nothing.
pub(super) fn point_away(photo: &Photo, visit: &Visit, day: &Day) -> bool {
    let clues = &photo.clues;
    let others = || (day.visits.iter()).filter(|other| other.number != visit.number);
    let has = |visit: &Visit, trace: &dyn Fn(&Clues) -> bool| {
        visit.photos.iter().any(|photo| trace(&photo.clues))
    };
    let count = |trace: &dyn Fn(&Clues) -> bool| others().filter(|other| has(other, trace)).count();
    let is_one_others = |trace: &dyn Fn(&Clues) -> bool| !has(visit, trace) && count(trace) == 1;

    let mentioned =
        |visit: &Visit| (visit.patient.clone()).filter(|id: &String| mentions(clues, id));
    let by_id = mentioned(visit).is_none()
        && (others().filter_map(mentioned)).any(|id| count(&|other| mentions(other, &id)) < 2);
    let by_name = clues.person.is_some() && is_one_others(&|other| other.person == clues.person);
    let by_folder = !clues.folder.is_empty()
        && is_one_others(&|other| other.folder == clues.folder)
        && (is_named_for_one(clues) || each_has_a_folder(others()));
    by_id || by_name || by_folder
}

/// A bare number is more often a counter, unless it is the folder's name or opens a longer one.
fn mentions(clues: &Clues, id: &str) -> bool {
    let sought = words(id);
    let is_mixed = id.contains(char::is_alphabetic) && id.contains(char::is_numeric);
    let is_in = |part: &str| {
        let part = words(part);
        match is_mixed {
            true => part.windows(sought.len()).any(|run| run == sought),
            false => {
                sought.concat().len() >= 3 && part.len() > sought.len() && part.starts_with(&sought)
            }
        }
    };
    is_same_id(last_folder(clues), id) || clues.folder.split('/').chain([&*clues.stem]).any(is_in)
}

fn last_folder(clues: &Clues) -> &str {
    clues.folder.rsplit('/').next().unwrap_or_default()
}

fn is_named_for_one(clues: &Clues) -> bool {
    let name = last_folder(clues).to_lowercase();
    let (word, rest) = name.split_at(name.find(|c: char| !c.is_alphabetic()).unwrap_or(0));
    ONE_PATIENT.contains(&word) && rest.contains(char::is_numeric)
}

/// Whether several patients' photographs came in folders, and no two in the same.
fn each_has_a_folder<'a>(visits: impl Iterator<Item = &'a Visit>) -> bool {
    let mut seen = HashSet::new();
    let folders = visits.filter_map(|visit| Some(&visit.photos.first()?.clues.folder));
    let are_distinct = (folders.filter(|folder| !folder.is_empty())).all(|name| seen.insert(name));
    are_distinct && seen.len() >= 2
}
