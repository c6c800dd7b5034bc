//! Cards, sticks and docked cameras.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufWriter};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// The bytes that an ordinary user may still write on the file system that holds `path`.
pub fn free_bytes(path: &Path) -> io::Result<u64> {
    let stats = rustix::fs::statvfs(path)?;
    Ok(stats.f_bavail.saturating_mul(stats.f_frsize))
}

/// Makes a folder, and any missing above it, that only this user can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    create_private_folder(parent(path))?;
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    File::open(parent(path))?.sync_all()
}

/// Options that open a file for writing, and make a new one readable by this user alone.
pub fn private_file() -> fs::OpenOptions {
    let mut options = File::options();
    options.write(true).create(true).truncate(false).mode(0o600);
    options
}

/// Writes a private file so that a power cut leaves the old contents or the new, never a part.
pub fn write_durably<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<(), E>,
) -> Result<(), E> {
    replace_durably(path, |draft| {
        let mut file = BufWriter::new(private_file().open(draft)?);
        write(&mut file)?;
        Ok(io::Write::flush(&mut file)?)
    })
}

/// Like [`write_durably`], for a writer that wants the path of an empty file.
pub fn replace_durably<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&Path) -> Result<(), E>,
) -> Result<(), E> {
    // One fixed name, so that drafts left by power cuts do not pile up.
    let draft = path.with_added_extension("part");
    let file = private_file().truncate(true).open(&draft)?;
    let written = write(&draft).and_then(|()| {
        file.sync_all()?;
        fs::rename(&draft, path)?;
        Ok(File::open(parent(path))?.sync_all()?)
    });
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written
}

fn parent(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Notices file systems being mounted and unmounted, which inotify does not report.
pub struct Mounts(File);

impl Mounts {
    /// Starts watching.
    pub fn watch() -> io::Result<Self> {
        File::open("/proc/self/mountinfo").map(Self)
    }

    /// Whether anything was mounted or unmounted since the last call.
    pub fn changed(&self) -> bool {
        let mut table = [PollFd::new(&self.0, PollFlags::PRI)];
        poll(&mut table, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
    }
}

/// Returns once everything written to the file system that holds `folder` is on its drive.
pub fn flush_drive(folder: &Path) -> io::Result<()> {
    let folder = File::open(folder)?;
    rustix::fs::syncfs(&folder)?;
    // On FAT, only this empties the drive's own cache.
    folder.sync_all()
}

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

    /// Returns once everything written is on the drive, so that it can be pulled.
    pub fn flush(self) -> io::Result<()> {
        if fs::metadata(&self.path)?.dev() != self.device {
            return Err(io::Error::other("it was pulled too soon"));
        }
        flush_drive(&self.path)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.txt");
        write_durably(&path, |file| file.write_all(b"old")).unwrap();
        let failed = write_durably(&path, |file| {
            file.write_all(b"new").and(Err(io::Error::other("cut")))
        });
        assert!(failed.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::metadata(&path).unwrap().mode() & 0o777, 0o600);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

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
