//! `fovea-lab`, driven as a user would.

mod inputs;
mod slow;
mod tuning;

use std::path::{Path, PathBuf};

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

fn lab() -> assert_cmd::Command {
    assert_cmd::Command::new(env!("CARGO_BIN_EXE_fovea-lab"))
}
