//! What a file and its picture say of whose they are, and why that may not be enough.

use fovea_screening::Eye;
use fovea_screening::vessels::Matches;
use serde::{Deserialize, Serialize};

use super::Digest;

/// The evidence of identity that comes with a photograph.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Clues {
    /// The ID in its DICOM tags or its path.
    pub id: Option<String>,
    /// Whether that could as well be a camera's or a village's name.
    pub is_weak: bool,
    /// Whether its tags, name and folder give different IDs.
    pub is_disputed: bool,
    /// A hash of the patient's name in its DICOM tags.
    pub person: Option<String>,
    /// Its folder within the watched one.
    pub folder: String,
    /// Its file's name, without the extension.
    pub stem: String,
    /// Its file's time in Unix seconds, by whatever clock wrote it.
    pub written: Option<i64>,
    /// The eye that the network sees, whatever the name says.
    pub seen_eye: Option<Eye>,
    /// Whether its vessels are plain enough that a failure to match means another eye.
    pub is_distinct: bool,
    /// The earlier photographs of its retina.
    pub retina: Matches,
}

/// Why the worker is asked whose a photograph is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// Nothing says surely whose it is.
    NoPatient,
    /// The scanned ID, its tags, its name or its folder disagree.
    Conflict,
    /// It was written at another time than it arrived, or than the patient's other photographs.
    Late,
    /// The patient already has another retina on that side.
    OtherEye,
    /// Its retina has been seen today under someone else.
    SeenBefore,
}

/// Whether two IDs are one. A worker, a scanner and a camera may each use another letter case.
#[doc(hidden)]
pub fn is_same_id(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|id| id.chars().flat_map(char::to_lowercase));
    one.eq(other)
}

/// Whether an ID may be expected to mean the same person on another day. A short one is likely to
/// be a place in a queue.
#[doc(hidden)]
pub fn is_lasting_id(id: &str) -> bool {
    id.chars().filter(|letter| letter.is_alphanumeric()).count() >= 4
}

/// A file's name cannot hold every mark that an ID can, so marks are left out of a comparison.
#[doc(hidden)]
pub fn words(text: &str) -> Vec<String> {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// A folder in which a camera keeps one patient's photographs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Study {
    /// Tells it from an earlier folder of the same name.
    pub key: Digest,
    /// What the camera calls it, unless that may be a person's name.
    pub name: Option<String>,
}
