//! How many healthy people a manifest clears, on each source that has enough of them to tell.

use std::collections::BTreeMap;

use fovea_screening::model::{Expected, Manifest};
use fovea_screening::triage::Decision;

use crate::evaluate::{Outcome, Subject};
use crate::scored::Scored;

/// With fewer, one person's false alarm would set every threshold.
const FEWEST_PEOPLE: f64 = 20.0;

/// The healthy people of one source, as if each had two eyes photographed.
pub(super) struct Healthy {
    pub source: String,
    pub people: f64,
    pub cleared: f64,
    pub referred: f64,
}

impl Healthy {
    /// One for each source with enough healthy people, or else one for all that there are.
    pub fn by_source(manifest: &Manifest, val: &[Scored]) -> Vec<Self> {
        let answer = |scored| Outcome::from_logits(scored, manifest);
        let answers: Vec<_> = val.iter().map(answer).collect();
        let mut everyone = Subject::people(&answers);
        everyone.retain(Subject::is_healthy);
        let mut sources: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for person in &everyone {
            sources
                .entry(&person.photograph().source)
                .or_default()
                .push(person);
        }
        let sources = sources.iter().map(|(name, people)| Self::new(name, people));
        let mut sources: Vec<_> = sources
            .filter(|source| source.people >= FEWEST_PEOPLE)
            .collect();
        if sources.is_empty() && !everyone.is_empty() {
            sources.push(Self::new("all sources", &Vec::from_iter(&everyone)));
        }
        sources
    }

    fn new(source: &str, people: &[&Subject]) -> Self {
        let (halves, wholes): (Vec<&Subject>, Vec<_>) =
            people.iter().partition(|person| person.eyes().len() == 1);
        let pairs = halves.len() as f64 / 2.0;
        let people = wholes.len() as f64 + pairs;
        // Squaring pairs the single eyes in every way, so that their order does not matter.
        let share = |holds: fn(Decision) -> bool| {
            let count =
                |of: &[&Subject]| of.iter().filter(|one| holds(one.decision())).count() as f64;
            let of_halves = count(&halves) / halves.len().max(1) as f64;
            (count(&wholes) + pairs * of_halves.powi(2)) / people
        };
        Self {
            source: source.into(),
            people,
            cleared: share(|decision| decision == Decision::NoReferral),
            referred: 1.0 - share(|decision| decision != Decision::Refer),
        }
    }

    /// Retakes count against the goal, but may use only half of its slack: higher thresholds
    /// cannot mend them, and would only miss disease.
    pub fn meets(&self, cleared: f64) -> bool {
        self.cleared >= cleared || self.referred <= (1.0 - cleared) / 2.0
    }
}

/// What a manifest makes of the photographs of healthy eyes, unless it reads none.
pub(super) fn expected(manifest: &Manifest, val: &[Scored]) -> Option<Expected> {
    let healthy = (val.iter()).filter(|scored| scored.photograph.label("normal") == Some(true));
    let answers: Vec<_> = (healthy.map(|scored| Outcome::from_logits(scored, manifest))).collect();
    let count = |holds: fn(&&Outcome) -> bool| answers.iter().filter(holds).count() as f32;
    let retaken = count(|answer| answer.decision == Decision::Retake);
    let read = answers.len() as f32 - retaken;
    (read > 0.0).then(|| Expected {
        refer: count(|answer| answer.decision == Decision::Refer) / read,
        urgent: count(|answer| answer.is_urgent()) / read,
        retake: retaken / answers.len() as f32,
    })
}
