//! One patient's visit and its photographs.

use std::collections::BTreeSet;

use fovea_screening::quality::Defect;
use fovea_screening::triage::{Decision, Finding, Urgency};
use fovea_screening::{Eye, Screening};
use jiff::civil::Date;
use uuid::Uuid;

use super::{
    Capture, Clues, Code, Description, Detail, Details, Digest, Doubt, Picture, Study, is_same_id,
};

/// What a screening came to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PhotoResult {
    /// What to do.
    pub decision: Decision,
    /// How soon, for a referral.
    pub urgency: Option<Urgency>,
    /// What is wrong with the photograph.
    pub defect: Option<Defect>,
    /// The positive findings.
    pub signs: Vec<Finding>,
}

impl PhotoResult {
    /// Whether the photograph told anything about the eye.
    pub fn is_read(&self) -> bool {
        matches!(self.decision, Decision::Refer | Decision::NoReferral)
    }

    /// The urgency of the referral, if it is one. More is worse.
    pub fn referral(&self) -> Option<Urgency> {
        (self.decision == Decision::Refer).then(|| self.urgency.unwrap_or(Urgency::Routine))
    }

    /// Whether, as a second opinion, it takes the place of `first`. The patient may already have
    /// been told, and a missed disease costs more than a visit.
    #[doc(hidden)]
    pub fn stands_after(&self, first: &Self) -> bool {
        self.referral() >= first.referral()
    }

    /// Whether, as the result of the same shot in another format, it takes the place of `first`.
    #[doc(hidden)]
    pub fn is_graver_than(&self, first: &Self) -> bool {
        self.referral() > first.referral()
    }
}

impl From<&Screening> for PhotoResult {
    fn from(screening: &Screening) -> Self {
        let findings = screening.findings.iter().flatten();
        let positive = findings.filter(|(_, score)| score.is_some_and(|score| score.positive));
        Self {
            decision: screening.decision,
            urgency: screening.urgency,
            defect: screening.defect,
            signs: positive.map(|(finding, _)| *finding).collect(),
        }
    }
}

/// A stored capture, as the station needs to know it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Photo {
    /// Counts up over the life of the records.
    pub number: u32,
    /// The hash of its file.
    pub content: Digest,
    /// The eye, after any correction.
    pub eye: Option<Eye>,
    /// The result that stands.
    pub answer: PhotoResult,
    /// Whether the worker has corrected its eye or visit, which no file may then overrule.
    pub placed_by_worker: bool,
    /// The number of the day on which it came.
    pub day: u32,
    /// When it was stored, if the clock was set.
    pub time: Option<String>,
    /// The key of its study folder.
    pub study: Option<Digest>,
    /// What it says of whose it is.
    pub clues: Clues,
    /// Why the worker was asked whose it is.
    pub doubt: Option<Doubt>,
}

impl Photo {
    /// A capture as it arrives.
    #[doc(hidden)]
    pub fn new(number: u32, day: u32, capture: &Capture) -> Self {
        Self {
            number,
            content: capture.content,
            eye: capture.screening.eye,
            answer: (&capture.screening).into(),
            placed_by_worker: false,
            day,
            time: None,
            study: capture.study.as_ref().map(|study| study.key),
            clues: capture.clues.clone(),
            doubt: None,
        }
    }

    /// Whether their vessels show that the two photographs are of one eye.
    #[doc(hidden)]
    pub fn is_same_eye(&self, other: &Self) -> bool {
        let knows = |one: &Self, other: &Self| one.clues.retina.same.contains(&other.number);
        knows(self, other) || knows(other, self)
    }

    /// Whether its file gives this ID.
    #[doc(hidden)]
    pub fn names(&self, id: &str) -> bool {
        (self.clues.id.as_ref()).is_some_and(|own| is_same_id(own, id))
    }

    /// The photograph as it is shown beside its result.
    #[doc(hidden)]
    pub fn with_evidence(&self) -> Picture {
        Picture {
            content: self.content,
            is_marked: self.answer.referral().is_some(),
        }
    }
}

/// One patient on one day.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Visit {
    /// The patient number on the display. Counts up over the life of the records.
    pub number: u32,
    /// Its UUID.
    pub id: Uuid,
    /// Its day's number.
    pub day: u32,
    /// Whether the clock was set when it began.
    pub is_dated: bool,
    /// The date on which it began, if so.
    pub date: Option<Date>,
    /// Whether it was recorded before visits had codes.
    pub predates_codes: bool,
    /// The patient's ID.
    pub patient: Option<String>,
    /// The camera's folder, where that is all that tells who the patient is.
    pub study: Option<Study>,
    /// The eyes that the patient does not have.
    pub absent: BTreeSet<Eye>,
    /// How soon, if the worker refers the patient whatever the photographs show.
    pub refer_anyway: Option<Urgency>,
    /// The photographs that keep the patient from being cleared until it is known whose they are.
    pub held_by: BTreeSet<u32>,
    /// What is known of the patient.
    pub details: Details,
    /// The eyes that the programme's rule found poor when their acuity was given.
    pub poor_acuity: BTreeSet<Eye>,
    /// The details that the roster gave, which hold only while the visit has the same ID.
    pub from_roster: BTreeSet<Detail>,
    /// In the order in which they were stored.
    pub photos: Vec<Photo>,
}

impl Visit {
    /// What tells it from the visits of other stations, and of this one before a restore.
    pub fn code(&self) -> Code {
        Code::of(self.id)
    }

    /// Whether its patient has this ID.
    #[doc(hidden)]
    pub fn has_id(&self, id: &str) -> bool {
        (self.patient.as_ref()).is_some_and(|own| is_same_id(own, id))
    }

    /// The number, with the ID or the camera's folder: `#7 CAMP-0042`.
    pub fn label(&self) -> String {
        let study = self.study.as_ref().and_then(|study| study.name.as_ref());
        match self.patient.as_ref().or(study) {
            Some(name) => format!("#{} {name}", self.number),
            None => format!("#{}", self.number),
        }
    }

    /// Whether it is only a number that was issued and never used.
    pub fn is_blank(&self) -> bool {
        self.patient.is_none()
            && self.photos.is_empty()
            && self.absent.is_empty()
            && self.refer_anyway.is_none()
            && self.details.is_empty()
    }

    /// Its details, with those that it lacks taken from a roster's, unless the worker struck them out.
    pub fn details_or(&self, listed: &Details) -> Details {
        let mut details = self.details.or(listed);
        (self.from_roster.iter()).for_each(|&detail| details.copy(detail, &self.details));
        details
    }

    /// Its details, to be altered and stored.
    #[doc(hidden)]
    pub fn description(&self) -> Description {
        Description {
            details: self.details.clone(),
            poor_acuity: self.poor_acuity.clone(),
            from_roster: self.from_roster.clone(),
        }
    }

    pub(super) fn describe(&mut self, description: Description) {
        Description {
            details: self.details,
            poor_acuity: self.poor_acuity,
            from_roster: self.from_roster,
        } = description;
    }
}
