//! One whole day.

use std::io::Write;
use std::os::unix::fs::MetadataExt;

use fovea_board::input::KeyCode;

use crate::encode::Dicom;
use crate::harness::{Camp, write};
use crate::photos::{self, dark, left, right};
use crate::retina::person;

const NEXT: KeyCode = KeyCode::KEY_F1;
const SELECT: KeyCode = KeyCode::KEY_F2;
const UP: KeyCode = KeyCode::KEY_F3;
const DOWN: KeyCode = KeyCode::KEY_F4;

#[test]
fn a_camp_day() {
    let mut camp = Camp::new("roster = 'roster.csv'");
    write(
        &camp.path("roster.csv"),
        b"Camp list\n\nID;Name;Phone;Village\n47;Test Person;0700;North\n",
    );
    camp.start();
    camp.shows(&["READY"]);

    // The button names the first patient. One photograph is written slowly.
    camp.press(&[NEXT]);
    camp.wire.expect("PATIENT visit=1");
    camp.shoot("1_OD.jpg", &right());
    camp.wire
        .expect_photo("RESULT photo=1 visit=1 eye=right decision=no_referral");
    camp.shows(&["#1", "INCOMPLETE", "Now the left eye"]);
    let (bytes, mut file) = (
        left(),
        std::fs::File::create(camp.path("camera/2.jpg")).unwrap(),
    );
    for part in bytes.chunks(bytes.len() / 3) {
        file.write_all(part).unwrap();
        assert!(!camp.shows(&["WORKING"]).contains("#1"));
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    drop(file);
    camp.wire
        .expect_photo("RESULT photo=2 visit=1 eye=left decision=no_referral");
    camp.shows(&["#1", "NO REFERRAL"]);
    camp.shoot("copy of 2.jpg", &bytes);
    camp.wire.expect_photo("SKIPPED why=duplicate");

    // "Next patient" is forgotten.
    camp.shoot("3_OD.jpg", &right());
    camp.wire.expect_photo("UNASSIGNED photo=3");
    assert!(!camp.shows(&["WHOSE PHOTO?"]).contains("REFERRAL"));
    camp.press(&[SELECT, DOWN]);
    camp.shows(&["New patient"]);
    camp.press(&[SELECT]);
    camp.wire.expect_photo("RESULT photo=3 visit=2");
    camp.wire.ask("ABSENT 2 LEFT");
    camp.shows(&["#2", "NO REFERRAL"]);

    // A scanned patient whose photographs all fail.
    camp.press(&[KeyCode::KEY_4, KeyCode::KEY_7, KeyCode::KEY_ENTER]);
    camp.wire.expect("PATIENT visit=3 patient=47");
    camp.shoot("4.jpg", &dark());
    camp.wire
        .expect_photo("RESULT visit=3 decision=retake defect=too_dark");
    camp.shows(&["#3 47", "RETAKE", "Too dark: more flash"]);
    camp.shoot("5.jpg", &photos::truncated());
    camp.wire.expect_photo("RESULT visit=3 decision=error");
    camp.shoot("6.jpg", &dark());
    camp.wire
        .expect("VISIT visit=3 result=refer grounds=not_examined");
    camp.shows(&["#3 47", "REFER", "Could not be examined"]);

    // Camera software saves one shot twice, with a report and a red-free copy.
    let shot = "CAMP-0042_/CAMP-0042_Retina_OD_20260602_121802";
    camp.shoot(&format!("{shot}.html"), b"<html>");
    let [eye, _] = person();
    camp.shoot(&format!("{shot}.jpg"), &eye.jpeg());
    camp.wire
        .expect_photo("RESULT photo=7 visit=4 patient=CAMP-0042 eye=right");
    camp.shoot(&format!("{shot}.dcm"), &Dicom::rgb(&eye.picture()).bytes());
    camp.wire.expect_photo("SKIPPED why=same_shot");
    camp.shoot(&format!("{shot}_RF.jpg"), &photos::red_free());
    camp.wire.expect_photo("SKIPPED why=not_colour");

    // A camera is docked with two patients, and paged through.
    camp.dock(&[
        ("DCIM/P0001/IM0001EY.JPG", &right()),
        ("DCIM/P0001/IM0002EY.JPG", &left()),
        ("DCIM/P0001/._IM0002EY.JPG", b"\0\x05\x16\x07"),
        ("DCIM/P0001/VI0003EY.MPG", b"\0\0\x01\xba"),
        ("DCIM/P0002/IM0004EY.JPG", &left()),
    ]);
    for expected in [
        "RESULT visit=5 eye=right",
        "RESULT visit=5 eye=left",
        "RESULT visit=6 eye=left",
    ] {
        camp.wire.expect_photo(expected);
    }
    camp.shows(&["#6 P0002", "INCOMPLETE"]);
    camp.press(&[UP]);
    camp.shows(&["#5 P0001", "NO REFERRAL"]);
    camp.wire.ask("REFER 6");
    camp.press(&[DOWN]);
    assert_eq!(
        camp.shows(&["Patients today"]),
        "Patients today\n6\nRefer\n2\nNo referral\n3\nIncomplete\n1\n"
    );

    camp.wire.send("CLOSE");
    camp.wire
        .expect("CLOSED day=1 patients=6 refer=2 no_referral=3 incomplete=1 unassigned=0");
    check_records(&camp);
}

fn check_records(camp: &Camp) {
    let numbers: Vec<_> = camp.wire.heard.iter().map(|line| line.number).collect();
    assert_eq!(numbers, (1..=numbers.len() as u32).collect::<Vec<_>>());
    assert_eq!(
        camp.rows(&[
            "visit",
            "patient",
            "result",
            "right",
            "left",
            "recall",
            "corrected",
            "phone"
        ]),
        [
            "1  no_referral no_referral no_referral false false ",
            "2  no_referral no_referral absent false true ",
            "3 47 refer not_examined not_examined false false '0700",
            "4 CAMP-0042 incomplete no_referral unread true false ",
            "5  no_referral no_referral no_referral false false ",
            "6  refer unread no_referral false true ",
            "  skipped     ",
        ]
    );
    let captures = camp.captures();
    assert_eq!(captures.len(), 11);
    assert_eq!(captures[1]["eye_source"], "model");
    assert_eq!(captures[2]["record"]["corrections"][0]["new"], "2");
    let kept = camp
        .path("data")
        .join(captures[1]["record"]["photograph"].as_str().unwrap());
    assert_eq!(
        std::fs::read(kept).unwrap(),
        std::fs::read(camp.path("camera/2.jpg")).unwrap()
    );
    assert_eq!(camp.export("html").matches("class=\"slip\"").count(), 6);
    assert_eq!(
        camp.export("fhir")
            .matches("\"resourceType\":\"ServiceRequest\"")
            .count(),
        2
    );
    assert_eq!(camp.export("dhis2").matches("\"occurredAt\"").count(), 6);

    for entry in walkdir::WalkDir::new(camp.path("data"))
        .into_iter()
        .map(Result::unwrap)
    {
        assert_eq!(
            entry.path().metadata().unwrap().mode() & 0o077,
            0,
            "{:?} is not private",
            entry.path()
        );
    }
    assert!(
        ["CAMP-0042", "Test Person", "P0001"]
            .iter()
            .all(|identity| !camp.log().contains(identity)),
        "{}",
        camp.log()
    );
    let files =
        std::fs::read_dir(format!("/proc/{}/fd", camp.station.as_ref().unwrap().id())).unwrap();
    let open: Vec<_> = files
        .filter_map(|file| file.ok()?.path().read_link().ok())
        .collect();
    assert!(
        open.iter()
            .all(|file| !file.to_string_lossy().starts_with("socket:")),
        "{open:?}"
    );
}
