//! The kept photographs: each camera file as it came, a small cropped preview, and for a
//! referral the preview with its evidence marked.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fovea_common::files::{create_private_folder, forget_cached, private_file, write_durably};

use super::Digest;
use super::seal::{ENDING, Seal, sealed_name};

pub(super) const FOLDER: &str = "photographs";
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
pub struct Photographs(PathBuf, Option<Arc<Seal>>);

/// A photograph's path within the data folder.
pub(super) fn name(content: Digest, extension: &str) -> PathBuf {
    let hash = content.to_string();
    format!("{FOLDER}/{}/{hash}.{extension}", &hash[..2]).into()
}

/// The content of the camera's file that a kept file is, or was made from.
pub(super) fn content_of(path: &Path) -> Option<Digest> {
    Digest::parse(path.file_prefix()?.to_str()?)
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
        Self(folder.to_owned(), None)
    }

    /// Those in a backup, which may be sealed.
    pub(super) fn sealed(folder: &Path, seal: Option<Seal>) -> Self {
        Self(folder.to_owned(), seal.map(Arc::new))
    }

    pub(super) fn folder(&self) -> &Path {
        &self.0
    }

    pub(super) fn is_sealed(&self) -> bool {
        self.1.is_some()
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
        (self.paths()).filter_map(|path| Some((Digest::parse(path.file_stem()?.to_str()?)?, path)))
    }

    /// The name of each file, as it is when it is not sealed.
    #[doc(hidden)]
    pub fn names(&self) -> HashSet<OsString> {
        let name = |path: PathBuf| Some(self.plain_name(&path)?.file_name()?.to_owned());
        self.paths().filter_map(name).collect()
    }

    /// `None` for a file that is sealed where the rest are not, or the other way round.
    pub(super) fn plain_name(&self, path: &Path) -> Option<PathBuf> {
        match (self.is_sealed(), path.extension() == Some(ENDING.as_ref())) {
            (true, true) => Some(path.with_extension("")),
            (false, false) => Some(path.into()),
            _ => None,
        }
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let files = walkdir::WalkDir::new(self.0.join(FOLDER)).into_iter();
        files.flatten().map(|file| file.into_path())
    }

    /// Whether a file is there, sealed or not, by its path within the data folder.
    pub(super) fn has(&self, name: &Path) -> bool {
        self.0.join(name).exists() || sealed_name(&self.0.join(name)).exists()
    }

    /// Whether the drive itself, and not only the memory in front of it, has these bytes in a file.
    pub(super) fn holds(&self, name: &Path, bytes: &[u8]) -> bool {
        forget_cached(&self.path(name)).is_ok()
            && (self.read(name)).is_ok_and(|copy| copy.as_deref() == Some(bytes))
    }

    /// Reads a file by its path within the data folder; `None` if it is not there.
    pub(super) fn read(&self, name: &Path) -> io::Result<Option<Vec<u8>>> {
        let read = || {
            let Some(seal) = &self.1 else {
                return std::fs::read(self.path(name));
            };
            let mut bytes = Vec::new();
            seal.open(&self.path(name))?.read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        match read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some),
        }
    }

    /// Writes a file without waiting for the drive, which the caller must then flush.
    pub(super) fn write_unflushed(&self, name: &Path, bytes: &[u8]) -> io::Result<()> {
        self.fill(
            private_file().truncate(true).open(self.place(name)?)?,
            bytes,
        )
    }

    pub(super) fn write(&self, name: &Path, bytes: &[u8]) -> io::Result<()> {
        write_durably(&self.place(name)?, |file| self.fill(file, bytes))
    }

    fn fill(&self, mut file: impl Write, bytes: &[u8]) -> io::Result<()> {
        match &self.1 {
            Some(seal) => seal.wrap(file, |file| file.write_all(bytes)),
            None => file.write_all(bytes),
        }
    }

    fn path(&self, name: &Path) -> PathBuf {
        match self.1 {
            Some(_) => sealed_name(&self.0.join(name)),
            None => self.0.join(name),
        }
    }

    /// A file's whole path, in a folder that exists.
    fn place(&self, name: &Path) -> io::Result<PathBuf> {
        let path = self.path(name);
        create_private_folder(path.parent().unwrap_or(&self.0))?;
        Ok(path)
    }
}
