//! Ordinary camp behaviour that must not put one person's eye under another's name.

use std::fs;
use std::io::Write;
use std::time::Duration;

use dicom_core::VR;
use dicom_dictionary_std::tags;
use tempfile::TempDir;

use crate::encode::Dicom;
use crate::harness::{Camp, write};
use crate::photos::{left, right, zip};
use crate::retina::{Retina, person};

fn dicom(retina: Retina, id: &str, name: &str) -> Vec<u8> {
    let side = if retina.eye == fovea::Eye::Right {
        "R"
    } else {
        "L"
    };
    Dicom::rgb(&retina.picture())
        .with(tags::PATIENT_ID, VR::LO, id)
        .with(tags::PATIENT_NAME, VR::PN, name)
        .with(tags::IMAGE_LATERALITY, VR::CS, side)
        .bytes()
}

#[test]
fn a_cameras_own_prefix_is_no_patient() {
    let mut camp = Camp::running("");
    for (prefix, turn) in [
        "IMG",
        "20270105",
        "2027-01-05_IMG",
        "Right",
        "Right_IMG",
        "DSC0042",
    ]
    .into_iter()
    .zip(0..)
    {
        camp.wire.ask(&format!("ID A{turn}"));
        camp.take(
            &format!("{prefix}_Retina_OD_1.jpg"),
            &right(),
            &format!("RESULT patient=A{turn}"),
        );
        camp.wire.ask(&format!("ID B{turn}"));
        camp.take(
            &format!("{prefix}_Retina_OS_2.jpg"),
            &left(),
            &format!("RESULT patient=B{turn}"),
        );
    }
    assert_eq!(camp.rows(&["result"]), ["incomplete"; 12]);
}

#[test]
fn an_unknown_prefix_is_asked_about_until_two_patients_have_had_it() {
    let mut camp = Camp::running("");
    for visit in 1..=2 {
        camp.wire.ask(&format!("ID A{visit}"));
        let line = camp.take(
            &format!("Acme_Retina_OD_{visit}.jpg"),
            &right(),
            "UNASSIGNED why=conflict",
        );
        camp.wire
            .ask(&format!("MOVE {} {visit}", line.fields["photo"]));
        camp.take(
            &format!("Acme_Retina_OS_{visit}.jpg"),
            &left(),
            &format!("RESULT visit={visit}"),
        );
    }
    camp.wire.ask("ID A3");
    camp.take("Acme_Retina_OD_3.jpg", &right(), "RESULT patient=A3");
}

#[test]
fn a_word_alone_does_not_join_the_files_of_a_batch() {
    let mut camp = Camp::running("");
    camp.dock(&[
        ("Acme_Retina_OD_1.jpg", &right()),
        ("Acme_Retina_OS_2.jpg", &left()),
    ]);
    camp.wire.expect_photo("RESULT photo=1");
    camp.wire.expect_photo("UNASSIGNED photo=2");
}

#[test]
fn one_dicom_id_with_two_names_is_two_people() {
    for id in ["TEMP", "12345"] {
        let mut camp = Camp::running("");
        let ([first, own], [_, other]) = (person(), person());
        camp.take("1.dcm", &dicom(first, id, "One^Test"), "RESULT visit=1");
        camp.take(
            "2.dcm",
            &dicom(other, id, "Two^Test"),
            "UNASSIGNED why=conflict",
        );
        assert_eq!(camp.rows(&["result"]), ["incomplete", "unassigned"]);
        if id == "12345" {
            camp.take("3.dcm", &dicom(own, id, "TEST ONE"), "RESULT visit=1");
        }
    }
}

#[test]
fn tags_name_and_folder_that_disagree_are_asked_about() {
    let mut camp = Camp::running("");
    camp.take(
        "A1_Retina_OD_1.dcm",
        &dicom(person()[0], "B2", ""),
        "UNASSIGNED why=conflict",
    );
    camp.wire.ask("NEXT");
    camp.take(
        "44_/45_Retina_OD_1.jpg",
        &right(),
        "UNASSIGNED why=conflict",
    );
}

