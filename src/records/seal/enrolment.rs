//! The office's public keys, and a station's place in its programme.

use std::io::{self, Write};
use std::path::Path;

use fovea_common::files::{create_private_folder, remove, write_durably};
use fovea_screening::capture::read_file;
use serde::{Deserialize, Serialize};

use super::{Key, SealError, Signed};

/// The enrolment's name, on a stick and in a data folder.
pub const ENROLMENT: &str = "fovea-enrolment.json";
/// With it a station reads its own backups back, and the office's list of referrals.
pub(crate) const STATION_KEY: &str = "station.key";
const FORMAT: u32 = 1;

/// What a station knows of its office. Nothing in it is secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Enrolment {
    format: u32,
    pub(super) recipient: String,
    signer: String,
    /// Of the recipient: all that was sealed to a damaged one would be lost.
    signature: String,
}

impl Enrolment {
    /// The enrolment to the office that has this key.
    pub fn to(office: &Key) -> Self {
        let recipient = office.recipient();
        Self {
            format: FORMAT,
            signer: office.signer(),
            signature: office.sign(Signed::Enrolment, recipient.as_bytes()),
            recipient,
        }
    }

    /// Reads and checks an enrolment's file.
    pub fn open(path: &Path) -> io::Result<Self> {
        let bytes = read_file(path).map_err(io::Error::other)?;
        let enrolment: Self = serde_json::from_slice(&bytes).or(Err(SealError::Altered))?;
        if enrolment.format > FORMAT {
            return Err(SealError::Newer.into());
        }
        let recipient = enrolment.recipient.as_bytes();
        (enrolment.check(Signed::Enrolment, recipient, &enrolment.signature))
            .or(Err(SealError::Altered))?;
        Ok(enrolment)
    }

    /// Writes its file.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        write_durably(path, |file| Ok(serde_json::to_writer_pretty(file, self)?))
    }

    /// The enrolment of the station with this data folder. One that cannot be read is an error,
    /// so that a fault never unseals a station.
    pub fn of_station(data: &Path) -> io::Result<Option<Self>> {
        let path = data.join(ENROLMENT);
        let open = || Self::open(&path).map_err(|error| about(&path, error));
        path.try_exists()?.then(open).transpose()
    }

    /// Enrols the station with this data folder. It keeps its own key if it has one.
    pub fn enrol(&self, data: &Path) -> io::Result<()> {
        create_private_folder(data)?;
        let key = data.join(STATION_KEY);
        if Key::open(&key).is_err() {
            write_durably(&key, |file| writeln!(file, "{}", Key::generate().secret()))?;
        }
        match Self::of_station(data).ok().flatten().as_ref() == Some(self) {
            true => Ok(()),
            false => self.write(&data.join(ENROLMENT)),
        }
    }

    /// Ends a station's enrolment.
    pub(crate) fn leave(data: &Path) -> io::Result<()> {
        remove(&data.join(ENROLMENT))?;
        remove(&data.join(STATION_KEY))
    }

    /// A name for the office, short enough to compare by eye.
    pub fn office(&self) -> String {
        let hash = blake3::hash(self.signer.as_bytes()).to_hex();
        format!("{}-{}-{}", &hash[..4], &hash[4..8], &hash[8..12])
    }

    /// Fails unless the office signed these bytes.
    pub fn check(&self, kind: Signed, bytes: &[u8], signature: &str) -> Result<(), SealError> {
        (kind.is_by(&self.signer, bytes, signature).then_some(())).ok_or(SealError::Unsigned)
    }
}

pub(super) fn about(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
