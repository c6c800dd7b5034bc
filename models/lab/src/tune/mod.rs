//! Calibrates each output and chooses the thresholds together, on `val`, each source counting equally.

pub(crate) mod calibrate;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use fovea::Opinion;
use fovea::model::{Manifest, Signal, log_odds, probability};
use fovea::triage::{Decision, Finding};

use crate::labels::Photograph;
use crate::recipe;
use crate::scored::Scored;

/// An output with fewer cases of either class than this is left uncalibrated.
pub(crate) const FEWEST_CASES: usize = 10;
/// The log-odds within which a threshold is sought.
pub(crate) const RANGE: f32 = 12.0;
/// The share of `val` that may look like no retina, before the margin for cameras that it lacks.
const RETINAS_REFUSED: f64 = 0.002;
const OTHER_CAMERAS_MARGIN: f32 = std::f32::consts::LN_2;

/// Sets the calibration and thresholds of a manifest whose networks gave `val` its logits.
pub fn tune(manifest: &mut Manifest, goal: &recipe::Decision, val: &[Scored]) -> Result<()> {
    let names: Vec<_> = manifest.networks[0]
        .outputs
        .iter()
        .map(|output| output.name.clone())
        .collect();
    let has = |name: &&str| names.iter().any(|output| output == name);
    let diseases: Vec<_> = Finding::ALL
        .map(Finding::name)
        .into_iter()
        .chain([Signal::SevereDr.name()])
        .filter(has)
        .collect();
    let signals = [
        Signal::RightEye,
        Signal::Unclear,
        Signal::NotRetina,
        Signal::Disc,
    ]
    .map(Signal::name);
    manifest.thresholds = diseases
        .iter()
        .copied()
        .chain(signals)
        .filter(has)
        .map(|name| (name.into(), 0.5))
        .collect();

    let mut prevalence = BTreeMap::new();
    for &name in &diseases {
        let known = weighted(val, |photograph| photograph.label(name).is_some());
        let is_case = |scored: &Scored| scored.photograph.label(name) == Some(true);
        let cases = known.iter().filter(|(scored, _)| is_case(scored)).count();
        prevalence.insert(name, prior(val, name));
        if cases.min(known.len() - cases) < FEWEST_CASES {
            log::warn!(
                "val has {cases} cases of {name} in {} photographs, too few to calibrate it",
                known.len()
            );
            continue;
        }
        let index = names
            .iter()
            .position(|output| output == name)
            .expect("it is an output");
        for (network, entry) in manifest.networks.iter_mut().enumerate() {
            let case = |&(scored, weight): &(&Scored, f64)| {
                (
                    scored.logits[network][index].into(),
                    is_case(scored),
                    weight,
                )
            };
            let [scale, shift] = calibrate::fit(&known.iter().map(case).collect::<Vec<_>>());
            (entry.outputs[index].scale, entry.outputs[index].shift) = (scale as f32, shift as f32);
        }
    }

    let healthy = weighted(val, Photograph::is_healthy);
    ensure!(
        !healthy.is_empty(),
        "thresholds need val photographs with normal = 1, and there are none"
    );
    flag_at_most(
        manifest,
        Signal::Unclear,
        goal.healthy_unclear,
        0.0,
        &healthy,
    );
    // Real non-retinas score far below the drawn ones of training, so the threshold sits just
    // above the real retinas instead of halfway.
    let retinas = weighted(val, |_| true);
    flag_at_most(
        manifest,
        Signal::NotRetina,
        RETINAS_REFUSED,
        OTHER_CAMERAS_MARGIN,
        &retinas,
    );

    // Every finding needs the same evidence, a likelihood ratio, less the cost of missing it. For
    // a given specificity that misses the least, and one free number cannot overfit a small `val`.
    let set = |manifest: &mut Manifest, evidence: f32| {
        for (&name, prior) in &prevalence {
            let cost = goal
                .miss_cost
                .get(name)
                .map_or(0.0, |cost| cost.ln() as f32);
            manifest.thresholds.insert(
                name.into(),
                probability((prior + evidence - cost).clamp(-RANGE, RANGE)),
            );
        }
    };
    let share = |manifest: &Manifest, decision| {
        mean(&healthy, |scored| {
            scored.verdict(manifest).decision == decision
        })
    };
    // Retakes count against the goal, but may use only half of its slack: higher thresholds
    // cannot mend them, and would only miss disease.
    let is_enough = |manifest: &Manifest| {
        share(manifest, Decision::NoReferral) >= goal.healthy_cleared
            || share(manifest, Decision::Refer) <= (1.0 - goal.healthy_cleared) / 2.0
    };
    lowest(manifest, RANGE, set, is_enough);
    let [cleared, retaken] = [Decision::NoReferral, Decision::Retake]
        .map(|decision| 100.0 * share(manifest, decision).abs());
    log::info!("of the healthy eyes in val, {cleared:.1}% are cleared and {retaken:.1}% retaken");
    Ok(())
}

