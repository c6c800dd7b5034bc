//! Every figure against scikit-learn's or SciPy's, as `data/reference.py` stored them.

use std::sync::LazyLock;

use faer::{Col, MatRef};
use fovea_lab_core::evaluate::{FindingFigures, Group, Outcome};
use fovea_lab_core::labels::{Photograph, SampledAs, Split, Visit};
use fovea_lab_core::metrics::{self, Confusion, evenly};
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

/// The figures of the stored cases. `visit` is given each one's place and call.
fn figures(visit: impl Fn(usize, bool) -> Option<Visit>) -> FindingFigures {
    let manifest = serde_json::from_value(json!({
        "format": 5, "kind": "research", "name": "test", "preprocess": [{ "step": "crop_field", "size": 64 }], "trained_on": [],
        "networks": [{ "name": "only", "outputs": [{ "name": "spots", "scale": 1, "shift": 0 }] }],
        "thresholds": { "spots": 0.4 }, "second_opinion_margin": 0,
    }))
    .unwrap();
    let calls = stored::<Vec<bool>>("calls");
    let photograph = |(index, label): (usize, bool)| Photograph {
        path: "unused".into(),
        source: "made up".into(),
        split: Split::Test,
        patient: index.to_string(),
        visit: visit(index, calls[index]),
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
    let mut group = Group::new(String::new(), &manifest, &Vec::from_iter(&answers));
    group.findings.remove(0).1
}

/// Checks each figure against the stored one whose key has this `prefix`.
fn assert_figures(prefix: &str, figures: &FindingFigures) {
    let reported = serde_json::to_value(figures).unwrap();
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
        let value = reported[key]["value"].as_f64().unwrap();
        assert_near(&format!("{prefix}{key}"), &[value], 1e-6);
    }
    assert_near(&format!("{prefix}roc"), figures.roc.as_flattened(), 1e-9);
}

#[test]
fn a_findings_figures() {
    let figures = figures(|_, _| None);
    assert_figures("", &figures);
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
fn a_findings_weighted_figures() {
    let visit = |index: usize, call: bool| {
        let (sampled_as, weight) =
            [(SampledAs::Cleared, 9.5), (SampledAs::Referred, 1.0)][usize::from(call)];
        Some(Visit {
            key: index.to_string(),
            sampled_as,
            weight,
        })
    };
    assert_figures("weighted_", &figures(visit));
}

#[test]
fn equal_weights_give_the_exact_interval() {
    let patients = stored::<Vec<bool>>("labels")
        .into_iter()
        .map(|label| vec![(label, 7.0)]);
    let share = metrics::sampled_share(&Vec::from_iter(patients), 7.0).unwrap();
    assert_near("exact_interval", &share.interval, 1e-9);
}

#[test]
fn a_choice_among_classes() {
    let confusion = Confusion::new(4, &evenly(&stored::<Vec<_>>("classes")));
    assert_eq!(confusion.counts, stored::<Vec<Vec<usize>>>("confusion"));
    assert_near("macro_f1", confusion.macro_f1().as_slice(), 1e-12);
    assert_near("classes_mcc", confusion.mcc().as_slice(), 1e-12);
    assert_eq!(
        Confusion::new(2, &evenly(&[[0, 1], [1, 1]])).mcc(),
        Some(0.0)
    );
    assert_eq!(Confusion::new(2, &evenly(&[[1, 0], [1, 1]])).mcc(), None);
}

#[test]
fn mcnemars_test() {
    for [one, other, p] in stored::<Vec<[f64; 3]>>("mcnemar") {
        assert!(
            (metrics::mcnemar(one as usize, other as usize) - p).abs() < 1e-9,
            "{one} {other}"
        );
        let mut patients = vec![evenly(&[[true, false]]); one as usize];
        patients.extend(vec![evenly(&[[false, true]]); other as usize]);
        let weighted = metrics::sampled_mcnemar(&patients, 1.0);
        assert!((weighted - p).abs() < 1e-9, "{one} {other}");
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

    let labels = Col::from_iter(targets.iter().map(|&target| f64::from(target > 3.0)));
    let kernel = &features * features.transpose();
    let uneven = weights.iter().map(|weight| 1.0 + 9.0 * weight).collect();
    for (key, counts) in [("logistic", Col::ones(40)), ("weighted_logistic", uneven)] {
        let coefficients = regression::logistic(&kernel, &Col::zeros(40), &labels, &counts);
        assert_near(key, &listed(features.transpose() * coefficients), 1e-3);
    }
}
