//! What the office needs to know of a visit.

use std::collections::BTreeSet;

use fovea_common::word;
use fovea_records::{CaptureRecord, Details, Digest, EyeOutcome, Outcome, VisitRecord};
use fovea_screening::triage::{Finding, Urgency};
use jiff::civil::Date;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// The name of the model in the demo's records.
pub const SYNTHETIC: &str = "synthetic";

/// What the station told the patient. More is graver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    #[default]
    NoReferral,
    Incomplete,
    Routine,
    Urgent,
}

impl Answer {
    pub fn referral(self) -> Option<Urgency> {
        match self {
            Self::Urgent => Some(Urgency::Urgent),
            Self::Routine => Some(Urgency::Routine),
            Self::NoReferral | Self::Incomplete => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    pub id: Uuid,
    /// The station's name.
    pub station: String,
    /// Which of the station's [copies](Office::copies) has it.
    pub copy: usize,
    pub number: u32,
    pub day: u32,
    pub is_closed: bool,
    /// A neighbouring visit's, if the clock was not set.
    pub date: Date,
    pub is_dated: bool,
    /// The time of day, which orders a person's visits on one date.
    pub time: String,
    pub patient: Option<String>,
    pub predates_codes: bool,
    /// A hash of the name in the camera's files.
    pub name: Option<String>,
    pub details: Details,
    pub answer: Answer,
    /// Why the patient is referred: findings, or else the grounds.
    pub reasons: BTreeSet<String>,
    /// Whether an eye was photographed and could not be read.
    pub is_ungradable: bool,
    pub camera: Option<String>,
    /// Names the visit with the photographs that it now has, if it has any.
    pub case: Option<String>,
    /// If this is no visit but a referred photograph that nobody has claimed, whose it may be.
    pub unclaimed: Option<String>,
}

impl Visit {
    pub fn of(record: VisitRecord, copy: usize, camera: Option<String>) -> Self {
        let (visit, outcome) = (&record.visit, record.visit.outcome());
        let referred = (visit.photos.iter()).filter(|photo| photo.answer.referral().is_some());
        let signs = referred.flat_map(|photo| &photo.answer.signs);
        let signs = signs.filter(|sign| Finding::REFERABLE.contains(sign));
        let mut reasons = BTreeSet::from_iter(signs.map(|sign| sign.words().to_owned()));
        if let Some(grounds) = outcome.referral().1.filter(|_| reasons.is_empty()) {
            reasons.insert(match &*word(grounds) {
                "not_examined" => "could not be examined".into(),
                "worker" => "health worker's choice".into(),
                "acuity" => "poor sight".into(),
                other => other.into(),
            });
        }
        let eyes = visit.eye_outcomes().map(|eye| eye.1);
        let has_failed = eyes.contains(&EyeOutcome::Retake)
            || eyes.contains(&EyeOutcome::Unread) && visit.photos.iter().any(is_lost);
        let date = record.stamp.date().and_then(|date| date.parse().ok());
        Self {
            id: visit.id,
            copy,
            number: visit.number,
            day: record.day,
            is_closed: record.is_closed,
            date: date.unwrap_or_default(),
            is_dated: date.is_some(),
            time: record.stamp.time.get(11..19).unwrap_or_default().into(),
            predates_codes: visit.predates_codes,
            name: (visit.photos.iter()).find_map(|photo| photo.clues.person.clone()),
            answer: match outcome {
                Outcome::Refer(Urgency::Urgent, _) => Answer::Urgent,
                Outcome::Refer(..) => Answer::Routine,
                Outcome::NoReferral => Answer::NoReferral,
                Outcome::Incomplete => Answer::Incomplete,
            },
            reasons,
            is_ungradable: has_failed || eyes.contains(&EyeOutcome::NotExamined),
            camera,
            case: case_of(&record),
            unclaimed: None,
            station: record.setup.station,
            patient: record.visit.patient,
            details: record.visit.details,
        }
    }

    /// Somebody has to be found and called, unless the photograph is clear.
    pub fn of_unclaimed(capture: CaptureRecord, copy: usize) -> Option<Self> {
        let date = capture.stamp.date().and_then(|date| date.parse().ok());
        let (photo, time) = (
            capture.photo,
            capture.stamp.time.get(11..19).unwrap_or_default(),
        );
        let named = (photo.clues.id).map(|id| format!(", whose file says {id}"));
        Some(Self {
            id: capture.id.parse().ok()?,
            copy,
            day: capture.day,
            is_closed: true,
            date: date.unwrap_or_default(),
            is_dated: date.is_some(),
            time: time.into(),
            answer: match photo.answer.referral()? {
                Urgency::Urgent => Answer::Urgent,
                Urgency::Routine => Answer::Routine,
            },
            reasons: [capture.reason].into(),
            station: capture.setup.station,
            unclaimed: Some(format!(
                "photograph {} at {time}{}",
                photo.number,
                named.unwrap_or_default()
            )),
            ..Self::default()
        })
    }

    /// What a roster needs to find the patient, and what gives the visit's code.
    pub fn label(&self) -> fovea_records::Visit {
        fovea_records::Visit {
            id: self.id,
            number: self.number,
            patient: self.patient.clone(),
            predates_codes: self.predates_codes,
            ..Default::default()
        }
    }
}

/// A failed photograph seldom shows which eye it is.
fn is_lost(photo: &fovea_records::Photo) -> bool {
    photo.eye.is_none() && !photo.answer.is_read()
}

/// So that a grade never stays with a visit whose photographs have since gone to another patient.
fn case_of(record: &VisitRecord) -> Option<String> {
    let kept = (record.captures.iter()).filter(|capture| capture.original.is_some());
    let photos =
        kept.map(|capture| format!("{}{}", capture.photo.content, word(capture.photo.eye)));
    let photos = String::from_iter(photos);
    let hash = Digest::of(format!("{}{photos}", record.id).as_bytes()).to_string();
    (!photos.is_empty()).then(|| hash[..16].into())
}
