//! The USB stick: finding it, and letting go of it.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fovea_common::files::{flush_drive, private_file};

/// Names the folder in which a service with no privilege leaves requests for systemd's path units.
const REQUESTS: &str = "FOVEA_STICK_REQUESTS";
const PATIENCE: Duration = Duration::from_secs(30);

/// A removable drive that has been checked not to be a camera or the board's own card.
pub struct Stick {
    path: PathBuf,
    device: u64,
}

impl Stick {
    /// Finds the drive mounted at `path`, unless it shares a file system with any of `others`
    /// or has a camera's `DCIM` folder.
    pub fn at(path: &Path, others: &[PathBuf]) -> Option<Self> {
        let device_of = |path: &Path| fs::metadata(path).ok().map(|metadata| metadata.dev());
        let entries = |path: &Path| fs::read_dir(path).into_iter().flatten().flatten();
        let device = device_of(path)?;
        // Cameras are mounted one level below the folder that is watched.
        let mut taken = others
            .iter()
            .flat_map(|other| {
                entries(other)
                    .map(|entry| entry.path())
                    .chain([other.clone()])
            })
            .chain(["/".into()]);
        let is_camera = entries(path).any(|entry| entry.file_name().eq_ignore_ascii_case("DCIM"));
        (!is_camera && taken.all(|other| device_of(&other) != Some(device))).then(|| Self {
            path: path.to_owned(),
            device,
        })
    }

    /// Where it is mounted.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Mounts again a stick that was [ejected](Self::eject) and not pulled, where that can be asked for.
    pub fn remount(path: &Path) {
        if !is_mount_point(path)
            && let Some(Err(error)) = request("remount")
        {
            log::warn!("cannot mount the stick again: {error}");
        }
    }

    /// Returns once everything written is on the drive and it is unmounted, so that it can be
    /// pulled. A folder within a drive is only flushed, since others may be using the drive.
    pub fn eject(self) -> io::Result<()> {
        if fs::metadata(&self.path)?.dev() != self.device {
            return Err(io::Error::other("it was pulled too soon"));
        }
        flush_drive(&self.path)?;
        if is_mount_point(&self.path) {
            let umount = || {
                Command::new("umount")
                    .arg(&self.path)
                    .stdin(Stdio::null())
                    .status()
                    .map(drop)
            };
            request("eject").unwrap_or_else(umount)?;
        }
        match is_mount_point(&self.path) {
            true => Err(io::Error::other(
                "it is written, but could not be unmounted",
            )),
            false => Ok(()),
        }
    }
}

/// Asks the privileged helper, if there is one, and waits until it takes the request away.
fn request(name: &str) -> Option<io::Result<()>> {
    let file = Path::new(&std::env::var_os(REQUESTS)?).join(name);
    let wait = || {
        private_file().open(&file)?;
        let started = Instant::now();
        while file.exists() && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(20));
        }
        match fs::remove_file(&file) {
            Ok(()) => Err(io::Error::other(format!(
                "nothing answered {}",
                file.display()
            ))),
            Err(_) => Ok(()),
        }
    };
    Some(wait())
}

fn is_mount_point(path: &Path) -> bool {
    let device_of = |path: &Path| fs::metadata(path).ok().map(|metadata| metadata.dev());
    device_of(path).is_some_and(|device| Some(device) != device_of(&path.join("..")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stick_is_never_the_camera_or_the_card() {
        let drive = tempfile::tempdir_in("/dev/shm").unwrap();
        let [stick, camera] = ["stick", "camera"].map(|name| drive.path().join(name));
        assert!(Stick::at(&stick, &[]).is_none(), "nothing there");
        fs::create_dir(&stick).unwrap();
        fs::create_dir(&camera).unwrap();
        assert!(Stick::at(&stick, &[]).is_some());
        assert!(
            Stick::at(&stick, &[camera]).is_none(),
            "the camera's file system"
        );
        assert!(Stick::at(Path::new("/"), &[]).is_none(), "the board's card");
        fs::create_dir(stick.join("dcim")).unwrap();
        assert!(Stick::at(&stick, &[]).is_none(), "a camera's card");
    }
}
