//! Figures from a sample of visits, against those of the made-up population that it came from.

use fastrand::Rng;
use fovea_lab_core::evaluate::{Comparison, Group};
use fovea_lab_core::labels::{self, SampledAs};
use fovea_lab_core::metrics::{self, Estimate, evenly};

use crate::clinic::{share, values};
use crate::scores::{Row, answers, manifest};

/// One eye, which is referred if `logit` is above 0.
fn eye(patient: usize, is_sick: bool, logit: f32) -> Row {
    let labels = [("amd", is_sick), ("normal", !is_sick)];
    Row::new(("camp", patient), &labels, &[("amd", logit)])
}

/// That eye as a visit of a sample, in which a cleared visit stands for `cleared`.
fn visit(patient: usize, is_sick: bool, logit: f32, cleared: f64) -> Row {
    let row = eye(patient, is_sick, logit);
    if logit > 0.0 {
        row.sampled(patient, SampledAs::Referred, 1.0)
    } else {
        row.sampled(patient, SampledAs::Cleared, cleared)
    }
}

/// A fifth are sick. Exactly 70% of those are referred, and 90% of the others are cleared.
fn population(size: usize) -> Vec<(bool, f32)> {
    let spread = |is_sick, count: usize, lowest: f32| {
        (0..count).map(move |at| (is_sick, lowest + 5.0 * (at as f32 + 0.5) / count as f32))
    };
    let sick = spread(true, size / 5, -1.5);
    sick.chain(spread(false, size * 4 / 5, -4.5)).collect()
}

/// Every referred visit and a random tenth of the cleared.
fn sample(population: &[(bool, f32)], seed: u64) -> Vec<Row> {
    let (mut graded, mut cleared): (Vec<_>, Vec<_>) =
        population.iter().copied().partition(|eye| eye.1 > 0.0);
    Rng::with_seed(seed).shuffle(&mut cleared);
    graded.extend(&cleared[..cleared.len() / 10]);
    let row = |(patient, (is_sick, logit))| visit(patient, is_sick, logit, 10.0);
    graded.into_iter().enumerate().map(row).collect()
}

fn group(rows: &[Row]) -> Group {
    let answers = answers(rows, &manifest());
    Group::new(String::new(), &manifest(), &Vec::from_iter(&answers))
}

fn covers(estimate: Estimate, truth: f64) -> bool {
    (estimate.interval[0]..=estimate.interval[1]).contains(&truth)
}

#[test]
fn weighted_figures_find_the_truth_that_unweighted_ones_miss() {
    let figures = |rows: &[Row]| {
        let group = group(rows);
        let (people, amd) = (group.people.unwrap(), &group.findings[0].1);
        let figures = [
            people.sick_referred,
            people.healthy_cleared,
            amd.sensitivity,
            amd.specificity,
            group.decisions[0].1,
            amd.accuracy,
            amd.auroc,
            amd.f1,
            amd.brier,
        ];
        figures.map(Option::unwrap)
    };
    let everyone = population(2500);
    let rows = everyone.iter().enumerate();
    let truths = figures(&Vec::from_iter(rows.map(|(at, own)| eye(at, own.0, own.1))));
    assert_eq!([truths[0].value, truths[1].value], [0.7, 0.9]);

    let mut rows = sample(&everyone, 1);
    let weighted = figures(&rows);
    rows.iter_mut().for_each(|row| row.photograph.visit = None);
    let unweighted = figures(&rows);
    for ((truth, weighted), unweighted) in truths.into_iter().zip(weighted).zip(unweighted) {
        assert!(covers(weighted, truth.value), "{weighted:?} {truth:?}");
        assert_eq!(weighted.count, unweighted.count);
    }
    let [sensitivity, specificity, ..] = weighted.map(|figure| figure.value);
    assert!(
        (sensitivity - 0.7).abs() < 0.1 && (specificity - 0.9).abs() < 0.01,
        "{weighted:?}"
    );
    let [sensitivity, specificity, ..] = unweighted.map(|figure| figure.interval);
    assert!(
        sensitivity[0] > 0.9 && specificity[1] < 0.6,
        "{unweighted:?}"
    );
}

#[test]
fn the_interval_covers_the_true_sensitivity_though_few_misses_are_drawn() {
    // About 1 and 6 of the misses are drawn.
    for (size, widest) in [(150, 0.8), (1000, 0.4)] {
        let everyone = population(size);
        let sensitivity = |seed| {
            let rows = sample(&everyone, seed);
            let sick = rows.iter().map(|row| &row.photograph);
            let sick = sick.filter(|row| row.needs_referral());
            let cases = sick.map(|row| vec![(!row.was_cleared(), row.weight())]);
            metrics::sampled_share(&Vec::from_iter(cases), 10.0).unwrap()
        };
        let estimates = Vec::from_iter((0..200).map(sensitivity));
        let covering = estimates.iter().filter(|own| covers(**own, 0.7)).count();
        let widths = estimates.iter().map(|of| of.interval[1] - of.interval[0]);
        let width = widths.sum::<f64>() / 200.0;
        assert!(covering >= 190 && width < widest, "{covering} {width}");
    }
}

