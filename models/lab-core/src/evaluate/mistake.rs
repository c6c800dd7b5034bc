//! The photographs about which a pack was most wrong.

use fovea_screening::model::{Manifest, log_odds};
use fovea_screening::triage::Decision;
use serde::Serialize;

use super::outcome::{Outcome, classes};

/// How many misses, and how many false alarms, are kept for each source.
const KEPT: usize = 5;

/// A wrong call.
#[derive(Debug, Serialize)]
pub struct Mistake {
    /// The photograph's source and split.
    pub source: String,
    /// Its path.
    pub file: String,
    /// The finding or class.
    pub finding: String,
    /// The label: true for a miss, and false for a false alarm.
    pub label: bool,
    /// The pack's probability.
    pub probability: f32,
    /// The probability from which it is positive.
    pub threshold: f32,
    /// What the pack said to do.
    pub decision: Decision,
}

impl Mistake {
    /// A miss that sent the patient home comes first, then the furthest from its threshold.
    fn gravity(&self) -> (bool, f32) {
        let distance = (log_odds(self.probability) - log_odds(self.threshold)).abs();
        (
            self.label && self.decision == Decision::NoReferral,
            distance,
        )
    }
}

/// The worst misses and then the worst false alarms, each photograph at most once in either.
pub(super) fn worst(source: &str, manifest: &Manifest, answers: &[&Outcome]) -> Vec<Mistake> {
    let classes = classes(manifest);
    let gravest_first = |a: &Mistake, b: &Mistake| {
        b.gravity()
            .partial_cmp(&a.gravity())
            .expect("no score is NaN")
    };
    let worst_of = |label: bool| {
        let worst_in = |answer: &&Outcome| {
            let is_wrong = |class: &&String| {
                answer.photograph.label(class) == Some(label) && answer.call(class) == Some(!label)
            };
            let mistake = |class: &String| Mistake {
                source: source.into(),
                file: answer.photograph.path.to_string_lossy().into_owned(),
                finding: class.clone(),
                label,
                probability: answer.scores[class].probability,
                threshold: manifest.thresholds[class],
                decision: answer.decision,
            };
            classes
                .iter()
                .filter(is_wrong)
                .map(mistake)
                .min_by(gravest_first)
        };
        let mut mistakes: Vec<_> = answers.iter().filter_map(worst_in).collect();
        mistakes.sort_by(gravest_first);
        mistakes.into_iter().take(KEPT)
    };
    worst_of(true).chain(worst_of(false)).collect()
}
