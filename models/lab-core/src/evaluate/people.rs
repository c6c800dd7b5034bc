//! The figures by person, and by eye where an eye has several photographs.

use fovea_screening::model::Signal;
use fovea_screening::triage::{Decision, Finding};
use serde::Serialize;

use super::sampling::Sampling;
use super::subject::Subject;
use crate::metrics::Estimate;
use crate::table::{Table, percent};

/// What a pack did with the people of one group, over both eyes and all findings.
#[derive(Debug, Serialize)]
pub struct People {
    /// How many there are. In a sample of visits, a person counts once for each visit.
    pub count: usize,
    /// How many have only one eye photographed, and so half the chances of a false alarm.
    pub with_one_eye: usize,
    /// Of those with a referring label on any photograph, the share that is referred.
    pub sick_referred: Option<Estimate>,
    /// Of those with every photograph graded normal, the share with every eye cleared.
    pub healthy_cleared: Option<Estimate>,
    /// The share of them that is referred.
    pub healthy_referred: Option<Estimate>,
    /// The rest of them, who are asked for a retake.
    pub healthy_retaken: Option<Estimate>,
    /// Of the graded people who are called urgent, the share with severe or proliferative retinopathy.
    pub urgent_severe: Option<Estimate>,
}

impl People {
    pub(super) fn new(people: &[Subject], sampling: &Sampling) -> Self {
        let given = |among: &dyn Fn(&Subject) -> bool, decision| {
            let among = people.iter().filter(|person| among(person));
            sampling.share(among.map(|person| (person.photograph(), person.decision() == decision)))
        };
        let healthy = |decision| given(&|person| person.is_healthy(), decision);
        let is_severe = |person: &Subject| person.label(Signal::SevereDr.name());
        let urgent = people.iter().filter(|person| person.is_urgent());
        let urgent = urgent.filter_map(|person| Some((person.photograph(), is_severe(person)?)));
        // A source that grades only the eyes without retinopathy would always score nothing.
        let has_severe = people.iter().any(|person| is_severe(person) == Some(true));
        Self {
            count: people.len(),
            with_one_eye: people
                .iter()
                .filter(|person| person.eyes().len() == 1)
                .count(),
            sick_referred: given(&|person| person.is_sick(), Decision::Refer),
            healthy_cleared: healthy(Decision::NoReferral),
            healthy_referred: healthy(Decision::Refer),
            healthy_retaken: healthy(Decision::Retake),
            urgent_severe: sampling.of_referrals().share(urgent).filter(|_| has_severe),
        }
    }

    pub(super) fn table<'a>(rows: impl Iterator<Item = (String, &'a Self)>) -> Table {
        let mut table = Table::new([
            "by person",
            "people",
            "sick referred, %",
            "healthy cleared, %",
            "healthy referred, %",
            "healthy retaken, %",
            "urgent who have severe DR, %",
        ]);
        for (name, of) in rows {
            let count = if 2 * of.with_one_eye > of.count {
                format!(
                    "{}, of whom {} with one eye only",
                    of.count, of.with_one_eye
                )
            } else {
                of.count.to_string()
            };
            let shares = [
                of.sick_referred,
                of.healthy_cleared,
                of.healthy_referred,
                of.healthy_retaken,
                of.urgent_severe,
            ];
            table.push([name, count].into_iter().chain(shares.map(percent)));
        }
        table
    }
}

/// Retinopathy by eye. A grade is the eye's, and a lesion may show in only one of its photographs.
#[derive(Debug, Serialize)]
pub struct Eyes {
    /// The share of eyes with referable retinopathy in which any photograph reports it.
    pub referable_dr_sensitivity: Option<Estimate>,
    /// The share of the other eyes in which it is ruled out, and no photograph reports it.
    pub referable_dr_specificity: Option<Estimate>,
    /// The share of eyes with referable but not severe retinopathy that are called urgent.
    pub moderate_urgent: Option<Estimate>,
    /// The share of eyes with severe or proliferative retinopathy that are.
    pub severe_urgent: Option<Estimate>,
    /// The share of those that are cleared.
    pub severe_cleared: Option<Estimate>,
}

impl Eyes {
    /// `None` unless a graded eye has several photographs, as the figures are otherwise the same.
    pub(super) fn new(people: &[Subject], sampling: &Sampling) -> Option<Self> {
        let (referable, severe) = (Finding::ReferableDr.name(), Signal::SevereDr.name());
        let eyes: Vec<_> = people.iter().flat_map(Subject::eyes).collect();
        let share = |among: &dyn Fn(&Subject) -> bool, holds: &dyn Fn(&Subject) -> bool| {
            let among = eyes.iter().filter(|eye| among(eye));
            sampling.share(among.map(|eye| (eye.photograph(), holds(eye))))
        };
        let right = |label| {
            share(&|eye| eye.label(referable) == Some(label), &|eye| {
                eye.call(referable) == Some(label)
            })
        };
        let is_severe = |eye: &Subject| eye.label(severe) == Some(true);
        let is_moderate =
            |eye: &Subject| eye.label(referable) == Some(true) && eye.label(severe) == Some(false);
        let has_several = |eye: &Subject| eye.photographs() > 1 && eye.label(referable).is_some();
        eyes.iter().any(has_several).then(|| Self {
            referable_dr_sensitivity: right(true),
            referable_dr_specificity: right(false),
            moderate_urgent: share(&is_moderate, &|eye| eye.is_urgent()),
            severe_urgent: share(&is_severe, &|eye| eye.is_urgent()),
            severe_cleared: share(&is_severe, &|eye| eye.decision() == Decision::NoReferral),
        })
    }

    pub(super) fn table<'a>(rows: impl Iterator<Item = (String, &'a Self)>) -> Table {
        let mut table = Table::new([
            "by eye",
            "referable DR sensitivity, %",
            "specificity, %",
            "moderate DR urgent, %",
            "severe DR urgent, %",
            "severe DR cleared, %",
        ]);
        for (name, of) in rows {
            let shares = [
                of.referable_dr_sensitivity,
                of.referable_dr_specificity,
                of.moderate_urgent,
                of.severe_urgent,
                of.severe_cleared,
            ];
            table.push([name].into_iter().chain(shares.map(percent)));
        }
        table
    }
}
