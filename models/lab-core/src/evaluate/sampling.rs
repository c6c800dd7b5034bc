//! Which figures a group of photographs can honestly give, and how they are weighted.
//!
//! A doctor who grades every referred visit and a tenth of the cleared sees every hit and a tenth
//! of the misses. Weights undo that, but only if some cleared visit was graded.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::by_patient;
use crate::labels::Photograph;
use crate::metrics::{self, Estimate, Weighted};
use crate::table::plain;

/// How the photographs of one group were chosen for grading.
#[derive(Clone, Debug)]
pub struct Sampling {
    /// The most visits that one stands for, if they are a sample.
    heaviest: Option<f64>,
    /// Why they can give no figure of the whole programme.
    withheld: Option<String>,
}

impl Sampling {
    /// The sampling of a group.
    pub fn of<'a>(photographs: impl IntoIterator<Item = &'a Photograph>) -> Self {
        let photographs = Vec::from_iter(photographs);
        let visits = photographs.iter().filter_map(|row| row.visit.as_ref());
        let heaviest = visits.map(|visit| visit.weight).reduce(f64::max);
        Self {
            heaviest,
            withheld: heaviest.and_then(|_| want_of_cleared(&photographs)),
        }
    }

    /// Whether its figures are weighted.
    pub fn is_weighted(&self) -> bool {
        self.heaviest.is_some()
    }

    /// Refuses a group, called `name`, that can give no sensitivity.
    pub fn check(&self, name: &str) -> Result<()> {
        if let Some(reason) = &self.withheld {
            bail!(
                "no sensitivity can be given for {}: {}. Have the doctor grade more of the cleared visits",
                plain(name),
                plain(reason)
            );
        }
        Ok(())
    }

    pub(super) fn withheld(&self) -> Option<String> {
        self.withheld.clone()
    }

    /// For figures among the pack's referrals, which stand without a cleared visit.
    pub(super) fn of_referrals(&self) -> Self {
        Self {
            withheld: None,
            ..*self
        }
    }

    /// The weighted cases of each patient who has any. There are none if figures are withheld.
    pub(crate) fn patients<'a, Case>(
        &self,
        cases: impl IntoIterator<Item = (&'a Photograph, Case)>,
    ) -> Vec<Vec<Weighted<Case>>> {
        let cases = cases.into_iter().filter(|_| self.withheld.is_none());
        by_patient(cases.map(|(row, case)| (row, Some((case, row.weight())))))
    }

    /// The share that is true.
    pub(super) fn share<'a>(
        &self,
        cases: impl IntoIterator<Item = (&'a Photograph, bool)>,
    ) -> Option<Estimate> {
        let patients = self.patients(cases);
        match self.heaviest {
            Some(heaviest) => metrics::sampled_share(&patients, heaviest),
            None => metrics::share(patients.iter().flatten().map(|case| case.0)),
        }
    }

    /// The p-value for a difference between two classifiers, from which is right in each case.
    pub(crate) fn p(&self, patients: &[Vec<Weighted<[bool; 2]>>]) -> f64 {
        match self.heaviest {
            Some(heaviest) => metrics::sampled_mcnemar(patients, heaviest),
            None => {
                let [first, second] = metrics::better_for(patients);
                metrics::mcnemar(first, second)
            }
        }
    }

    /// Cases for figures that need a bootstrap. `relabelled` gives a case another true label.
    pub(super) fn resampled<'a, Case: Copy>(
        &self,
        cases: impl IntoIterator<Item = (&'a Photograph, Case)>,
        relabelled: impl Fn(Case) -> Case,
    ) -> Resampled<Case> {
        let cases = Vec::from_iter(cases);
        let cleared = cases.iter().filter(|case| case.0.was_cleared());
        let undrawn = self.patients(cleared.map(|&(row, case)| (row, relabelled(case))));
        let patients = self.patients(cases);
        Resampled {
            cases: patients.concat(),
            patients,
            undrawn,
        }
    }
}

/// A group's cases, ready to be resampled by patient.
pub(super) struct Resampled<Case> {
    pub cases: Vec<Weighted<Case>>,
    patients: Vec<Vec<Weighted<Case>>>,
    undrawn: Vec<Vec<Weighted<Case>>>,
}

impl<Case: Copy> Resampled<Case> {
    /// A figure that rests on the cases that are `counted`.
    pub fn estimate(
        &self,
        counted: impl Fn(Case) -> bool,
        figure: impl Fn(&[Weighted<Case>]) -> Option<f64>,
    ) -> Option<Estimate> {
        let count = self.cases.iter().filter(|case| counted(case.0)).count();
        metrics::by_patient(&self.patients, &self.undrawn, count, figure)
    }
}

/// Says so if no cleared visit is graded, or none for a disease for which the others are.
fn want_of_cleared(photographs: &[&Photograph]) -> Option<String> {
    let graded = |was_cleared: bool| -> BTreeSet<_> {
        let rows = photographs.iter();
        let rows = rows.filter(|row| row.was_cleared() == was_cleared);
        rows.flat_map(|row| row.graded_for()).collect()
    };
    let (cleared, others) = (graded(true), graded(false));
    let lacking = Vec::from_iter(others.difference(&cleared).copied());
    let for_what = match (cleared.is_empty(), lacking.is_empty()) {
        (true, _) => String::new(),
        (false, false) => format!(" for {}", lacking.join(", ")),
        (false, true) => return None,
    };
    Some(format!(
        "no cleared visit is graded{for_what}, and referred patients alone cannot show who was missed"
    ))
}

/// The lines that head a report: that it is weighted, and why any named group has no figures.
pub(super) fn notes<'a>(
    is_weighted: bool,
    groups: impl IntoIterator<Item = (&'a String, &'a Option<String>)>,
) -> Vec<String> {
    let weighted = "Figures are weighted to stand for all of the programme's visits. \
        Counts are of the photographs and visits that were graded.";
    let withheld = groups.into_iter().filter_map(|(name, reason)| {
        let reason = reason.as_ref()?;
        Some(plain(&format!(
            "No sensitivity, specificity or AUROC is given for {name}: {reason}."
        )))
    });
    let weighted = is_weighted.then(|| weighted.to_owned());
    weighted.into_iter().chain(withheld).collect()
}
