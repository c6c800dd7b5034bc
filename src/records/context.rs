//! What results were made with, kept so that they can be reproduced and judged later.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fovea_common::files::{create_private_folder, write_durably};
use fovea_screening::camera::{Profile, ProfileError, Profiles};
use fovea_screening::model::Expected;

use super::{Digest, Photographs, Store};

/// Every profile that a result has used, by its ID, and the latest of each camera.
const CAMERAS: &str = "cameras";
const LATEST: &str = "latest";
/// What each pack expects, by a hash of its ID.
const PACKS: &str = "packs";

#[doc(hidden)]
impl Store {
    /// The latest profile of each camera that the station has seen.
    pub fn latest_profiles(&self) -> Result<Profiles, ProfileError> {
        let path = self.profile_path(LATEST);
        match path.exists() {
            true => Profiles::open(&path),
            false => Ok(Profiles::default()),
        }
    }

    /// Keeps what [`Self::latest_profiles`] gives.
    pub fn keep_latest_profiles(&self, profiles: &Profiles) -> io::Result<()> {
        create_private_folder(&self.folder.join(CAMERAS))?;
        profiles.write(&self.profile_path(LATEST))
    }

    /// The profile with this ID, unless it is lost or damaged.
    pub fn profile(&self, id: &str) -> Option<Profile> {
        let profiles = Profiles::open(&self.profile_path(id)).ok()?;
        profiles.iter().find(|profile| profile.id() == id).cloned()
    }

    /// Keeps a profile under its ID. It is on disk when this returns.
    pub fn keep_profile(&self, profile: &Profile) -> io::Result<()> {
        let path = self.profile_path(&profile.id());
        if path.exists() {
            return Ok(());
        }
        create_private_folder(&self.folder.join(CAMERAS))?;
        Profiles::from(profile.clone()).write(&path)
    }

    /// Keeps what the pack with this ID expects.
    pub fn keep_expected(&self, model: &str, expected: &Expected) -> io::Result<()> {
        let (path, json) = (self.expected_path(model), serde_json::to_vec(expected)?);
        if path.exists() {
            return Ok(());
        }
        create_private_folder(&self.folder.join(PACKS))?;
        write_durably(&path, |file| file.write_all(&json))
    }

    pub(super) fn expected(&self, model: &str) -> Expected {
        let json = std::fs::read(self.expected_path(model)).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    fn profile_path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{CAMERAS}/{id}.json"))
    }

    fn expected_path(&self, model: &str) -> PathBuf {
        let hash = Digest::of(model.as_bytes()).to_string();
        self.folder.join(format!("{PACKS}/{hash:.12}.json"))
    }
}

impl Photographs {
    /// Each of these files, by its path within the data folder.
    pub(super) fn context_files(&self) -> impl Iterator<Item = PathBuf> {
        [CAMERAS, PACKS].into_iter().flat_map(move |folder| {
            let files = self.folder().join(folder).read_dir().into_iter().flatten();
            let names = (files.flatten()).map(move |file| Path::new(folder).join(file.file_name()));
            let paths = names.filter_map(|name| self.plain_name(&name));
            paths.filter(|path| path.extension().is_some_and(|ending| ending == "json"))
        })
    }
}
