//! Every figure against scikit-learn's or SciPy's, as `data/reference.py` stored them.

use std::sync::LazyLock;

use faer::{Col, MatRef};
use fovea_lab_core::evaluate::{Group, Outcome};
use fovea_lab_core::labels::{Photograph, Split};
use fovea_lab_core::metrics::{self, Confusion};
use fovea_lab_core::regression;
use fovea_lab_core::scored::Scored;
use fovea_screening::model::log_odds;
use fovea_screening::quality::Quality;
use serde_json::{Value, json};

static REFERENCE: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("data/reference.json")).unwrap());

fn stored<T: serde::de::DeserializeOwned>(key: &str) -> T {
    serde_json::from_value(REFERENCE[key].clone()).unwrap()
}

#[track_caller]
fn assert_near(key: &str, ours: &[f64], within: f64) {
    let theirs = REFERENCE[key]
        .as_f64()
        .map_or_else(|| stored(key), |one| vec![one]);
    let is_near = ours.len() == theirs.len()
        && ours
            .iter()
            .zip(&theirs)
            .all(|(a, b)| (a - b).abs() < within);
    assert!(is_near, "{key} is {ours:?}, not {theirs:?}");
}

#[test]
fn a_findings_figures() {
    let manifest = serde_json::from_value(json!({
        "format": 5, "kind": "research", "name": "test", "preprocess": [{ "step": "crop_field", "size": 64 }], "trained_on": [],
        "networks": [{ "name": "only", "outputs": [{ "name": "spots", "scale": 1, "shift": 0 }] }],
        "thresholds": { "spots": 0.4 }, "second_opinion_margin": 0,
    }))
    .unwrap();
    let photograph = |(index, label): (usize, bool)| Photograph {
        path: "unused".into(),
        source: "made up".into(),
        split: Split::Test,
        patient: index.to_string(),
        visit: None,
        quality: None,
        age: None,
        sex: None,
        labels: [("spots", label)].into(),
    };
    let photographs: Vec<_> = stored::<Vec<bool>>("labels")
        .into_iter()
        .enumerate()
        .map(photograph)
        .collect();
    let answer = |(photograph, score): (_, f32)| {
        let scored = Scored {
            photograph,
            quality: Quality::Good,
            logits: vec![vec![log_odds(score)]],
        };
        Outcome::from_logits(&scored, &manifest)
    };
    let answers: Vec<_> = photographs
        .iter()
        .zip(stored::<Vec<f32>>("scores"))
        .map(answer)
        .collect();
    let (_, figures) = Group::new(String::new(), &manifest, &Vec::from_iter(&answers))
        .findings
        .remove(0);

    let reported = serde_json::to_value(&figures).unwrap();
    for key in [
        "auroc",
        "accuracy",
        "sensitivity",
        "specificity",
        "precision",
        "f1",
        "mcc",
        "brier",
        "calibration_error",
    ] {
        assert_near(key, &[reported[key]["value"].as_f64().unwrap()], 1e-6);
    }
    assert_near("roc", figures.roc.as_flattened(), 1e-9);
    let bins = figures
        .reliability
        .iter()
        .flat_map(|bin| [bin.predicted, bin.observed]);
    assert_near("reliability", &bins.collect::<Vec<_>>(), 1e-6);
    assert_near(
        "accuracy_interval",
        &figures.accuracy.unwrap().interval,
        1e-6,
    );
    // Each draws its own resamples.
    assert_near("auroc_interval", &figures.auroc.unwrap().interval, 0.01);
}

#[test]
fn a_choice_among_classes() {
    let confusion = Confusion::new(4, &stored::<Vec<_>>("classes"));
    assert_eq!(confusion.0, stored::<Vec<Vec<usize>>>("confusion"));
    assert_near("macro_f1", confusion.macro_f1().as_slice(), 1e-12);
    assert_near("classes_mcc", confusion.mcc().as_slice(), 1e-12);
    assert_eq!(Confusion::new(2, &[[0, 1], [1, 1]]).mcc(), Some(0.0));
    assert_eq!(Confusion::new(2, &[[1, 0], [1, 1]]).mcc(), None);
}

#[test]
fn mcnemars_test() {
    for [one, other, p] in stored::<Vec<[f64; 3]>>("mcnemar") {
        assert!(
            (metrics::mcnemar(one as usize, other as usize) - p).abs() < 1e-9,
            "{one} {other}"
        );
    }
    assert_eq!(metrics::mcnemar(0, 0), 1.0);
}

#[test]
fn the_regressions_of_lime_and_of_adapt() {
    let [targets, weights] =
        ["targets", "weights"].map(|key| Col::from_iter(stored::<Vec<f64>>(key)));
    let features = MatRef::from_row_major_slice(&stored::<Vec<f64>>("features"), 40, 6).to_owned();
    let listed = |values: Col<f64>| values.iter().copied().collect::<Vec<_>>();
    let ridge = regression::ridge(&features, &targets, &weights, 1.5);
    assert_near("ridge", &listed(ridge), 1e-9);

    let labels = targets.iter().map(|&target| f64::from(target > 3.0));
    let kernel = &features * features.transpose();
    let coefficients = regression::logistic(&kernel, &Col::zeros(40), &labels.collect());
    assert_near(
        "logistic",
        &listed(features.transpose() * coefficients),
        1e-3,
    );
}