#[test]
fn a_file_that_names_another_patient_than_the_scanned_one_is_asked_about() {
    for is_a1_known in [true, false] {
        let mut camp = Camp::running("");
        if is_a1_known {
            camp.take("A1_Retina_OD_1.jpg", &right(), "RESULT patient=A1");
        }
        camp.wire.ask("ID B2");
        camp.take("A1_Retina_OS_2.jpg", &left(), "UNASSIGNED why=conflict");
        camp.shows(&["WHOSE PHOTO?", "IDs differ. Press OK"]);
        camp.take("A1_Retina_OD_3.jpg", &right(), "UNASSIGNED why=conflict");
        camp.clears_nobody();
    }
}

#[test]
fn a_second_file_in_the_last_patients_folder_is_asked_about() {
    for folder in ["P0001", "A1", "DCIM/P0001", "Study_014"] {
        let mut camp = Camp::running("");
        camp.wire.ask("ID A1");
        camp.take(
            &format!("{folder}/1.jpg"),
            &right(),
            "RESULT|UNASSIGNED photo=1",
        );
        camp.wire.ask("MOVE 1 1");
        camp.wire.ask("ID B2");
        camp.take(
            &format!("{folder}/2.jpg"),
            &left(),
            "UNASSIGNED why=conflict",
        );
        camp.clears_nobody();
    }
    let mut camp = Camp::running("");
    let first = right();
    camp.dock(&[("DCIM/P0001/1.JPG", &first)]);
    camp.wire.expect_photo("RESULT visit=1");
    camp.wire.ask("ID B2");
    camp.dock(&[("DCIM/P0001/1.JPG", &first), ("DCIM/P0001/2.JPG", &left())]);
    camp.wire.expect("UNASSIGNED photo=2 why=conflict");
}

#[test]
fn an_earlier_patients_id_anywhere_in_a_path_is_asked_about() {
    let mut camp = Camp::running("");
    for (id, name) in [
        ("KP-17", "kp-17_left.jpg"),
        ("KP-18", "2027-01-05 KP 18 (2).jpg"),
        ("KP-19", "KP-19_20270105/2.jpg"),
        ("KP-20", "KP-20/colour/2.jpg"),
        ("4411", "4411-OS.jpg"),
        ("7", "7/2.jpg"),
    ] {
        camp.wire.ask(&format!("ID {id}"));
        camp.wire.ask(&format!("ID after{}", camp.wire.heard.len()));
        camp.take(name, &left(), "UNASSIGNED why=conflict");
    }
    // A counter is no ID, nor is a part of the patient's own.
    for (id, name) in [
        ("B1", "7.jpg"),
        ("B2", "IMG_4411.jpg"),
        ("KP-17-2", "KP-17-2_left.jpg"),
    ] {
        camp.wire.ask(&format!("ID {id}"));
        camp.take(name, &left(), &format!("RESULT patient={id}"));
    }
}

#[test]
fn an_earlier_patients_dicom_name_is_asked_about_unless_everyone_has_it() {
    let mut camp = Camp::running("");
    let [first, late] = person();
    camp.wire.ask("ID A1");
    camp.take("1.dcm", &dicom(first, "TEMP", "One^Test"), "RESULT");
    camp.wire.ask("ID B2");
    let late = dicom(late, "TEMP", "One^Test");
    camp.take("2.dcm", &late, "UNASSIGNED why=conflict");
    camp.wire.ask("MOVE 2 2");
    camp.wire.ask("ID C3");
    let third = dicom(person()[0], "TEMP", "One^Test");
    camp.take("3.dcm", &third, "RESULT patient=C3");
}

#[test]
fn an_earlier_patients_folder_is_asked_about_where_each_has_their_own() {
    let mut camp = Camp::running("");
    for (id, folder) in [("A1", "0914 Asha"), ("B2", "0921 Ravi")] {
        camp.wire.ask(&format!("ID {id}"));
        camp.take(&format!("{folder}/1.jpg"), &right(), "RESULT");
    }
    camp.wire.ask("ID C3");
    camp.take("0921 Ravi/2.jpg", &left(), "UNASSIGNED why=conflict");
    camp.wire.ask("MOVE 3 3");
    camp.wire.ask("ID D4");
    camp.take("0921 Ravi/3.jpg", &left(), "RESULT patient=D4");
}

