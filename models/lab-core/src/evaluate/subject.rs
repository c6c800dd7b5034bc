//! An eye or a person, and what their photographs come to together.

use std::collections::BTreeMap;

use fovea_screening::model::Signal;
use fovea_screening::triage::{Decision, clears_eye};

use super::Outcome;
use crate::labels::Photograph;

/// The answers about one eye, or about one person at one visit. There is at least one.
pub(crate) struct Subject<'a>(Vec<&'a Outcome<'a>>);

impl<'a> Subject<'a> {
    /// Each patient at each visit, in an order that depends only on the photographs.
    pub fn people(answers: impl IntoIterator<Item = &'a Outcome<'a>>) -> Vec<Self> {
        let mut people: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for answer in answers {
            let row = answer.photograph;
            let visit = row.visit.as_ref().map(|visit| &visit.key);
            people
                .entry((&row.source, &row.patient, visit))
                .or_default()
                .push(answer);
        }
        people.into_values().map(Self).collect()
    }

    /// Its eyes. A photograph that does not say which it shows is an eye of its own.
    pub fn eyes(&self) -> Vec<Self> {
        let side = |answer: &Outcome| answer.photograph.label(Signal::RightEye.name());
        let mut answers = self.0.clone();
        answers.sort_by_key(|answer| side(answer));
        let eyes = answers.chunk_by(|a, b| side(a).is_some() && side(a) == side(b));
        eyes.map(|eye| Self(eye.into())).collect()
    }

    /// One of its photographs, all of which have the same source, patient and visit.
    pub fn photograph(&self) -> &'a Photograph {
        self.0[0].photograph
    }

    pub fn photographs(&self) -> usize {
        self.0.len()
    }

    /// True if any photograph is so labelled, and false if all are labelled otherwise.
    pub fn label(&self, output: &str) -> Option<bool> {
        let labels = || self.0.iter().map(|answer| answer.photograph.label(output));
        let has_it = labels().any(|label| label == Some(true));
        (has_it || labels().all(|label| label.is_some())).then_some(has_it)
    }

    pub fn is_sick(&self) -> bool {
        self.0
            .iter()
            .any(|answer| answer.photograph.needs_referral())
    }

    pub fn is_healthy(&self) -> bool {
        self.0.iter().all(|answer| answer.photograph.is_healthy())
    }

    /// Referred if any photograph is, cleared if every eye is, and otherwise asked for a retake.
    pub fn decision(&self) -> Decision {
        let is_cleared =
            |eye: &Self| clears_eye(eye.0.iter().map(|answer| (answer.decision, answer.defect)));
        if self
            .0
            .iter()
            .any(|answer| answer.decision == Decision::Refer)
        {
            Decision::Refer
        } else if self.eyes().iter().all(is_cleared) {
            Decision::NoReferral
        } else {
            Decision::Retake
        }
    }

    pub fn is_urgent(&self) -> bool {
        self.0.iter().any(|answer| answer.is_urgent())
    }

    /// Whether a finding was reported in any photograph, or else ruled out. A retake does neither.
    pub fn call(&self, finding: &str) -> Option<bool> {
        let calls = self.0.iter().filter_map(|answer| answer.call(finding));
        // Two photographs that clear an eye together are each a retake alone.
        calls
            .max()
            .or((self.decision() == Decision::NoReferral).then_some(false))
    }
}
