//! Every way in which photographs arrive.

use std::fs;
use std::io::Write;

use dicom_core::VR;
use dicom_dictionary_std::tags;
use fovea::record::{Digest, Store};

use crate::encode::Dicom;
use crate::harness::{Camp, write};
use crate::photos::{self, left, right, zip};
use crate::retina::person;

#[test]
fn a_study_folder_is_one_patient_until_the_card_is_erased() {
    let mut camp = Camp::running("");
    let first = right();
    camp.dock(&[("DCIM/P0001/IM0001EY.JPG", &first)]);
    camp.wire.expect_photo("RESULT photo=1 visit=1");

    // Docked again as it is, the card is not even read: a file that was would be reported as skipped.
    fs::rename(camp.path("camera/sda1"), camp.path("away")).unwrap();
    write(&camp.path("away/DCIM/P0001/IM0002EY.JPG"), &left());
    fs::rename(camp.path("away"), camp.path("camera/sda1")).unwrap();
    camp.wire.expect_photo("RESULT photo=2 visit=1");

    camp.dock(&[("DCIM/P0001/IM0001EY.JPG", &left())]);
    camp.wire.expect_photo("RESULT photo=3 visit=2");
    // A copy of an erased card lands on top of the old one.
    camp.shoot("sda1/DCIM/P0001/IM0002EY.JPG", &right());
    camp.wire.expect_photo("RESULT photo=4 visit=2");
    camp.shoot("sda1/DCIM/P0001/IM0001EY.JPG", &right());
    camp.wire.expect_photo("RESULT photo=5 visit=3");
}

#[test]
fn a_general_folder_joins_nobody() {
    let mut camp = Camp::running("");
    camp.wire.ask("ID A");
    camp.dock(&[
        ("DCIM/100CANON/IMG_1.JPG", &right()),
        ("DCIM/100CANON/IMG_2.JPG", &left()),
    ]);
    camp.wire.expect_photo("UNASSIGNED photo=1");
    camp.wire.expect_photo("UNASSIGNED photo=2");
    assert_eq!(
        camp.rows(&["patient", "result"]),
        ["A incomplete", " unassigned", " unassigned"]
    );
}

#[test]
fn a_watched_folder_may_come_late_and_be_made_again() {
    let mut camp = Camp::running("patterns = ['^(?<patient>[^/]+)/(?<eye>[LR])']");
    for patient in ["A", "B"] {
        fs::remove_dir_all(camp.path("camera")).unwrap();
        camp.shoot(&format!("{patient}/R1.jpg"), &left());
        camp.wire
            .expect_photo(&format!("RESULT patient={patient} eye=right"));
    }
}

#[test]
fn a_writer_that_closes_the_file_between_parts_is_waited_for() {
    let mut camp = Camp::running("");
    let bytes = left();
    for part in bytes.chunks(bytes.len() / 2 + 1) {
        fs::File::options()
            .create(true)
            .append(true)
            .open(camp.path("camera/a.jpg"))
            .unwrap()
            .write_all(part)
            .unwrap();
        std::thread::sleep(std::time::Duration::from_millis(400));
    }
    camp.wire
        .expect_photo("RESULT photo=1 decision=no_referral");
}

#[test]
fn a_camera_pulled_in_the_middle_of_a_file_is_a_fault_and_no_record() {
    let mut camp = Camp::running("");
    let bytes = left();
    camp.dock(&[("DCIM/P0001/IM0001EY.JPG", &bytes[..9000])]);
    camp.wire.expect("WORKING");
    camp.undock();
    camp.wire.expect("FAULT fault=camera_lost");
    camp.shows(&["CAMERA LOST"]);
    camp.dock(&[("DCIM/P0001/IM0001EY.JPG", &bytes)]);
    camp.wire.expect("CLEARED fault=camera_lost");
    camp.wire
        .expect_photo("RESULT photo=1 decision=no_referral");
}