#[test]
fn files_written_an_hour_apart_are_not_of_one_sitting() {
    for [first, second] in [[-3600, 0], [0, 3600]] {
        let mut camp = Camp::running("");
        camp.shoot_dated("1.jpg", &right(), first);
        camp.wire.expect_photo("RESULT visit=1");
        camp.shoot_dated("2.jpg", &left(), second);
        camp.wire.expect_photo("UNASSIGNED why=late");
    }
}

#[test]
fn photographs_from_before_the_close_do_not_make_the_next_days_first_patient() {
    let mut camp = Camp::running("");
    for (id, eye) in [("A1", right()), ("B2", left())] {
        camp.wire.ask(&format!("ID {id}"));
        camp.shoot(&format!("{id}.part"), &eye);
        std::thread::sleep(Duration::from_millis(100));
    }
    camp.wire.ask("CLOSE");
    for (id, name) in [("A1", "camera/1.jpg"), ("B2", "camera/2.jpg")] {
        fs::rename(camp.path(&format!("camera/{id}.part")), camp.path(name)).unwrap();
        camp.wire.expect_photo("UNASSIGNED why=late");
    }
}

#[test]
fn a_patient_who_is_called_while_the_day_closes_is_not_the_last_one() {
    let mut camp = Camp::running("");
    camp.wire.ask("ID A1");
    camp.take("1.jpg", &right(), "RESULT patient=A1");
    camp.shoot("slow.part", b"still being written");
    camp.wire.send("CLOSE");
    camp.wire.send("ID B2");
    camp.wire.ask("STATUS");
    camp.shoot("2.jpg", &left());
    camp.wire.expect("RESULT|UNASSIGNED photo=2");
    camp.clears_nobody();
}

#[test]
fn several_peoples_folders_copied_at_once_join_nobody() {
    for pause in [0, 150] {
        let mut camp = Camp::running("");
        camp.wire.ask("ID A1");
        for (name, bytes) in [
            ("a/1.jpg", right()),
            ("a/2.jpg", left()),
            ("b/1.jpg", left()),
            ("c/1.jpg", right()),
        ] {
            camp.shoot(&format!("copy/{name}"), &bytes);
            std::thread::sleep(Duration::from_millis(pause));
        }
        (0..4).for_each(|_| _ = camp.wire.expect_photo("UNASSIGNED"));
    }
    let mut camp = Camp::running("");
    camp.wire.ask("ID A1");
    camp.take("a/1.jpg", &right(), "RESULT patient=A1");
    camp.take("b/1.jpg", &left(), "UNASSIGNED why=conflict");
}

#[test]
fn an_old_file_is_not_of_the_patient_in_the_chair() {
    for (name, is_scanned) in [
        ("2.jpg", true),
        ("A1_Retina_OS_2.jpg", true),
        ("A1_Retina_OS_2.jpg", false),
    ] {
        let mut camp = Camp::running("");
        if is_scanned {
            camp.wire.ask("ID A1");
        }
        camp.take("A1_Retina_OD_1.jpg", &right(), "RESULT patient=A1");
        camp.shoot_dated(name, &left(), -30 * 86_400);
        camp.wire.expect_photo("UNASSIGNED why=late");
        camp.clears_nobody();
    }
}

#[test]
fn a_camera_whose_clock_is_wrong_costs_at_most_one_question() {
    for skew in [-7200, 86_400 * 400] {
        let mut camp = Camp::running("");
        camp.wire.ask("ID A1");
        camp.shoot_dated("1.jpg", &right(), skew);
        camp.wire
            .expect_photo(if skew < 0 { "UNASSIGNED" } else { "RESULT" });
        camp.wire.ask("MOVE 1 1");
        camp.shoot_dated("2.jpg", &left(), skew);
        camp.wire.expect_photo("RESULT patient=A1");
        camp.wire.ask("ID B2");
        camp.shoot_dated("3.jpg", &right(), skew);
        camp.wire.expect_photo("RESULT patient=B2");
        camp.shoot_dated("4.jpg", &left(), skew - 600);
        camp.wire.expect_photo("UNASSIGNED why=late");
    }
}

