//! The far end of the station's serial port, on a pseudo-terminal.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use fovea::readout::serial::checksum;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

/// Long enough for a loaded machine. A test that passes never waits for it.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A line from the station whose checksum was right.
#[derive(Clone, Debug, PartialEq)]
pub struct Heard {
    pub number: u32,
    pub word: String,
    pub fields: BTreeMap<String, String>,
}

impl Heard {
    fn parse(line: &str) -> Self {
        let (body, sum) = line
            .strip_prefix('$')
            .and_then(|line| line.rsplit_once('*'))
            .unwrap_or_else(|| panic!("{line:?}"));
        assert_eq!(sum, format!("{:04X}", checksum(body.as_bytes())), "{line}");
        let (number, rest) = body.split_once(' ').unwrap();
        Self {
            number: number.parse().unwrap(),
            ..Self::unframed(rest)
        }
    }

    fn unframed(text: &str) -> Self {
        let mut words = text.split(' ');
        let word = words.next().unwrap().into();
        let fields = words
            .map(|field| field.split_once('=').unwrap())
            .map(|(name, value)| (name.into(), value.into()));
        Self {
            number: 0,
            word,
            fields: fields.collect(),
        }
    }

    /// Whether it has the word, or one of the words between bars, and the fields of `pattern`.
    pub fn is(&self, pattern: &str) -> bool {
        let wanted = Self::unframed(pattern);
        wanted.word.split('|').any(|word| word == self.word)
            && wanted
                .fields
                .iter()
                .all(|(name, value)| self.fields.get(name) == Some(value))
    }
}

/// Makes a pseudo-terminal, links its near end at `path`, and gives the far end and the near.
pub fn terminal(path: &Path) -> (File, File) {
    let far = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    unlockpt(&far).unwrap();
    let name = ptsname(&far, Vec::new()).unwrap();
    let near = rustix::fs::open(
        &name,
        OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
        Mode::empty(),
    )
    .unwrap();
    let mut settings = tcgetattr(&near).unwrap();
    settings.make_raw();
    tcsetattr(&near, OptionalActions::Now, &settings).unwrap();
    let _ = std::fs::remove_file(path);
    std::os::unix::fs::symlink(std::ffi::OsStr::from_bytes(name.as_bytes()), path).unwrap();
    (far.into(), near.into())
}

pub struct Wire {
    far: File,
    /// Held open, so that the line stays up while no station runs.
    _near: File,
    unread: Vec<u8>,
    pub heard: Vec<Heard>,
}

impl Wire {
    /// Makes a port and links it at `path`.
    pub fn plug(path: &Path) -> Self {
        let (far, near) = terminal(path);
        Self {
            far,
            _near: near,
            unread: Vec::new(),
            heard: Vec::new(),
        }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.far.write_all(bytes).unwrap();
    }

    pub fn send(&mut self, command: &str) {
        self.write(format!("${command}*{:04X}\r\n", checksum(command.as_bytes())).as_bytes());
    }

    /// Sends a command and waits for it to be carried out.
    pub fn ask(&mut self, command: &str) {
        self.send(command);
        let reply = self.expect(&format!(
            "OK|ERROR command={}",
            command.split(' ').next().unwrap()
        ));
        assert_eq!(reply.word, "OK", "{reply:?}");
    }

    /// The next line, if one comes in time.
    pub fn listen(&mut self, wait: Duration) -> Option<Heard> {
        let deadline = Instant::now() + wait;
        loop {
            if let Some(end) = self.unread.windows(2).position(|pair| pair == b"\r\n") {
                let line: Vec<_> = self.unread.drain(..end + 2).collect();
                self.heard
                    .push(Heard::parse(str::from_utf8(&line[..end]).unwrap()));
                return self.heard.last().cloned();
            }
            let left =
                Timespec::try_from(deadline.saturating_duration_since(Instant::now())).unwrap();
            if poll(&mut [PollFd::new(&self.far, PollFlags::IN)], Some(&left)).unwrap() == 0 {
                return None;
            }
            let mut bytes = [0; 4096];
            let count = self.far.read(&mut bytes).unwrap();
            self.unread.extend(&bytes[..count]);
        }
    }

    /// Skips to the next line that matches.
    #[track_caller]
    pub fn expect(&mut self, pattern: &str) -> Heard {
        while let Some(line) = self.listen(PATIENCE) {
            if line.is(pattern) {
                return line;
            }
        }
        panic!(
            "no {pattern}; the last lines were {:#?}",
            &self.heard[self.heard.len().saturating_sub(6)..]
        );
    }

    /// Checks the very next line that reports on a file.
    #[track_caller]
    pub fn expect_photo(&mut self, pattern: &str) -> Heard {
        let line = self.expect("RESULT|UNASSIGNED|SKIPPED");
        assert!(line.is(pattern), "expected {pattern}, heard {line:?}");
        line
    }
}
