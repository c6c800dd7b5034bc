//! Which eye a photograph shows.

use serde::{Deserialize, Serialize};

/// One of the patient's eyes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Eye {
    /// The patient's left eye, OS.
    Left,
    /// The patient's right eye, OD.
    Right,
}

/// What said which eye a photograph shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EyeSource {
    /// A DICOM laterality tag.
    Dicom,
    /// The file's name.
    Name,
    /// The network, from the picture alone.
    Model,
}

impl Eye {
    /// Reads `OD`, `R`, `RE`, `RIGHT`, `OS`, `L`, `LE` or `LEFT`, in any case. The left eye is also
    /// `OI`, `OE` and `OG`, as it is in Spanish, Portuguese and French.
    pub fn from_word(word: &str) -> Option<Self> {
        match word.to_ascii_uppercase().as_str() {
            "OD" | "R" | "RE" | "RIGHT" => Some(Self::Right),
            "OS" | "OI" | "OE" | "OG" | "L" | "LE" | "LEFT" => Some(Self::Left),
            _ => None,
        }
    }
}