#[test]
fn a_draft_begun_under_one_patient_is_not_the_next_ones() {
    for draft in ["1.jpg.part", ".1.jpg.x7Gk2a"] {
        let mut camp = Camp::running("");
        let urgent = person()[0].urgent().jpeg();
        camp.wire.ask("ID A1");
        camp.shoot(draft, &urgent[..5000]);
        std::thread::sleep(Duration::from_millis(300));
        camp.wire.ask("ID B2");
        camp.shoot(draft, &urgent);
        fs::rename(camp.path("camera").join(draft), camp.path("camera/1.jpg")).unwrap();
        camp.wire.expect_photo("UNASSIGNED urgency=urgent why=late");
        assert!(camp.export("html").contains("May be <bdi>#1 A1"));
    }
}

#[test]
fn a_late_photograph_given_to_its_patient_does_not_seat_them_again() {
    let mut camp = Camp::running("");
    camp.wire.ask("ID A1");
    camp.wire.ask("ID B2");
    camp.take("1.jpg", &right(), "RESULT patient=B2");
    camp.shoot_dated("2.jpg", &right(), -60);
    camp.wire.expect_photo("UNASSIGNED why=late");
    camp.wire.ask("MOVE 2 1");
    camp.take("3.jpg", &left(), "UNASSIGNED");
}

#[test]
fn a_zipped_folder_named_after_a_place_is_not_one_patient() {
    for (folder, people) in [
        ("Rampur_101_20270105", 1),
        ("Rampur_C12_20270105", 1),
        ("Rampur Kalan_12AB_20270105", 2),
    ] {
        let mut camp = Camp::running("");
        let names = ["1.jpg", "2.jpg", "3.jpg", "4.jpg", "report.pdf"]
            .map(|name| format!("{folder}/{name}"));
        let mut entries = vec![(&*names[4], b"%PDF".to_vec())];
        entries.extend(
            names
                .iter()
                .map(String::as_str)
                .zip([right(), left(), right(), left()])
                .take(2 * people),
        );
        camp.shoot("export.zip", &zip(&entries));
        camp.wire
            .expect(&format!("UNASSIGNED photo={}", 2 * people));
        camp.clears_nobody();
    }
}

#[test]
fn a_photograph_that_waits_for_the_card_outlives_being_written_over() {
    let mut camp = Camp::running("");
    camp.wire.ask("ID A1");
    camp.limit_files_to(Some(1000));
    camp.shoot("latest.jpg", &person()[0].urgent().jpeg());
    camp.wire.expect("FAULT fault=card_failed");
    std::thread::sleep(Duration::from_millis(500));
    // Intake rests for two seconds after a failure, as it does for as long as the card is full.
    camp.limit_files_to(None);
    camp.wire.ask("ID B2");
    camp.shoot("latest.jpg", &right());
    camp.wire.expect_photo("RESULT patient=A1 urgency=urgent");
    camp.wire
        .expect_photo("RESULT patient=B2 decision=no_referral");
}

/// The disk fills once A1 is seated, and `latest.jpg` is written for A1 and then for B2. Removing
/// the folder's `ballast` makes room.
fn on_a_full_disk(first: &[u8], second: &[u8]) -> (Camp, TempDir) {
    let disk = tempfile::tempdir_in(std::env::var("FOVEA_SMALL_DISK").unwrap()).unwrap();
    let mut camp = Camp::new("");
    std::os::unix::fs::symlink(&disk, camp.path("data")).unwrap();
    camp.start();
    camp.wire.ask("ID A1");
    write(&disk.path().join("ballast"), &vec![1; 14 << 20]);
    camp.wire.expect("FAULT fault=card_full");
    camp.shoot("latest.jpg", first);
    std::thread::sleep(Duration::from_millis(500));
    camp.wire.ask("ID B2");
    camp.shoot("latest.jpg", second);
    (camp, disk)
}

