//! Calibrates each output and chooses the thresholds together, for the person, on `val`.

pub(crate) mod calibrate;
pub(crate) mod goal;
mod healthy;
mod quality;
pub(crate) mod urgent;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use fovea_screening::model::{Manifest, Signal, log_odds, probability};
use fovea_screening::triage::Finding;

use crate::labels::Photograph;
use crate::scored::Scored;
use crate::{metrics, recipe};
use healthy::Healthy;

/// An output with fewer cases of either class than this is left uncalibrated.
pub(crate) const FEWEST_CASES: usize = 10;
/// The log-odds within which a threshold is sought.
pub(crate) const RANGE: f32 = 12.0;

/// Sets the calibration and thresholds of a manifest whose networks gave `val` its logits.
pub fn tune(manifest: &mut Manifest, goal: &recipe::Decision, val: &[Scored]) -> Result<()> {
    let outputs = manifest.networks[0]
        .outputs
        .iter()
        .map(|output| &output.name);
    let is_finding = |name: &str| Finding::ALL.map(Finding::name).contains(&name);
    let reported = outputs.filter(|name| is_finding(name) || Signal::is_named(name));
    manifest.thresholds = reported.map(|name| (name.clone(), 0.5)).collect();
    ensure!(
        !Healthy::by_source(manifest, val).is_empty(),
        "thresholds need val patients whose photographs all have normal = 1, and there are none"
    );

    let mut evens = Vec::new();
    for name in Finding::ALL.map(Finding::name) {
        if manifest.thresholds.contains_key(name) {
            calibrate_output(manifest, name, val);
            let cost = goal
                .miss_cost
                .get(name)
                .map_or(0.0, |cost| cost.ln() as f32);
            evens.push((name, prior(val, name) - cost));
        }
    }
    quality::choose_not_retina(manifest, val);
    let severe = Signal::SevereDr.name();
    if manifest.thresholds.contains_key(severe) {
        if goal.miss_cost.contains_key(severe) {
            log::warn!("miss_cost.{severe} has no effect: urgent_severe sets that threshold");
        }
        calibrate_output(manifest, severe, val);
        urgent::choose(manifest, goal.urgent_severe, val);
    }

    // Every finding needs the same evidence, a likelihood ratio, less the cost of missing it. For
    // a given specificity that misses the least, and one free number cannot overfit a small `val`.
    let demand = |manifest: &mut Manifest, evidence: f32| {
        for &(name, even) in &evens {
            set(manifest, name, even + evidence);
        }
        // A referred photograph is not retaken, so this depends on the findings.
        quality::choose_unclear(manifest, goal, val);
    };
    let is_enough = |manifest: &Manifest| {
        let sources = Healthy::by_source(manifest, val);
        sources
            .iter()
            .all(|source| source.meets(goal.healthy_cleared))
    };
    lowest(manifest, RANGE, demand, is_enough);
    // Otherwise the search ends at thresholds that find nothing.
    ensure!(
        is_enough(manifest),
        "too many healthy people in val are referred whatever the findings' thresholds: lower healthy_cleared, or raise urgent_severe"
    );
    manifest.expected = healthy::expected(manifest, val);
    log_outcome(manifest, goal, val);
    Ok(())
}

fn calibrate_output(manifest: &mut Manifest, name: &str, val: &[Scored]) {
    let known = weighted(val, |photograph| photograph.label(name).is_some());
    let is_case = |scored: &Scored| scored.photograph.label(name) == Some(true);
    let cases = known.iter().filter(|(scored, _)| is_case(scored)).count();
    if cases.min(known.len() - cases) < FEWEST_CASES {
        log::warn!(
            "val has {cases} cases of {name} in {} photographs, too few to calibrate it",
            known.len()
        );
        return;
    }
    for (network, entry) in manifest.networks.iter_mut().enumerate() {
        let index = entry.position(name).expect("it is an output");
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

fn log_outcome(manifest: &Manifest, goal: &recipe::Decision, val: &[Scored]) {
    for healthy in Healthy::by_source(manifest, val) {
        log::info!(
            "of {:.0} healthy people in the val of {}, {:.1}% are cleared and {:.1}% referred",
            healthy.people,
            healthy.source,
            100.0 * healthy.cleared,
            100.0 * healthy.referred
        );
    }
    if let Some(share) =
        quality::good_retaken(manifest, val).filter(|&share| share > goal.good_retaken)
    {
        log::warn!(
            "{:.1}% of val's good photographs are retaken even with unclear at even odds, which is more than good_retaken",
            100.0 * share
        );
    }
}

/// Sets an output's threshold from its log-odds.
pub(crate) fn set(manifest: &mut Manifest, name: &str, odds: f32) {
    manifest
        .thresholds
        .insert(name.into(), probability(odds.clamp(-RANGE, RANGE)));
}

/// The log-odds of an output's label among the photographs that have one.
pub(crate) fn prior(val: &[Scored], name: &str) -> f32 {
    let known = weighted(val, |photograph| photograph.label(name).is_some());
    let share = mean(&known, |scored| scored.photograph.label(name) == Some(true));
    // One case of each class is imagined, so that the log-odds stay finite.
    log_odds(((share * known.len() as f64 + 1.0) / (known.len() as f64 + 2.0)) as f32)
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

/// The wanted photographs, [`balanced`] by source.
pub(crate) fn weighted<'a>(
    val: &'a [Scored],
    wanted: impl Fn(&Photograph) -> bool,
) -> Vec<(&'a Scored<'a>, f64)> {
    let wanted = val.iter().filter(|scored| wanted(scored.photograph));
    balanced(wanted, |scored| scored.photograph)
}

/// Gives the items weights that average 1 and give each source the same total. A sample of one
/// programme's visits keeps the proportions of its own weights instead.
fn balanced<'a, T>(
    items: impl IntoIterator<Item = &'a T>,
    photograph: impl Fn(&'a T) -> &'a Photograph,
) -> Vec<(&'a T, f64)> {
    let mut sources: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for item in items {
        let row = photograph(item);
        let source = row.visit.is_none().then_some(&row.source);
        sources
            .entry(source)
            .or_default()
            .push((item, row.weight()));
    }
    let each = sources.values().map(Vec::len).sum::<usize>() as f64 / sources.len() as f64;
    let scaled = |rows: Vec<_>| {
        let total = metrics::weight_of(&rows, |_| true);
        let rows = rows.into_iter();
        rows.map(move |(item, weight)| (item, each * weight / total))
    };
    sources.into_values().flat_map(scaled).collect()
}

pub(crate) fn mean(cases: &[(&Scored, f64)], holds: impl Fn(&Scored) -> bool) -> f64 {
    cases
        .iter()
        .filter(|(scored, _)| holds(scored))
        .map(|(_, weight)| weight)
        .sum::<f64>()
        / cases.len().max(1) as f64
}
