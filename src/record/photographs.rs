//! The kept photographs: each camera file as it came, and a small cropped preview.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fovea_board::storage::{create_private_folder, write_durably};

use super::Digest;

const PREVIEW: &str = "preview.jpg";

/// The photographs in a data folder, named by content so that no name tells whose they are.
#[derive(Clone, Debug)]
pub struct Photographs(PathBuf);

/// A photograph's path within the data folder.
pub(super) fn name(content: Digest, extension: &str) -> PathBuf {
    let hash = content.to_string();
    format!("photographs/{}/{hash}.{extension}", &hash[..2]).into()
}

pub(super) fn preview_name(content: Digest) -> PathBuf {
    name(content, PREVIEW)
}

impl Photographs {
    /// The photographs in this data folder.
    pub fn within(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    /// Keeps a camera's file. It is on disk when this returns.
    pub fn keep(&self, content: Digest, extension: &str, bytes: &[u8]) -> io::Result<()> {
        self.write(&name(content, extension), bytes)
    }

    /// Keeps the JPEG preview of a camera's file.
    pub fn keep_preview(&self, content: Digest, jpeg: &[u8]) -> io::Result<()> {
        self.write(&preview_name(content), jpeg)
    }

    /// The JPEG preview, unless the file gave no picture or has been purged.
    pub fn preview(&self, content: Digest) -> Option<Vec<u8>> {
        std::fs::read(self.0.join(preview_name(content))).ok()
    }

    /// Reads a file by its path within the data folder; `None` if it is not there.
    pub(super) fn read(&self, name: &Path) -> io::Result<Option<Vec<u8>>> {
        match std::fs::read(self.0.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some),
        }
    }

    pub(super) fn write(&self, name: &Path, bytes: &[u8]) -> io::Result<()> {
        let path = self.0.join(name);
        create_private_folder(path.parent().unwrap_or(&self.0))?;
        write_durably(&path, |file| file.write_all(bytes))
    }
}
