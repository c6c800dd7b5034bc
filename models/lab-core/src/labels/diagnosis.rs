//! What the name of a class says about each finding.

use std::collections::BTreeMap;

use fovea_screening::triage::Finding;

use super::{Labels, interned, slug};

/// The labels that a grade of retinopathy gives, each with the lowest grade that has it.
pub(super) const GRADES: [(&str, u8); 4] = [
    ("dr", 1),
    ("referable_dr", 2),
    ("severe_dr", 3),
    ("proliferative_dr", 4),
];

pub(super) fn grade_labels(grade: u8) -> Labels {
    GRADES.map(|(name, lowest)| (name, grade >= lowest)).into()
}

/// The name under which a class is labelled: Fovea's own for a common spelling of a finding, and
/// otherwise its words in lower case, joined by underscores.
pub fn class_name(text: &str) -> String {
    let name = slug(text);
    // Folders are often numbered to fix their order.
    let unnumbered = name
        .split_once('_')
        .filter(|(number, _)| number.parse::<u8>().is_ok());
    match unnumbered.map_or(&*name, |(_, rest)| rest) {
        "healthy" | "normal_fundus" | "wnl" => "normal",
        "diabetic_retinopathy" => "dr",
        "referable_diabetic_retinopathy" | "rdr" => "referable_dr",
        "cataracts" => "cataract",
        "armd" | "macular_degeneration" | "age_related_macular_degeneration" => "amd",
        "others" => "other",
        "proliferate_dr" | "pdr" => "proliferative_dr",
        name => name,
    }
    .into()
}

/// The classes of a data set in which each photograph has exactly one.
pub(super) struct Classes(BTreeMap<String, Labels>);

impl Classes {
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let mut names: Vec<_> = names.map(class_name).collect();
        names.sort();
        names.dedup();
        // `mild` could be a grade of anything, unless another class says of what.
        let are_grades = names
            .iter()
            .any(|name| name == "no_dr" || name == "proliferative_dr");
        let stated = |name: &String| match (&**name, are_grades) {
            ("normal", _) => absent_from_healthy_eyes(),
            ("no_dr", _) => grade_labels(0),
            ("mild", true) | ("mild_dr" | "mild_npdr", _) => grade_labels(1),
            ("moderate", true) | ("moderate_dr" | "moderate_npdr", _) => grade_labels(2),
            ("severe", true) | ("severe_dr" | "severe_npdr", _) => grade_labels(3),
            ("proliferative", true) | ("proliferative_dr", _) => grade_labels(4),
            ("referable_dr", _) => [("dr", true)].into(),
            ("non_referable_dr", _) => [("referable_dr", false), ("severe_dr", false)].into(),
            _ => Labels::new(),
        };
        let present = |name: &String| {
            let mut labels = stated(name);
            labels.insert(interned(name), true);
            labels
        };
        let all: Vec<_> = names.iter().flat_map(present).collect();
        let labels = |name: &String| {
            let own = present(name);
            let mut labels: Labels = all
                .iter()
                .filter(|label| label.1)
                .map(|label| (label.0, false))
                .collect();
            if GRADES.iter().any(|grade| own.contains_key(grade.0)) {
                // Grades overlap, so only its own name can say which it is not.
                labels.retain(|name, _| GRADES.iter().all(|grade| grade.0 != *name));
            } else if labels.contains_key("dr") {
                labels.extend(grade_labels(0));
            }
            labels.extend(own);
            (name.clone(), labels)
        };
        Self(names.iter().map(labels).collect())
    }

    /// Its own class is present, and every other is absent.
    pub fn labels(&self, name: &str) -> Labels {
        self.0[&class_name(name)].clone()
    }
}

/// Every finding and grade, each false.
pub(super) fn absent_from_healthy_eyes() -> Labels {
    let findings = Finding::ALL.map(|finding| (finding.name(), false));
    grade_labels(0).into_iter().chain(findings).collect()
}
