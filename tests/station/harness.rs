//! A station in a folder of its own, with a camera, buttons, a serial port and a PNG display.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant, SystemTime};

use fovea_board::input::{KeyCode, key_event};
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::Value;
use tempfile::TempDir;

use crate::wire::{Heard, PATIENCE, Wire};

pub const FOVEA: &str = env!("CARGO_BIN_EXE_fovea");
const CONFIG: &str = "camp = 'test-camp'\nwatch = ['camera']\nwarn_megabytes = 20\nclock = 'trust'\n\
    serial.device = 'tty'\nbuttons.devices = ['buttons']\ndisplay = { kind = 'png', device = 'screen' }\ndata = 'data'";

pub struct Camp {
    pub wire: Wire,
    pub station: Option<Child>,
    /// More arguments for `fovea run`. Without any, it runs the built-in pack.
    pub arguments: Vec<String>,
    pub environment: Vec<(&'static str, PathBuf)>,
    buttons: File,
    folder: TempDir,
}

impl Camp {
    /// Sets the station up without starting it. `settings` replace those above.
    pub fn new(settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let mut config: toml::Table = CONFIG.parse().unwrap();
        config.extend(settings.parse::<toml::Table>().unwrap());
        fs::write(path("fovea.toml"), config.to_string()).unwrap();
        fs::write(path("test.fovea"), crate::pack::finding(None)).unwrap();
        fs::create_dir(path("camera")).unwrap();
        rustix::fs::mkfifoat(rustix::fs::CWD, path("buttons"), rustix::fs::Mode::RWXU).unwrap();
        let buttons = File::options()
            .read(true)
            .write(true)
            .open(path("buttons"))
            .unwrap();
        Self {
            wire: Wire::plug(&path("tty")),
            station: None,
            arguments: vec!["--model".into(), "test.fovea".into()],
            environment: Vec::new(),
            buttons,
            folder,
        }
    }

