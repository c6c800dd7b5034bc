//! The right result for each file in `../shared/reported`, for this suite and the station's.

use std::path::{Path, PathBuf};

use fovea::triage::{Decision, Urgency};
use fovea::{Eye, Screening};

/// Its photographs. Each shows a left eye with severe retinopathy.
pub fn folders(reported: &Path) -> [PathBuf; 4] {
    ["dicom", "fields", "formats", "names"].map(|folder| reported.join(folder))
}

pub const COUNT: usize = 39;

pub fn assert_right(result: &Screening) {
    let is = |parts: &[&str]| parts.iter().any(|part| result.file.contains(part));
    if is(&["two-eyes", "two-frames", "stereo", ".heic", ".avif"]) {
        let cause = if is(&["phone"]) {
            "Most Compatible"
        } else {
            "several pictures"
        };
        assert!(
            result.decision == Decision::Error && result.reason.contains(cause),
            "{result:?}"
        );
        return;
    }
    assert_eq!(
        (result.decision, result.eye),
        (Decision::Refer, Some(Eye::Left)),
        "{result:?}"
    );
    // Their 86 colours have lost most of the lesions, and they are said to be poor.
    let expected = if is(&["palette"]) {
        result.defect.is_some()
    } else {
        result.urgency == Some(Urgency::Urgent)
    };
    assert!(expected, "{result:?}");
    assert!(!is(&["fields/"]) || result.defect.is_none(), "{result:?}");
    let patient = (is(&[".dcm"]).then_some("TEST-1")).or(is(&["01001_"]).then_some("01001"));
    assert_eq!(result.patient.as_deref(), patient, "{result:?}");
}
