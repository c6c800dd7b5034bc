//! What a data set holds, and what in it would mislead.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use fovea_screening::model::Signal;
use serde::Serialize;

use super::patients::{SplitLeak, split_leaks};
use super::{Photograph, Split, Survey};
use crate::table::{Table, plain};

/// The report of `fovea-lab data`.
#[derive(Debug, Serialize)]
pub struct Audit {
    sources: Vec<Counts>,
    unreadable: BTreeMap<String, String>,
    duplicates: Vec<Duplicate>,
    crossing_patients: Vec<SplitLeak>,
}

#[derive(Debug, Serialize)]
struct Counts {
    source: String,
    split: Split,
    photographs: usize,
    patients: usize,
    classes: BTreeMap<&'static str, Tally>,
}

#[derive(Debug, Default, Serialize)]
struct Tally {
    present: usize,
    absent: usize,
}

#[derive(Debug, Serialize)]
struct Duplicate {
    files: Vec<String>,
    splits: BTreeSet<Split>,
    /// The labels on which the copies disagree.
    disputed: BTreeSet<&'static str>,
}

impl Audit {
    /// Reports on the photographs that were surveyed.
    pub fn new(photographs: &[Photograph], survey: &Survey) -> Self {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for row in photographs {
            groups
                .entry((row.split, &row.source))
                .or_default()
                .push(row);
        }
        let counts = |((split, source), rows): ((Split, &String), Vec<&Photograph>)| Counts {
            source: source.clone(),
            split,
            photographs: rows.len(),
            patients: BTreeSet::from_iter(rows.iter().map(|row| &row.patient)).len(),
            classes: tally(&rows),
        };
        let file = |index: &usize| photographs[*index].path.display().to_string();
        let duplicate = |set: &Vec<usize>| {
            let copies: Vec<_> = set.iter().map(|&index| &photographs[index]).collect();
            let mut disputed = tally(&copies);
            disputed.retain(|_, tally| tally.present > 0 && tally.absent > 0);
            Duplicate {
                files: set.iter().map(file).collect(),
                splits: copies.iter().map(|copy| copy.split).collect(),
                disputed: disputed.into_keys().collect(),
            }
        };
        let unreadable = survey.unreadable.iter();
        Self {
            sources: groups.into_iter().map(counts).collect(),
            unreadable: unreadable
                .map(|(index, cause)| (file(index), cause.clone()))
                .collect(),
            duplicates: survey.duplicates.iter().map(duplicate).collect(),
            crossing_patients: split_leaks(photographs),
        }
    }

    /// Whether every file opens, no patient or photograph is in two splits, and copies agree.
    pub fn is_sound(&self) -> bool {
        let is_harmless =
            |copies: &Duplicate| copies.splits.len() == 1 && copies.disputed.is_empty();
        self.unreadable.is_empty()
            && self.crossing_patients.is_empty()
            && self.duplicates.iter().all(is_harmless)
    }
}

fn tally(photographs: &[&Photograph]) -> BTreeMap<&'static str, Tally> {
    let mut classes: BTreeMap<_, Tally> = BTreeMap::new();
    for (&name, &is_present) in photographs.iter().flat_map(|row| &row.labels) {
        let tally = classes.entry(name).or_default();
        *if is_present {
            &mut tally.present
        } else {
            &mut tally.absent
        } += 1;
    }
    classes
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

impl Display for Audit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut sources = Table::new([
            "source",
            "split",
            "photographs",
            "patients",
            "present of labelled",
        ]);
        for counts in &self.sources {
            let classes = counts
                .classes
                .iter()
                .filter(|class| *class.0 != Signal::RightEye.name());
            let classes = classes.map(|(name, Tally { present, absent })| {
                format!("{name} {present}/{}", present + absent)
            });
            let [photographs, patients] =
                [counts.photographs, counts.patients].map(|count| count.to_string());
            sources.push([
                counts.source.clone(),
                counts.split.to_string(),
                photographs,
                patients,
                listed(classes),
            ]);
        }
        let mut unreadable = Table::new(["unreadable", "cause"]);
        for (file, cause) in &self.unreadable {
            unreadable.push([file, cause]);
        }
        let mut duplicates = Table::new(["copies of one photograph", "in", "labels that disagree"]);
        for copies in &self.duplicates {
            duplicates.push([
                listed(&copies.files),
                listed(&copies.splits),
                listed(&copies.disputed),
            ]);
        }
        writeln!(f, "{sources}{unreadable}{duplicates}")?;
        for split_leaks in &self.crossing_patients {
            writeln!(f, "{}", plain(&split_leaks.to_string()))?;
        }
        write!(
            f,
            "Unreadable: {}. Photographs with copies: {}, of which {} cross splits. Patients who cross splits: {}.",
            self.unreadable.len(),
            self.duplicates.len(),
            self.duplicates
                .iter()
                .filter(|copies| copies.splits.len() > 1)
                .count(),
            self.crossing_patients.len()
        )
    }
}
