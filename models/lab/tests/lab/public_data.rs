//! The public retinopathy data sets, laid out as they are published.

use std::collections::BTreeSet;

use fovea_lab_core::labels::{self, Grade};
use tempfile::TempDir;

use crate::own_data::{assert_refused, folder, read};

pub const GRADES: &str = "dr referable_dr severe_dr proliferative_dr";

fn with_table(table: &str) -> TempDir {
    folder(&[], &[("grades.csv", table.as_bytes())])
}

/// Each photograph's flags for some labels.
#[track_caller]
fn flags(folder: &TempDir, names: &str) -> String {
    let rows = read(folder, names);
    Vec::from_iter(rows.iter().filter_map(|row| row.rsplit(' ').next())).join(" ")
}

fn patients(folder: &TempDir) -> Vec<String> {
    let rows = labels::read(folder.path()).unwrap();
    rows.into_iter().map(|row| row.patient).collect()
}

#[test]
fn each_data_sets_headings_give_the_same_grades_and_patients() {
    let names = ["7_left", "7_right", "8_left", "8_right"];
    let photographs = names.map(|name| format!("images/{name}.jpeg"));
    for (headings, row) in [
        ("image,level", "NAME,GRADE"),
        (",Unnamed: 0,image,level,Usage", "0,0,NAME,GRADE,Public"),
        ("id_code,diagnosis", "NAME,GRADE"),
        (
            "Image name,Retinopathy grade,Risk of macular edema ,,",
            "NAME,GRADE,0,,",
        ),
        (
            "image_id,adjudicated_dr_grade,adjudicated_dme,adjudicated_gradable",
            "NAME.JPEG,GRADE,0,1",
        ),
        (
            "id_code,diagnosis,adjudicated_dme,adjudicated_gradable",
            "NAME.jpeg,GRADE.0,0.0,1",
        ),
        (",image,quality,DR_grade", "0,NAME.jpeg,1,GRADE"),
        (
            "image_id,left_eye_DR_Level,right_eye_DR_Level",
            "NAME,GRADE,GRADE",
        ),
    ] {
        let rows = names.iter().zip(["0", "1", "2", "4"]);
        let rows = rows.map(|(name, grade)| row.replace("NAME", name).replace("GRADE", grade));
        let table = format!("{headings}\n{}", Vec::from_iter(rows).join("\n"));
        let folder = folder(
            &photographs.each_ref().map(String::as_str),
            &[("grades.csv", table.as_bytes())],
        );
        assert_eq!(flags(&folder, GRADES), "0000 1000 1100 1111", "{table}");
        assert_eq!(patients(&folder), ["7", "7", "8", "8"], "{table}");
        let rows = labels::read(folder.path()).unwrap();
        assert!(rows.iter().all(|row| row.path.is_file()), "{table}");
        let known = format!("{GRADES} unclear right_eye");
        let labels = BTreeSet::from_iter(rows.iter().flat_map(|row| row.labels.keys()));
        assert!(
            labels
                .iter()
                .all(|label| known.split(' ').any(|name| name == **label)),
            "{labels:?}"
        );
    }
}

#[test]
fn both_eyes_are_one_patient_however_they_are_named() {
    for (left, right, patient) in [
        ("7_OI_f_1", "7_OD_f_2", "7"),
        ("7_l1", "7_r2", "7"),
        ("7 OE", "7 OD", "7"),
        ("RET007OS", "RET007OD", "RET007"),
        ("site_7L", "site_7R", "site_7"),
        ("R_7_left", "R_7_right", "R_7"),
    ] {
        let names = [
            format!("glaucoma/{left}.jpg"),
            format!("normal/{right}.jpg"),
        ];
        assert_eq!(
            patients(&folder(&[&names[0], &names[1]], &[])),
            [patient; 2]
        );
    }
}

#[test]
fn macular_oedema_refers_whatever_the_grade() {
    let idrid =
        "Image name,Retinopathy grade,Risk of macular edema\na,1,0\nb,1,1\nc,1,2\nd,2,1\ne,1,\n";
    assert_eq!(
        flags(&with_table(idrid), "referable_dr severe_dr"),
        "00 ?0 10 10 ?0"
    );
    let messidor = "image_id,adjudicated_dr_grade,adjudicated_dme,adjudicated_gradable\na,1,0,1\nb,1,1,1\nc,,,0\n";
    assert_eq!(
        flags(&with_table(messidor), "dr referable_dr unclear"),
        "100 110 ??1"
    );
}

#[test]
fn quality_codes_are_read_only_in_eyeqs_table() {
    let eyeq = with_table(",image,quality,DR_grade\n0,a,0,0\n1,b,1,0\n2,c,2,0\n");
    let rows = labels::read(eyeq.path()).unwrap();
    assert_eq!(
        Vec::from_iter(rows.iter().filter_map(|row| row.quality)),
        [Grade::Good, Grade::Usable, Grade::Reject]
    );
    assert_eq!(flags(&eyeq, "unclear"), "0 0 1");
    assert_refused(
        &with_table("image,quality,dr_grade\na,1,0\n"),
        "not good, usable or reject",
    );
}

