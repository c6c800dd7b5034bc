//! An office's or a station's secret.

use std::io;
use std::path::{Path, PathBuf};

use age::pq::Identity;
use age::secrecy::ExposeSecret;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};

use super::SealError;

/// What a signature is for, so that one kind of file cannot pass for another.
#[derive(Clone, Copy, Debug)]
pub enum Signed {
    /// An [enrolment](super::Enrolment).
    Enrolment,
    /// A model pack.
    Pack,
    /// The list of open referrals.
    Referrals,
}

impl Signed {
    /// Where a file's signature is kept.
    pub fn file_beside(file: &Path) -> PathBuf {
        file.with_added_extension("signature")
    }

    fn digest(self, bytes: &[u8]) -> [u8; 32] {
        let context = match self {
            Self::Enrolment => "Fovea 2027 signed enrolment",
            Self::Pack => "Fovea 2027 signed pack",
            Self::Referrals => "Fovea 2027 signed referrals",
        };
        blake3::derive_key(context, bytes)
    }

    pub(super) fn is_by(self, signer: &str, bytes: &[u8], signature: &str) -> bool {
        let check = || {
            let [signer, signature] =
                [signer, signature].map(|text| BASE64_STANDARD.decode(text.trim()).ok());
            let signer = VerifyingKey::try_from(&signer?[..]).ok()?;
            let signature = Signature::from_slice(&signature?).ok()?;
            signer.verify_strict(&self.digest(bytes), &signature).ok()
        };
        check().is_some()
    }
}

/// An age identity. The key that signs is derived from it, so there is one secret to keep.
#[derive(Clone)]
pub struct Key(pub(super) Identity);

impl Key {
    /// A new random key.
    pub fn generate() -> Self {
        Self(Identity::generate())
    }

    /// Finds the key among the other words of a text.
    pub fn parse(text: &str) -> Result<Self, SealError> {
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
        let mut keys = words.filter_map(|word| word.to_ascii_uppercase().parse().ok());
        keys.next().map(Self).ok_or(SealError::NoKey)
    }

    /// Reads a file that holds a key.
    pub fn open(path: &Path) -> io::Result<Self> {
        let bytes = fovea_screening::capture::read_file(path).map_err(io::Error::other)?;
        let text = fovea_common::spreadsheet::text(bytes).unwrap_or_default();
        Ok(Self::parse(&text)?)
    }

    /// The secret as a line of text.
    pub fn secret(&self) -> String {
        self.0.to_string().expose_secret().into()
    }

    /// The public key to which files are sealed for this one to open.
    pub fn recipient(&self) -> String {
        self.0.to_public().to_string()
    }

    /// A signature, as a line of text.
    pub fn sign(&self, kind: Signed, bytes: &[u8]) -> String {
        BASE64_STANDARD.encode(self.signing_key().sign(&kind.digest(bytes)).to_bytes())
    }

    pub(super) fn signer(&self) -> String {
        BASE64_STANDARD.encode(self.signing_key().verifying_key())
    }

    fn signing_key(&self) -> SigningKey {
        let secret = self.0.to_string();
        blake3::derive_key("Fovea 2027 signing key", secret.expose_secret().as_bytes()).into()
    }
}

impl std::fmt::Debug for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Key")
    }
}
