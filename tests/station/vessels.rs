//! The retina says whose it is.

use std::io::Cursor;

use fovea::capture::encode_jpeg;
use image::imageops::{flip_horizontal, flip_vertical, rotate90, rotate180, rotate270};
use image::{ImageFormat, Rgb};
use imageproc::drawing::draw_filled_circle_mut;

use crate::harness::Camp;
use crate::photos::{left, right};
use crate::retina::{Retina, person};

/// Every photograph has the same smudge.
fn through_dirt(eye: Retina) -> Vec<u8> {
    let (mut picture, mut random) = (eye.picture(), fastrand::Rng::with_seed(0));
    for _ in 0..100 {
        let place = (random.i32(100..200), random.i32(150..250));
        draw_filled_circle_mut(&mut picture, place, 3, Rgb([90, 30, 20]));
    }
    encode_jpeg(&picture, 90)
}

fn mirrored(eye: Retina) -> Vec<u8> {
    encode_jpeg(&flip_horizontal(&eye.picture()), 80)
}

#[test]
fn one_eye_photographed_twice_is_never_both_eyes() {
    let mut camp = Camp::running("");
    for visit in 1..=8 {
        let [eye, fellow] = person();
        let again = match visit {
            1 => eye.jpeg(),
            2 => eye.second_field().jpeg(),
            3 => mirrored(eye.seen(20.0, 0.05)),
            4 => mirrored(eye.second_field()),
            _ => {
                let turn = [rotate90, rotate180, rotate270, flip_vertical][visit - 5];
                // Lossless, since the pack can take JPEG's blue fringe on the disc for disease.
                let mut file = Cursor::new(Vec::new());
                let picture = turn(&eye.seen(20.0, 0.05).picture());
                picture.write_to(&mut file, ImageFormat::Png).unwrap();
                file.into_inner()
            }
        };
        camp.wire.ask("NEXT");
        camp.take(&format!("{visit}_OD.jpg"), &eye.jpeg(), "RESULT eye=right");
        let line = camp.take(&format!("{visit}_OS.jpg"), &again, "RESULT eye=right");
        camp.shows(&["INCOMPLETE", "Now the left eye", "Same eye as before"]);
        camp.wire.ask(&format!("EYE {} LEFT", line.fields["photo"]));
        assert_eq!(camp.rows(&["result"])[visit - 1], "incomplete");
        camp.wire
            .ask(&format!("EYE {} RIGHT", line.fields["photo"]));
        camp.take(
            &format!("{visit}_OS_2.jpg"),
            &fellow.jpeg(),
            "RESULT eye=left",
        );
        camp.wire.expect("VISIT result=no_referral");
    }
}

#[test]
fn two_peoples_right_eyes_are_not_both_eyes_whatever_their_names() {
    let mut camp = Camp::running("");
    camp.take("A1_Retina_OD_1.jpg", &right(), "RESULT patient=A1");
    camp.take("A1_Retina_OS_2.jpg", &right(), "UNASSIGNED why=other_eye");
}

#[test]
fn dirt_on_the_lens_does_not_make_two_eyes_one() {
    let mut camp = Camp::running("");
    for visit in 1..=2 {
        camp.wire.ask("NEXT");
        for eye in person() {
            camp.take(
                &format!("{visit}_{:?}.jpg", eye.eye),
                &through_dirt(eye),
                &format!("RESULT visit={visit}"),
            );
        }
    }
    assert_eq!(camp.rows(&["result"]), ["no_referral"; 2]);
}

#[test]
fn a_second_right_eye_is_another_person() {
    let mut camp = Camp::running("");
    camp.wire.ask("ID A1");
    camp.take("1.jpg", &right(), "RESULT patient=A1");
    camp.take("2.jpg", &right(), "UNASSIGNED why=other_eye");
    camp.shows(&["WHOSE PHOTO?", "New person? Press OK"]);
}

#[test]
fn a_failed_try_does_not_vouch_for_a_second_right_eye() {
    let mut camp = Camp::running("");
    let [next, _] = person();
    camp.wire.ask("ID A1");
    camp.take("1.jpg", &right(), "RESULT patient=A1");
    camp.take("2.jpg", &next.poor().jpeg(), "RESULT decision=retake");
    camp.take("3.jpg", &next.jpeg(), "UNASSIGNED why=other_eye");
}