#[test]
fn a_dicom_file_is_the_twin_of_its_own_shot_only() {
    let mut camp = Camp::running("");
    let [right, left] = person();
    camp.take("a.jpg", &left.jpeg(), "RESULT photo=1 visit=1 patient=-");
    camp.take(
        "elsewhere/00001",
        &Dicom::rgb(&left.picture())
            .with(tags::IMAGE_LATERALITY, VR::CS, "L")
            .bytes(),
        "RESULT photo=1 visit=1 patient=CAMP-0042",
    );
    camp.take("b.jpg", &right.jpeg(), "RESULT photo=2 visit=1");
    camp.take(
        "b.dcm",
        &Dicom::jpeg(&right.second_field().picture()).bytes(),
        "RESULT photo=3 visit=1",
    );
    assert_eq!(camp.captures().len(), 3);
}

#[test]
fn a_zip_export_gives_the_id_and_keeps_the_name_out_of_the_log() {
    let mut camp = Camp::running("");
    let name = |file: &str| format!("Test Person_MR1043_2026-06-02/{file}");
    let [first, second, report, fork] = ["1.jpg", "2.jpg", "report.pdf", "._1.jpg"].map(name);
    let export = zip(&[
        (&first, right()),
        (&second, left()),
        (&report, b"%PDF".into()),
        (&fork, vec![0]),
        ("more.zip", zip(&[])),
    ]);
    camp.shoot("export.zip", &export);
    camp.wire.expect_photo("RESULT patient=MR1043 eye=right");
    camp.wire.expect("VISIT patient=MR1043 result=no_referral");
    camp.wire.expect_photo("UNASSIGNED decision=error");
    assert!(
        camp.captures()[2]["reason"]
            .as_str()
            .unwrap()
            .contains("within a ZIP")
    );
    assert!(!camp.log().contains("Person") && !camp.export("html").contains("Person"));
}

#[test]
fn a_zipped_folder_that_only_looks_like_an_export_joins_nobody() {
    let mut camp = Camp::running("");
    camp.wire.ask("NEXT");
    let folders = zip(&[
        ("Camp_101_20260602/1.jpg", right()),
        ("Camp_101_20260602/summary.pdf", b"%PDF".into()),
        ("Pune_102_20260602/1.jpg", right()),
        ("Pune_102_20260602/2.jpg", left()),
        ("Test Person_103_20260602/1.jpg", left()),
        ("Test Person_103_20260602/report.pdf", b"%PDF".into()),
    ]);
    camp.shoot("folders.zip", &folders);
    for photo in 1..=3 {
        camp.wire.expect_photo(&format!("UNASSIGNED photo={photo}"));
    }
    camp.wire.expect_photo("RESULT photo=4 patient=103");
}

#[test]
fn a_zip_that_is_damaged_or_past_a_limit_is_refused_once_with_the_cause() {
    let mut camp = Camp::running("");
    let small = zip(&[("a.jpg", left())]);
    // The unpacked size, in the central directory's entry.
    let mut bomb = small.clone();
    let entry = bomb
        .windows(4)
        .rposition(|mark| mark == b"PK\x01\x02")
        .unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&4_000_000_000u32.to_le_bytes());
    camp.shoot("bomb.zip", &bomb);
    camp.wire.expect_photo("RESULT|UNASSIGNED decision=error");
    camp.shoot("cut.zip", &small[..small.len() / 2]);
    camp.wire.expect_photo("RESULT|UNASSIGNED decision=error");

    let mut crowded = zip::ZipWriter::new(fs::File::create(camp.path("crowded.zip")).unwrap());
    (0..10_001).for_each(|name| {
        crowded
            .add_directory(name.to_string(), zip::write::SimpleFileOptions::default())
            .unwrap()
    });
    crowded.finish().unwrap();
    fs::rename(camp.path("crowded.zip"), camp.path("camera/crowded.zip")).unwrap();
    camp.wire.expect_photo("RESULT|UNASSIGNED decision=error");
    camp.kill();
    camp.start();
    camp.shoot("a.jpg", &left());
    camp.wire
        .expect_photo("RESULT|UNASSIGNED photo=4 decision=no_referral");
    let reasons: Vec<_> = camp
        .captures()
        .iter()
        .map(|capture| capture["reason"].to_string())
        .collect();
    assert!(
        reasons[0].contains("times its size")
            && reasons[1].contains("cannot be read")
            && reasons[2].contains("10000 entries"),
        "{reasons:?}"
    );
}

