//! `fovea-lab`, driven as a user would.

mod adapt;
mod clinic;
mod commands;
#[path = "../quantize/graph.rs"]
#[allow(dead_code, reason = "the quantizer's tests use the rest")]
mod graph;
mod inputs;
mod landmarks;
mod method_parts;
mod methods;
mod office_data;
mod own_data;
mod people;
mod public_data;
mod reference;
mod reported;
mod scores;
mod slow;
mod spots;
mod tuning;
mod weights;

use std::path::{Path, PathBuf};

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

fn lab() -> assert_cmd::Command {
    assert_cmd::Command::new(env!("CARGO_BIN_EXE_fovea-lab"))
}

/// Runs a command line in a folder, checks its exit status, and gives its JSON and its errors.
#[track_caller]
fn run(folder: &Path, line: &str, status: i32) -> (serde_json::Value, String) {
    let mut command = lab();
    let run = command
        .current_dir(folder)
        .args(line.split(' '))
        .arg("--json")
        .assert()
        .code(status);
    let output = run.get_output();
    (
        serde_json::from_slice(&output.stdout).unwrap_or_default(),
        String::from_utf8_lossy(&output.stderr).into_owned(),
    )
}
