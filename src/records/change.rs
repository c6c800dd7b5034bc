//! Everything that can happen to the records.

use std::collections::BTreeSet;

use fovea_screening::triage::Urgency;
use fovea_screening::{Eye, Screening};
use serde::Serialize;
use uuid::Uuid;

use super::{Clues, Description, Digest, Doubt, Study};

/// A screened file.
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    /// The hash of the file.
    pub content: Digest,
    /// The extension of the kept copy, if the file could be read.
    pub extension: Option<&'static str>,
    /// The result, with the patient and eye that the file names.
    pub screening: Screening,
    /// The camera's folder for this patient.
    pub study: Option<Study>,
    /// Whether the file is DICOM.
    pub is_dicom: bool,
    /// A tiny copy of the picture, by which its twin in another format is known.
    pub fingerprint: Option<Vec<u8>>,
    /// What it says of whose it is.
    pub clues: Clues,
}

/// Why a picture was not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    /// The same bytes have been screened before.
    Duplicate,
    /// The same shot has been screened in another format.
    SameShot,
    /// A red-free or grey copy.
    NotColour,
    /// A camera's raw file.
    Raw,
}

/// Who made a correction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    /// The health worker.
    Worker,
    /// A second file of the same shot, which names the patient or eye better.
    Camera,
    /// The station, when later evidence bears on an earlier photograph.
    Station,
    /// The programme's roster, which gives details by the patient's ID.
    Roster,
}

/// An alteration of something already stored. The records keep the old value too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Correction {
    /// This photograph shows this eye.
    Eye(u32, Eye),
    /// This photograph belongs to this visit, or to none that is known.
    Move(u32, Option<u32>),
    /// Whether this visit's patient lacks this eye.
    Absent(u32, Eye, bool),
    /// Whether, and how soon, this visit's patient is referred whatever the photographs show.
    ReferAnyway(u32, Option<Urgency>),
    /// This visit's patient has this ID.
    Name(u32, String),
    /// This visit's ID has gone with its patient to another visit.
    Unname(u32),
}

/// One step in the open day.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// A visit begins.
    OpenVisit {
        /// Its number.
        visit: u32,
        /// Its UUID.
        id: Uuid,
        /// The patient's ID.
        patient: Option<String>,
        /// The camera's folder.
        study: Option<Study>,
    },
    /// A photograph has been screened.
    AddPhoto {
        /// Its number.
        photo: u32,
        /// Its visit, if known.
        visit: Option<u32>,
        /// The file and its result.
        capture: Box<Capture>,
    },
    /// A file has turned out to be the same shot as a stored photograph.
    AddTwin {
        /// The stored photograph.
        photo: u32,
        /// The hash of the file.
        content: Digest,
        /// What the two files together say of whose it is.
        clues: Clues,
    },
    /// A picture has arrived that is not used.
    AddSkip {
        /// What tells it from any other.
        content: Digest,
        /// Why.
        why: Skip,
        /// Its file, and the reason in words.
        screening: Box<Screening>,
    },
    /// The worker is asked whose this photograph is.
    Ask(u32, Doubt),
    /// This visit cannot be cleared until it is known whose these photographs are.
    Hold(u32, BTreeSet<u32>),
    /// A photograph has been screened again.
    AddOpinion {
        /// The photograph.
        photo: u32,
        /// The new result.
        screening: Box<Screening>,
        /// Whether it replaces the old one.
        stands: bool,
    },
    /// Something is put right.
    Correct(Correction, Author),
    /// This visit has these details now. Each that is new or altered is noted as a correction.
    Describe(u32, Description, Author),
    /// The day ends and the next begins.
    CloseDay,
}