/// 50 sick visits that were referred, and 30 healthy ones that stand for 300.
fn no_miss() -> Vec<Row> {
    let logit = |at: usize| if at < 50 { 3.0 } else { -3.0 } + at as f32 / 100.0;
    Vec::from_iter((0..80).map(|at| visit(at, at < 50, logit(at), 10.0)))
}

#[test]
fn a_tenth_with_no_miss_does_not_vouch_for_the_rest() {
    let group = group(&no_miss());
    let amd = &group.findings[0].1;
    // With 30 misses among the cleared, 1 such tenth in 28 would hold none.
    for (figure, at_most) in [
        (group.people.unwrap().sick_referred, 50.0 / 80.0),
        (amd.sensitivity, 50.0 / 80.0),
        (amd.auroc, 0.9),
        (amd.f1, 0.85),
        (amd.mcc, 0.85),
    ] {
        let figure = figure.unwrap();
        assert!((figure.value - 1.0).abs() < 1e-9, "{figure:?}");
        assert!((0.5..at_most).contains(&figure.interval[0]), "{figure:?}");
    }
}

#[test]
fn a_second_eye_does_not_narrow_a_weighted_share() {
    let once = Vec::from_iter((0..40).map(|at| evenly(&[at % 4 != 0])));
    let twice = Vec::from_iter(once.iter().map(|eyes| eyes.repeat(2)));
    let [once, twice] = [once, twice].map(|patients| metrics::sampled_share(&patients, 10.0));
    assert_eq!(once.unwrap().interval, twice.unwrap().interval);
}

#[test]
fn a_person_is_judged_visit_by_visit() {
    let rows = [
        eye(1, false, -1.0).sampled(1, SampledAs::Cleared, 10.0),
        eye(1, true, -1.0).sampled(2, SampledAs::Cleared, 9.0),
        eye(1, true, 1.0).sampled(3, SampledAs::Referred, 1.0),
    ];
    let people = group(&rows).people.unwrap();
    let shares = [people.sick_referred, people.healthy_cleared].map(Option::unwrap);
    assert_eq!(people.count, 3);
    assert_eq!(shares.map(|of| (of.value, of.count)), [(0.1, 2), (1.0, 1)]);
}

#[test]
fn a_comparison_weighs_what_each_pack_gains() {
    // The second pack misses 8 of the referred, and finds 1 of the cleared, who stands for 8.
    let mut rows = no_miss();
    rows.push(visit(80, true, -1.0, 8.0));
    let first = answers(&rows, &manifest());
    let mut others = no_miss();
    (0..8).for_each(|at| others[at] = eye(at, true, -1.0).sampled(at, SampledAs::Referred, 1.0));
    others.push(eye(80, true, 1.0).sampled(80, SampledAs::Cleared, 8.0));
    let second = answers(&others, &manifest());
    let models = ["a", "b"].map(Into::into);
    let comparison = Comparison::by_source(models, &["amd".into()], [&first, &second]);
    assert!(comparison.to_string().contains("Figures are weighted"));
    let json = serde_json::json!(comparison);
    for finding in ["amd", "decision, by person"] {
        let row = share(&json, finding, "sensitivity");
        assert_eq!(values(row), [50.0 / 58.0; 2]);
        assert_eq!(row["better_for"], serde_json::json!([8, 1]));
        assert!(row["p"].as_f64().unwrap() > 0.9 && metrics::mcnemar(8, 1) < 0.05);
    }
}

#[test]
fn a_cleared_visit_that_could_not_be_graded_is_no_evidence() {
    for (lacking, reason) in [
        (&["amd", "normal"][..], "no cleared visit is graded, "),
        (&["amd"], "no cleared visit is graded for amd, "),
    ] {
        let mut rows = no_miss();
        for row in &mut rows[50..] {
            let labels = &mut row.photograph.labels;
            labels.retain(|name, _| !lacking.contains(name));
            labels.insert("unclear", true);
        }
        let group = group(&rows);
        assert!(group.withheld.unwrap().starts_with(reason));
        assert!(group.people.unwrap().sick_referred.is_none());
    }
}

#[test]
fn every_part_is_dealt_its_share_of_the_cleared() {
    let row = |at| eye(at, false, -1.0);
    let rows = Vec::from_iter((0..90).map(|at| match at {
        ..9 => row(at).sampled(at, SampledAs::Cleared, 10.0),
        _ => row(at).sampled(at, SampledAs::Referred, 1.0),
    }));
    let photographs = Vec::from_iter(rows.iter().map(|row| &row.photograph));
    let mut parts = labels::deal(&photographs, &[1.0; 9])[..9].to_vec();
    parts.sort();
    assert_eq!(parts, Vec::from_iter(0..9));
}