/// The log-odds of an output's label among the photographs that have one.
pub(crate) fn prior(val: &[Scored], name: &str) -> f32 {
    let known = weighted(val, |photograph| photograph.label(name).is_some());
    let share = mean(&known, |scored| scored.photograph.label(name) == Some(true));
    // One case of each class is imagined, so that the log-odds stay finite.
    log_odds(((share * known.len() as f64 + 1.0) / (known.len() as f64 + 2.0)) as f32)
}

/// Puts a signal's threshold `margin` log-odds above where it would flag `share` of the cases, but
/// never above even odds.
fn flag_at_most(
    manifest: &mut Manifest,
    signal: Signal,
    share: f64,
    margin: f32,
    cases: &[(&Scored, f64)],
) {
    let name = signal.name();
    if !manifest.thresholds.contains_key(name) {
        return;
    }
    let set = |manifest: &mut Manifest, odds: f32| {
        manifest.thresholds.insert(name.into(), probability(odds));
    };
    let flagged = |manifest: &Manifest| {
        mean(cases, |scored| {
            scored.reading(manifest, Opinion::Always).scores[name].positive
        })
    };
    lowest(manifest, -margin, set, |manifest| {
        flagged(manifest) <= share
    });
    set(manifest, log_odds(manifest.thresholds[name]) + margin);
}

/// Leaves the manifest `set` to the lowest log-odds that is enough, or else to `highest`.
pub(crate) fn lowest(
    manifest: &mut Manifest,
    highest: f32,
    set: impl Fn(&mut Manifest, f32),
    is_enough: impl Fn(&Manifest) -> bool,
) {
    let (mut low, mut high) = (-RANGE, highest);
    while high - low > 1e-3 {
        let middle = (low + high) / 2.0;
        set(manifest, middle);
        *if is_enough(manifest) {
            &mut high
        } else {
            &mut low
        } = middle;
    }
    set(manifest, high);
}

/// The wanted photographs, with weights that average 1 and give each source the same total.
pub(crate) fn weighted<'a>(
    val: &'a [Scored],
    wanted: impl Fn(&Photograph) -> bool,
) -> Vec<(&'a Scored<'a>, f64)> {
    let mut sources: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for scored in val.iter().filter(|scored| wanted(scored.photograph)) {
        sources
            .entry(&scored.photograph.source)
            .or_default()
            .push(scored);
    }
    let each = sources.values().map(Vec::len).sum::<usize>() as f64 / sources.len() as f64;
    sources
        .values()
        .flat_map(|rows| {
            rows.iter()
                .map(|&scored| (scored, each / rows.len() as f64))
        })
        .collect()
}

pub(crate) fn mean(cases: &[(&Scored, f64)], holds: impl Fn(&Scored) -> bool) -> f64 {
    cases
        .iter()
        .filter(|(scored, _)| holds(scored))
        .map(|(_, weight)| weight)
        .sum::<f64>()
        / cases.len().max(1) as f64
}
