//! The vessel matcher on real photographs, which are not in the repository.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use fovea::capture::encode_jpeg;
use fovea::preprocess::{Fundus, resize};
use fovea::vessels::{Gallery, Signature};
use image::RgbImage;
use image::imageops::{flip_horizontal, flip_vertical, rotate90, rotate180, rotate270};

use crate::harness::Camp;
use crate::shared::shared;

type Label = HashMap<String, String>;

/// DeepDRiD's `test` photographs, two fields of each eye, but for those that its graders reject.
fn usable() -> Vec<(Label, Vec<u8>)> {
    let labels = csv::Reader::from_path(shared("data/labels.csv")).unwrap();
    let labels = labels.into_deserialize::<Label>().map(Result::unwrap);
    labels
        .filter(|row| {
            row["source"] == "deepdrid" && row["split"] == "test" && row["quality"] != "reject"
        })
        .map(|row| {
            (
                row.clone(),
                fs::read(shared("data").join(&row["file"])).unwrap(),
            )
        })
        .collect()
}

fn field(bytes: &[u8]) -> RgbImage {
    Fundus::read(bytes, 448).unwrap().photograph
}

fn eye_of(row: &Label) -> String {
    row["patient"].clone() + &row["eye"]
}

#[test]
#[ignore = "needs ../shared"]
fn shared_fields_of_one_eye_match_and_other_eyes_do_not() {
    let signed = |(row, bytes): (Label, Vec<u8>)| (eye_of(&row), Signature::of(&field(&bytes)));
    let eyes: Vec<_> = usable().into_iter().map(signed).collect();
    // Matched and tried, for other eyes and for one.
    let mut counts = [[0; 2]; 2];
    for (index, (eye, signature)) in eyes.iter().enumerate() {
        for (other, earlier) in &eyes[..index] {
            let count = &mut counts[usize::from(eye == other)];
            *count = [
                count[0] + usize::from(signature.matches(earlier)),
                count[1] + 1,
            ];
        }
    }
    let [[wrong, others], [right, same]] = counts;
    println!("matched: {right} of {same} pairs of one eye, {wrong} of {others} other pairs");
    assert!(100 * right >= 95 * same && 1000 * wrong <= 5 * others);
}

fn fields_by_eye() -> BTreeMap<String, Vec<RgbImage>> {
    let mut eyes = BTreeMap::<_, Vec<_>>::new();
    for (row, bytes) in usable() {
        eyes.entry(eye_of(&row)).or_default().push(field(&bytes));
    }
    eyes
}

#[test]
#[ignore = "needs ../shared"]
fn shared_second_fields_are_known_however_they_are_turned() {
    let turns = [rotate90, rotate180, rotate270, flip_vertical];
    let mut gallery = Gallery::default();
    let (mut tried, mut found, mut wrong) = (0, 0, 0);
    for (fields, photo) in fields_by_eye().values().zip(0..) {
        let first = Signature::of(&fields[0]);
        wrong += usize::from(!gallery.find(&first).same.is_empty());
        gallery.add(photo, first);
        if let Some(second) = fields.get(1) {
            let same = gallery
                .find(&Signature::of(&turns[tried % turns.len()](second)))
                .same;
            tried += 1;
            found += usize::from(same.contains(&photo));
            wrong += usize::from(same.iter().any(|&other| other != photo));
        }
    }
    println!("turned: {found} of {tried} found, {wrong} taken for another eye");
    assert!(100 * found >= 90 * tried && 100 * wrong <= tried);
}

#[test]
#[ignore = "needs ../shared"]
fn shared_eyes_are_found_again_in_a_whole_day() {
    let eyes = fields_by_eye();
    let mut gallery = Gallery::default();
    for (fields, photo) in eyes.values().zip(0..) {
        gallery.add(photo, Signature::of(&fields[0]));
    }
    type Again = fn(&[RgbImage]) -> Option<RgbImage>;
    let ways: [(&str, Again); 3] = [
        ("second fields", |fields| fields.get(1).cloned()),
        ("mirrored second fields", |fields| {
            fields.get(1).map(flip_horizontal)
        }),
        ("small copies", |fields| {
            Some(field(&encode_jpeg(&resize(&fields[0], 400, 400), 60)))
        }),
    ];
    for (way, again) in ways {
        let (mut tried, mut found, mut wrong) = (0, 0, 0);
        for (fields, photo) in eyes.values().zip(0..) {
            let Some(picture) = again(fields) else {
                continue;
            };
            let same = gallery.find(&Signature::of(&picture)).same;
            tried += 1;
            found += usize::from(same.contains(&photo));
            wrong += usize::from(same.iter().any(|&other| other != photo));
        }
        println!("{way}: {found} of {tried} found, {wrong} taken for another eye");
        assert!(100 * found >= 90 * tried && 100 * wrong <= tried, "{way}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn shared_ordinary_visits_are_seldom_asked_about() {
    let mut camp = Camp::new("");
    camp.arguments.clear();
    camp.start();
    let mut patients = BTreeMap::<_, Vec<_>>::new();
    for (row, bytes) in usable() {
        patients
            .entry(row["patient"].clone())
            .or_default()
            .push((row, bytes));
    }
    let (mut asked, mut photo) = (0, 0);
    for (patient, photographs) in &patients {
        camp.wire.send(&format!("ID {patient}"));
        let visit = camp.wire.expect("PATIENT").fields["visit"].clone();
        let mut is_asked = false;
        for (row, bytes) in photographs {
            photo += 1;
            camp.shoot(&format!("{photo}.jpg"), bytes);
            let line = camp
                .wire
                .expect(&format!("RESULT|UNASSIGNED photo={photo}"));
            if line.is("UNASSIGNED") {
                println!("{}: {}", row["file"], line.fields["why"]);
                camp.wire.ask(&format!("MOVE {photo} {visit}"));
                is_asked = true;
            } else if line.fields["eye"] != "-" && line.fields["eye"] != row["eye"] {
                // The display would ask for an eye that has been taken.
                println!("{}: taken for the other eye", row["file"]);
                is_asked = true;
            }
        }
        asked += usize::from(is_asked);
    }
    println!("a question in {asked} of {} visits", patients.len());
    assert!(100 * asked <= 5 * patients.len());
}
