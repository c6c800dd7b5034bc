//! The capture command of a Pi camera rig.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use fovea_board::storage::create_private_folder;
use uuid::Uuid;

use super::config::FILE_MARK;

/// A camera that hangs must not leave the display on "working".
const PATIENCE: Duration = Duration::from_secs(30);
/// Hidden, so that it is never taken for a photograph; `.jpg`, since cameras go by the extension.
const DRAFT: &str = ".draft.jpg";

/// Takes photographs into a folder, from which intake removes them once they are stored.
pub(super) struct Rig {
    pub(super) command: Vec<String>,
    pub(super) folder: PathBuf,
}

impl Rig {
    /// Photographs that were taken and not stored before the power failed.
    pub(super) fn leftovers(&self) -> impl Iterator<Item = PathBuf> + use<> {
        fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| !path.ends_with(DRAFT))
    }

    pub(super) fn fire(&self) -> io::Result<PathBuf> {
        create_private_folder(&self.folder)?;
        let draft = self.folder.join(DRAFT);
        // An old draft must not pass for this photograph.
        let _ = fs::remove_file(&draft);
        let mut words = self.command.iter().map(|word| with_path(word, &draft));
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
