//! The thresholds from which a photograph is unclear, or is no retina.

use fovea_screening::Opinion;
use fovea_screening::model::{Manifest, Signal, log_odds};
use fovea_screening::triage::Decision;

use super::{FEWEST_CASES, lowest, mean, set, weighted};
use crate::labels::{Grade, Photograph};
use crate::recipe;
use crate::scored::Scored;

/// The share of `val` that may look like no retina, before the margin for cameras that it lacks.
const RETINAS_REFUSED: f64 = 0.002;
const OTHER_CAMERAS_MARGIN: f32 = std::f32::consts::LN_2;

/// Real non-retinas score far below the drawn ones of training, so the threshold sits just above
/// the real retinas instead of halfway.
pub(super) fn choose_not_retina(manifest: &mut Manifest, val: &[Scored]) {
    let name = Signal::NotRetina.name();
    let retinas = weighted(val, |_| true);
    flag_from_lowest(manifest, name, OTHER_CAMERAS_MARGIN, |manifest| {
        let is_refused =
            |scored: &Scored| scored.prediction(manifest, Opinion::Always).scores[name].positive;
        mean(&retinas, is_refused) <= RETINAS_REFUSED
    });
}

/// As low as the goals for good photographs and for healthy eyes allow, to clear the fewest rejects.
pub(super) fn choose_unclear(manifest: &mut Manifest, goal: &recipe::Decision, val: &[Scored]) {
    let name = Signal::Unclear.name();
    let healthy = weighted(val, Photograph::is_healthy);
    flag_from_lowest(manifest, name, 0.0, |manifest| {
        let is_unclear = |scored: &Scored| {
            scored.prediction(manifest, Opinion::WhenUnsure).scores[name].positive
        };
        mean(&healthy, is_unclear) <= goal.healthy_unclear
            && good_retaken(manifest, val).is_none_or(|share| share <= goal.good_retaken)
    });
}

/// The share of the photographs graded `good` that are retaken for any cause, if there are enough.
pub(super) fn good_retaken(manifest: &Manifest, val: &[Scored]) -> Option<f64> {
    let good = weighted(val, |photograph| photograph.quality == Some(Grade::Good));
    let is_retaken = |scored: &Scored| scored.verdict(manifest).decision == Decision::Retake;
    (good.len() >= FEWEST_CASES).then(|| mean(&good, is_retaken))
}

/// Puts a signal's threshold `margin` log-odds above the lowest that is enough, but never above
/// even odds.
fn flag_from_lowest(
    manifest: &mut Manifest,
    name: &str,
    margin: f32,
    is_enough: impl Fn(&Manifest) -> bool,
) {
    if manifest.thresholds.contains_key(name) {
        lowest(
            manifest,
            -margin,
            |manifest, odds| set(manifest, name, odds),
            is_enough,
        );
        set(manifest, name, log_odds(manifest.thresholds[name]) + margin);
    }
}
