//! The one photograph in the repository, saved and spoiled in every way.

use dicom_core::value::DataSetSequence;
use dicom_core::{DataElement, VR};
use dicom_dictionary_std::tags;
use dicom_object::InMemDicomObject;
use fovea::preprocess::resize;
use fovea::quality::Defect;
use fovea::triage::{Decision, Finding};
use fovea::{Eye, EyeSource};
use image::imageops;

use crate::encode::{Dicom, PATIENT, jpeg};
use crate::harness::{SAMPLE, picture, referable_dr, sample, screen, screen_files, write};
use crate::kinds;

#[test]
fn every_encoding_decodes_to_the_same_pixels() {
    // Not square, so that a wrong rotation shows.
    let original = resize(&sample(), 300, 200);
    for (name, bytes) in kinds::encodings(&original) {
        let decoded = fovea::capture::decode(&bytes, 200).unwrap().pixels;
        assert_eq!(decoded.dimensions(), original.dimensions(), "{name}");
        let error: usize = decoded
            .iter()
            .zip(original.iter())
            .map(|(a, b)| usize::from(a.abs_diff(*b)))
            .sum();
        assert!(error < 2 * original.len(), "{name} is off by {error}");
    }
}

#[test]
fn a_healthy_eye_is_cleared_however_it_is_saved() {
    kinds::assert_same_eye(
        &screen_files(&kinds::same_eye(&sample())),
        Decision::NoReferral,
    );
}

#[test]
fn a_spoiled_copy_gets_no_answer_and_the_true_cause() {
    screen_files(&kinds::no_answer(&sample()))
        .iter()
        .for_each(kinds::assert_no_answer);
}

#[test]
fn the_full_size_photograph_and_a_reduced_copy_agree() {
    let full = &screen(&[SAMPLE])[0];
    let reduced = &screen_files(&[(
        "small.jpg",
        jpeg(&resize(&picture(SAMPLE, u32::MAX), 600, 600)),
    )])[0];
    assert_eq!(
        (full.decision, reduced.decision),
        (Decision::NoReferral, Decision::NoReferral)
    );
    assert!((referable_dr(full) - referable_dr(reduced)).abs() < 0.1);
}

#[test]
fn a_tag_outranks_a_name_and_a_name_outranks_the_network() {
    let left = sample();
    let other_patient =
        InMemDicomObject::from_element_iter([DataElement::new(tags::PATIENT_ID, VR::LO, "NESTED")]);
    let nested = DataElement::new(
        tags::OTHER_PATIENT_I_DS_SEQUENCE,
        VR::SQ,
        DataSetSequence::from(vec![other_patient]),
    );
    let results = screen_files(&[
        ("a.jpg", jpeg(&left)),
        ("b.jpg", jpeg(&imageops::flip_horizontal(&left))),
        ("7-1_/7-1_Retina_OD_20260602_121802.jpg", jpeg(&left)),
        (
            "7-1_/7-1_Retina_OS_20260602_121802.dcm",
            Dicom::jpeg(&left).with_element(nested).bytes(),
        ),
    ]);
    let identities: Vec<_> = results
        .iter()
        .map(|r| (r.patient.as_deref(), r.eye.unwrap(), r.eye_source.unwrap()))
        .collect();
    assert_eq!(
        identities,
        [
            (None, Eye::Left, EyeSource::Model),
            (None, Eye::Right, EyeSource::Model),
            (Some("7-1"), Eye::Right, EyeSource::Name),
            (Some(PATIENT), Eye::Right, EyeSource::Dicom),
        ]
    );
}

#[test]
fn a_folder_names_the_patient_only_if_it_is_one_persons_export() {
    let root = tempfile::tempdir().unwrap();
    for folder in ["Camp_101", "First Last_MR1043", "Pune_102"] {
        let folder = root.path().join(format!("{folder}_2026-06-02"));
        write(&folder, "1.jpg", &jpeg(&sample()));
        if !folder.ends_with("Pune_102_2026-06-02") {
            write(&folder, "report.pdf", b"%PDF");
        }
    }
    let results = screen(&[root.path()]);
    let patients: Vec<_> = results.iter().map(|r| r.patient.as_deref()).collect();
    assert_eq!(patients, [None, Some("MR1043"), None]);
}

#[test]
fn without_the_disc_glaucoma_is_not_assessed_and_the_eye_is_not_cleared() {
    let temporal = imageops::crop_imm(&picture(SAMPLE, u32::MAX), 450, 280, 800, 850).to_image();
    let result = &screen_files(&[("no-disc.jpg", jpeg(&temporal))])[0];
    assert_eq!(
        (result.decision, result.defect),
        (Decision::Retake, Some(Defect::DiscNotInView)),
        "{result:?}"
    );
    assert_eq!(result.findings.as_ref().unwrap()[&Finding::Glaucoma], None);
}

#[test]
fn a_lone_letter_that_the_picture_contradicts_names_no_eye() {
    let names = ["1001_R.jpg", "1001_L.jpg", "Test R_1001.jpg", "1001_R1.jpg"];
    let results = screen_files(&names.map(|name| (name, jpeg(&sample()))));
    assert_eq!(
        Vec::from_iter(
            results
                .iter()
                .map(|result| result.eye.zip(result.eye_source))
        ),
        [
            None,
            Some((Eye::Left, EyeSource::Name)),
            Some((Eye::Left, EyeSource::Model)),
            Some((Eye::Right, EyeSource::Name))
        ]
    );
}
