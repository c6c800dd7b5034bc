//! `--explain`.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::{SAMPLE, fovea, picture, sample, write};
use crate::spotter::{self, BLUE, GREEN, outline, spotted};

const UPPER_RIGHT: [f32; 2] = [0.71, 0.29];
const BELOW: [f32; 2] = [0.46, 0.79];

/// Screens `in` within a folder, and gives the printed objects.
fn explain(folder: &Path, options: &[&str], status: i32) -> Vec<Value> {
    let mut command = fovea();
    command
        .current_dir(folder)
        .args(["screen", "--json", "in", "--explain", "in/out"]);
    let run = command.args(options).assert().code(status);
    let lines = serde_json::Deserializer::from_slice(&run.get_output().stdout).into_iter();
    lines.map(Result::unwrap).collect()
}

fn folder(mirrored: bool, photographs: &[(&str, Vec<u8>)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "pack", &spotter::pack(mirrored));
    for (name, bytes) in photographs {
        write(&folder.path().join("in"), name, bytes);
    }
    folder
}

fn written(folder: &Path, line: &Value) -> PathBuf {
    folder.join(line["explanations"]["amd"].as_str().unwrap())
}

/// Checks that the outline goes around each of the places, and nowhere else.
#[track_caller]
fn assert_marks(path: &Path, places: &[[f32; 2]]) {
    let line = outline(&picture(path, 384));
    let is_near = |a: &[f32; 2], b: &[f32; 2]| (a[0] - b[0]).hypot(a[1] - b[1]) < 0.13;
    assert!(
        line.iter()
            .all(|dot| places.iter().any(|at| is_near(at, dot)))
    );
    assert!(
        places
            .iter()
            .all(|at| line.iter().any(|dot| is_near(at, dot)))
    );
}

#[test]
fn the_mark_is_on_the_lesion_and_not_on_its_mirror_image() {
    for mirrored in [false, true] {
        let spot = spotted(&sample(), &[(BLUE, UPPER_RIGHT)]);
        let folder = folder(mirrored, &[("a.jpg", spot)]);
        let lines = explain(folder.path(), &["--model", "pack"], 0);
        assert_eq!(lines[0]["decision"], "refer");
        assert_marks(&written(folder.path(), &lines[0]), &[UPPER_RIGHT]);
    }
}

#[test]
fn the_second_network_is_in_the_picture_only_when_it_had_a_say() {
    let spots = spotted(&sample(), &[(BLUE, UPPER_RIGHT), (GREEN, BELOW)]);
    let folder = folder(true, &[("a.jpg", spots)]);
    let alone = explain(folder.path(), &["--model", "pack"], 0);
    assert_marks(&written(folder.path(), &alone[0]), &[UPPER_RIGHT]);
    let both = explain(folder.path(), &["--model", "pack", "--second-opinion"], 0);
    assert_marks(&written(folder.path(), &both[0]), &[UPPER_RIGHT, BELOW]);
}

#[test]
fn namesakes_keep_their_own_pictures_and_a_healthy_eye_is_not_outlined() {
    let folder = folder(
        false,
        &[
            ("1/IM01.jpg", spotted(&sample(), &[(BLUE, UPPER_RIGHT)])),
            ("2/IM01.jpg", spotted(&sample(), &[(BLUE, BELOW)])),
            ("3/IM01.jpg", spotted(&sample(), &[])),
            ("4/IM01.jpg", b"damaged".to_vec()),
        ],
    );
    explain(folder.path(), &["--model", "pack"], 1);
    let lines = explain(folder.path(), &["--model", "pack"], 1);
    assert_eq!(lines.len(), 4, "the first run's pictures were screened");
    let paths = [0, 1, 2].map(|index| written(folder.path(), &lines[index]));
    assert_marks(&paths[0], &[UPPER_RIGHT]);
    assert_marks(&paths[1], &[BELOW]);
    assert_marks(&paths[2], &[]);
    assert!(paths[2].to_string_lossy().contains(".not-amd."));
    assert_eq!(lines[3]["explanations"], serde_json::json!({}));
}

#[test]
fn a_picture_that_cannot_be_written_fails_the_run_but_keeps_the_result() {
    let folder = folder(false, &[("a.jpg", spotted(&sample(), &[(BLUE, BELOW)]))]);
    let lines = explain(folder.path(), &["--model", "pack"], 0);
    let path = written(folder.path(), &lines[0]);
    std::fs::remove_file(&path).unwrap();
    std::fs::create_dir(&path).unwrap();
    let lines = explain(folder.path(), &["--model", "pack"], 1);
    assert_eq!(lines[0]["decision"], "refer");
}

#[test]
fn the_built_in_pack_explains_without_changing_its_answer() {
    let folder = folder(false, &[("a.jpg", std::fs::read(SAMPLE).unwrap())]);
    let line = explain(folder.path(), &[], 0).remove(0);
    assert!(!line["explanations"].as_object().unwrap().is_empty());
    let explained: fovea::Screening = serde_json::from_value(line).unwrap();
    assert_eq!(
        explained.findings,
        crate::harness::screen(&[SAMPLE])[0].findings
    );
}

#[test]
fn only_the_user_can_read_an_explanation() {
    let parent = tempfile::tempdir().unwrap();
    let (folder, pack) = (
        parent.path().join("marked"),
        parent.path().join("spotter.fovea"),
    );
    std::fs::write(&pack, crate::spotter::pack(false)).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_fovea"));
    command.args([
        "screen",
        concat!(env!("CARGO_MANIFEST_DIR"), "/samples/retina.jpg"),
    ]);
    assert!(
        command
            .arg("--model")
            .arg(pack)
            .arg("--explain")
            .arg(&folder)
            .output()
            .unwrap()
            .status
            .success()
    );
    let modes = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(|entry| entry.unwrap().path().metadata().unwrap().mode() & 0o777);
    assert_eq!(modes.collect::<Vec<_>>(), [0o700, 0o600]);
}
