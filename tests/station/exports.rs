//! Each export, from records frozen as schema version 1 wrote them.
//!
//! `data/schema-1.sql` is never regenerated: every later release must still open it.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::harness::{Camp, write};

/// A patient ID in the frozen records.
const MARKUP: &str = "=<img src=x onerror=\"document.title='run'\"></td><script>1";

fn frozen(settings: &str) -> Camp {
    let camp = Camp::new(&format!("roster = 'roster.csv'\n{settings}"));
    fs::create_dir(camp.path("data")).unwrap();
    rusqlite::Connection::open(camp.path("data/records.db"))
        .unwrap()
        .execute_batch(include_str!("data/schema-1.sql"))
        .unwrap();
    write(&camp.path("roster.csv"), include_bytes!("data/roster.csv"));
    camp
}

fn parsed(camp: &Camp, format: &str) -> Value {
    serde_json::from_str(&camp.export(format)).unwrap()
}

#[test]
fn the_csv_has_a_row_for_each_patient_and_no_formula() {
    let camp = frozen("");
    assert_eq!(
        camp.rows(&[
            "visit",
            "patient",
            "result",
            "urgency",
            "grounds",
            "recall",
            "clock_set",
            "name"
        ]),
        [
            "1  no_referral   false false Test Three".into(),
            format!("2 '{MARKUP} refer routine not_examined false true "),
            "3 '007 incomplete   true true Test <b>Two</b>".into(),
            "4 CAMP-0042 refer routine disease false true Test Öne".into(),
            "5 U-1 refer urgent disease false true ".into(),
            "6 U-2 refer routine worker false true ".into(),
            "  unassigned routine   true ".to_owned(),
        ]
    );
}

#[test]
fn each_json_line_is_a_screening_with_its_corrections_applied() {
    let captures = frozen("").captures();
    let screenings: Vec<fovea::Screening> = captures
        .iter()
        .map(|line| serde_json::from_value(line.clone()).unwrap())
        .collect();
    assert_eq!(screenings.len(), 10);
    assert_eq!(
        (screenings[5].patient.as_deref(), screenings[5].eye),
        (Some("007"), Some(fovea::Eye::Right))
    );
    assert_eq!(captures[5]["record"]["corrections"][0]["old"], "left");
    assert_eq!(captures[5]["record"]["camp"], "test-camp");
}

#[test]
fn the_report_puts_the_urgent_first_and_keeps_markup_as_text() {
    let page = frozen("").export("html");
    let listed: Vec<_> = page
        .split("href=\"#visit-")
        .skip(1)
        .map(|rest| &rest[..1])
        .collect();
    assert_eq!(listed, ["5", "4", "2", "6", "3"]);
    assert!(
        page.find("id=\"recall\"") < page.find("href=\"#visit-3")
            && page.contains("id=\"unassigned\"")
    );
    assert!(
        ["<script", "<img src=x", "<b>Two"]
            .iter()
            .all(|markup| !page.contains(markup))
    );
    assert!(page.contains("&lt;script&gt;") && page.contains("(the clock was not set)"));
}

#[test]
fn the_fhir_bundle_is_closed_and_safe_to_send_twice() {
    let camp = frozen("");
    let text = camp.export("fhir");
    assert_eq!(text, camp.export("fhir"));
    let bundle = parsed(&camp, "fhir");
    let puts: Vec<_> = bundle["entry"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|entry| entry["request"]["method"] != "DELETE")
        .collect();
    let urls: BTreeSet<_> = puts
        .iter()
        .map(|entry| entry["fullUrl"].as_str().unwrap())
        .collect();
    assert_eq!(urls.len(), 6 * 5 + 4);
    for entry in puts {
        let [kind, id] =
            ["resourceType", "id"].map(|field| entry["resource"][field].as_str().unwrap());
        assert_eq!(
            entry["request"],
            json!({ "method": "PUT", "url": format!("{kind}/{id}") })
        );
    }
    assert!(
        text.split("\"reference\":\"")
            .skip(1)
            .all(|rest| urls.contains(rest.split('"').next().unwrap()))
    );
    assert!(
        ["null", "[]", "{}", "\"\""]
            .iter()
            .all(|empty| !text.contains(&format!(":{empty}")))
    );
}

