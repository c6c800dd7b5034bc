//! Which study a camera's folder is, since its name is used again once the card is erased.

use std::path::Path;

use fovea_records::{Digest, Study};
use fovea_screening::capture::read_file;

use super::file::{Kind, State};
use super::names;
use super::processor::Processor;
use super::source::{IntakeError, Source};

impl Processor {
    /// A study folder is the same study only while it holds a picture known to be of that study,
    /// and none of that study's names has been used again.
    pub(super) fn study(
        &self,
        source: &Source,
        content: Digest,
    ) -> Result<Option<Study>, IntakeError> {
        let Some(name) = names::study_name(&self.patterns, source.relative) else {
            return Ok(None);
        };
        let study = |key| {
            Ok(Some(Study {
                key,
                name: Some(name),
            }))
        };
        let folder = source.path.parent().unwrap_or(source.path);
        if let Some(archive) = source.archive {
            return study(archive.and(folder.as_os_str().as_encoded_bytes()));
        }
        let siblings = match folder.read_dir() {
            Ok(siblings) => siblings,
            // It was read into memory earlier, and its folder has gone since.
            Err(_) if source.state.is_none() => return study(content),
            Err(error) => return Err(IntakeError::Camera(error)),
        };
        let mut latest = None;
        for sibling in siblings {
            if let Some(content) = self.content_of(&sibling.map_err(IntakeError::Camera)?.path())? {
                let known = [latest, self.store.study_of(content)?];
                latest = known.into_iter().flatten().max_by_key(|(photo, _)| *photo);
            }
        }
        match latest {
            Some((_, key))
                if !self
                    .store
                    .study_has_file(key, &source.path.to_string_lossy())? =>
            {
                study(key)
            }
            _ => study(content),
        }
    }

    /// A folder that is copied again has new times, so its pictures are known only by their bytes.
    fn content_of(&self, path: &Path) -> Result<Option<Digest>, IntakeError> {
        let Ok(sample) = State::of(path).and_then(|state| state.sample(path)) else {
            return Ok(None);
        };
        let read = || {
            let is_picture = Kind::of(path).is_ok_and(|kind| kind == Some(Kind::Picture));
            is_picture.then(|| read_file(path).ok().map(|bytes| Digest::of(&bytes)))?
        };
        Ok(self.store.content_of(sample)?.or_else(read))
    }
}
