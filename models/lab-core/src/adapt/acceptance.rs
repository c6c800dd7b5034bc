//! What makes an adapted pack worse than the one that it came from.

use fovea_screening::triage::{Decision, Finding};

use super::Goal;
use crate::evaluate::{Measure, Outcome, Pairing, Sampling};
use crate::metrics::{better_for, mcnemar, weight_of};

/// A fall in AUROC of up to this is within the noise of a few hundred photographs.
const AUROC_SLACK: f64 = 0.02;
const SIGNIFICANT: f64 = 0.05;

/// Each way in which the held-out photographs show the second of the pairs to be worse.
pub(super) fn failed_checks(
    pairing: &Pairing,
    refitted: &[String],
    pairs: &[[&Outcome; 2]],
    sampling: &Sampling,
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
        let is_sure = after.interval[1] < floor
            || is_significant(row.p, row.better_for) && before.value <= goal.sensitivity;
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
        let eye = |pair: &[&Outcome; 2]| {
            let only_by = |side: usize| {
                pair[side].call(name) == Some(true) && pair[1 - side].decision != Decision::Refer
            };
            vec![([0, 1].map(only_by), pair[0].photograph.weight())]
        };
        let eyes: Vec<_> = pairs.iter().map(eye).collect();
        let [before, after] = [0, 1].map(|side| weight_of(&eyes.concat(), |eye| eye[side]));
        let [lost, gained] = better_for(&eyes);
        if before > after && is_significant(sampling.p(&eyes), [lost, gained]) {
            failed.push(format!(
                "{lost} eyes that were referred for {name}, which was not refitted, no longer are"
            ));
        }
    }
    failed
}

/// Whether a fall is more than chance. A weighted test allows for gains among the cleared visits
/// that nobody graded, which must not excuse losses that were seen, so the real cases count too.
fn is_significant(p: f64, [lost, gained]: [usize; 2]) -> bool {
    p < SIGNIFICANT || lost > gained && mcnemar(lost, gained) < SIGNIFICANT
}