#[test]
#[ignore = "needs a small file system: run by tests/station/check"]
fn with_the_disk_full_a_photograph_outlives_being_written_over() {
    let (mut camp, disk) = on_a_full_disk(&person()[0].urgent().jpeg(), &right());
    fs::remove_file(disk.path().join("ballast")).unwrap();
    camp.wire.expect_photo("RESULT patient=A1 urgency=urgent");
    camp.wire
        .expect_photo("RESULT patient=B2 decision=no_referral");
}

#[test]
#[ignore = "needs a small file system: run by tests/station/check"]
fn with_the_disk_full_closing_the_day_to_make_room_joins_nobody() {
    let (mut camp, disk) = on_a_full_disk(&right(), &left());
    camp.wire.ask("CLOSE");
    fs::remove_file(disk.path().join("ballast")).unwrap();
    (0..2).for_each(|_| _ = camp.wire.expect_photo("UNASSIGNED why=late"));
}

#[test]
fn a_dicom_twin_does_not_take_a_referral_from_the_scanned_patient() {
    let mut camp = Camp::running("");
    let eye = person()[0].urgent();
    camp.wire.ask("ID C3");
    camp.take("1.jpg", &eye.jpeg(), "RESULT patient=C3 urgency=urgent");
    camp.take("1.dcm", &dicom(eye, "TEMP", ""), "SKIPPED why=same_shot");
    assert_eq!(camp.rows(&["patient", "urgency"]), ["C3 urgent"]);

    // An ID that could be someone's is a question, and its patient is not cleared meanwhile.
    let [right, left] = person();
    camp.wire.ask("ID D4");
    camp.take("2.jpg", &right.urgent().jpeg(), "RESULT patient=D4");
    camp.take(
        "2.dcm",
        &dicom(right.urgent(), "E5", ""),
        "UNASSIGNED photo=2 why=conflict",
    );
    camp.wire.ask("ID D4");
    camp.take("3.jpg", &left.jpeg(), "RESULT patient=D4");
    camp.wire.ask("ABSENT 2 RIGHT");
    camp.clears_nobody();
}

#[test]
fn a_scan_that_follows_a_referred_eye_may_be_the_same_patients() {
    let mut camp = Camp::running("");
    camp.wire.ask("NEXT");
    camp.take("1.jpg", &person()[0].urgent().jpeg(), "RESULT visit=1");
    camp.wire.ask("ID B2");
    camp.shows(&["WHOSE PHOTO?"]);
    camp.take("2.jpg", &right(), "RESULT patient=B2");
    camp.take("3.jpg", &left(), "RESULT patient=B2");
    camp.wire
        .expect("VISIT patient=B2 result=incomplete doubt=true");
    camp.shows(&["#2 B2", "INCOMPLETE", "A photo has no patient"]);
    camp.wire.ask("MOVE 1 1");
    assert_eq!(
        camp.rows(&["patient", "result"]),
        [" refer", "B2 no_referral"]
    );
}

#[test]
fn a_referral_is_asked_about_if_the_scan_comes_while_it_is_read_or_after_a_restart() {
    for is_restarted in [false, true] {
        let mut camp = Camp::running("");
        let urgent = person()[0].urgent().jpeg();
        camp.wire.ask("NEXT");
        let mut file = fs::File::create(camp.path("camera/1.jpg")).unwrap();
        let (start, rest) = urgent.split_at(if is_restarted { urgent.len() } else { 5000 });
        file.write_all(start).unwrap();
        camp.wire
            .expect(if is_restarted { "RESULT" } else { "WORKING" });
        if is_restarted {
            camp.kill();
            camp.start();
        }
        camp.wire.send("ID B2");
        camp.wire.expect("PATIENT");
        file.write_all(rest).unwrap();
        camp.wire.expect("UNASSIGNED urgency=urgent");
    }
}

