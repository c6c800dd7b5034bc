//! The pack that a station uses: one installed in its data folder, or else the built-in one.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use fovea_common::files::{create_private_folder, write_durably};
use fovea_records::seal::{Enrolment, Signed};
use fovea_screening::capture::read_file;
use fovea_screening::model::{Pack, PackError};

use super::{Config, self_test};

impl Config {
    /// The installed pack's file, unless the station uses the built-in pack.
    pub fn installed_pack(&self) -> Option<PathBuf> {
        // One that is there and cannot be read must stop the station, not change its model.
        Some(self.pack_path()).filter(|path| {
            !matches!(path.symlink_metadata(), Err(error) if error.kind() == ErrorKind::NotFound)
        })
    }

    /// Opens the station's pack, or another `instead`.
    pub fn pack(&self, instead: Option<&Path>) -> Result<Pack, PackError> {
        (instead.map(PathBuf::from).or(self.installed_pack()))
            .map_or_else(Pack::embedded, |path| Pack::open(&path))
    }

    /// The one pack at the top of the USB stick.
    pub fn pack_on_stick(&self) -> anyhow::Result<PathBuf> {
        let stick = self.stick.display();
        let is_pack = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            // A Mac leaves a `._` file beside each that it copies.
            !name.starts_with('.') && name.to_ascii_lowercase().ends_with(".fovea")
        };
        let entries = fs::read_dir(&self.stick).into_iter().flatten().flatten();
        let mut packs: Vec<_> = entries.map(|entry| entry.path()).filter(is_pack).collect();
        match packs.len() {
            0 => bail!("there is no .fovea file in {stick}: put in the stick named FOVEA"),
            1 => Ok(packs.remove(0)),
            count => bail!("there are {count} packs in {stick}: name the one to install"),
        }
    }

    /// Verifies and tries a pack, and only then makes it the station's from its next start.
    pub fn install_pack(&self, file: &Path) -> anyhow::Result<Pack> {
        self.check_user()?;
        // Read once, so that what is installed is what was tried even if the stick is failing.
        let bytes = read_file(file).with_context(|| file.display().to_string())?;
        if let Some(office) = Enrolment::of_station(&self.data)? {
            let path = Signed::file_beside(file);
            let signature = fs::read_to_string(&path).with_context(|| {
                format!(
                    "this station installs only packs that its office has signed, \
                     and needs the signature {}",
                    path.display()
                )
            })?;
            (office.check(Signed::Pack, &bytes, &signature))
                .with_context(|| file.display().to_string())?;
        }
        let pack = Pack::from_bytes(&file.display().to_string(), bytes.clone().into())?;
        check_is_for_patients(&pack)?;
        self_test::run(&pack).with_context(|| format!("{} failed its self-test", pack.id()))?;
        create_private_folder(&self.data)
            .and_then(|()| write_durably(&self.pack_path(), |copy| copy.write_all(&bytes)))
            .with_context(|| format!("cannot write {}", self.pack_path().display()))?;
        Ok(pack)
    }

    /// Goes back to the built-in pack from the station's next start.
    pub fn uninstall_pack(&self) -> anyhow::Result<Pack> {
        self.check_user()?;
        if let Some(path) = self.installed_pack() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
            File::open(&self.data)?.sync_all()?;
        }
        Ok(Pack::embedded()?)
    }

    /// Fails for anyone but the data folder's owner. The station could not read what root wrote.
    pub(super) fn check_user(&self) -> anyhow::Result<()> {
        let user = rustix::process::geteuid().as_raw();
        ensure!(
            !fs::metadata(&self.data).is_ok_and(|folder| folder.uid() != user),
            "{} belongs to another user: run this as the station's, with `sudo -u fovea`",
            self.data.display()
        );
        Ok(())
    }

    fn pack_path(&self) -> PathBuf {
        self.data.join("model.fovea")
    }
}

pub(super) fn check_is_for_patients(pack: &Pack) -> anyhow::Result<()> {
    ensure!(
        !pack.is_research(),
        "{} is a research pack, which must not be used on patients",
        pack.id()
    );
    Ok(())
}
