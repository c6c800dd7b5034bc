//! Two retakes that clear an eye between them: one shows its optic disc, and the other its macula.

use fovea_screening::quality::Defect;
use fovea_screening::triage::{Decision, clears_eye};

use super::{Photo, PhotoResult, Visit};

#[doc(hidden)]
impl PhotoResult {
    /// Whether it is a retake only for want of the optic disc, or only of the macula.
    pub fn is_half(&self) -> bool {
        self.decision == Decision::Retake
            && matches!(
                self.defect,
                Some(Defect::DiscNotInView | Defect::MaculaNotInView)
            )
    }
}

#[doc(hidden)]
impl Photo {
    /// Whether these are the two halves of one retina. Only the vessels can say so: a name or a
    /// sitting would also join two eyes, or two people.
    pub fn completes(&self, other: &Self) -> bool {
        let halves = [&self.answer, &other.answer];
        halves.iter().all(|answer| answer.is_half())
            && self.is_same_eye(other)
            && clears_eye(halves.map(|answer| (answer.decision, answer.defect)))
    }
}

#[doc(hidden)]
impl Visit {
    /// The photograph with which this one clears its eye.
    pub(crate) fn other_half(&self, photo: &Photo) -> Option<&Photo> {
        (self.photos.iter()).find(|other| other.eye == photo.eye && other.completes(photo))
    }

    /// Whether a photograph told anything about an eye, alone or with its other half.
    pub fn is_read(&self, photo: &Photo) -> bool {
        photo.answer.is_read() || self.other_half(photo).is_some()
    }

    /// Its photographs that are [read](Self::is_read).
    pub fn read_photos(&self) -> impl Iterator<Item = &Photo> + Clone {
        self.photos.iter().filter(|photo| self.is_read(photo))
    }
}
