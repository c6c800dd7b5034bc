//! Files that only their owner can read, and that a power cut leaves whole.
//!
//! On Windows a file takes the permissions of its folder.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufWriter};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

/// Makes a folder, and any missing above it, that only this user can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    create_private_folder(parent(path))?;
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)?;
    flush_folder(parent(path))
}

/// Options that open a file for writing, and make a new one readable by this user alone.
pub fn private_file() -> fs::OpenOptions {
    let mut options = File::options();
    options.write(true).create(true).truncate(false);
    #[cfg(unix)]
    options.mode(0o600);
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
        Ok(flush_folder(parent(path))?)
    });
    if written.is_err() {
        let _ = fs::remove_file(&draft);
    }
    written
}

/// Writes a user's own choice of file. A link, pipe or device is written through, not replaced.
pub fn write_output<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<(), E>,
) -> Result<(), E> {
    if !path.symlink_metadata().is_ok_and(|file| !file.is_file()) {
        return write_durably(path, write);
    }
    let mut file = BufWriter::new(private_file().truncate(true).open(path)?);
    write(&mut file)?;
    Ok(io::Write::flush(&mut file)?)
}

/// Returns once the names in a folder are on its drive. Windows has no such call.
pub fn flush_folder(folder: &Path) -> io::Result<()> {
    match cfg!(unix) {
        true => File::open(folder)?.sync_all(),
        false => Ok(()),
    }
}

/// Whether a path, which need not exist yet, is in a folder or is that folder.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    let path = std::path::absolute(path).unwrap_or_default();
    let real = path.ancestors().find_map(|path| path.canonicalize().ok());
    (real.zip(folder.canonicalize().ok())).is_some_and(|(path, folder)| path.starts_with(folder))
}

fn parent(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Returns once everything written to the file system that holds `folder` is on its drive.
/// Only Linux, which stations run, can do that.
pub fn flush_drive(folder: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(File::open(folder)?)?;
    // On FAT, only this empties the drive's own cache.
    flush_folder(folder)
}

/// On Linux, drops a file from the page cache, so that it is next read from its drive.
pub fn forget_cached(file: &Path) -> io::Result<()> {
    let _file = File::open(file)?;
    #[cfg(target_os = "linux")]
    {
        // Only pages that the drive has can be dropped.
        _file.sync_data()?;
        rustix::fs::fadvise(&_file, 0, None, rustix::fs::Advice::DontNeed)?;
    }
    Ok(())
}

/// Removes a file, if it is there.
pub fn remove(file: &Path) -> io::Result<()> {
    fs::remove_file(file).or_else(|error| (error.kind() == io::ErrorKind::NotFound).ok_or(error))
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::MetadataExt;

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
}
