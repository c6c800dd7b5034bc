//! A folder in which the real binary is run.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use fovea_records::{Change, Setup, Stamp, Store};
use serde_json::{Value, json};
use tempfile::TempDir;

pub type Row = HashMap<String, String>;

pub struct Desk(pub TempDir);

impl Desk {
    /// With an office of January 2027 in `demo`, and another in `office` that has imported it.
    pub fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.succeeds("demo demo --visits 60");
        desk.succeeds("import --data office demo/demo-stations");
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fovea-office"));
        command.args(line.split(' ')).current_dir(&self.0);
        if !line.contains("--today") {
            command.args(["--today", "2027-02-20"]);
        }
        command
    }

    #[track_caller]
    pub fn succeeds(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, line: &str, cause: &str) {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        let said = String::from_utf8_lossy(&stderr);
        assert!(status.code() == Some(1) && said.contains(cause), "{said}");
    }

    pub fn calls(&self, options: &str) -> Vec<Row> {
        let _ = fs::remove_file(self.path("calls.csv"));
        self.succeeds(&format!("follow-up --data office --out calls.csv{options}"));
        let table = csv::Reader::from_path(self.path("calls.csv")).unwrap();
        table.into_deserialize().map(Result::unwrap).collect()
    }

    /// Saves one edited row as a spreadsheet elsewhere might: other separator, order and title.
    pub fn save(&self, name: &str, row: &Row, edits: &[(&str, &str)]) {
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

    pub fn packet(&self, name: &str) -> Vec<Value> {
        self.succeeds(&format!("review --data office --out {name}"));
        let script = fs::read_to_string(self.path(name).join("packet.js")).unwrap();
        let json = script
            .trim_start_matches("const PACKET = ")
            .trim_end_matches(";\n");
        serde_json::from_value(serde_json::from_str::<Value>(json).unwrap()["cases"].take())
            .unwrap()
    }

    pub fn save_grade(&self, case: &Value, outcome: &str, time: &str) {
        let grades = json!([{
            "case": case, "grader": "test", "time": time, "eyes": {}, "note": "",
            "outcome": outcome, "first_outcome": outcome,
        }]);
        let check =
            crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(grades.to_string().as_bytes());
        let file = json!({ "kind": "fovea-grades", "format": 1, "check": format!("{check:08x}"), "grades": grades });
        fs::write(self.path("grades.json"), file.to_string()).unwrap();
    }

    pub fn figures(&self) -> Value {
        serde_json::from_str(&self.succeeds("report --data office --month 2027-01 --json")).unwrap()
    }

    pub fn correct(&self, change: Change) {
        self.apply("2027-02-01", &[change]);
    }

    pub fn apply(&self, date: &str, changes: &[Change]) {
        let stamp = Stamp {
            time: format!("{date}T10:00:00+00:00"),
            clock_set: true,
        };
        let mut store = Store::create(&self.path("demo/demo-stations/demo-1")).unwrap();
        store.apply(changes, &stamp, &Setup::default()).unwrap();
    }
}
