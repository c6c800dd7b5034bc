//! Which of the two parts that clear an eye were seen, in one photograph or between several.

use super::Decision;
use crate::model::{Prediction, Signal};
use crate::quality::Defect;

/// The parts that a photograph does not show. A pack that cannot tell misses neither.
#[derive(Clone, Copy)]
pub(super) struct Hidden {
    pub disc: bool,
    pub macula: bool,
}

impl Hidden {
    pub fn of(prediction: &Prediction) -> Self {
        let is_hidden = |part| prediction.signal(part).is_some_and(|score| !score.positive);
        Self {
            disc: is_hidden(Signal::Disc),
            macula: is_hidden(Signal::Macula),
        }
    }

    /// The defect of a photograph that is otherwise good.
    pub fn defect(self) -> Option<Defect> {
        match (self.disc, self.macula) {
            (false, false) => None,
            (true, false) => Some(Defect::DiscNotInView),
            (false, true) => Some(Defect::MaculaNotInView),
            (true, true) => Some(Defect::TooLittleRetina),
        }
    }
}

/// Whether one eye's photographs clear it: none is referred, and either one is clear, or one lacks
/// only the optic disc and another only the macula.
///
/// ```
/// use fovea_screening::quality::Defect::{DiscNotInView, MaculaNotInView};
/// use fovea_screening::triage::{Decision::Retake, clears_eye};
///
/// let [macula, disc] = [DiscNotInView, MaculaNotInView].map(|lack| (Retake, Some(lack)));
/// assert!(clears_eye([macula, disc]));
/// assert!(!clears_eye([macula, macula]));
/// ```
pub fn clears_eye(photographs: impl IntoIterator<Item = (Decision, Option<Defect>)>) -> bool {
    let (mut disc_was_read, mut macula_was_read) = (false, false);
    for photograph in photographs {
        match photograph {
            (Decision::Refer, _) => return false,
            (Decision::NoReferral, _) => (disc_was_read, macula_was_read) = (true, true),
            (Decision::Retake, Some(Defect::DiscNotInView)) => macula_was_read = true,
            (Decision::Retake, Some(Defect::MaculaNotInView)) => disc_was_read = true,
            (Decision::Retake | Decision::Error, _) => {}
        }
    }
    disc_was_read && macula_was_read
}
