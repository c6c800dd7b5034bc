//! What makes an adapted pack worse than the one that it came from.

use fovea_screening::triage::{Decision, Finding};

use super::Goal;
use crate::evaluate::{Measure, Outcome, Pairing};
use crate::metrics::mcnemar;

/// A fall in AUROC of up to this is within the noise of a few hundred photographs.
const AUROC_SLACK: f64 = 0.02;
const SIGNIFICANT: f64 = 0.05;

/// Each way in which the held-out photographs show the second of the pairs to be worse.
pub(super) fn failed_checks(
    pairing: &Pairing,
    refitted: &[String],
    pairs: &[[&Outcome; 2]],
    goal: Goal,
) -> Vec<String> {
    let mut failed = Vec::new();
    for row in pairing
        .auroc
        .iter()
        .filter(|row| row.change.value < -AUROC_SLACK)
    {
        let [before, after] = row.values;
        failed.push(format!(
            "the AUROC of {} falls from {before:.3} to {after:.3}",
            row.finding
        ));
    }
    for row in pairing
        .shares
        .iter()
        .filter(|row| row.measure == Measure::Sensitivity)
    {
        let [before, after] = row.values;
        let floor = before.value.min(goal.sensitivity);
        let is_sure =
            after.interval[1] < floor || row.p < SIGNIFICANT && before.value <= goal.sensitivity;
        if after.value < floor && is_sure {
            let [before, after] = [before, after].map(|share| 100.0 * share.value);
            failed.push(format!(
                "the sensitivity for {} falls from {before:.1}% to {after:.1}%",
                row.finding
            ));
        }
    }
    let own = pairing
        .shares
        .iter()
        .filter(|row| refitted.contains(&row.finding));
    if own
        .map(|row| row.values[1].value - row.values[0].value)
        .sum::<f64>()
        < 0.0
    {
        failed.push(
            "the refitted findings lose more sensitivity and specificity than they gain".into(),
        );
    }
    // A refitted finding helps decide when the second network is asked about the others.
    let names = Finding::REFERABLE.map(Finding::name).into_iter();
    for name in names.filter(|name| !refitted.iter().any(|class| class == name)) {
        let [lost, gained] = [0, 1].map(|side| {
            let only_here = |pair: &&[&Outcome; 2]| {
                pair[side].call(name) == Some(true) && pair[1 - side].decision != Decision::Refer
            };
            pairs.iter().filter(only_here).count()
        });
        if lost > gained && mcnemar(lost, gained) < SIGNIFICANT {
            failed.push(format!(
                "{lost} eyes that were referred for {name}, which was not refitted, no longer are"
            ));
        }
    }
    failed
}
