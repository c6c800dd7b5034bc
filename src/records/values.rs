//! The small values that records are made of, and their stored forms.

use jiff::ZonedDateTime;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde::de::value::StrDeserializer;

/// A BLAKE3 hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest(blake3::Hash);

impl Digest {
    /// The hash of some bytes, as `b3sum` gives it.
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes))
    }

    /// Reads the hexadecimal form.
    pub fn parse(hex: &str) -> Option<Self> {
        blake3::Hash::from_hex(hex).ok().map(Self)
    }

    /// A hash of this and more.
    #[doc(hidden)]
    pub fn and(self, bytes: &[u8]) -> Self {
        Self(blake3::keyed_hash(self.0.as_bytes(), bytes))
    }

    /// A UUID that is as random as what was hashed.
    #[doc(hidden)]
    pub fn to_uuid(self) -> uuid::Uuid {
        let bytes = std::array::from_fn(|at| self.0.as_bytes()[at]);
        uuid::Builder::from_random_bytes(bytes).into_uuid()
    }
}

impl std::fmt::Display for Digest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl ToSql for Digest {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        self.0.as_bytes().to_sql(target)
    }
}

impl FromSql for Digest {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        <[u8; 32]>::column_result(value).map(|bytes| Self(bytes.into()))
    }
}

/// When a record was made, as far as the station knew.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Local time in RFC 3339, to the second.
    pub time: String,
    /// Whether the clock had been set.
    pub clock_set: bool,
}

impl Stamp {
    /// A stamp for `time`.
    pub fn new(time: &ZonedDateTime, clock_set: bool) -> Self {
        Self {
            time: time.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
            clock_set,
        }
    }

    /// The local date, if the clock had been set.
    pub fn date(&self) -> Option<&str> {
        self.time.split('T').next().filter(|_| self.clock_set)
    }
}

/// A plain enum stored as its [word](fovea_common::word).
pub(super) struct Word<T>(pub T);

impl<T: DeserializeOwned> Word<T> {
    pub(super) fn parse(word: &str) -> FromSqlResult<T> {
        T::deserialize(StrDeserializer::<serde::de::value::Error>::new(word))
            .map_err(FromSqlError::other)
    }
}

impl<T: DeserializeOwned> FromSql for Word<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Self::parse(value.as_str()?).map(Self)
    }
}

/// A value stored as JSON text.
pub(super) struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .to_sql(target)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?)
            .map(Self)
            .map_err(FromSqlError::other)
    }
}
