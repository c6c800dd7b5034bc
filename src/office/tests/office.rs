//! The real binary, on its own synthetic month. The station's tests cover sticks and keys.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use fovea_records::{Author, Change, Correction, Setup, Stamp, Store};
use serde_json::{Value, json};
use tempfile::TempDir;

type Row = HashMap<String, String>;

struct Desk(TempDir);

impl Desk {
    /// With an office of January 2027 in `demo`, and another in `office` that has imported it.
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.succeeds("demo demo --visits 60");
        desk.succeeds("import --data office demo/demo-stations");
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fovea-office"));
        command.args(line.split(' ')).current_dir(&self.0);
        if !line.contains("--today") {
            command.args(["--today", "2027-02-20"]);
        }
        command
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn fails(&self, line: &str, cause: &str) {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        let said = String::from_utf8_lossy(&stderr);
        assert!(status.code() == Some(1) && said.contains(cause), "{said}");
    }

    fn calls(&self, options: &str) -> Vec<Row> {
        let _ = fs::remove_file(self.path("calls.csv"));
        self.succeeds(&format!("follow-up --data office --out calls.csv{options}"));
        let table = csv::Reader::from_path(self.path("calls.csv")).unwrap();
        table.into_deserialize().map(Result::unwrap).collect()
    }

    /// Saves one edited row as a spreadsheet elsewhere might: other separator, order and title.
    fn save(&self, name: &str, row: &Row, edits: &[(&str, &str)]) {
        let mut row = row.clone();
        row.extend(
            edits
                .iter()
                .map(|&(column, cell)| (column.into(), cell.into())),
        );
        let mut table = csv::WriterBuilder::new()
            .delimiter(b';')
            .from_writer(b"Calls\n".to_vec());
        table
            .write_record(row.keys().map(|heading| heading.to_uppercase()))
            .unwrap();
        table.write_record(row.values()).unwrap();
        fs::write(self.path(name), table.into_inner().unwrap()).unwrap();
    }

    fn packet(&self, name: &str) -> Vec<Value> {
        self.succeeds(&format!("review --data office --out {name}"));
        let script = fs::read_to_string(self.path(name).join("packet.js")).unwrap();
        let json = script
            .trim_start_matches("const PACKET = ")
            .trim_end_matches(";\n");
        serde_json::from_value(serde_json::from_str::<Value>(json).unwrap()["cases"].take())
            .unwrap()
    }

    fn save_grade(&self, case: &Value, outcome: &str, time: &str) {
        let grades = json!([{
            "case": case, "grader": "test", "time": time, "eyes": {}, "note": "",
            "outcome": outcome, "first_outcome": outcome,
        }]);
        let check =
            crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(grades.to_string().as_bytes());
        let file = json!({ "kind": "fovea-grades", "format": 1, "check": format!("{check:08x}"), "grades": grades });
        fs::write(self.path("grades.json"), file.to_string()).unwrap();
    }

    fn correct(&self, change: Change) {
        let stamp = Stamp {
            time: "2027-02-01T10:00:00+00:00".into(),
            clock_set: true,
        };
        let mut store = Store::create(&self.path("demo/demo-stations/demo-1")).unwrap();
        store.apply(&[change], &stamp, &Setup::default()).unwrap();
    }
}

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
fn copies_of_a_sheet_are_merged_and_an_old_one_undoes_nothing() {
    let desk = Desk::new();
    let calls = desk.calls("");
    let row = &calls[0];
    desk.save(
        "early.csv",
        row,
        &[
            ("Contacted", "Y"),
            ("Attended", "no"),
            ("Why not", "no bus"),
        ],
    );
    desk.save(
        "late.csv",
        row,
        &[("Attended", "15/02/2027"), ("Treatment", "laser")],
    );
    for sheet in ["late.csv", "early.csv", "late.csv"] {
        desk.succeeds(&format!("follow-up --data office {sheet}"));
    }
    assert_eq!(desk.calls("").len(), calls.len() - 1);
    let closed = desk.calls(" --all").pop().unwrap();
    let cells = ["Code", "Contacted", "Attended", "Status"].map(|column| &*closed[column]);
    assert_eq!(cells, [&row["Code"], "yes", "2027-02-15", "treated"]);

    desk.save("wrong.csv", &closed, &[("Attended", "-")]);
    for sheet in ["wrong.csv", "late.csv"] {
        desk.succeeds(&format!("import --data office {sheet}"));
    }
    assert_eq!(desk.calls("").len(), calls.len());
}

#[test]
fn a_sheet_with_a_bad_row_is_not_taken() {
    let desk = Desk::new();
    let calls = desk.calls("");
    for (edit, cause) in [
        (
            ("Attended", "soon"),
            "row 3: Attended: \"soon\" is not yes, no or a date",
        ),
        (("Attended", "2027-03-01"), "is not between the screening"),
        (("Code", &*calls[1]["Code"]), "sorted without the rest"),
        (("Key (do not change)", "x"), "its key is missing"),
    ] {
        desk.save("edited.csv", &calls[0], &[("Diagnosis", "glaucoma"), edit]);
        desk.fails("import --data office edited.csv", cause);
    }
    assert_eq!(desk.calls(""), calls);
    desk.fails(
        "follow-up --data office --out calls.csv",
        "may hold entries",
    );
}

#[test]
fn yearly_checks_come_due() {
    let desk = Desk::new();
    let yearly = |today| {
        let calls = desk.calls(&format!(" --today {today}"));
        (
            calls
                .iter()
                .filter(|row| row["Call about"] == "yearly check")
                .count(),
            calls.len(),
        )
    };
    assert_eq!(yearly("2027-11-30").0, 0);
    let (due, calls) = yearly("2028-01-05");
    // Two of the sixty visits were second ones.
    assert!(due > 20 && calls == 58, "{due} of {calls}");
}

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
fn a_doubtful_join_waits_for_the_manager() {
    let desk = Desk::new();
    let people = || {
        let figures = desk.succeeds("report --data office --month 2027-01 --json");
        serde_json::from_str::<Value>(&figures).unwrap()["people"].clone()
    };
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
fn a_key_is_never_replaced_and_comes_back_from_its_copy() {
    let desk = Desk(tempfile::tempdir().unwrap());
    desk.fails(
        "init --data office --recovery office/copy.txt",
        "would be lost with it",
    );
    desk.succeeds("init --data office");
    let key = fs::read(desk.path("office/office.key")).unwrap();
    desk.fails(
        "init --data office --recovery other.txt",
        "has its key already",
    );
    desk.fails("init --data second", "may be another key");
    desk.succeeds("init --data second --recovery other.txt");
    let reminds = || {
        let output = desk.command("joins --data office").output().unwrap();
        String::from_utf8_lossy(&output.stderr).contains("check-key")
    };
    desk.fails(
        "check-key --data office other.txt",
        "that is the key of office",
    );
    assert!(reminds());
    desk.succeeds("check-key --data office fovea-recovery-key.txt");
    assert!(!reminds());

    fs::remove_file(desk.path("office/office.key")).unwrap();
    desk.fails(
        "init --data office --recovery third.txt",
        "whose key is missing",
    );
    desk.fails(
        "init --data office --from other.txt",
        "whose key is missing",
    );
    fs::write(desk.path("typed.txt"), key.to_ascii_lowercase()).unwrap();
    desk.succeeds("init --data office --from typed.txt");
    assert_eq!(fs::read(desk.path("office/office.key")).unwrap(), key);
}
