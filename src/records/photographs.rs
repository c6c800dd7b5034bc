//! The kept photographs: each camera file as it came, a small cropped preview, and for a
//! referral the preview with its evidence marked.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fovea_common::files::{create_private_folder, forget_cached, private_file, write_durably};

use super::Digest;

/// Apart from the photographs, so that no backup takes them.
const SIGNATURES: &str = "vessels";
const PREVIEW: &str = "preview.jpg";
const MARKED: &str = "marked.jpg";

/// A photograph to be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Picture {
    /// The hash of the camera's file.
    pub content: Digest,
    /// Whether to mark the evidence for its referral, where that was kept.
    pub is_marked: bool,
}

impl From<Digest> for Picture {
    fn from(content: Digest) -> Self {
        Self {
            content,
            is_marked: false,
        }
    }
}

/// The photographs in a data folder, named by content so that no name tells whose they are.
#[derive(Clone, Debug)]
pub struct Photographs(PathBuf);

/// A photograph's path within the data folder.
pub(super) fn name(content: Digest, extension: &str) -> PathBuf {
    let hash = content.to_string();
    format!("photographs/{}/{hash}.{extension}", &hash[..2]).into()
}

/// The paths of the pictures that may have been made from a camera's file.
pub(super) fn preview_names(content: Digest) -> [PathBuf; 2] {
    [PREVIEW, MARKED].map(|extension| name(content, extension))
}

/// The path of a photograph's vessel signature.
pub(super) fn signature_name(content: Digest) -> PathBuf {
    Path::new(SIGNATURES).join(content.to_string())
}

impl Photographs {
    /// The photographs in this data folder.
    pub fn within(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    /// Keeps a camera's file. It is on disk when this returns.
    #[doc(hidden)]
    pub fn keep(&self, content: Digest, extension: &str, bytes: &[u8]) -> io::Result<()> {
        self.write(&name(content, extension), bytes)
    }

    /// Keeps the JPEG preview of a camera's file.
    #[doc(hidden)]
    pub fn keep_preview(&self, content: Digest, jpeg: &[u8]) -> io::Result<()> {
        self.write(&name(content, PREVIEW), jpeg)
    }

    /// Keeps the JPEG preview with the evidence for a referral marked, in place of any earlier one.
    #[doc(hidden)]
    pub fn keep_marked(&self, content: Digest, jpeg: &[u8]) -> io::Result<()> {
        self.write(&name(content, MARKED), jpeg)
    }

    /// What [`Self::keep_marked`] kept, unless it has been purged.
    pub fn marked(&self, content: Digest) -> Option<Vec<u8>> {
        std::fs::read(self.0.join(name(content, MARKED))).ok()
    }

    /// The JPEG preview, unless the file gave no picture or has been purged.
    pub fn preview(&self, picture: impl Into<Picture>) -> Option<Vec<u8>> {
        let Picture { content, is_marked } = picture.into();
        let marked = is_marked.then(|| self.marked(content)).flatten();
        marked.or_else(|| std::fs::read(self.0.join(name(content, PREVIEW))).ok())
    }

    /// Keeps a vessel signature until the day is closed. One that is lost can be made again.
    #[doc(hidden)]
    pub fn keep_signature(&self, content: Digest, bytes: &[u8]) {
        if let Err(error) = self.write_unflushed(&signature_name(content), bytes) {
            log::warn!("cannot keep a vessel signature: {error}");
        }
    }

    /// What [`Self::keep_signature`] kept.
    #[doc(hidden)]
    pub fn signature(&self, content: Digest) -> Option<Vec<u8>> {
        std::fs::read(self.0.join(signature_name(content))).ok()
    }

    /// Deletes every signature.
    pub(super) fn forget_signatures(&self) {
        match std::fs::remove_dir_all(self.0.join(SIGNATURES)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                log::warn!("cannot delete the vessel signatures: {error}")
            }
            _ => {}
        }
    }

    /// Each camera file that is kept, with the content that its name gives.
    pub fn originals(&self) -> impl Iterator<Item = (Digest, PathBuf)> + use<> {
        let files = walkdir::WalkDir::new(self.0.join("photographs")).into_iter();
        files.flatten().filter_map(|file| {
            let content = Digest::parse(file.path().file_stem()?.to_str()?)?;
            Some((content, file.into_path()))
        })
    }

    /// Whether a file is there, by its path within the data folder.
    pub(super) fn has(&self, name: &Path) -> bool {
        self.0.join(name).exists()
    }

    /// Whether the drive itself, and not only the memory in front of it, has these bytes in a file.
    pub(super) fn holds(&self, name: &Path, bytes: &[u8]) -> bool {
        let path = self.0.join(name);
        forget_cached(&path).is_ok() && std::fs::read(path).is_ok_and(|copy| copy == bytes)
    }

    /// Reads a file by its path within the data folder; `None` if it is not there.
    pub(super) fn read(&self, name: &Path) -> io::Result<Option<Vec<u8>>> {
        match std::fs::read(self.0.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some),
        }
    }

    /// Writes a file without waiting for the drive, which the caller must then flush.
    pub(super) fn write_unflushed(&self, name: &Path, bytes: &[u8]) -> io::Result<()> {
        let path = self.place(name)?;
        private_file().truncate(true).open(path)?.write_all(bytes)
    }

    fn write(&self, name: &Path, bytes: &[u8]) -> io::Result<()> {
        write_durably(&self.place(name)?, |file| file.write_all(bytes))
    }

    /// A file's whole path, in a folder that exists.
    fn place(&self, name: &Path) -> io::Result<PathBuf> {
        let path = self.0.join(name);
        create_private_folder(path.parent().unwrap_or(&self.0))?;
        Ok(path)
    }
}
