//! The label folders and networks that were made after public bug reports.

use std::path::PathBuf;

use serde_json::json;

use crate::public_data::GRADES;
use crate::{repository, run};

#[test]
#[ignore = "needs ../shared"]
fn the_shared_label_folders_and_networks_give_their_right_results() {
    let shared = std::env::var_os("FOVEA_SHARED").map_or(repository("../shared"), PathBuf::from);
    let reported = shared.join("reported");
    for entry in reported.join("labels").read_dir().unwrap() {
        let folder = entry.unwrap().path();
        let rows = fovea_lab_core::labels::read(&folder).unwrap();
        let patients = Vec::from_iter(rows.iter().map(|row| &row.patient));
        assert!(
            matches!(patients[..], [a, b, c, d] if a == b && b != c && c == d),
            "{patients:?}"
        );
        assert!(rows.iter().all(|row| row.path.is_file()), "{rows:?}");
        if folder.join("grades.csv").exists() {
            let grades = rows.iter().map(|row| {
                let steps = GRADES.split(' ').map(|name| row.label(name).map(u8::from));
                steps.sum::<Option<u8>>()
            });
            assert!(grades.eq([0, 1, 2, 4].map(Some)), "{rows:?}");
        }
    }

    let scratch = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(reported.canonicalize().unwrap(), scratch.path().join("in"))
        .unwrap();
    for network in ["ceil-mode-pool.onnx", "dynamic-size.onnx --size 96"] {
        let options = "--classes a,b --pixels unit --data in/labels/eyepacs --out a.fovea";
        let (report, _) = run(
            scratch.path(),
            &format!("quantize in/onnx/{network} {options}"),
            0,
        );
        assert_eq!(report["same_answer"]["value"], json!(1.0), "{report}");
        assert!(report["largest_shift"].as_f64().unwrap() < 0.02, "{report}");
    }
}
