//! The threshold from which a referral is urgent.

use fovea_screening::model::{Manifest, Signal, log_odds};
use rayon::prelude::*;

use super::{FEWEST_CASES, RANGE, balanced, prior, set};
use crate::evaluate::{Outcome, Subject};
use crate::scored::Scored;

/// The log-odds between the thresholds that are tried.
const STEP: f32 = 0.05;

/// Gives `severe_dr` the lowest threshold at which `goal` of the graded urgent eyes are severe.
pub(crate) fn choose(manifest: &mut Manifest, goal: f64, val: &[Scored]) {
    let name = Signal::SevereDr.name();
    // A score under the prevalence is evidence against, however many of the graded eyes are severe.
    let least = prior(val, name);
    // The share does not rise steadily with the threshold, so bisection could pass the lowest.
    let steps = (0..).map(|step| least + STEP * step as f32);
    let steps: Vec<_> = steps.take_while(|&odds| odds <= RANGE).collect();
    let found = steps
        .into_par_iter()
        .by_exponential_blocks()
        .find_first(|&odds| {
            let mut trial = manifest.clone();
            set(&mut trial, name, odds);
            severe_share(&trial, val).is_some_and(|share| share >= goal)
        });
    if found.is_none() {
        log::warn!(
            "too few severe eyes stand out to choose a threshold for {name}, so it is urgent from a probability of {goal}"
        );
    }
    set(manifest, name, found.unwrap_or(log_odds(goal as f32)));
}

/// The share of the graded urgent eyes that are severe, if `val` has enough severe eyes to tell.
fn severe_share(manifest: &Manifest, val: &[Scored]) -> Option<f64> {
    let name = Signal::SevereDr.name();
    let graded = val
        .iter()
        .filter(|scored| scored.photograph.label(name).is_some());
    let answers: Vec<_> = graded
        .map(|scored| Outcome::from_logits(scored, manifest))
        .collect();
    let eyes = Vec::from_iter(Subject::people(&answers).iter().flat_map(Subject::eyes));
    let is_severe = |eye: &Subject| eye.label(name) == Some(true);
    let (mut urgent, mut severe) = (0.0, 0.0);
    for (eye, weight) in balanced(&eyes, |eye| eye.photograph()) {
        if eye.is_urgent() {
            urgent += weight;
            severe += weight * f64::from(is_severe(eye));
        }
    }
    let cases = eyes.iter().filter(|eye| is_severe(eye)).count();
    (cases >= FEWEST_CASES && urgent > 0.0).then(|| severe / urgent)
}
