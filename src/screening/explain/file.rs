//! Explanations as files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fovea_common::files::private_file;

use super::Explanation;
use crate::capture::encode_jpeg;

const ENDING: &str = ".evidence.jpg";
const QUALITY: u8 = 92;
/// Of each part of a name, so that the whole fits any file system.
const MOST_BYTES: usize = 96;

impl Explanation {
    /// Writes `NAME.HASH.FINDING.evidence.jpg` into a folder, for the photograph with this path
    /// and content. Cameras reuse names, so the hash keeps two patients' pictures apart.
    /// Only this user can read it.
    pub fn write(&self, folder: &Path, photograph: &Path, content: &[u8]) -> io::Result<PathBuf> {
        let stem = photograph.file_stem().unwrap_or_default().to_string_lossy();
        let [stem, finding] = [&*stem, &self.finding].map(|part| {
            let is_odd = |c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c);
            part[..part.floor_char_boundary(MOST_BYTES)].replace(is_odd, "_")
        });
        let hash = &blake3::hash(content).to_hex()[..12];
        let not = if self.positive { "" } else { "not-" };
        let path = folder.join(format!("{stem}.{hash}.{not}{finding}{ENDING}"));
        // An earlier file of this name would keep its own permissions.
        let _ = std::fs::remove_file(&path);
        let file = private_file().truncate(true).open(&path);
        match file.and_then(|mut file| file.write_all(&encode_jpeg(&self.picture, QUALITY))) {
            Ok(()) => Ok(path),
            Err(error) => Err(io::Error::new(
                error.kind(),
                format!("cannot write {}: {error}", path.display()),
            )),
        }
    }
}

/// Whether a file is named as [`Explanation::write`] names them.
#[doc(hidden)]
pub fn is_explanation(path: &Path) -> bool {
    path.as_os_str()
        .as_encoded_bytes()
        .ends_with(ENDING.as_bytes())
}
