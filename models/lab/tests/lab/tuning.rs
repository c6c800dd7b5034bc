//! Thresholds, chosen on made-up scores whose right answer is known.

use fovea_lab_core::labels::Grade;
use fovea_lab_core::metrics;
use fovea_screening::model::Manifest;
use fovea_screening::triage::Decision;

use crate::scores::{NO, Row, answers, manifest};

const GOAL: &str = "healthy_cleared = 0.8\nhealthy_unclear = 0.1\nsecond_opinion_margin = 0.0\n";

fn try_tuning(rows: &[Row], more_goals: &str) -> anyhow::Result<Manifest> {
    let goal = toml::from_str(&format!("{GOAL}{more_goals}"))?;
    let mut manifest = manifest();
    let val = Vec::from_iter(rows.iter().map(Row::scored));
    fovea_lab_core::tune::tune(&mut manifest, &goal, &val)?;
    Ok(manifest)
}

/// Healthy people with so many eyes each, whose scores for `output` lie evenly from `least` up by 1.
fn healthy(source: &str, [people, eyes]: [usize; 2], output: &str, least: f32) -> Vec<Row> {
    let mut places = Vec::from_iter(0..people * eyes);
    fastrand::Rng::with_seed(0).shuffle(&mut places);
    let eye = |(index, place): (usize, usize)| {
        let logit = least + place as f32 / (people * eyes) as f32;
        let labels = [("normal", true), ("right_eye", index % 2 == 0)];
        Row::new((source, index / eyes), &labels, &[(output, logit)])
    };
    places.into_iter().enumerate().map(eye).collect()
}

/// The share of a source's photographs that get a decision.
fn share(rows: &[Row], manifest: &Manifest, source: &str, decision: Decision) -> f64 {
    let answers = answers(rows, manifest);
    let own = answers
        .iter()
        .filter(|answer| answer.photograph.source == source);
    metrics::share(own.map(|answer| answer.decision == decision))
        .unwrap()
        .value
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 0.015, "{found}, not {expected}");
}

#[test]
fn the_worst_source_with_enough_people_decides_however_many_eyes_each_has() {
    for eyes in [1, 2] {
        let mut rows = healthy("easy", [300, 2], "amd", -1.0);
        rows.extend(healthy("hard", [200, eyes], "amd", 0.0));
        rows.extend(healthy("too few", [5, 2], "amd", 3.0));
        let manifest = try_tuning(&rows, "").unwrap();
        let cleared = |source| share(&rows, &manifest, source, Decision::NoReferral);
        assert_near(cleared("hard"), 0.8_f64.sqrt());
        let referred = (1.0 - cleared("hard")) * (200 * eyes) as f64 + 10.0;
        assert_near(
            manifest.expected.unwrap().refer.into(),
            referred / rows.len() as f64,
        );
        assert_eq!([cleared("easy"), cleared("too few")], [1.0, 0.0]);
        assert_eq!(
            [manifest.thresholds["disc"], manifest.thresholds["macula"]],
            [0.5; 2]
        );
    }
}

#[test]
fn sources_that_are_all_too_small_decide_together() {
    let mut rows = healthy("one", [8, 2], "amd", -1.0);
    rows.extend(healthy("other", [2, 2], "amd", 3.0));
    let manifest = try_tuning(&rows, "").unwrap();
    let cleared = |source| share(&rows, &manifest, source, Decision::NoReferral);
    assert_eq!([cleared("one"), cleared("other")], [1.0, 0.0]);
}

#[test]
fn retakes_do_not_raise_the_thresholds_until_nothing_is_found() {
    let mut rows = healthy("camp", [200, 1], "amd", 0.0);
    let retaken = |patient| Row::new(("camp", patient), &[("normal", true)], &[("macula", NO)]);
    rows.extend((200..400).map(retaken));
    let manifest = try_tuning(&rows, "").unwrap();
    assert_near(
        share(&rows, &manifest, "camp", Decision::Refer),
        1.0 - 0.9_f64.sqrt(),
    );
}

/// `count` graded eyes whose scores for `severe_dr` lie evenly from `least` up by 4.
fn graded(source: &str, is_severe: bool, count: usize, least: f32) -> Vec<Row> {
    let eye = |index: usize| {
        let logit = least + 4.0 * index as f32 / count as f32;
        let patient = 2 * index + usize::from(is_severe);
        Row::new(
            (source, patient),
            &[("severe_dr", is_severe)],
            &[("severe_dr", logit)],
        )
    };
    (0..count).map(eye).collect()
}

#[test]
fn urgent_means_severe_as_often_as_asked_with_each_source_counting_equally() {
    let mut rows = healthy("camp", [30, 2], "amd", 0.0);
    rows.extend(graded("small", true, 40, 0.0));
    rows.extend(graded("small", false, 40, -2.0));
    rows.extend(graded("large", false, 400, -2.0));
    for (line, goal) in [("", 0.6), ("urgent_severe = 0.8", 0.8)] {
        let answers = answers(&rows, &try_tuning(&rows, line).unwrap());
        let urgent = |source: &str, label| {
            let own = answers
                .iter()
                .filter(|answer| answer.photograph.source == source);
            let own = own.filter(|answer| answer.photograph.label("severe_dr") == Some(label));
            own.filter(|answer| answer.is_urgent()).count() as f64
        };
        let severe = urgent("small", true);
        let found = severe / (severe + urgent("small", false) + urgent("large", false) / 5.0);
        assert!((goal..goal + 0.06).contains(&found), "{found} for {goal}");
    }
}

#[test]
fn with_too_few_severe_eyes_urgent_starts_at_the_goals_probability() {
    let mut rows = healthy("camp", [30, 2], "amd", 0.0);
    rows.extend(graded("clinic", true, 3, 0.0));
    rows.extend(graded("clinic", false, 50, -5.0));
    assert_near(
        try_tuning(&rows, "").unwrap().thresholds["severe_dr"].into(),
        0.6,
    );
}

#[test]
fn unclear_is_as_strict_as_good_photographs_and_healthy_eyes_both_allow() {
    let retaken = |least: f32, line: &str| {
        let mut rows = healthy("graded", [100, 2], "unclear", least);
        for row in &mut rows {
            row.photograph.labels.clear();
            row.photograph.quality = Some(Grade::Good);
        }
        rows.extend(healthy("camp", [100, 2], "unclear", -4.0));
        let manifest = try_tuning(&rows, line).unwrap();
        ["graded", "camp"].map(|source| share(&rows, &manifest, source, Decision::Retake))
    };
    assert_near(retaken(-2.0, "")[0], 0.04);
    assert_near(retaken(-2.0, "good_retaken = 0.2")[0], 0.2);
    let [good, healthy] = retaken(-6.0, "");
    assert_eq!(good, 0.0);
    assert_near(healthy, 0.1);
}

#[test]
fn a_goal_that_cannot_be_met_is_refused_with_the_cause() {
    for (rows, line, cause) in [
        (graded("clinic", false, 5, 0.0), "", "normal = 1"),
        (
            healthy("camp", [30, 2], "severe_dr", 5.0),
            "",
            "whatever the findings'",
        ),
        (Vec::new(), "urgent_severe = 60", "from 0 to 1"),
    ] {
        let error = try_tuning(&rows, line).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
