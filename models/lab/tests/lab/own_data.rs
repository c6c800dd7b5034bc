//! A programme's own data, in each layout.

use fovea_lab_core::labels::{self, Split};
use serde_json::json;
use tempfile::TempDir;

use crate::clinic::{eye, save};
use crate::run;

const ODIR: &str = "ID,Patient Age,Patient Sex,Left-Fundus,Right-Fundus,Left-Diagnostic Keywords,Right-Diagnostic Keywords,N,D";

/// A folder of these files. Reading labels never opens a photograph.
pub fn folder(photographs: &[&str], tables: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in photographs
        .iter()
        .map(|&name| (name, &b""[..]))
        .chain(tables.iter().copied())
    {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

/// Each photograph as its path, its split, and `1`, `0` or `?` for each of some labels.
#[track_caller]
pub fn read(folder: &TempDir, names: &str) -> Vec<String> {
    let describe = |row: labels::Photograph| {
        let flag = |name| {
            row.label(name)
                .map_or('?', |flag| if flag { '1' } else { '0' })
        };
        let path = row.path.strip_prefix(folder.path()).unwrap();
        format!(
            "{} {} {}",
            path.display(),
            row.split,
            String::from_iter(names.split(' ').map(flag))
        )
    };
    labels::read(folder.path())
        .unwrap()
        .into_iter()
        .map(describe)
        .collect()
}

#[track_caller]
pub fn assert_refused(folder: &TempDir, cause: &str) {
    let error = format!("{:#}", labels::read(folder.path()).unwrap_err());
    assert!(error.contains(cause), "{error}");
}

#[test]
fn a_folder_gives_its_class_and_rules_out_only_the_other_folders() {
    let photographs = [
        "dataset/Testing/1_Normal/a.JPG",
        "dataset/train/Diabetic Retinopathy/b.png",
        "dataset/train/myopia/2024/c.jpg",
        "dataset/train/myopia/._c.jpg",
        "dataset/train/myopia/Thumbs.db",
    ];
    assert_eq!(
        read(
            &folder(&photographs, &[]),
            "normal dr referable_dr myopia glaucoma"
        ),
        [
            "dataset/Testing/1_Normal/a.JPG test 10000",
            "dataset/train/Diabetic Retinopathy/b.png train 01?0?",
            "dataset/train/myopia/2024/c.jpg train 0001?",
        ]
    );
}

#[test]
fn folders_are_grades_only_when_one_says_of_what() {
    let grades = folder(
        &[
            "Mild/a.jpg",
            "No_DR/b.jpg",
            "Proliferate_DR/c.jpg",
            "Severe/d.jpg",
        ],
        &[],
    );
    let flags: Vec<_> = read(&grades, "dr referable_dr severe_dr mild")
        .iter()
        .map(|row| row[row.len() - 4..].to_owned())
        .collect();
    assert_eq!(flags, ["1001", "0000", "1110", "1110"]);
    assert_eq!(
        read(&folder(&["mild/a.jpg", "severe/b.jpg"], &[]), "dr mild")[0],
        "mild/a.jpg unsplit ?1"
    );
}

#[test]
fn a_workbook_that_cannot_be_read_whole_is_refused_with_the_cause() {
    // Its first sheet ends too soon, and its second is a draft with other grades.
    let broken = include_bytes!("data/broken-sheet.xlsx");
    for (bytes, cause) in [
        (&broken[..], "sheet \"Sheet\""),
        (&broken[..2000], "cut short"),
    ] {
        assert_refused(
            &folder(
                &["101.jpg", "102.jpg", "104.jpg"],
                &[("labels.xlsx", bytes)],
            ),
            cause,
        );
    }
}

#[test]
fn a_stray_cell_does_not_keep_a_sheet_from_being_read() {
    // The cell is at XFD20000, and the second sheet is a draft with other grades.
    let table = ("labels.xlsx", &include_bytes!("data/stray-cell.xlsx")[..]);
    let folder = folder(&["101.jpg", "102.jpg", "104.jpg"], &[table]);
    assert_eq!(
        read(&folder, "severe_dr")[..2],
        ["101.jpg unsplit 1", "102.jpg unsplit 1"]
    );
}

#[test]
fn odir_labels_each_eye_by_its_own_keywords_in_csv_or_excel() {
    let rows = "2,42,Male,2_left.jpg,2_right.jpg,normal fundus,drusen，moderate non proliferative retinopathy,0,1\n\
                3,60,Female,3_left.jpg,3_right.jpg,\"suspected glaucoma,macular hole\",low image quality,0,0\n";
    let csv = format!("{ODIR}\n{rows}");
    let photographs = ["2_left", "2_right", "3_left", "3_right"]
        .map(|name| format!("Training Images/{name}.jpg"));
    for table in [
        ("data.csv", csv.as_bytes()),
        ("data.xlsx", include_bytes!("data/odir.xlsx")),
    ] {
        let folder = folder(&photographs.each_ref().map(String::as_str), &[table]);
        let flags = ["100000", "0110?0", "000?01", "??????"];
        let expected = Vec::from_iter(
            photographs
                .iter()
                .zip(flags)
                .map(|(path, flags)| format!("{path} unsplit {flags}")),
        );
        assert_eq!(
            read(&folder, "normal dr referable_dr glaucoma amd other"),
            expected
        );
    }

    let kaggle = format!(
        "{ODIR},filename\n2,42,Male,2_left.jpg,2_right.jpg,normal fundus,cataract,0,0,2_right.jpg\n"
    );
    assert_eq!(
        read(
            &folder(&[], &[("full_df.csv", kaggle.as_bytes())]),
            "cataract"
        ),
        ["2_right.jpg unsplit 1"]
    );
    let chinese = format!("{ODIR}\n2,42,Male,2_left.jpg,2_right.jpg,白内障,cataract,0,0\n");
    assert_refused(
        &folder(&[], &[("data.csv", chinese.as_bytes())]),
        "line 2: left_diagnostic_keywords",
    );
}

#[test]
fn rfmids_numbers_find_the_photographs_of_their_own_split() {
    let folder = folder(
        &["Images/a. Training Set/1.png", "Images/a. Training Set/2.png", "Images/c. Testing Set/1.png"],
        &[
            ("Truth/a. RFMiD_Training_Labels.csv", b"ID,Disease_Risk,DR,ARMD,MH,ODC,BRVO,Notes\n1,1,1,0,1,0,0,seen\n2.0,0,0,0,0,0,0,\n"),
            ("Truth/c. RFMiD_Testing_Labels.csv", b"ID;WNL;DR;ARMD;MH;ODC;BRVO;\n1;0;0;0;0;1;1;2\n2;1;0;0;0;0;0;\n"),
        ],
    );
    assert_eq!(
        read(&folder, "normal dr cataract glaucoma other"),
        [
            "Images/a. Training Set/1.png train 01?0?",
            "Images/a. Training Set/2.png train 10000",
            "Images/c. Testing Set/1.png test 000?1",
            "Truth/2 test 10000",
        ]
    );
}

#[test]
fn a_table_needs_only_files_and_labels() {
    let table = "\u{feff}Image\tDR grade\tPapilloedema\tRemarks\r\nIMG_1\t2\tYes\tgood\r\nday\\2.jpg\tNA\tno\t\r\n";
    let utf16: Vec<_> = table.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(
        read(
            &folder(&["day/img_1.JPG"], &[("grades.tsv", &utf16)]),
            "referable_dr papilloedema remarks"
        ),
        ["day/img_1.JPG unsplit 11?", "day/2.jpg unsplit ?0?"]
    );
    let named = folder(
        &[],
        &[(
            "labels.csv",
            b"filename,label\na.jpg,Glaucoma\nb.jpg,healthy\n",
        )],
    );
    assert_eq!(
        read(&named, "glaucoma normal"),
        ["a.jpg unsplit 10", "b.jpg unsplit 01"]
    );
}

#[test]
fn nothing_is_guessed() {
    let table = &b"file,amd\n1.jpg,1\n"[..];
    assert_refused(
        &folder(&["a/1.jpg", "b/1.jpg"], &[("labels.csv", table)]),
        "1.jpg could be",
    );
    assert_refused(
        &folder(&[], &[("one.csv", table), ("two.csv", table)]),
        "are both label tables",
    );
    assert_refused(
        &folder(&["1.jpg"], &[("grades.csv", b"picture,amd\n1.jpg,1\n")]),
        "no row has the heading",
    );
    assert_refused(
        &folder(&["train/a/7_left.jpg", "test/a/7_right.jpg"], &[]),
        "patient 7 is in both train and test",
    );
    assert_refused(&folder(&[], &[]), "has no photographs");
}

#[test]
fn copies_and_patients_that_cross_splits_are_listed_and_a_new_split_joins_them() {
    let folder = folder(&["train/amd/empty.jpg"], &[]);
    let path = |name: &str| folder.path().join(name);
    for patient in 0..14 {
        save(
            &path(&format!("train/amd/{patient}_left.jpg")),
            &eye(patient, None),
        );
    }
    save(&path("test/normal/1_right.jpg"), &eye(30, None));
    let mut copy = fovea_screening::preprocess::resize(&eye(5, None), 256, 256);
    copy.iter_mut().for_each(|level| *level -= *level / 5);
    save(&path("test/normal/copy.jpg"), &copy);

    let (audit, _) = run(folder.path(), "data .", 1);
    let files = ["./test/normal/copy.jpg", "./train/amd/5_left.jpg"];
    assert_eq!(
        audit["duplicates"],
        json!([{ "files": files, "splits": ["train", "test"], "disputed": ["amd", "normal"] }])
    );
    assert_eq!(audit["crossing_patients"][0]["patient"], "1");
    assert!(audit["unreadable"]["./train/amd/empty.jpg"].is_string());

    run(folder.path(), "data . --resplit labels.csv", 0);
    let rows = labels::read(folder.path()).unwrap();
    let [copy, original] = ["copy.jpg", "5_left.jpg"]
        .map(|name| rows.iter().find(|row| row.path.ends_with(name)).unwrap());
    assert_eq!(
        (&copy.patient, copy.label("normal")),
        (&original.patient, Some(true))
    );
    assert!(rows.len() == 16 && rows.iter().all(|row| row.path.is_file()));
    assert!(
        [Split::Train, Split::Val, Split::Test]
            .iter()
            .all(|&split| rows.iter().any(|row| row.split == split))
    );
    assert!(
        run(folder.path(), "data . --resplit labels.csv", 1)
            .1
            .contains("never written over")
    );
}
