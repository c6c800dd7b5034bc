//! The station and `fovea camera` on a dirty or turned-over camera.

use std::fs;
use std::process::{Command, Output};

use fovea::Eye;
use fovea::capture::encode_jpeg;
use fovea::model::{Expected, Pack};
use image::{RgbImage, imageops};
use serde_json::Value;

use crate::dirt::{SPECKS, dirtied, eye};
use crate::harness::{Camp, FOVEA, write};
use crate::photos::unique;
use crate::retina::{Retina, person};

fn file(picture: &RgbImage) -> Vec<u8> {
    unique(&encode_jpeg(picture, 90))
}

fn dirty(side: Eye) -> Vec<u8> {
    file(&dirtied(eye(side), &SPECKS))
}

fn see_patients(camp: &mut Camp, patients: usize, photograph: impl Fn(Eye) -> Vec<u8>) {
    for _ in 0..patients {
        camp.wire.ask("NEXT");
        for side in [Eye::Right, Eye::Left] {
            camp.shoot(&format!("{}.jpg", camp.wire.heard.len()), &photograph(side));
            camp.wire.expect("RESULT|UNASSIGNED");
        }
    }
}

fn count(camp: &Camp, pattern: &str) -> usize {
    let heard = camp.wire.heard.iter();
    heard.filter(|line| line.is(pattern)).count()
}

fn doctor(camp: &Camp) -> String {
    camp.succeeds(&["doctor", "--model", "test.fovea"])
}

/// Runs a command that takes no configuration.
fn fovea(camp: &Camp, line: &str) -> Output {
    let mut command = Command::new(FOVEA);
    command
        .args(line.split(' '))
        .args(["--model", "test.fovea"]);
    command.current_dir(camp.path("")).output().unwrap()
}

fn screened(camp: &Camp, line: &str) -> Value {
    serde_json::from_slice(&fovea(camp, &format!("screen --json {line}")).stdout).unwrap()
}

#[test]
fn a_dirty_lens_is_corrected_told_once_remembered_and_seen_to_be_cleaned() {
    let mut camp = Camp::running("");
    while count(&camp, "LENS state=dirty") == 0 {
        assert!(count(&camp, "PATIENT") < 20);
        see_patients(&mut camp, 1, dirty);
        camp.wire.ask("STATUS");
    }
    let before = camp.captures();
    assert!(
        before[..24]
            .iter()
            .all(|one| one["camera_profile"].is_null())
    );
    // It may have been shown as the last patient sat down.
    see_patients(&mut camp, 4, dirty);
    camp.wire.ask("NEXT");
    camp.shows(&["READY"]);
    assert_eq!(count(&camp, "LENS"), 1);
    assert_eq!(camp.captures()[..before.len()], before);
    assert!(doctor(&camp).contains("warn  lens     camera (480×480): dirty"));
    assert!(camp.export("html").contains("Clean the lens.<br><svg"));

    camp.kill();
    camp.start();
    see_patients(&mut camp, 1, dirty);
    camp.shows(&["NO REFERRAL"]);
    camp.wire.ask("NEXT");
    camp.shows(&["CLEAN THE LENS"]);
    let last = camp.captures().pop().unwrap();
    let profile = last["camera_profile"].as_str().unwrap();
    camp.wire
        .ask(&format!("OPINION {}", last["record"]["photo"]));
    camp.wire.expect("OPINION");
    assert_eq!(camp.captures().pop().unwrap()["camera_profile"], profile);

    camp.succeeds(&["backup", "copy"]);
    let photograph = last["record"]["photograph"].as_str().unwrap();
    let again = screened(
        &camp,
        &format!("--camera copy/cameras/{profile}.json copy/{photograph}"),
    );
    for field in ["camera_profile", "findings", "decision"] {
        assert_eq!(again[field], last[field]);
    }
    assert!(screened(&camp, &format!("copy/{photograph}"))["camera_profile"].is_null());

    see_patients(&mut camp, 8, |side| file(&eye(side)));
    assert_eq!(count(&camp, "LENS state=clean"), 1);
    assert!(doctor(&camp).contains("ok    lens     camera (480×480): clean"));
}

#[test]
fn one_patients_lesions_are_never_learnt() {
    let mut camp = Camp::running("");
    let eyes = person().map(|eye| dirtied(eye.picture(), &SPECKS));
    see_patients(&mut camp, 12, |side| file(&eye(side)));
    see_patients(&mut camp, 20, |side| {
        file(&eyes[usize::from(side == Eye::Left)])
    });
    assert!(
        camp.captures()
            .iter()
            .all(|one| one["camera_profile"].is_null())
    );
}

