//! The capture command of a Pi camera rig.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender, SyncSender};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use fovea_common::files::create_private_folder;
use fovea_common::word;
use fovea_screening::Eye;
use uuid::Uuid;

use super::config::FILE_MARK;
use super::intake::Job;
use super::message::Message;
use super::{Config, Event, Fault};

/// A camera that hangs must not leave the display on "working".
const PATIENCE: Duration = Duration::from_secs(30);
/// Hidden, so that it is never taken for a photograph; `.jpg`, since cameras go by the extension.
const DRAFT: &str = ".draft.jpg";
const EYE_MARK: &str = "{eye}";

/// Work for the rig's thread.
pub(super) enum Task {
    /// The Capture button was pressed at this uptime, with this eye due.
    Fire(Duration, Eye),
    /// Passed on to intake, behind any photograph that is being taken.
    Drain,
}

pub(super) fn spawn(
    config: &Config,
    intake: Sender<Job>,
    outbox: SyncSender<Message>,
) -> Sender<Task> {
    let capture_command = CaptureCommand {
        command: config.capture_command.clone(),
        folder: config.data.join("rig"),
    };
    let (sender, tasks) = mpsc::channel();
    thread::spawn(move || {
        capture_command
            .leftovers()
            .for_each(|shot| _ = intake.send(Job::Shot(shot, None)));
        for task in tasks {
            let job = match task {
                Task::Fire(pressed, eye) => capture_command
                    .fire(eye)
                    .map(|shot| Job::Shot(shot, Some(pressed))),
                Task::Drain => Ok(Job::Drain),
            };
            match job {
                Ok(job) => _ = intake.send(job),
                Err(error) => {
                    log::error!("the capture command failed: {error}");
                    let _ = outbox.send(Message::Event(Event::Fault(Fault::CameraLost, true)));
                }
            }
        }
    });
    sender
}

/// Takes photographs into a folder, from which intake removes them once they are stored.
struct CaptureCommand {
    command: Vec<String>,
    folder: PathBuf,
}

impl CaptureCommand {
    /// Photographs that were taken and not stored before the power failed.
    fn leftovers(&self) -> impl Iterator<Item = PathBuf> + use<> {
        fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| !path.ends_with(DRAFT))
    }

    fn fire(&self, eye: Eye) -> io::Result<PathBuf> {
        create_private_folder(&self.folder)?;
        let draft = self.folder.join(DRAFT);
        // An old draft must not pass for this photograph.
        let _ = fs::remove_file(&draft);
        let mut words = self
            .command
            .iter()
            .map(|part| with_path(&part.replace(EYE_MARK, &word(eye)), &draft));
        let mut child = Command::new(words.next().unwrap_or_default())
            .args(words)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .spawn()?;
        let started = Instant::now();
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if started.elapsed() > PATIENCE => child.kill()?,
                None => {}
            }
            sleep(Duration::from_millis(10));
        };
        if !status.success() {
            return Err(io::Error::other(status.to_string()));
        }
        let shot = self.folder.join(format!("{}.jpg", Uuid::new_v4().simple()));
        fs::rename(draft, &shot).map_err(|_| io::Error::other("it wrote no photograph"))?;
        Ok(shot)
    }
}

fn with_path(word: &str, path: &Path) -> OsString {
    word.split(FILE_MARK)
        .map(OsString::from)
        .collect::<Vec<_>>()
        .join(path.as_os_str())
}