    pub fn running(settings: &str) -> Self {
        let mut camp = Self::new(settings);
        camp.start();
        camp
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Starts the station and does not wait for it.
    pub fn power_on(&mut self) {
        let log = File::options()
            .create(true)
            .append(true)
            .open(self.path("log"))
            .unwrap();
        // With this signal ignored, a limit on file size makes writes fail as a bad card does.
        let mut command = Command::new("sh");
        command.args([
            "-c",
            "trap '' XFSZ; exec \"$@\"",
            "sh",
            FOVEA,
            "run",
            "--verbose",
            "--config",
            "fovea.toml",
        ]);
        let command = command
            .args(&self.arguments)
            .envs(self.environment.clone())
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stderr(log);
        self.station = Some(command.spawn().unwrap());
    }

    /// Returns once the station has looked through its folders and is watching them.
    pub fn start(&mut self) {
        let watched = self.log().matches("looked through").count();
        self.power_on();
        self.wire.expect("HELLO protocol=1");
        wait_for(
            || self.log().matches("looked through").count() > watched,
            || self.log(),
        );
    }

    pub fn kill(&mut self) {
        if let Some(mut station) = self.station.take() {
            assert!(
                station.try_wait().unwrap().is_none() || std::thread::panicking(),
                "it stopped by itself: {}",
                self.log()
            );
            station.kill().unwrap();
            station.wait().unwrap();
        }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap_or_default()
    }

    /// Writes a file as camera software does, into the watched folder.
    pub fn shoot(&self, name: &str, bytes: &[u8]) {
        write(&self.path("camera").join(name), bytes);
    }

    /// Puts a file in the watched folder with a time this many seconds from now.
    pub fn shoot_dated(&self, name: &str, bytes: &[u8], seconds: i64) {
        let (staged, now) = (self.path("staged"), SystemTime::now());
        let span = Duration::from_secs(seconds.unsigned_abs());
        write(&staged, bytes);
        let file = File::options().write(true).open(&staged).unwrap();
        file.set_modified(if seconds < 0 { now - span } else { now + span })
            .unwrap();
        fs::rename(staged, self.path("camera").join(name)).unwrap();
    }

    /// Writes a file, and checks the line that reports on it.
    #[track_caller]
    pub fn take(&mut self, name: &str, bytes: &[u8], expected: &str) -> Heard {
        self.shoot(name, bytes);
        self.wire.expect_photo(expected)
    }

    /// Makes the running station's writes fail beyond this size.
    pub fn limit_files_to(&self, bytes: Option<u64>) {
        let station = Pid::from_child(self.station.as_ref().unwrap());
        prlimit(
            Some(station),
            Resource::Fsize,
            Rlimit {
                current: bytes,
                maximum: None,
            },
        )
        .unwrap();
    }

    /// Presses OK, and then picks each of these items with Down and OK.
    #[track_caller]
    pub fn choose(&mut self, items: &[&str]) {
        self.wire.ask("SELECT");
        for item in items {
            for place in 1.. {
                let is_at = |line: &str| line.starts_with(&format!("{place}/"));
                let is_menu =
                    |screen: &str| !screen.contains("Press OK") && screen.lines().any(is_at);
                wait_for(
                    || is_menu(&self.screen()),
                    || format!("no {item}: {}", self.screen()),
                );
                if self.screen().lines().any(|line| line == *item) {
                    break;
                }
                self.wire.ask("DOWN");
            }
            self.wire.ask("SELECT");
        }
    }

    /// Waits for SAFE TO PULL.
    #[track_caller]
    pub fn use_stick(&mut self, task: &str) -> Heard {
        self.wire.ask(task);
        let line = self.wire.expect("STICK");
        assert!(
            line.is("STICK state=safe_to_pull"),
            "{line:?}: {}",
            self.log()
        );
        line
    }

    #[track_caller]
    pub fn clears_nobody(&self) {
        let rows = self.rows(&["visit", "patient", "result"]);
        assert!(
            rows.iter().all(|row| !row.ends_with("no_referral")),
            "{rows:?}"
        );
    }

    pub fn screen(&self) -> String {
        fs::read_to_string(self.path("screen/screen.txt")).unwrap_or_default()
    }

    /// Puts a card with these files in the watched folder all at once, in place of the last.
    pub fn dock(&self, files: &[(&str, &[u8])]) {
        self.undock();
        files
            .iter()
            .for_each(|(name, bytes)| write(&self.path("card").join(name), bytes));
        fs::rename(self.path("card"), self.path("camera/sda1")).unwrap();
    }

    /// Takes the card out and erases it.
    pub fn undock(&self) {
        if fs::rename(self.path("camera/sda1"), self.path("card")).is_ok() {
            fs::remove_dir_all(self.path("card")).unwrap();
        }
    }

    pub fn press(&mut self, keys: &[KeyCode]) {
        for &key in keys {
            self.buttons
                .write_all(&[key_event(key, true), key_event(key, false)].concat())
                .unwrap();
        }
    }

    /// Waits until the display has all of these words.
    #[track_caller]
    pub fn shows(&self, words: &[&str]) -> String {
        let screen = || self.screen();
        wait_for(
            || {
                words
                    .iter()
                    .all(|word| screen().lines().any(|line| line == *word))
            },
            || format!("{words:?} is not in {:?}", screen()),
        );
        screen()
    }

    /// Runs another command on this station's configuration.
    pub fn fovea(&self, arguments: &[&str]) -> Output {
        Command::new(FOVEA)
            .args(arguments)
            .args(["--config", "fovea.toml"])
            .current_dir(&self.folder)
            .output()
            .unwrap()
    }

    #[track_caller]
    pub fn succeeds(&self, arguments: &[&str]) -> String {
        let output = self.fovea(arguments);
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, arguments: &[&str], cause: &str) {
        let output = self.fovea(arguments);
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
    }

    pub fn export(&self, format: &str) -> String {
        self.succeeds(&["export", "--format", format])
    }

    pub fn captures(&self) -> Vec<Value> {
        self.export("jsonl")
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// These columns of each row of the CSV export, joined by spaces.
    pub fn rows(&self, columns: &[&str]) -> Vec<String> {
        let text = self.export("csv");
        let rows = csv::Reader::from_reader(text.as_bytes())
            .into_deserialize::<std::collections::HashMap<String, String>>();
        rows.map(Result::unwrap)
            .map(|row| {
                columns
                    .iter()
                    .map(|&column| row[column].as_str())
                    .collect::<Vec<_>>()
                    .join(" ")
            })
            .collect()
    }
}

impl Drop for Camp {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn write(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

#[track_caller]
pub fn wait_for(is_so: impl Fn() -> bool, complaint: impl Fn() -> String) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < PATIENCE, "{}", complaint());
        std::thread::sleep(Duration::from_millis(2));
    }
}
