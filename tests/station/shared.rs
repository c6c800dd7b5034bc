//! The station on real captures, which are not in the repository.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::Camp;
use crate::reported;

fn with_the_built_in_pack() -> Camp {
    let mut camp = Camp::new("");
    camp.arguments.clear();
    camp.start();
    camp
}

fn capture(name: &str) -> PathBuf {
    shared("captures").join(name)
}

pub fn shared(name: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    std::env::var_os("FOVEA_SHARED")
        .map_or_else(beside, PathBuf::from)
        .join(name)
}

#[test]
#[ignore = "needs ../shared"]
fn a_diseased_eye_saved_as_jpeg_and_dicom_is_referred_once() {
    for dicom in ["jpeg-ybr.dcm", "plain-rgb.dcm"] {
        let mut camp = with_the_built_in_pack();
        camp.shoot("a.jpg", &fs::read(capture("same-eye/clean.jpg")).unwrap());
        camp.wire.expect_photo("RESULT photo=1 decision=refer");
        camp.shoot("b.dcm", &fs::read(capture("same-eye").join(dicom)).unwrap());
        camp.wire
            .expect_photo("RESULT photo=1 patient=CAMP-0042 eye=right decision=refer");
        camp.shows(&["#1 CAMP-0042", "Signs of diabetic eye"]);
        assert_eq!(camp.captures().len(), 1);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn no_unusable_capture_clears_an_eye_or_stops_the_station() {
    let mut camp = with_the_built_in_pack();
    let files: Vec<_> = capture("no-answer")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    for file in &files {
        camp.shoot(
            &format!("{}_Retina_OD_1.jpg", file.file_stem().unwrap().display()),
            &fs::read(file).unwrap(),
        );
    }
    for _ in &files {
        let line = camp.wire.expect("RESULT|UNASSIGNED|SKIPPED");
        assert!(
            !line.is("RESULT|UNASSIGNED decision=no_referral"),
            "{line:?}"
        );
    }
    assert_eq!(camp.captures().len(), files.len());
}

#[test]
#[ignore = "needs ../shared"]
fn each_reported_file_gets_its_right_result() {
    let files = reported::folders(&shared("reported")).map(|folder| folder.read_dir().unwrap());
    let files = files
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let files = Vec::from_iter(files.filter(|file| !file.ends_with("DICOMDIR")));
    assert_eq!(files.len(), reported::COUNT);
    for file in files {
        // A station of its own, since one would know the files for copies of one shot.
        let mut camp = with_the_built_in_pack();
        camp.shoot(
            "DICOMDIR",
            &fs::read(shared("reported/dicom/DICOMDIR")).unwrap(),
        );
        let name = file.strip_prefix(shared("reported")).unwrap();
        camp.shoot(name.to_str().unwrap(), &fs::read(&file).unwrap());
        camp.wire.expect("RESULT|UNASSIGNED");
        let [capture] = &camp.captures()[..] else {
            panic!("{name:?}")
        };
        reported::assert_right(&serde_json::from_value(capture.clone()).unwrap());
    }
}
