//! The capture command of a Pi camera rig.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender, SyncSender};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use fovea_board::storage::create_private_folder;
use uuid::Uuid;

use super::config::FILE_MARK;
use super::intake::Order;
use super::runtime::Message;
use super::{Config, Event, Fault};
use crate::Eye;
use crate::record::word;

/// A camera that hangs must not leave the display on "working".
const PATIENCE: Duration = Duration::from_secs(30);
/// Hidden, so that it is never taken for a photograph; `.jpg`, since cameras go by the extension.
const DRAFT: &str = ".draft.jpg";
const EYE_MARK: &str = "{eye}";

/// Work for the rig's thread.
pub(super) enum Errand {
    /// The Capture button was pressed at this uptime, with this eye due.
    Fire(Duration, Eye),
    /// Passed on to intake, behind any photograph that is being taken.
    Drain,
}

pub(super) fn spawn(
    config: &Config,
    intake: Sender<Order>,
    outbox: SyncSender<Message>,
) -> Sender<Errand> {
    let rig = Rig {
        command: config.capture_command.clone(),
        folder: config.data.join("rig"),
    };
    let (sender, errands) = mpsc::channel();
    thread::spawn(move || {
        rig.leftovers()
            .for_each(|shot| _ = intake.send(Order::Shot(shot, None)));
        for errand in errands {
            let order = match errand {
                Errand::Fire(pressed, eye) => {
                    rig.fire(eye).map(|shot| Order::Shot(shot, Some(pressed)))
                }
                Errand::Drain => Ok(Order::Drain),
            };
            match order {
                Ok(order) => _ = intake.send(order),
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
struct Rig {
    command: Vec<String>,
    folder: PathBuf,
}

impl Rig {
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
