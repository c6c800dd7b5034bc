//! The doctor's grades.

use std::fs;

use fovea_records::{Author, Change, Correction, Store};
use serde_json::json;

use crate::desk::Desk;

#[test]
fn a_grade_follows_its_photographs_and_not_a_corrected_visit() {
    let desk = Desk::new();
    let cases = desk.packet("first");
    for case in &cases {
        desk.save_grade(&case["case"], "urgent", "2027-02-02T10:00:00Z");
        desk.succeeds("import --data office grades.json");
    }
    // An earlier save that comes later does not stand.
    desk.save_grade(&cases[0]["case"], "no_referral", "2027-02-01T10:00:00Z");
    desk.succeeds("import --data office grades.json");
    let calls = desk.calls("");
    assert!(calls.iter().all(|row| row["Doctor said"] == "urgent"));
    assert!(calls[0]["Call about"].starts_with("MISSED"));

    let store = Store::open(&desk.path("demo/demo-stations/demo-1")).unwrap();
    let visits = Vec::from_iter((1..=30).map(|number| store.visit(number).unwrap().visit));
    let is_called = |visit: &&fovea_records::Visit| {
        calls
            .iter()
            .any(|row| row["Code"] == visit.code().to_string())
    };
    let from = visits.iter().find(is_called).unwrap();
    let to = visits.iter().find(|visit| !is_called(visit)).unwrap();
    desk.correct(Change::Correct(
        Correction::Move(from.photos[0].number, Some(to.number)),
        Author::Worker,
    ));
    desk.succeeds("import --data office demo/demo-stations");
    assert_eq!(desk.packet("second").len(), 2);
}

#[test]
fn altered_or_foreign_grades_are_refused() {
    let desk = Desk::new();
    desk.save_grade(
        &desk.packet("packet")[0]["case"],
        "urgent",
        "2027-02-02T10:00:00Z",
    );
    let saved = fs::read_to_string(desk.path("grades.json")).unwrap();
    for altered in [
        saved.replace("urgent", "routine"),
        saved[..saved.len() - 1].into(),
    ] {
        fs::write(desk.path("grades.json"), altered).unwrap();
        desk.fails("import --data office grades.json", "");
    }
    desk.save_grade(&json!("0123456789abcdef"), "urgent", "2027-02-02T10:00:00Z");
    desk.fails(
        "import --data office grades.json",
        "visits that this office does not have",
    );
    desk.fails(
        "dataset --data office --out graded",
        "no visit has been graded",
    );
}

#[test]
fn a_graver_finding_reopens_a_case_that_was_closed() {
    let desk = Desk::new();
    let routine = desk
        .calls("")
        .into_iter()
        .find(|row| row["Call about"] == "routine referral")
        .unwrap();
    desk.save("old.csv", &routine, &[("Why not", "declined")]);
    desk.succeeds("import --data office old.csv");
    let listed = || {
        desk.calls("")
            .into_iter()
            .find(|row| row["Code"] == routine["Code"])
    };
    assert_eq!(listed(), None);
    for case in desk.packet("packet") {
        desk.save_grade(&case["case"], "urgent", "2027-02-02T10:00:00Z");
        desk.succeeds("import --data office grades.json");
    }
    desk.succeeds("import --data office old.csv");
    desk.save("new.csv", &listed().unwrap(), &[("Why not", "declined")]);
    desk.succeeds("import --data office new.csv");
    assert_eq!(listed(), None);
}