#[test]
fn a_file_that_crashed_the_station_six_times_is_set_aside() {
    let mut camp = Camp::new("");
    let (innocent, guilty) = (left(), left());
    let store = Store::create(&camp.path("data")).unwrap();
    for bytes in [&innocent; 5].into_iter().chain([&guilty; 6]) {
        store.note_attempt(Digest::of(bytes)).unwrap();
    }
    camp.start();
    camp.shoot("a.jpg", &innocent);
    camp.wire.expect_photo("RESULT decision=no_referral");
    camp.shoot("b.jpg", &guilty);
    camp.wire.expect_photo("RESULT decision=error");
    assert!(
        camp.captures()[1]["reason"]
            .as_str()
            .unwrap()
            .starts_with("set aside")
    );
}

#[test]
fn the_capture_button_fires_the_rig_and_a_failure_is_shown() {
    let mut camp = Camp::running("capture_command = ['cp', 'lens.jpg', '{file}']");
    camp.wire.ask("NEXT");
    camp.wire.ask("CAPTURE");
    camp.shows(&["CAMERA LOST"]);
    write(&camp.path("lens.jpg"), &photos::dark());
    camp.press(&[fovea_board::input::KeyCode::KEY_F5]);
    camp.wire.expect_photo("RESULT visit=1 decision=retake");
    crate::harness::wait_for(
        || camp.path("data/rig").read_dir().unwrap().count() == 0,
        || "the rig's file is left".into(),
    );
}

#[test]
fn the_station_never_screens_its_own_files() {
    let mut camp = Camp::running("watch = ['.']");
    camp.shoot("a.jpg", &left());
    camp.wire.expect_photo("RESULT photo=1");
    camp.shows(&["INCOMPLETE"]);
    camp.shoot("b.jpg", &right());
    camp.wire
        .expect_photo("RESULT photo=2 decision=no_referral");
}

#[test]
fn a_whole_jpeg_is_taken_while_still_open_and_half_a_bitmap_is_not() {
    let mut camp = Camp::running("");
    let bitmap = crate::encode::raster(person()[0].picture(), image::ImageFormat::Bmp);
    let (start, rest) = bitmap.split_at(bitmap.len() * 9 / 10);
    let [mut first, mut second] =
        ["a.bmp", "b.jpg"].map(|name| fs::File::create(camp.path("camera").join(name)).unwrap());
    first
        .write_all(start)
        .and_then(|()| first.set_len(bitmap.len() as u64))
        .unwrap();
    second.write_all(&left()).unwrap();
    camp.wire.expect_photo("RESULT photo=1 eye=left");
    first.write_all(rest).unwrap();
    drop(first);
    camp.wire
        .expect_photo("RESULT|UNASSIGNED photo=2 eye=right");
}

#[test]
#[ignore = "needs to mount: run by tests/station/check"]
fn a_card_is_noticed_when_it_is_mounted_read_only() {
    let mut camp = Camp::new("");
    fs::create_dir(camp.path("camera/sda1")).unwrap();
    camp.start();
    for patient in ["RESULT visit=1", "RESULT visit=2"] {
        write(&camp.path("card/DCIM/P0001/IM0001EY.JPG"), &left());
        let folder = camp.path("");
        let run = |program: &str, arguments: &[&str]| {
            assert!(
                std::process::Command::new(program)
                    .args(arguments)
                    .current_dir(&folder)
                    .status()
                    .unwrap()
                    .success()
            );
        };
        run("mount", &["--bind", "-o", "ro", "card", "camera/sda1"]);
        camp.wire.expect_photo(patient);
        run("umount", &["--lazy", "camera/sda1"]);
    }
}
