//! What earlier releases stored. Never make these files again: add a folder for the next format.
//!
//! They hold ten synthetic visits and one photograph, under a key that is used for nothing else.

use std::fs;
use std::path::Path;

use fovea_records::seal::{ENROLMENT, Enrolment, Key};

use crate::desk::Desk;

#[test]
fn the_first_office_and_its_sealed_backups_open_whole() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/office/data/format-1");
    let desk = Desk(tempfile::tempdir().unwrap());
    fs::create_dir(desk.path("office")).unwrap();
    for file in ["office.db", "office.key"] {
        fs::copy(stored.join(file), desk.path("office").join(file)).unwrap();
    }
    let mut import = desk.command("import --data office");
    let output = import.arg(stored.join("stick")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stdout).contains("new photographs: 1"));

    let figures = desk.figures();
    assert_eq!(
        [&figures["visits"], &figures["over_reading"]["graded"]],
        [10, 3]
    );
    let last = desk.calls(" --all").pop().unwrap();
    let cells = ["Name", "Code", "Attended"].map(|column| &*last[column]);
    assert_eq!(
        cells,
        ["Synthetic DEMO-000006", "A9W-1RD-B44", "2027-02-10"]
    );
    // Stations must go on trusting what the same key signs.
    let key = Key::open(&stored.join("office.key")).unwrap();
    assert_eq!(
        Enrolment::open(&stored.join(ENROLMENT)).unwrap(),
        Enrolment::to(&key)
    );
}
