//! A visit as named plain values: the columns of the CSV and the data elements of DHIS2.

use fovea_common::word;
use fovea_screening::Eye;
use fovea_screening::triage::Finding;

use crate::{CaptureRecord, Grounds, Outcome, Photo, VisitRecord};

/// The names of [`VisitRecord::summary`]'s values.
pub(super) const NAMES: [&str; 18] = [
    "station",
    "camp",
    "day",
    "time",
    "clock_set",
    "visit",
    "patient",
    "study",
    "result",
    "urgency",
    "grounds",
    "recall",
    "right",
    "left",
    "reason",
    "photographs",
    "corrected",
    "model",
];

impl VisitRecord {
    pub(super) fn summary(&self) -> [String; NAMES.len()] {
        let (visit, outcome) = (&self.visit, self.visit.outcome());
        let (urgency, grounds) = outcome.referral();
        [
            self.setup.station.clone(),
            self.setup.camp.clone(),
            self.day.to_string(),
            self.stamp.time.clone(),
            self.stamp.clock_set.to_string(),
            visit.number.to_string(),
            visit.patient.clone().unwrap_or_default(),
            visit
                .study
                .as_ref()
                .and_then(|study| study.name.clone())
                .unwrap_or_default(),
            outcome.word().into(),
            word(urgency),
            word(grounds),
            self.is_to_recall().to_string(),
            word(visit.eye_outcome(Eye::Right)),
            word(visit.eye_outcome(Eye::Left)),
            self.reason(),
            visit.photos.len().to_string(),
            self.is_corrected().to_string(),
            self.model().into(),
        ]
    }

    /// Whether the day was closed with the patient's screening unfinished.
    pub(super) fn is_to_recall(&self) -> bool {
        self.is_closed && !self.visit.is_blank() && self.visit.outcome() == Outcome::Incomplete
    }

    pub(super) fn is_corrected(&self) -> bool {
        self.corrections
            .iter()
            .any(|correction| !correction.is_first_value())
    }

    pub(super) fn capture_of(&self, photo: Option<&Photo>) -> Option<&CaptureRecord> {
        self.captures
            .iter()
            .find(|capture| Some(&capture.photo) == photo)
    }

    /// The pack behind the patient's result.
    pub(super) fn model(&self) -> &str {
        &self
            .capture_of(self.visit.worst_photo())
            .map_or(&self.setup, |capture| &capture.setup)
            .model
    }

    /// The patient's result in plain words, eye by eye.
    pub fn reason(&self) -> String {
        let eyes = [(Eye::Right, "Right"), (Eye::Left, "Left")]
            .map(|(eye, side)| format!("{side} eye: {}", self.eye_reason(eye)));
        let of_either_eye = self.prediction(None);
        let by_worker = self.visit.outcome().referral().1 == Some(Grounds::Worker);
        let doubt = match self.visit.held_by.first() {
            _ if self.visit.outcome() != Outcome::Incomplete => None,
            Some(photo) => Some(format!(
                "Not cleared, since photograph {photo} puts in doubt whose eyes these are"
            )),
            None => (self.visit.has_one_eye_twice())
                .then(|| "Not cleared, since both photographs are of one eye".into()),
        };
        let poor_sight = (self.visit.poor_acuity.iter())
            .filter(|eye| !self.visit.absent.contains(eye))
            .filter_map(|&eye| {
                Some(format!(
                    "Poor sight in the {} eye ({})",
                    word(eye),
                    self.visit.details.acuity(eye)?
                ))
            });
        let parts = by_worker
            .then(|| "Referred by the health worker".to_owned())
            .into_iter()
            .chain(doubt)
            .chain(poor_sight)
            .chain(eyes);
        parts
            .chain(of_either_eye.map(|prediction| format!("Eye not known: {prediction}")))
            .collect::<Vec<_>>()
            .join(". ")
    }

    pub(super) fn eye_reason(&self, eye: Eye) -> &str {
        use crate::EyeOutcome::*;
        match self.visit.eye_outcome(eye) {
            Absent => "absent",
            NotExamined => "could not be examined",
            Retake | Unread => "not read",
            Refer | NoReferral => self.prediction(Some(eye)).unwrap_or_default(),
        }
    }

    /// The capture that an eye's result rests on, or the two halves, or none if it was not read.
    pub(super) fn telling_captures(&self, eye: Option<Eye>) -> Vec<&CaptureRecord> {
        let visit = &self.visit;
        let photo = visit
            .telling_photo(eye)
            .filter(|photo| visit.is_read(photo));
        let photos = [photo, photo.and_then(|photo| visit.other_half(photo))];
        (photos
            .into_iter()
            .filter_map(|photo| self.capture_of(photo)))
        .collect()
    }

    /// Each half's own reason only asks for a retake.
    fn prediction(&self, eye: Option<Eye>) -> Option<&str> {
        match self.telling_captures(eye)[..] {
            [] => None,
            [whole] => Some(&whole.reason),
            [worse, ..] if worse.photo.answer.signs.contains(&Finding::Dr) => Some(
                "possible mild diabetic retinopathy, in two partial views: check again in a year",
            ),
            _ => Some("no sign of disease that needs a doctor, in two partial views"),
        }
    }
}
