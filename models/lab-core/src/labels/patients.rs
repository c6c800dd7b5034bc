//! Keeping each patient's photographs together.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use fovea_screening::capture::Identity;
use fovea_screening::model::Signal;
use serde::Serialize;

use super::{Photograph, Split};

/// The shares of patients that [`resplit`] gives each split.
const SHARES: [(Split, f64); 3] = [(Split::Train, 0.7), (Split::Val, 0.15), (Split::Test, 0.15)];

/// A patient who is in more than one split.
#[derive(Debug, Serialize)]
pub struct SplitLeak {
    source: String,
    patient: String,
    splits: BTreeSet<Split>,
}

impl fmt::Display for SplitLeak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let splits: Vec<_> = self.splits.iter().map(Split::to_string).collect();
        let both = if splits.len() == 2 { "both " } else { "" };
        write!(
            f,
            "patient {} is in {both}{}",
            self.patient,
            splits.join(" and ")
        )
    }
}

pub(super) fn split_leaks(photographs: &[Photograph]) -> Vec<SplitLeak> {
    let mut patients: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for row in photographs {
        patients
            .entry((&row.source, &row.patient))
            .or_default()
            .insert(row.split);
    }
    let split_leaks = patients.into_iter().filter(|(_, splits)| splits.len() > 1);
    split_leaks
        .map(|((source, patient), splits)| SplitLeak {
            source: source.clone(),
            patient: patient.clone(),
            splits,
        })
        .collect()
}

/// The ID that a file's name gives. Any other photograph is a patient of its own.
pub(super) fn named_by(path: &Path) -> String {
    id_in_name(path).unwrap_or_else(|| path.to_string_lossy().into_owned())
}

/// The ID in a camera's name for a file, or ahead of the eye as in `123_left`, `123_l1` and `RET123OS`.
pub(super) fn id_in_name(path: &Path) -> Option<String> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let words: Vec<_> = stem.split(['_', '-', ' ', '.']).collect();
    let ahead_of_eye = |(place, word): (usize, &&str)| {
        Identity::from_path(word.as_ref()).eye?;
        let joined = word.trim_end_matches(char::is_alphabetic);
        let mut id = words[..place].to_vec();
        id.extend(Some(joined).filter(|joined| !joined.is_empty() && joined != word));
        Some(id.join("_")).filter(|id| id.contains(|c: char| c.is_ascii_digit()))
    };
    let named = Identity::from_path(path).patient;
    named.or_else(|| words.iter().enumerate().find_map(ahead_of_eye))
}

/// The part that each photograph falls in when patients are dealt out in these shares, so that
/// every part has its share of each source and diagnosis. The same data is always dealt alike.
pub fn deal(photographs: &[&Photograph], shares: &[f64]) -> Vec<usize> {
    let mut kinds: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for row in photographs {
        let present = row
            .labels
            .iter()
            .filter(|label| *label.1)
            .map(|label| *label.0);
        let diagnoses = present.filter(|&name| name != Signal::RightEye.name());
        kinds
            .entry(&row.patient)
            .or_default()
            .extend(diagnoses.chain([row.source.as_str()]));
    }
    let mut patients: Vec<_> = kinds.keys().copied().collect();
    fastrand::Rng::with_seed(0).shuffle(&mut patients);
    // Every part needs its share of the few cleared visits, or it can give no sensitivity.
    let cleared = photographs.iter().filter(|row| row.was_cleared());
    let cleared: BTreeSet<_> = cleared.map(|row| row.patient.as_str()).collect();
    patients.sort_by_key(|patient| (cleared.contains(patient), &kinds[patient]));

    let (mut owed, mut parts) = (vec![0.0; shares.len()], BTreeMap::new());
    for patient in patients {
        owed.iter_mut()
            .zip(shares)
            .for_each(|(owed, share)| *owed += share);
        let most_owed = (0..shares.len()).max_by(|&a, &b| owed[a].total_cmp(&owed[b]));
        let part = most_owed.expect("there is a part");
        owed[part] -= shares.iter().sum::<f64>();
        parts.insert(patient, part);
    }
    photographs
        .iter()
        .map(|row| parts[row.patient.as_str()])
        .collect()
}

/// Deals the patients out anew to `train`, `val` and `test`. One who is `external` stays so.
pub fn resplit(photographs: &mut [Photograph]) {
    let external = photographs
        .iter()
        .filter(|row| row.split == Split::External);
    let external: BTreeSet<_> = external.map(|row| row.patient.clone()).collect();
    let (kept, dealt): (Vec<_>, Vec<_>) = photographs
        .iter_mut()
        .partition(|row| external.contains(&row.patient));
    kept.into_iter().for_each(|row| row.split = Split::External);
    let parts = deal(
        &dealt.iter().map(|row| &**row).collect::<Vec<_>>(),
        &SHARES.map(|share| share.1),
    );
    for (row, part) in dealt.into_iter().zip(parts) {
        row.split = SHARES[part].0;
    }
}
