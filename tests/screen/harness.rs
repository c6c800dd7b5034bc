//! Runs the real binary.

use std::assert_matches;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use fovea::Screening;
use fovea::triage::Finding;
use image::RgbImage;

pub const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/retina.jpg");

pub fn fovea() -> Command {
    Command::new(env!("CARGO_BIN_EXE_fovea"))
}

pub fn screen(paths: &[impl AsRef<OsStr>]) -> Vec<Screening> {
    let output = fovea()
        .args(["screen", "--json"])
        .args(paths)
        .output()
        .unwrap();
    assert_matches!(output.status.code(), Some(0 | 1), "{output:?}");
    let lines = String::from_utf8(output.stdout).unwrap();
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Screens each named content as a file, in order.
pub fn screen_files(files: &[(impl AsRef<Path>, Vec<u8>)]) -> Vec<Screening> {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> = files
        .iter()
        .map(|(name, bytes)| write(folder.path(), name, bytes))
        .collect();
    let results = screen(&paths);
    assert_eq!(results.len(), files.len());
    results
}

pub fn write(folder: &Path, name: impl AsRef<Path>, bytes: &[u8]) -> PathBuf {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, bytes).unwrap();
    path
}

/// A photograph's pixels, reduced no further than `min_side`.
pub fn picture(path: impl AsRef<Path>, min_side: u32) -> RgbImage {
    fovea::capture::decode(&std::fs::read(path).unwrap(), min_side)
        .unwrap()
        .pixels
}

/// The sample at half size, which keeps the tests quick.
pub fn sample() -> RgbImage {
    picture(SAMPLE, 640)
}

pub fn referable_dr(screening: &Screening) -> f32 {
    let findings = screening
        .findings
        .as_ref()
        .unwrap_or_else(|| panic!("{screening:?}"));
    findings[&Finding::ReferableDr].unwrap().probability
}

pub fn file_name(screening: &Screening) -> &str {
    screening.file.rsplit('/').next().unwrap()
}