#[test]
fn a_turned_over_camera_is_found_from_its_names_or_can_be_set() {
    let turned = |side| file(&imageops::rotate180(&Retina::new(side).picture()));
    let mut camp = Camp::running("");
    for patient in 0..3 {
        for (side, word) in [(Eye::Right, "OD"), (Eye::Left, "OS")] {
            let name = format!("P{patient}_Retina_{word}.jpg");
            camp.take(&name, &turned(side), "RESULT");
        }
    }
    camp.wire.expect("CAMERA orientation=mirrored");
    camp.shows(&["Camera is turned over"]);
    assert!(doctor(&camp).contains("Set `orientation`"));
    assert!(camp.export("html").contains("the camera is turned over"));
    camp.kill();
    camp.start();
    for mut camp in [camp, Camp::running("orientation = 'upside_down'")] {
        camp.wire.ask("NEXT");
        camp.take("a.jpg", &turned(Eye::Right), "RESULT eye=right");
        camp.take("b.jpg", &turned(Eye::Left), "RESULT eye=left");
    }
}

#[test]
fn a_camera_that_calls_every_eye_right_is_not_taken_to_be_turned_over() {
    let mut camp = Camp::running("");
    for patient in 0..8 {
        camp.take(
            &format!("P{patient}_Retina_OD.jpg"),
            &crate::photos::left(),
            "RESULT",
        );
    }
    camp.wire.ask("NEXT");
    camp.take("a.jpg", &crate::photos::left(), "RESULT eye=left");
}

#[test]
fn the_capture_command_is_told_which_eye_is_due() {
    let mut camp = Camp::running("capture_command = ['cp', '{eye}.jpg', '{file}']");
    write(&camp.path("right.jpg"), &crate::photos::right());
    write(&camp.path("left.jpg"), &crate::photos::left());
    camp.wire.ask("NEXT");
    for side in ["right", "left"] {
        camp.wire.ask("CAPTURE");
        camp.wire.expect_photo(&format!("RESULT eye={side}"));
    }
}

#[test]
fn a_day_of_referrals_is_named_unless_the_pack_expects_it_and_every_referral_stands() {
    for (refer, is_named) in [(0.1, true), (0.7, false)] {
        let mut camp = Camp::new("");
        let pack = Pack::open(&camp.path("test.fovea")).unwrap();
        let mut manifest = pack.manifest.clone();
        manifest.expected = Some(Expected {
            refer,
            ..Expected::default()
        });
        let pack = Pack::write(&manifest, &[pack.graph(0), pack.graph(1)]).unwrap();
        write(&camp.path("test.fovea"), &pack);
        camp.start();
        see_patients(&mut camp, 10, |side| Retina::new(side).diseased().jpeg());
        for text in [doctor(&camp), camp.export("html")] {
            let words = [
                "20 of 20 photographs were referred",
                "most were for retinopathy",
            ];
            assert_eq!(words.map(|words| text.contains(words)), [is_named; 2]);
        }
        assert!(camp.captures().iter().all(|one| one["decision"] == "refer"));
    }
}

#[test]
fn fovea_camera_makes_a_profile_from_enough_eyes_and_writes_over_nothing_else() {
    let camp = Camp::new("");
    let refuses = |line: &str, cause: &str| {
        let output = fovea(&camp, line);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && said.contains(cause), "{said}");
    };
    let same = dirtied(eye(Eye::Left), &SPECKS);
    for number in 0..30 {
        write(&camp.path(&format!("same/{number}.jpg")), &file(&same));
        write(
            &camp.path(&format!("all/{number}.jpg")),
            &dirty([Eye::Right, Eye::Left][number % 2]),
        );
    }
    refuses(
        "camera same --out a.json",
        "Different eyes: 1. Repeats of those: 29.",
    );
    refuses("camera all --out all/1.jpg", "not a camera profile");
    refuses("camera all --out a.json --draw same/1.jpg", "not a drawing");
    refuses("camera all --out a.json --draw ./a.json", "one file");
    refuses("camera all --out fovea.toml", "not a camera profile");
    refuses("camera all --out no/a.json", "a folder that exists");

    let output = fovea(&camp, "camera all --out a.json --draw a.png");
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(
        said.starts_with("camera (480×480): dirty (specks: 8;"),
        "{output:?}"
    );
    let drawn = image::open(camp.path("a.png")).unwrap().into_rgb8();
    let level = |[x, y]: [f32; 2]| drawn.get_pixel(x as u32, y as u32)[0];
    assert!(
        SPECKS
            .iter()
            .all(|&speck| level(speck) < level([0.0; 2]) / 2)
    );
    assert!(screened(&camp, "--camera a.json same/0.jpg")["camera_profile"].is_string());

    let good = fs::read_to_string(camp.path("a.json")).unwrap();
    for (bad, cause) in [
        (good[..good.len() / 2].into(), "damaged"),
        (
            good.replace("[480,480]", "[480,4000000000]"),
            "out of range",
        ),
        (good.replace("[480,480]", "[400,480]"), "out of range"),
        (good.replace("\"format\":1", "\"format\":2"), "reads only 1"),
        (" ".repeat(9 << 20), "larger than 8 MiB"),
    ] {
        write(&camp.path("bad.json"), bad.as_bytes());
        refuses("screen --camera bad.json same/0.jpg", cause);
    }
}
