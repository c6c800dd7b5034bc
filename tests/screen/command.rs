//! The command's contract with people and programs.

use std::os::unix::ffi::OsStrExt;

use fovea::triage::Decision;
use serde_json::{Value, json};

use crate::harness::{SAMPLE, file_name, fovea, screen, write};

#[test]
fn plain_words_go_to_standard_output() {
    let expected =
        format!("{SAMPLE} (left eye): NO REFERRAL - no sign of disease that needs a doctor\n");
    let run = fovea()
        .args(["screen", SAMPLE])
        .assert()
        .success()
        .stdout(expected);
    assert!(
        String::from_utf8_lossy(&run.get_output().stderr)
            .contains("not a certified medical device")
    );
}

#[test]
fn json_has_the_documented_fields() {
    let output = fovea().args(["screen", "--json", SAMPLE]).output().unwrap();
    let line: Value = serde_json::from_slice(&output.stdout).unwrap();
    let fixed = json!({"file": SAMPLE, "decision": "no_referral", "urgency": null, "patient": null, "eye": "left"});
    for (key, value) in fixed.as_object().unwrap() {
        assert_eq!(line.get(key), Some(value), "{key}");
    }
    assert!(line["reason"].is_string() && line["ms"].as_f64().unwrap() > 0.0);
    assert!(line["model"].as_str().unwrap().starts_with("screening@"));
    for finding in ["dr", "referable_dr", "glaucoma", "cataract", "amd", "other"] {
        assert!((0.0..1.0).contains(&line["findings"][finding]["probability"].as_f64().unwrap()));
        assert_eq!(line["findings"][finding]["positive"], false);
    }
}

#[test]
fn one_bad_file_never_stops_the_rest() {
    let results = screen(&["missing.jpg", "Cargo.toml", SAMPLE]);
    let decisions: Vec<_> = results.iter().map(|result| result.decision).collect();
    assert_eq!(
        decisions,
        [Decision::Error, Decision::Error, Decision::NoReferral]
    );
    assert!(results[0].reason.contains("No such file"));
    fovea()
        .args(["screen", "missing.jpg", SAMPLE])
        .assert()
        .code(1);
}

#[test]
fn wrong_usage_exits_with_2() {
    for arguments in [
        &["screen"][..],
        &["screen", "--threads", "0", SAMPLE],
        &["scren", SAMPLE],
    ] {
        fovea().args(arguments).assert().code(2);
    }
}

#[test]
fn a_folder_gives_its_photographs_in_order_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let photograph = std::fs::read(SAMPLE).unwrap();
    for name in ["b/2.JPG", "a/no-extension", ".Trashes/old.jpg"] {
        write(folder.path(), name, &photograph);
    }
    for name in ["b/1.jpg", "b/._2.JPG", "b/report.html", "video.mp4"] {
        write(folder.path(), name, b"something else");
    }
    std::os::unix::fs::symlink(folder.path(), folder.path().join("b/loop")).unwrap();
    let results = screen(&[folder.path()]);
    let seen: Vec<_> = results
        .iter()
        .map(|result| (file_name(result), result.decision))
        .collect();
    assert_eq!(
        seen,
        [
            ("no-extension", Decision::NoReferral),
            ("1.jpg", Decision::Error),
            ("2.JPG", Decision::NoReferral)
        ]
    );

    let empty = tempfile::tempdir().unwrap();
    assert!(screen(&[empty.path()])[0].reason.contains("no photographs"));
}

#[test]
fn a_name_cannot_forge_a_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(
        folder.path(),
        std::ffi::OsStr::from_bytes(b"\xFF\x1B[2K\nb.jpg: NO REFERRAL"),
        b"",
    );
    let output = fovea().arg("screen").arg(path).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        !text.trim_end().contains(char::is_control)
            && text.ends_with("ERROR - the file is empty\n"),
        "{text:?}"
    );
}

#[test]
fn the_thread_count_changes_no_score() {
    let findings = |threads| {
        screen(&["--threads", threads, SAMPLE])
            .remove(0)
            .findings
            .unwrap()
    };
    assert_eq!(findings("1"), findings("3"));
}