#[test]
fn idrids_numbers_find_the_photographs_of_their_own_split() {
    let table = |grade| {
        format!("Image name,Retinopathy grade,Risk of macular edema ,,\nIDRiD_001,{grade},0,,\n")
    };
    let folder = folder(
        &[
            "Images/a. Training Set/IDRiD_001.jpg",
            "Images/b. Testing Set/IDRiD_001.jpg",
        ],
        &[
            (
                "Truth/a. IDRiD_Disease Grading_Training Labels.csv",
                table(0).as_bytes(),
            ),
            (
                "Truth/b. IDRiD_Disease Grading_Testing Labels.csv",
                table(3).as_bytes(),
            ),
        ],
    );
    assert_eq!(
        read(&folder, "severe_dr"),
        [
            "Images/a. Training Set/IDRiD_001.jpg train 0",
            "Images/b. Testing Set/IDRiD_001.jpg test 1"
        ]
    );
}

#[test]
fn deepdrid_gives_each_eye_its_own_grade() {
    let table = "patient_id,image_id,image_path,Overall quality,left_eye_DR_Level,right_eye_DR_Level,patient_DR_Level,Clarity,Field definition,Artifact\n\
                 1,1_l1,\\training\\1\\1_l1.jpg,1,0,,3,10,8,0\n\
                 1,1_r1,\\training\\1\\1_r1.jpg,0,,3,3,4,8,8\n\
                 1,1_r2,\\training\\1\\1_r2.jpg,0,,3,3,10,4,0\n\
                 1,1_r3,\\training\\1\\1_r3.jpg,1,0,,3,8,8,0\n\
                 2,2_l1,\\training\\2\\2_l1.jpg,0,5,,5,6,8,0\n";
    let photographs = ["1/1_l1", "1/1_r1", "1/1_r2", "1/1_r3", "2/2_l1"]
        .map(|name| format!("training/Images/{name}.jpg"));
    let mut photographs = Vec::from_iter(photographs.iter().map(String::as_str));
    photographs.push("Evaluation/Images/3/3_l1.jpg");
    let folder = folder(
        &photographs,
        &[
            ("training/regular-fundus-training.csv", table.as_bytes()),
            (
                "training/regular-fundus-source-training.csv",
                b"patient_id,image_id,Source\n1,1_l1,a\n",
            ),
            (
                "Evaluation/Challenge1_labels.csv",
                b"image_id,DR_Levels\n3_l1,2\n",
            ),
            (
                "Evaluation/Challenge2_labels.csv",
                b"image_id,Overall quality\n3_l1,1\n",
            ),
        ],
    );
    assert_eq!(
        read(&folder, "dr right_eye unclear"),
        [
            "Evaluation/Images/3/3_l1.jpg test 1??",
            "training/Images/1/1_l1.jpg train 000",
            "training/Images/1/1_r1.jpg train 111",
            "training/Images/1/1_r2.jpg train 11?",
            "training/Images/1/1_r3.jpg train ??0",
            "training/Images/2/2_l1.jpg train ?01",
        ]
    );
    let both = "image_id,left_eye_DR_Level,right_eye_DR_Level\na,0,3\n";
    assert_refused(&with_table(both), "line 2: it grades both eyes");
}

#[test]
fn messidor_2s_eyes_are_paired_or_else_kept_out_of_training() {
    let photographs = ["IMAGES/IM01.JPG", "IMAGES/IM02.JPG"];
    let grades = (
        "messidor_data.csv",
        &b"image_id,adjudicated_dr_grade\nIM01.jpg,0\nIM02.jpg,2\n"[..],
    );
    let paired = folder(
        &photographs,
        &[
            grades,
            ("messidor-2.csv", b"left;right\nIM02.JPG; IM01.JPG\n"),
        ],
    );
    assert_eq!(patients(&paired), ["im02"; 2]);
    assert_eq!(read(&paired, "dr")[0], "IMAGES/IM01.JPG unsplit 0");
    assert_eq!(
        read(&folder(&photographs, &[grades]), "dr")[0],
        "IMAGES/IM01.JPG external 0"
    );
}

#[test]
fn columns_that_a_user_adds_are_read_too() {
    let folder = with_table("image,level,split,patient,glaucoma\na.jpg,2,val,P7,1\n");
    assert_eq!(read(&folder, "referable_dr glaucoma"), ["a.jpg val 11"]);
    assert_eq!(patients(&folder), ["P7"]);
}

#[test]
fn what_only_looks_like_grades_is_not_read_as_them() {
    let sample = ("sample_submission.csv", &b"id_code,diagnosis\nb,0\n"[..]);
    let aptos = folder(
        &["train_images/a.png", "test_images/b.png"],
        &[
            ("train.csv", b"id_code,diagnosis\na,2\n"),
            ("test.csv", b"id_code\nb\n"),
            sample,
        ],
    );
    assert_eq!(read(&aptos, "dr"), ["train_images/a.png train 1"]);
    assert_refused(&folder(&["b.png"], &[sample]), "no true grades");
    let first_messidor = "Image name,Ophthalmologic department,Retinopathy grade,Risk of macular edema\na.tif,A,3,0\n";
    assert_refused(
        &with_table(first_messidor),
        "not on the international scale",
    );
    assert_refused(
        &with_table("image,level\na,5\n"),
        "line 2: level is \"5\", not 0 to 4",
    );
}
