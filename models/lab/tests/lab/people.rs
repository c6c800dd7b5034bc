//! The figures by person and by eye, on made-up scores.

use fovea_lab_core::evaluate::{Comparison, Group};
use fovea_lab_core::metrics::Estimate;

use crate::clinic::{self, BLUE, share, values};
use crate::run;
use crate::scores::{NO, Row, answers, manifest};

const LEFT: (&str, bool) = ("right_eye", false);
const RIGHT: (&str, bool) = ("right_eye", true);
const NORMAL: (&str, bool) = ("normal", true);
const NO_DISC: (&str, f32) = ("disc", NO);
const NO_MACULA: (&str, f32) = ("macula", NO);

fn row(patient: usize, labels: &[(&'static str, bool)], logits: &[(&str, f32)]) -> Row {
    Row::new(("camp", patient), labels, logits)
}

fn group(rows: &[Row]) -> Group {
    let answers = answers(rows, &manifest());
    Group::new(String::new(), &manifest(), &Vec::from_iter(&answers))
}

/// How many of how many.
fn counts(share: Option<Estimate>) -> (usize, usize) {
    let share = share.unwrap();
    (
        (share.value * share.count as f64).round() as usize,
        share.count,
    )
}

fn camp() -> Vec<Row> {
    vec![
        // Cleared, the left eye between two photographs.
        row(1, &[NORMAL, LEFT], &[NO_DISC]),
        row(1, &[NORMAL, RIGHT], &[]),
        row(1, &[NORMAL, LEFT], &[NO_MACULA]),
        // Not cleared: the two halves are of different eyes, or of eyes that are not known.
        row(2, &[NORMAL, LEFT], &[NO_DISC]),
        row(2, &[NORMAL, RIGHT], &[NO_MACULA]),
        row(3, &[NORMAL], &[NO_DISC]),
        row(3, &[NORMAL], &[NO_MACULA]),
        // One false alarm refers a person.
        row(4, &[NORMAL, LEFT], &[]),
        row(4, &[NORMAL, RIGHT], &[("other", 1.0)]),
        // Sick, and referred for the other eye.
        row(5, &[("amd", true), LEFT], &[]),
        row(5, &[NORMAL, RIGHT], &[("glaucoma", 5.0)]),
        // Sick, and only asked for a retake.
        row(6, &[("amd", true), LEFT], &[NO_MACULA]),
        // Neither sick nor known to be healthy.
        row(7, &[NORMAL, LEFT], &[]),
        row(7, &[RIGHT], &[]),
    ]
}

#[test]
fn a_person_is_cleared_only_in_every_eye_and_is_referred_for_either() {
    let people = group(&camp()).people.unwrap();
    assert_eq!((people.count, people.with_one_eye), (7, 1));
    let shares = [
        people.sick_referred,
        people.healthy_cleared,
        people.healthy_referred,
        people.healthy_retaken,
    ];
    assert_eq!(shares.map(counts), [(1, 2), (1, 4), (1, 4), (2, 4)]);
    assert!(people.urgent_severe.is_none() && group(&camp()).eyes.is_none());
}

#[test]
fn an_eye_has_what_either_of_its_photographs_shows() {
    let graded = |grade: u8| {
        [
            ("referable_dr", grade >= 2),
            ("severe_dr", grade >= 3),
            LEFT,
        ]
    };
    let (referable, severe) = (("referable_dr", 1.0), ("severe_dr", 1.0));
    let eyes: [(u8, [&[_]; 2]); 7] = [
        (3, [&[severe], &[]]),
        (3, [&[], &[]]),
        (2, [&[severe], &[referable]]),
        (2, [&[], &[referable]]),
        (0, [&[NO_DISC], &[NO_MACULA]]),
        (0, [&[], &[referable]]),
        (0, [&[NO_DISC], &[NO_DISC]]),
    ];
    let fields = |(patient, (grade, fields)): (_, (_, [&[_]; 2]))| {
        fields.map(|logits| row(patient, &graded(grade), logits))
    };
    let group = group(&Vec::from_iter(
        eyes.into_iter().enumerate().flat_map(fields),
    ));
    let eyes = group.eyes.unwrap();
    let shares = [
        eyes.referable_dr_sensitivity,
        eyes.referable_dr_specificity,
        eyes.moderate_urgent,
        eyes.severe_urgent,
        eyes.severe_cleared,
    ];
    assert_eq!(shares.map(counts), [(3, 4), (1, 3), (1, 2), (1, 2), (1, 2)]);
    assert_eq!(counts(group.people.unwrap().urgent_severe), (1, 2));
    let by_photograph = group
        .decisions
        .iter()
        .find(|row| row.0 == "moderate DR urgent");
    assert_eq!(counts(by_photograph.unwrap().1), (1, 4));
}

#[test]
fn two_packs_are_compared_by_person_first() {
    let (rows, mut calmer) = (camp(), manifest());
    calmer.thresholds.insert("other".into(), 0.9);
    let [first, second] = [manifest(), calmer].map(|manifest| answers(&rows, &manifest));
    let comparison = Comparison::by_source(["a", "b"].map(Into::into), &[], [&first, &second]);
    let json = serde_json::json!(comparison);
    let [sick, healthy] =
        ["sensitivity", "specificity"].map(|measure| share(&json, "decision, by person", measure));
    assert_eq!([sick, healthy].map(values), [[0.5, 0.5], [0.25, 0.5]]);
    assert_eq!(healthy["better_for"], serde_json::json!([0, 1]));
    assert_eq!(
        json["groups"][0]["people"][1]["healthy_referred"]["value"],
        0.0
    );
    let text = comparison.to_string();
    assert!(
        text.lines().nth(2).unwrap().starts_with("| by person |"),
        "{text}"
    );
}

#[test]
fn evaluate_leads_with_people_and_says_when_most_have_one_eye() {
    let folder = clinic::folder("amd,normal", 3, |patient| match patient {
        0 => (Some(BLUE), "1,0".into()),
        _ => (None, "0,1".into()),
    });
    std::fs::write(folder.path().join("a.fovea"), clinic::pack(0.0)).unwrap();
    let (report, _) = run(folder.path(), "evaluate a.fovea --data . --html a.html", 0);
    let people = &report["sources"][0]["people"];
    assert!(
        people["sick_referred"]["value"] == 1.0 && people["healthy_cleared"]["count"] == 2,
        "{people}"
    );
    let page = std::fs::read_to_string(folder.path().join("a.html")).unwrap();
    let first_table = page.split("</table>").next().unwrap();
    assert!(
        first_table.contains("3, of whom 3 with one eye only"),
        "{first_table}"
    );
}
