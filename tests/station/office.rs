//! The programme's laptop, and sticks that go between it and a station.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use crate::harness::{Camp, FOVEA};
use crate::retina::Retina;

/// Another of the workspace's programs, which `cargo test --workspace` builds beside `fovea`.
pub fn program(name: &str) -> Command {
    let path = Path::new(FOVEA).with_file_name(name);
    assert!(path.exists(), "run the tests with --workspace");
    Command::new(path)
}

pub struct Office {
    folder: TempDir,
    pub today: &'static str,
}

impl Office {
    pub fn without_keys() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            folder,
            today: "2027-01-31",
        }
    }

    pub fn new() -> Self {
        let office = Self::without_keys();
        office.succeeds(&["init"]);
        office
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        let mut command = program("fovea-office");
        command
            .args(arguments)
            .args(["--data", "office", "--today", self.today]);
        command.current_dir(&self.folder).output().unwrap()
    }

    #[track_caller]
    pub fn succeeds(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, arguments: &[&str], cause: &str) {
        let output = self.run(arguments);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && said.contains(cause),
            "{output:?}"
        );
    }

    #[track_caller]
    pub fn import(&self, source: &Path) -> String {
        self.succeeds(&["import", text(source)])
    }

    /// These columns of each visit, joined by spaces.
    pub fn visits(&self, columns: &[&str]) -> Vec<String> {
        cells(&self.succeeds(&["export", "--format", "csv"]), columns)
    }

    /// These columns of each row of a new follow-up sheet.
    pub fn calls(&self, columns: &[&str]) -> Vec<String> {
        let _ = std::fs::remove_file(self.path("calls.csv"));
        self.succeeds(&["follow-up", "--out", "calls.csv"]);
        cells(
            &std::fs::read_to_string(self.path("calls.csv")).unwrap(),
            columns,
        )
    }

    pub fn figures(&self) -> Value {
        serde_json::from_str(&self.succeeds(&["report", "--month", "2027-01", "--json"])).unwrap()
    }
}

pub fn cells(table: &str, columns: &[&str]) -> Vec<String> {
    let rows = csv::Reader::from_reader(table.as_bytes()).into_deserialize();
    let join = |row: std::collections::HashMap<String, String>| {
        Vec::from_iter(columns.iter().map(|&column| &*row[column])).join(" ")
    };
    rows.map(Result::unwrap).map(join).collect()
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// A running station whose clock is set by hand, and its stick.
pub fn station(name: &str, date: &str) -> (Camp, TempDir) {
    let stick = tempfile::tempdir_in("/dev/shm").unwrap();
    let settings = format!(
        "station = '{name}'\nclock = 'ask'\ntime_zone = 'UTC'\nstick = {:?}",
        stick.path()
    );
    let mut camp = Camp::running(&settings);
    camp.begin_day(date);
    (camp, stick)
}

/// What a stick holds at this moment.
pub fn copy_of(stick: &Path) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    let copied = Command::new("cp")
        .arg("-r")
        .arg(stick.join("."))
        .arg(copy.path())
        .status();
    assert!(copied.unwrap().success());
    copy
}

impl Camp {
    pub fn begin_day(&mut self, date: &str) {
        self.wire.ask("CLOSE");
        self.wire.ask(&format!("TIME {date}T09:00:00+00:00"));
    }

    /// Seats a patient, and gives the number of their visit.
    pub fn seat(&mut self, id: &str) -> String {
        self.wire.ask(&format!("ID {id}"));
        let mut heard = self.wire.heard.iter();
        let line = heard.rfind(|line| line.is(&format!("PATIENT patient={id}")));
        line.unwrap().fields["visit"].clone()
    }

    pub fn screen_patient(&mut self, id: &str, eyes: [Retina; 2]) -> String {
        let visit = self.seat(id);
        for (eye, side) in eyes.into_iter().zip(["OD", "OS"]) {
            self.photograph(&visit, side, &eye.jpeg());
        }
        visit
    }

    pub fn photograph(&mut self, visit: &str, side: &str, jpeg: &[u8]) {
        let name = format!("{side}.jpg");
        self.take(&name, jpeg, &format!("RESULT visit={visit}"));
        std::fs::remove_file(self.path("camera").join(name)).unwrap();
    }
}
