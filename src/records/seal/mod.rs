//! Sealing what a station writes to its programme's office, and checking what the office sends.

mod enrolment;
mod files;
mod key;

pub(crate) use enrolment::STATION_KEY;
pub use enrolment::{ENROLMENT, Enrolment};
pub use files::Seal;
pub(crate) use files::{ENDING, sealed_name};
pub use key::{Key, Signed};

/// Why a key, a signature or a sealed file is of no use.
#[derive(Debug, thiserror::Error)]
pub enum SealError {
    /// The text holds no secret key.
    #[error("it holds no whole key: the key is one line that starts with AGE-SECRET-KEY-")]
    NoKey,
    /// The file is sealed to another key.
    #[error("it is sealed to another office or station")]
    Foreign,
    /// The file is not as it was written.
    #[error("it is damaged, or has been altered")]
    Altered,
    /// The signature is not the office's.
    #[error("it was not signed by this station's office, or has been altered since")]
    Unsigned,
    /// A later release wrote the file.
    #[error("it needs a newer Fovea")]
    Newer,
}

impl SealError {
    pub(crate) fn is_foreign(error: &std::io::Error) -> bool {
        let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
        matches!(cause, Some(Self::Foreign))
    }
}

impl From<SealError> for std::io::Error {
    fn from(error: SealError) -> Self {
        Self::new(std::io::ErrorKind::InvalidData, error)
    }
}
