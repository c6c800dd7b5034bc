//! Files in the age format.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use age::pq::Recipient;
use age::{DecryptError, Decryptor, Encryptor};
use fovea_common::files::{forget_cached, private_file, remove, replace_durably};

use super::enrolment::about;
use super::{Enrolment, Key, STATION_KEY, SealError};

pub(crate) const ENDING: &str = "age";

pub(crate) fn sealed_name(path: &Path) -> PathBuf {
    path.with_added_extension(ENDING)
}

/// A key that opens files, and those to whom it seals them: itself and any others.
#[derive(Clone, Debug)]
pub struct Seal {
    key: Key,
    recipients: Vec<Recipient>,
}

impl Seal {
    /// Seals to `key` and to the [recipients](Key::recipient) in `others`.
    pub fn new(key: &Key, others: &[String]) -> Result<Self, SealError> {
        let others = others.iter().map(|text| text.parse());
        let recipients = others.chain([Ok(key.0.to_public())]);
        Ok(Self {
            recipients: (recipients.collect::<Result<_, _>>()).or(Err(SealError::Altered))?,
            key: key.clone(),
        })
    }

    /// The seal of the station with this data folder, if it is enrolled.
    pub fn of_station(data: &Path) -> io::Result<Option<Self>> {
        let Some(enrolment) = Enrolment::of_station(data)? else {
            return Ok(None);
        };
        let path = data.join(STATION_KEY);
        let key = Key::open(&path).map_err(|error| about(&path, error))?;
        Ok(Some(Self::new(&key, &[enrolment.recipient])?))
    }

    /// Seals what `write` gives into `out`.
    pub(crate) fn wrap<E: From<io::Error>>(
        &self,
        out: impl Write,
        write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
    ) -> Result<(), E> {
        let recipients = self.recipients.iter().map(|recipient| recipient as _);
        let encryptor = Encryptor::with_recipients(recipients).map_err(io::Error::other)?;
        let mut sealed = encryptor.wrap_output(BufWriter::new(out))?;
        write(&mut sealed)?;
        Ok(sealed.finish()?.flush()?)
    }

    /// Seals a file, which takes the place of any other only once its drive gives it back whole.
    pub fn write<E: From<io::Error>>(
        &self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
    ) -> Result<(), E> {
        replace_durably(path, |draft| {
            self.wrap(private_file().open(draft)?, write)?;
            forget_cached(draft)?;
            io::copy(&mut self.open(draft)?, &mut io::sink())?;
            Ok(())
        })
    }

    /// The contents of a sealed file. Reading fails at the first part that has been altered.
    pub fn open(&self, path: &Path) -> io::Result<impl Read + use<>> {
        let opened = Decryptor::new_buffered(BufReader::new(File::open(path)?))
            .and_then(|file| file.decrypt([&self.key.0 as _].into_iter()));
        match opened {
            Ok(contents) => Ok(Checked(contents)),
            Err(DecryptError::NoMatchingKeys) => Err(SealError::Foreign.into()),
            Err(DecryptError::Io(error)) if error.raw_os_error().is_some() => Err(error),
            Err(_) => Err(SealError::Altered.into()),
        }
    }

    /// Seals each chosen file under `folder` that was written before the station was enrolled.
    pub fn seal_in_place(&self, folder: &Path, is_chosen: fn(&Path) -> bool) -> io::Result<()> {
        let files = walkdir::WalkDir::new(folder).into_iter().flatten();
        let files = files.filter(|file| file.file_type().is_file());
        for path in Vec::from_iter(files.map(|file| file.into_path())) {
            if path.extension().is_none_or(|ending| ending != ENDING) && is_chosen(&path) {
                // One that is there already may be of an earlier enrolment, or of other contents.
                let turns = (2..).map(|turn| path.with_added_extension(format!("{turn}.{ENDING}")));
                let mut names = [sealed_name(&path)].into_iter().chain(turns);
                let name = names.find(|name| !name.exists() || self.holds(name, &path));
                if let Some(name) = name.filter(|name| !name.exists()) {
                    self.write(&name, |out| {
                        io::copy(&mut File::open(&path)?, out).map(drop)
                    })?;
                }
                remove(&path)?;
            }
        }
        Ok(())
    }

    fn holds(&self, sealed: &Path, plain: &Path) -> bool {
        let hash = |contents: &mut dyn Read| {
            io::Result::Ok(blake3::Hasher::new().update_reader(contents)?.finalize())
        };
        let compare = || {
            let sealed = hash(&mut self.open(sealed)?)?;
            io::Result::Ok(sealed == hash(&mut File::open(plain)?)?)
        };
        compare().unwrap_or(false)
    }
}

/// Puts age's errors into plain words.
struct Checked<R>(R);

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0
            .read(buffer)
            .map_err(|error| match error.raw_os_error() {
                Some(_) => error,
                None => SealError::Altered.into(),
            })
    }
}
