//! The figures for one group of photographs.

use std::collections::BTreeMap;

use fovea::Screening;
use fovea::model::Signal;
use fovea::triage::{Decision, Finding, Urgency};
use serde::Serialize;

use crate::labels::{Grade, Photograph};
use crate::metrics::{self, Estimate};

type Case<'a> = (&'a Photograph, &'a Screening);

/// One source, or a part of one.
#[derive(Debug, Serialize)]
pub struct Group {
    /// The source, the split and any part.
    pub name: String,
    /// How each finding did, where it has labels.
    pub findings: BTreeMap<Finding, FindingFigures>,
    /// How the decision did, by measure.
    pub decisions: Vec<(&'static str, Option<Estimate>)>,
}

/// How one finding did. A retake or an error counts against sensitivity and specificity alike.
#[derive(Debug, Serialize)]
pub struct FindingFigures {
    /// Over the photographs that got a score.
    pub auroc: Option<Estimate>,
    /// The share of eyes with the finding in which it was reported.
    pub sensitivity: Option<Estimate>,
    /// The share of eyes without it in which it was ruled out.
    pub specificity: Option<Estimate>,
}

impl Group {
    pub(super) fn new(name: String, cases: &[Case]) -> Self {
        let findings = Finding::ALL.map(|finding| (finding, FindingFigures::new(finding, cases)));
        let has_labels = |(_, figures): &(_, FindingFigures)| {
            figures.sensitivity.or(figures.specificity).is_some()
        };
        Self {
            name,
            findings: findings.into_iter().filter(has_labels).collect(),
            decisions: decisions(cases),
        }
    }
}

impl FindingFigures {
    fn new(finding: Finding, cases: &[Case]) -> Self {
        let score = |screening: &Screening| screening.findings.as_ref()?[&finding];
        let mut patients: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (photograph, screening) in cases {
            if let Some((score, label)) = score(screening).zip(photograph.label(finding.name())) {
                patients
                    .entry(&photograph.patient)
                    .or_default()
                    .push((score.probability, label));
            }
        }
        let right_about = |label: bool| {
            let cases = cases
                .iter()
                .filter(|(photograph, _)| photograph.label(finding.name()) == Some(label));
            metrics::share(cases.map(|(_, screening)| {
                screening.decision != Decision::Retake
                    && score(screening).is_some_and(|score| score.positive == label)
            }))
        };
        Self {
            auroc: metrics::auroc_by_patient(&patients.into_values().collect::<Vec<_>>()),
            sensitivity: right_about(true),
            specificity: right_about(false),
        }
    }
}

fn decisions(cases: &[Case]) -> Vec<(&'static str, Option<Estimate>)> {
    let share = |among: &dyn Fn(&Photograph) -> bool, holds: &dyn Fn(&Screening) -> bool| {
        metrics::share(
            cases
                .iter()
                .filter(|case| among(case.0))
                .map(|case| holds(case.1)),
        )
    };
    let is = |decision| move |screening: &Screening| screening.decision == decision;
    let graded = |grade| move |photograph: &Photograph| photograph.quality == Some(grade);
    let severe = |label| {
        move |photograph: &Photograph| photograph.label(Signal::SevereDr.name()) == Some(label)
    };
    let is_urgent = |screening: &Screening| screening.urgency == Some(Urgency::Urgent);
    vec![
        (
            "diseased eyes referred",
            share(&Photograph::needs_referral, &is(Decision::Refer)),
        ),
        (
            "healthy eyes cleared",
            share(&Photograph::is_healthy, &is(Decision::NoReferral)),
        ),
        ("retake", share(&|_| true, &is(Decision::Retake))),
        ("error", share(&|_| true, &is(Decision::Error))),
        (
            "`reject` cleared",
            share(&graded(Grade::Reject), &is(Decision::NoReferral)),
        ),
        (
            "`good` retaken",
            share(&graded(Grade::Good), &is(Decision::Retake)),
        ),
        (
            "severe DR cleared",
            share(&severe(true), &is(Decision::NoReferral)),
        ),
        ("severe DR urgent", share(&severe(true), &is_urgent)),
        ("others urgent", share(&severe(false), &is_urgent)),
        (
            "second opinion",
            share(&|_| true, &|screening| screening.second_opinion),
        ),
    ]
}
