//! Importing records and rosters, and exporting them again.

use std::fs;

use fovea_records::{Author, Change, Correction, Store};
use serde_json::Value;

use crate::desk::Desk;

#[test]
fn an_import_that_is_killed_at_any_moment_is_finished_by_the_next() {
    let desk = Desk::new();
    let export = |data| {
        let table = desk.succeeds(&format!("export --data {data} --format csv"));
        assert_eq!(table.lines().count(), 61);
        table
    };
    for milliseconds in (0..20).map(|turn| turn * turn) {
        let mut import = desk.command("import --data killed demo/demo-stations");
        let mut import = import.stdout(std::process::Stdio::null()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
        import.kill().unwrap();
        import.wait().unwrap();
    }
    let said = desk.succeeds("import --data killed demo/demo-stations");
    assert!(!said.contains("photographs are missing"), "{said}");
    assert_eq!(export("killed"), export("office"));
    assert_eq!(desk.path("killed/stations").read_dir().unwrap().count(), 2);
}

#[test]
fn every_format_covers_both_stations_between_two_dates() {
    let desk = Desk::new();
    let export = |format| {
        desk.succeeds(&format!(
            "export --data office --format {format} --from 2027-01-04 --to 2027-01-05"
        ))
    };
    let visits = export("csv").lines().count() - 1;
    assert!(visits > 2 && visits < 10);
    let events: Value = serde_json::from_str(&export("dhis2")).unwrap();
    assert_eq!(events["events"].as_array().unwrap().len(), visits);
    assert_eq!(
        export("fhir")
            .matches("\"resourceType\":\"Patient\"")
            .count(),
        visits
    );
    for format in ["csv", "jsonl", "html"] {
        assert!(export(format).contains("demo-1") && export(format).contains("demo-2"));
    }
    desk.fails(
        "export --data office --format csv --out office/office.db",
        "the office's own files",
    );
}

#[test]
fn a_doubtful_join_waits_for_the_manager() {
    let desk = Desk::new();
    let people = || desk.figures()["people"].clone();
    desk.correct(Change::Correct(
        Correction::Name(9, "demo 8".into()),
        Author::Worker,
    ));
    assert!(
        desk.succeeds("import --data office demo/demo-stations")
            .contains("were not joined: 1")
    );
    assert_eq!(people(), 58);
    desk.succeeds("joins --data office --out joins.csv");
    let sheet = fs::read_to_string(desk.path("joins.csv")).unwrap();
    fs::write(desk.path("joins.csv"), sheet.replace("\n,", "\nYes,")).unwrap();
    desk.succeeds("import --data office joins.csv");
    assert_eq!(people(), 57);
    assert!(
        desk.succeeds("joins --data office")
            .contains("No join is in doubt")
    );
}

#[test]
fn synthetic_records_stay_out_of_a_real_office() {
    let desk = Desk::new();
    Store::create(&desk.path("station")).unwrap();
    assert!(!desk.succeeds("import --data real .").contains("demo"));
    desk.fails(
        "import --data real demo/demo-stations",
        "cannot share an office",
    );
    desk.fails("import --data office station", "cannot share an office");
}

#[test]
fn a_workbook_is_read_as_it_is_shown_and_spoilt_cells_replace_nothing() {
    let desk = Desk::new();
    let call = &desk.calls("")[0];
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["ID", "Name", "Phone"]).unwrap();
    sheet.write_row(1, 0, [&call["ID"], "#N/A"]).unwrap();
    let padded = rust_xlsxwriter::Format::new().set_num_format("0000000000");
    sheet
        .write_number_with_format(1, 2, 712_345_678, &padded)
        .unwrap();
    sheet.write(1_048_575, 16_383, "stray").unwrap();
    workbook.save(desk.path("list.xlsx")).unwrap();
    desk.succeeds("import --data office list.xlsx");
    fs::write(
        desk.path("list.csv"),
        format!("ID,Phone\n{},2.54712E+11", call["ID"]),
    )
    .unwrap();
    desk.succeeds("import --data office list.csv");
    let now = &desk.calls("")[0];
    assert_eq!(
        [&*now["Name"], &now["Phone"]],
        [&call["Name"], "'0712345678"]
    );
}
