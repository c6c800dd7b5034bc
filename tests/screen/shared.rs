//! Real captures and labelled photographs, which are not in the repository.

use std::assert_matches;
use std::collections::HashMap;
use std::path::PathBuf;

use fovea::preprocess::resize;
use fovea::triage::{Decision, Urgency};
use image::ImageFormat;

use crate::encode::{jpeg, raster};
use crate::harness::{file_name, picture, referable_dr, screen, screen_files};
use crate::{kinds, reported};

fn shared(path: &str) -> PathBuf {
    let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared");
    PathBuf::from(std::env::var_os("FOVEA_SHARED").unwrap_or(beside.into())).join(path)
}

/// The first photographs of a source that hold a value in a column.
fn labelled(source: &str, column: &str, value: &str, count: usize) -> Vec<PathBuf> {
    let rows = csv::Reader::from_path(shared("data/labels.csv"))
        .unwrap()
        .into_deserialize::<HashMap<String, String>>();
    let rows = rows
        .map(Result::unwrap)
        .filter(|row| row["source"] == source && row["split"] != "train" && row[column] == value);
    let paths: Vec<_> = rows
        .take(count)
        .map(|row| shared("data").join(&row["file"]))
        .collect();
    assert_eq!(paths.len(), count);
    paths
}

#[test]
#[ignore = "needs ../shared"]
fn each_camera_is_read_and_agrees_with_its_reduced_copy() {
    let results = screen(&[shared("captures/cameras")]);
    assert_eq!(results.len(), 7);
    for full in results {
        match file_name(&full) {
            name if name.contains("severe-dr") => {
                assert_eq!(full.decision, Decision::Refer, "{full:?}")
            }
            name if name.contains("ungradable") => {
                assert_matches!(full.decision, Decision::Retake | Decision::Refer)
            }
            _ => assert_matches!(
                full.decision,
                Decision::Refer | Decision::NoReferral,
                "{full:?}"
            ),
        }
        let pixels = picture(&full.file, u32::MAX);
        let reduced = resize(&pixels, pixels.width() * 640 / pixels.height(), 640);
        let copies = screen_files(&[
            ("lossy.jpg", jpeg(&reduced)),
            ("lossless.bmp", raster(reduced, ImageFormat::Bmp)),
        ]);
        for copy in &copies {
            if file_name(&full).contains("ungradable") {
                // Either is right for it, and noise may pick which.
                assert_matches!(copy.decision, Decision::Retake | Decision::Refer);
            } else {
                assert_eq!(full.decision, copy.decision, "{full:?} against {copy:?}");
            }
        }
        // Compressing so small a copy adds noise of its own, which the model card quantifies.
        assert!(
            (referable_dr(&full) - referable_dr(&copies[1])).abs() <= 0.1,
            "{full:?} against {copies:?}"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn one_eye_saved_fifteen_ways_is_referred_alike() {
    let results = screen(&[shared("captures/same-eye")]);
    assert_eq!(results.len(), 15);
    kinds::assert_same_eye(&results, Decision::Refer);
    assert!(
        results
            .iter()
            .all(|result| result.urgency == Some(Urgency::Urgent))
    );
}

#[test]
#[ignore = "needs ../shared"]
fn damaged_and_unusable_captures_get_no_answer() {
    let results = screen(&[shared("captures/no-answer")]);
    assert_eq!(results.len(), 14);
    results.iter().for_each(kinds::assert_no_answer);
}

#[test]
#[ignore = "needs ../shared"]
fn other_severe_eyes_are_referred_however_they_are_saved() {
    for path in ["idrid", "odir", "eyepacs"]
        .into_iter()
        .flat_map(|source| labelled(source, "dr_grade", "3", 2))
    {
        kinds::assert_same_eye(
            &screen_files(&kinds::same_eye(&picture(path, u32::MAX))),
            Decision::Refer,
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn other_photographs_spoiled_the_same_ways_get_no_answer() {
    let chosen = [
        ("idrid", "dr_grade", "3"),
        ("idrid", "dr_grade", "0"),
        ("odir", "normal", "1"),
        ("vietai", "normal", "1"),
        ("eyepacs", "quality", "good"),
        ("hygd", "glaucoma", "1"),
        ("rfmid2", "normal", "1"),
    ];
    for path in chosen
        .into_iter()
        .flat_map(|(source, column, value)| labelled(source, column, value, 3))
    {
        screen_files(&kinds::no_answer(&picture(path, u32::MAX)))
            .iter()
            .for_each(kinds::assert_no_answer);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn each_reported_file_gets_its_right_result() {
    let results = screen(&reported::folders(&shared("reported")));
    assert_eq!(results.len(), reported::COUNT);
    results.iter().for_each(reported::assert_right);
}
