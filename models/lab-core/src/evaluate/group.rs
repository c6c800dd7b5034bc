//! The figures for one group of photographs.

use fovea_screening::model::{Manifest, Signal};
use fovea_screening::triage::{Decision, Finding};
use serde::{Serialize, Serializer};

use super::figures::{FindingFigures, TopClass};
use super::outcome::{Outcome, classes};
use super::people::{Eyes, People};
use super::sampling::Sampling;
use super::subject::Subject;
use crate::labels::{Grade, Photograph};
use crate::metrics::Estimate;

/// One source, or a part of one.
#[derive(Debug, Serialize)]
pub struct Group {
    /// The source, the split and any part.
    pub name: String,
    /// Why it has no figures but those of its referrals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<String>,
    /// How a screening pack did by person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub people: Option<People>,
    /// How it did by eye, where eyes have several photographs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eyes: Option<Eyes>,
    /// How each finding, or a research pack's class, did where it has labels.
    #[serde(serialize_with = "as_object")]
    pub findings: Vec<(String, FindingFigures)>,
    /// How the decision did, by measure.
    pub decisions: Vec<(&'static str, Option<Estimate>)>,
    /// How a research pack's likeliest class did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_class: Option<TopClass>,
}

fn as_object<S: Serializer>(
    findings: &[(String, FindingFigures)],
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_map(findings.iter().map(|(name, figures)| (name, figures)))
}

impl Group {
    /// The figures for some of the answers of the pack with this manifest.
    pub fn new(name: String, manifest: &Manifest, answers: &[&Outcome]) -> Self {
        let classes = classes(manifest);
        let sampling = Sampling::of(answers.iter().map(|answer| answer.photograph));
        let figures = |class: &String| {
            Some((
                class.clone(),
                FindingFigures::new(class, answers, &sampling)?,
            ))
        };
        let people = (!manifest.is_research()).then(|| Subject::people(answers.iter().copied()));
        Self {
            name,
            withheld: sampling.withheld(),
            people: people.as_ref().map(|people| People::new(people, &sampling)),
            eyes: people.and_then(|people| Eyes::new(&people, &sampling)),
            findings: classes.iter().filter_map(figures).collect(),
            decisions: decisions(answers, &sampling),
            top_class: manifest
                .is_research()
                .then(|| TopClass::new(&classes, answers, &sampling))
                .flatten(),
        }
    }
}

fn decisions(answers: &[&Outcome], sampling: &Sampling) -> Vec<(&'static str, Option<Estimate>)> {
    let share = |among: &dyn Fn(&Photograph) -> bool, holds: &dyn Fn(&Outcome) -> bool| {
        sampling.share(
            answers
                .iter()
                .filter(|answer| among(answer.photograph))
                .map(|answer| (answer.photograph, holds(answer))),
        )
    };
    let is = |decision| move |answer: &Outcome| answer.decision == decision;
    let graded = |grade| move |photograph: &Photograph| photograph.quality == Some(grade);
    let severe = |label| {
        move |photograph: &Photograph| photograph.label(Signal::SevereDr.name()) == Some(label)
    };
    let is_moderate = |photograph: &Photograph| {
        photograph.label(Finding::ReferableDr.name()) == Some(true) && severe(false)(photograph)
    };
    let is_urgent = |answer: &Outcome| answer.is_urgent();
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
            share(&|_| true, &|answer| answer.second_opinion),
        ),
        ("moderate DR urgent", share(&is_moderate, &is_urgent)),
    ]
}
