//! Thresholds, chosen on made-up scores whose right answer is known.

use fovea::model::Pack;
use fovea::quality::Quality;
use fovea::triage::Decision;
use fovea_lab::labels::{Photograph, Split};
use fovea_lab::recipe::Recipe;
use fovea_lab::scored::Scored;

use crate::repository;

#[test]
fn a_small_source_counts_as_much_as_a_large_one() {
    let photograph = |index: usize| Photograph {
        path: "unused".into(),
        source: if index < 200 { "small" } else { "large" }.into(),
        split: Split::Val,
        patient: index.to_string(),
        quality: None,
        age: None,
        sex: None,
        labels: [
            ("amd", index.is_multiple_of(4)),
            ("normal", !index.is_multiple_of(4)),
        ]
        .into(),
    };
    let photographs: Vec<_> = (0..2000).map(photograph).collect();
    let mut manifest = Pack::embedded().unwrap().manifest;
    manifest.networks.truncate(1);
    manifest.networks[0]
        .outputs
        .retain(|output| output.name == "amd");
    let mut rng = fastrand::Rng::with_seed(0);
    // The small source's camera scores every eye higher.
    let mut logit = |row: &Photograph| {
        rng.f32() + f32::from(row.needs_referral()) + f32::from(row.source == "small")
    };
    let val: Vec<_> = photographs
        .iter()
        .map(|photograph| Scored {
            photograph,
            quality: Quality::Good,
            logits: vec![vec![logit(photograph)]],
        })
        .collect();

    let mut goal = Recipe::read(&repository("models/recipes/screening.toml"))
        .unwrap()
        .decision;
    goal.healthy_cleared = 0.9;
    fovea_lab::tune::tune(&mut manifest, &goal, &val).unwrap();
    let cleared = |source: &str| {
        let healthy = val
            .iter()
            .filter(|scored| scored.photograph.source == source && scored.photograph.is_healthy());
        fovea_lab::metrics::share(
            healthy.map(|scored| scored.verdict(&manifest).decision == Decision::NoReferral),
        )
        .unwrap()
        .value
    };
    assert_eq!(cleared("large"), 1.0);
    assert!(
        (cleared("small") - 0.8).abs() < 0.02,
        "{}",
        cleared("small")
    );
}
