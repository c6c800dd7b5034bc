//! What a pack said about a labelled photograph.

use std::collections::BTreeMap;

use fovea_screening::model::{Manifest, Prediction, Signal};
use fovea_screening::quality::Defect;
use fovea_screening::triage::{Decision, Finding, Score, Urgency, Verdict};
use fovea_screening::{Opinion, Screener};
use rayon::prelude::*;

use crate::labels::Photograph;
use crate::scored::Scored;
use crate::{metrics, work};

/// One photograph and one pack's answer.
#[derive(Clone, Debug)]
pub struct Outcome<'a> {
    /// The photograph and its labels.
    pub photograph: &'a Photograph,
    /// What to do.
    pub decision: Decision,
    /// How soon, for a referral.
    pub urgency: Option<Urgency>,
    /// What is wrong with the photograph.
    pub defect: Option<Defect>,
    /// Whether the second network had a say.
    pub second_opinion: bool,
    /// The score of each output that was assessed.
    pub scores: BTreeMap<String, Score>,
    /// A research pack's decision is not for patients, so its scores stand even with a retake.
    pub(super) is_research: bool,
}

impl<'a> Outcome<'a> {
    /// Screens every photograph with the device's own code.
    pub fn screen(screener: &Screener, photographs: &[&'a Photograph]) -> Vec<Self> {
        let count = photographs.len();
        let progress = work::progress(format!("screening {count} photographs"), count);
        let screen = |&photograph: &&'a Photograph| {
            let screened = screener.screen_file(&photograph.path, Opinion::WhenUnsure);
            let screening = screened.screening;
            if screening.decision == Decision::Error {
                progress.suspend(|| log::warn!("{}: {}", screening.file, screening.reason));
            }
            progress.inc(1);
            let verdict = Verdict {
                decision: screening.decision,
                urgency: screening.urgency,
                reason: screening.reason,
                findings: screening.findings,
                defect: screening.defect,
            };
            Self::new(
                photograph,
                &screener.pack().manifest,
                verdict,
                screened.prediction,
            )
        };
        photographs.par_iter().map(screen).collect()
    }

    /// What the device would answer from these logits.
    pub fn from_logits(scored: &Scored<'a>, manifest: &Manifest) -> Self {
        let prediction = scored.prediction(manifest, Opinion::WhenUnsure);
        let verdict = Verdict::new(manifest.kind, scored.quality, &prediction);
        Self::new(scored.photograph, manifest, verdict, Some(prediction))
    }

    fn new(
        photograph: &'a Photograph,
        manifest: &Manifest,
        verdict: Verdict,
        prediction: Option<Prediction>,
    ) -> Self {
        let prediction = prediction.filter(|_| verdict.findings.is_some());
        let second_opinion = prediction
            .as_ref()
            .is_some_and(|prediction| prediction.second_opinion);
        let mut scores = prediction
            .map(|prediction| prediction.scores)
            .unwrap_or_default();
        for (finding, score) in verdict.findings.into_iter().flatten() {
            scores.remove(finding.name());
            scores.extend(score.map(|score| (finding.name().into(), score)));
        }
        Self {
            photograph,
            decision: verdict.decision,
            urgency: verdict.urgency,
            defect: verdict.defect,
            second_opinion,
            scores,
            is_research: manifest.is_research(),
        }
    }

    /// Whether it is an urgent referral.
    pub fn is_urgent(&self) -> bool {
        self.urgency == Some(Urgency::Urgent)
    }

    /// Whether a class was reported or ruled out. A retake or an error does neither.
    pub fn call(&self, class: &str) -> Option<bool> {
        let stands = self.is_research || self.decision != Decision::Retake;
        Some(self.scores.get(class).filter(|_| stands)?.positive)
    }

    /// Whether the call was right, if the photograph is labelled as given.
    pub fn is_right_about(&self, class: &str, label: bool) -> Option<bool> {
        (self.photograph.label(class)? == label).then(|| self.call(class) == Some(label))
    }

    /// The place among `classes` of the one with the highest probability.
    pub fn likeliest(&self, classes: &[String]) -> Option<usize> {
        let probability = |class| {
            self.scores
                .get(class)
                .map_or(-1.0, |score: &Score| score.probability)
        };
        let scores: Vec<_> = classes.iter().map(probability).collect();
        scores
            .iter()
            .any(|&score| score >= 0.0)
            .then(|| metrics::likeliest(&scores))
    }

    /// A class's probability and label, if it has both.
    pub fn case(&self, class: &str) -> Option<(f32, bool)> {
        Some((
            self.scores.get(class)?.probability,
            self.photograph.label(class)?,
        ))
    }
}

/// What a pack reports: its findings in their usual order, then a research pack's other classes.
pub fn classes(manifest: &Manifest) -> Vec<String> {
    let findings = Finding::ALL.map(Finding::name);
    let is_class = |name: &&String| {
        findings.contains(&name.as_str()) || manifest.is_research() && !Signal::is_named(name)
    };
    let mut classes: Vec<_> = manifest
        .thresholds
        .keys()
        .filter(is_class)
        .cloned()
        .collect();
    classes.sort_by_key(|name| {
        findings
            .iter()
            .position(|finding| finding == name)
            .unwrap_or(findings.len())
    });
    classes
}

/// The cases of each patient who has any.
pub fn by_patient<'a, Case>(
    cases: impl Iterator<Item = (&'a Photograph, Option<Case>)>,
) -> Vec<Vec<Case>> {
    let mut patients: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (photograph, case) in cases {
        if let Some(case) = case {
            patients.entry(&photograph.patient).or_default().push(case);
        }
    }
    patients.into_values().collect()
}

/// Items under the name of their photograph's source and split, and of the `part` that it is in.
pub(super) fn by_source<'a, T>(
    items: impl Iterator<Item = (&'a Photograph, T)>,
    part: impl Fn(&Photograph) -> Option<String>,
) -> Vec<(String, Vec<T>)> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (photograph, item) in items {
        if let Some(part) = part(photograph) {
            groups
                .entry((photograph.split, &photograph.source, part))
                .or_default()
                .push(item);
        }
    }
    let named = |((split, source, part), items)| (format!("{source} {split}{part}"), items);
    groups.into_iter().map(named).collect()
}