#[test]
fn add_id_left_open_does_not_rename_a_patient() {
    let mut camp = Camp::running("");
    camp.wire.ask("ID A1");
    camp.take("1.jpg", &person()[0].urgent().jpeg(), "RESULT patient=A1");
    camp.choose(&["Add ID"]);
    camp.wire.ask("ID B2");
    camp.take("2.jpg", &right(), "RESULT patient=B2");
    assert_eq!(
        camp.rows(&["patient", "result"]),
        ["A1 refer", "B2 incomplete"]
    );

    // It takes an answer to change an ID.
    camp.choose(&["Add ID"]);
    camp.wire.ask("ID B3");
    camp.wire.ask("DOWN");
    camp.shows(&["It is the new ID of", "#2 B2"]);
    camp.wire.ask("SELECT");
    camp.take("3.jpg", &left(), "RESULT visit=2 patient=B3");
}

#[test]
fn with_the_clock_unset_an_id_is_not_trusted_across_a_restart() {
    let mut camp = Camp::running("clock = 'ask'");
    let [own_right, own_left] = person();
    for (id, eye) in [("1", right()), ("2", own_right.jpeg())] {
        camp.wire.ask(&format!("ID {id}"));
        camp.take(&format!("{id}.jpg"), &eye, "RESULT");
    }
    camp.kill();
    camp.start();
    camp.wire.ask("ID 1");
    camp.take("3.jpg", &left(), "RESULT visit=3 patient=1");
    camp.clears_nobody();

    // After a mere power cut, the retina shows that it is the same patient.
    camp.wire.ask("ID 2");
    camp.take("4.jpg", &own_left.jpeg(), "RESULT visit=4 patient=2");
    camp.take(
        "5.jpg",
        &own_right.second_field().jpeg(),
        "RESULT visit=2 patient=2",
    );
    camp.wire.expect("VISIT visit=2 result=no_referral");
}

#[test]
fn one_person_does_not_become_two() {
    let mut camp = Camp::running("");
    let first = right();
    camp.take("DCIM/P0001/IM0002EY.JPG", &first, "RESULT visit=1");
    camp.kill();
    fs::remove_dir_all(camp.path("camera/DCIM")).unwrap();
    camp.shoot("DCIM/P0001/IM0002EY.JPG", &first);
    camp.shoot("DCIM/P0001/IM0001EY.JPG", &left());
    camp.start();
    camp.wire.expect_photo("RESULT photo=2 visit=1");
    camp.wire.expect_photo("SKIPPED why=duplicate");

    camp.wire.ask("ID ab1");
    camp.take("1.jpg", &right(), "RESULT patient=ab1");
    camp.wire.ask("ID AB1");
    camp.take("Ab1_Retina_OS_2.jpg", &left(), "RESULT patient=ab1");
    assert_eq!(
        camp.rows(&["patient", "result"]),
        [" no_referral", "ab1 no_referral"]
    );
}

#[test]
fn an_ordinary_visit_takes_one_press_or_none() {
    let mut camp = Camp::running("");
    // What the worker does, and how the camera names the files; N is the patient and E the eye.
    let ways = [
        ("NEXT", "N_E.jpg"),
        ("ID AN", "2027-01-05/IMG_N_E.jpg"),
        ("ID AN", "2027-01-05/IMG_N_E.jpg"),
        ("ID AN", "AN_/AN_Retina_E_1.jpg"),
        ("NEXT", "AN_/AN_Retina_E_1.jpg"),
        ("", "AN_/AN_Retina_E_1.jpg"),
        ("ID AN", "P000N/E.jpg"),
        ("", "DCIM/P000N/E.jpg"),
        ("ID AN", "E/N.jpg"),
    ];
    for ((press, name), visit) in ways.into_iter().zip(1..) {
        if !press.is_empty() {
            camp.wire.ask(&press.replace("AN", &format!("A{visit}")));
        }
        let [right, left] = person();
        for (retina, eye) in [
            (right, "OD"),
            (right.second_field(), "OD"),
            (left, "OS"),
            (left.second_field(), "OS"),
        ] {
            let name = name.replace('N', &visit.to_string()).replace('E', eye);
            let name = name.replace(".jpg", &format!("-{}.jpg", camp.wire.heard.len()));
            camp.take(&name, &retina.jpeg(), &format!("RESULT visit={visit}"));
        }
    }
    assert_eq!(camp.rows(&["result"]), ["no_referral"; 9]);
}