/// The properties are those that the Tracker chapter of DHIS2's developer guide requires of an event.
#[test]
fn dhis2_events_have_the_required_properties_and_fixed_ids() {
    let camp =
        frozen("dhis2 = { org_unit = 'CLINIC', data_elements = { result = 'R', urgency = 'U' } }");
    let events = parsed(&camp, "dhis2")["events"].as_array().unwrap().clone();
    let uid = regex_lite::Regex::new("^[A-Za-z][A-Za-z0-9]{10}$").unwrap();
    let ids: BTreeSet<_> = events
        .iter()
        .filter_map(|event| event["event"].as_str())
        .filter(|id| uid.is_match(id))
        .collect();
    assert_eq!(ids.len(), 6);
    let expected = json!({
        "event": "CjvobKmD6G1",
        "program": "FOVEA",
        "programStage": "FOVEA_SCREENING",
        "orgUnit": "CLINIC",
        "occurredAt": "2026-06-02T09:30:00",
        "status": "ACTIVE",
        "dataValues": [{ "dataElement": "R", "value": "incomplete" }, { "dataElement": "U", "value": null }],
    });
    assert_eq!(events[2], expected);
}

#[test]
fn a_day_is_chosen_by_date_number_or_last() {
    let camp = frozen("");
    let count = |format, day| {
        camp.succeeds(&["export", "--format", format, "--day", day])
            .lines()
            .count()
    };
    assert_eq!(
        ["1", "2026-06-02", "last", "2026-06-03", "2026-06-04"].map(|day| count("jsonl", day)),
        [7, 5, 3, 3, 0]
    );
    assert_eq!(count("csv", "2"), 4);
    assert_eq!(
        camp.succeeds(&["export", "--format", "fhir", "--day", "9"]),
        "{\"resourceType\":\"Bundle\",\"type\":\"transaction\"}\n"
    );
    camp.fails(
        &["export", "--format", "csv", "--day", "02/06/2026"],
        "such as 2026-06-02",
    );
}

#[test]
fn a_failed_export_leaves_the_last_one_and_the_records() {
    let camp = frozen("");
    camp.succeeds(&["export", "--format", "csv", "--out", "."]);
    camp.fails(
        &["export", "--format", "csv", "--out", "data/records.db"],
        "would replace the records",
    );
    camp.fails(
        &["export", "--format", "csv", "--data", "nowhere"],
        "no records in nowhere",
    );
    assert_eq!(
        fs::read_to_string(camp.path("visits.csv")).unwrap(),
        camp.export("csv")
    );
}

#[test]
fn a_station_takes_up_the_frozen_records() {
    let mut camp = frozen("clock = 'ask'");
    camp.start();
    camp.wire.send("SHOW 5");
    camp.wire
        .expect("VISIT patient=U-1 result=refer urgency=urgent");
    camp.wire.ask("MOVE 10 5");
    camp.wire.ask("TIME 2026-06-03T11:00:00+05:30");
    camp.take(
        "U-1_Retina_OS_1.jpg",
        &crate::photos::left(),
        "RESULT photo=11 visit=5",
    );
    camp.kill();
    let before = camp.export("jsonl");
    fs::remove_file(camp.path("data/records.db")).unwrap();
    camp.start();
    assert_eq!(
        camp.export("jsonl"),
        before,
        "the journal has the old records too"
    );
}

/// Writes what `tests/station/check` hands to a FHIR validator, a browser and curl.
#[test]
#[ignore = "needs Python, Chromium and curl: run by tests/station/check"]
fn outside_tools_accept_the_exports() {
    let mut camp = frozen("clock = 'ask'");
    camp.start();
    for (name, bytes) in [
        ("U-1_Retina_OS_1.jpg", crate::photos::left()),
        ("U-2_Retina_OD_1.jpg", crate::photos::right()),
    ] {
        camp.shoot(name, &bytes);
        camp.wire.expect_photo("RESULT");
    }
    for format in ["fhir", "html", "dhis2"] {
        camp.succeeds(&["export", "--format", format, "--out", "."]);
    }
    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/station/check_exports.py"
    );
    let python = std::env::var_os("FOVEA_PYTHON").unwrap_or("python3".into());
    assert!(
        std::process::Command::new(python)
            .arg(script)
            .arg(camp.path(""))
            .arg(MARKUP)
            .status()
            .unwrap()
            .success()
    );
}