#[test]
fn a_clearance_that_may_rest_on_the_next_patients_eye_is_taken_back() {
    let mut camp = Camp::running("");
    let [next_right, next_left] = person();
    camp.wire.ask("ID A1");
    camp.take("1.jpg", &right(), "RESULT patient=A1");
    camp.take("2.jpg", &next_left.jpeg(), "RESULT patient=A1");
    camp.wire.expect("VISIT patient=A1 result=no_referral");
    camp.shoot("3.jpg", &next_right.jpeg());
    camp.wire
        .expect("VISIT patient=A1 result=incomplete doubt=true");
    camp.wire.expect_photo("UNASSIGNED why=other_eye");
    camp.wire.ask("MOVE 3 NEW");
    camp.clears_nobody();

    camp.take(
        "4.jpg",
        &next_left.seen(10.0, 0.0).jpeg(),
        "UNASSIGNED why=seen_before",
    );
    camp.wire.ask("MOVE 4 2");
    assert_eq!(
        camp.rows(&["patient", "result"]),
        ["A1 incomplete", " no_referral"]
    );
    camp.wire.ask("SHOW 1");
    camp.shows(&["#1 A1", "INCOMPLETE", "Their photo? Press OK"]);
}

#[test]
fn a_camera_left_on_the_last_patients_id_does_not_clear_them() {
    for is_answered_at_once in [true, false] {
        let mut camp = Camp::running("");
        camp.take("A1_Retina_OD_1.jpg", &right(), "RESULT patient=A1");
        camp.take("A1_Retina_OD_2.jpg", &right(), "UNASSIGNED why=other_eye");
        if is_answered_at_once {
            camp.wire.ask("MOVE 2 NEW");
            camp.take("A1_Retina_OS_3.jpg", &left(), "RESULT visit=2");
        }
        camp.take("A1_Retina_OS_4.jpg", &left(), "UNASSIGNED why=conflict");
    }
}

#[test]
fn a_clearance_comes_back_once_the_newcomers_own_eye_or_the_worker_says_so() {
    for is_photographed in [true, false] {
        let mut camp = Camp::running("");
        camp.wire.ask("ID A1");
        camp.take("1.jpg", &right(), "RESULT");
        camp.take("2.jpg", &left(), "RESULT");
        camp.take("3.jpg", &right(), "UNASSIGNED");
        camp.wire.ask("MOVE 3 NEW");
        if is_photographed {
            camp.take("4.jpg", &left(), "RESULT visit=2");
        } else {
            camp.wire.ask("SHOW 1");
            camp.choose(&["Yes, it is their photo"]);
        }
        assert_eq!(camp.rows(&["result"])[0], "no_referral");
    }
}

#[test]
fn a_retina_seen_under_someone_else_is_a_question_even_after_a_restart() {
    let mut camp = Camp::running("");
    let [eye, _] = person();
    camp.take("A1_Retina_OD_1.jpg", &eye.jpeg(), "RESULT");
    let [second, _] = person();
    camp.take("A2_Retina_OD_1.jpg", &second.jpeg(), "RESULT");
    for other in 0..11 {
        camp.take(&format!("C{other}_Retina_OD_1.jpg"), &right(), "RESULT");
    }
    let smaller = encode_jpeg(&fovea::preprocess::resize(&eye.picture(), 400, 400), 60);
    camp.take("B2_Retina_OD_1.jpg", &smaller, "UNASSIGNED why=seen_before");
    camp.wire.ask("MOVE 14 1");
    camp.wire.ask("ID D4");
    camp.take("1.jpg", &mirrored(second), "UNASSIGNED why=seen_before");
    camp.wire.ask("MOVE 15 2");
    camp.kill();
    std::fs::remove_dir_all(camp.path("data/vessels")).unwrap();
    camp.start();
    camp.take(
        "again.jpg",
        &eye.seen(40.0, -0.1).jpeg(),
        "RESULT patient=A1",
    );
    camp.wire.ask("ID B2");
    camp.take(
        "2.jpg",
        &eye.second_field().jpeg(),
        "UNASSIGNED why=seen_before",
    );
}

#[test]
fn signatures_are_in_no_export_or_backup_and_go_when_the_day_closes() {
    let mut camp = Camp::running("");
    camp.take("1.jpg", &right(), "RESULT");
    let kept = camp
        .path("data/vessels")
        .read_dir()
        .unwrap()
        .next()
        .unwrap();
    let signature = std::fs::read(kept.unwrap().path()).unwrap();
    camp.succeeds(&["backup", "copy"]);
    for format in ["csv", "jsonl", "fhir", "dhis2"] {
        assert!(camp.export(format).len() < signature.len());
    }
    camp.wire.ask("CLOSE");
    for entry in ["copy", "data"]
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(camp.path(folder)))
    {
        let bytes = std::fs::read(entry.unwrap().path()).unwrap_or_default();
        assert!(!bytes.windows(66).any(|bytes| *bytes == signature[..66]));
    }
}
