//! From a photograph's quality and scores to what the health worker should do.
//!
//! `clinical.rs` is the whole rule for patients, and [`clears_eye`] joins one eye's photographs.
//!
//! ```
//! use fovea_screening::model::Kind;
//! use fovea_screening::quality::{Defect, Quality};
//! use fovea_screening::triage::{Decision, Verdict};
//! use fovea_screening::{Opinion, SAMPLE, Screener};
//!
//! let screened = Screener::built_in()?.screen("".as_ref(), SAMPLE, Opinion::WhenUnsure);
//! let healthy = screened.prediction.unwrap();
//! let decide = |quality| Verdict::new(Kind::Clinical, quality, &healthy).decision;
//! assert_eq!(decide(Quality::Good), Decision::NoReferral);
//! assert_eq!(decide(Quality::Degraded(Defect::Blurred)), Decision::Retake);
//! # Ok::<(), fovea_screening::model::PackError>(())
//! ```

mod clinical;
mod research;
#[cfg(test)]
mod tests;
mod view;

use serde::{Deserialize, Serialize};

pub use crate::finding::{Finding, Findings, NORMAL, Score};
use crate::model::{Kind, Prediction};
use crate::quality::{Defect, Quality};
pub use view::clears_eye;

/// What to do about one photograph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// Send the patient to an eye doctor.
    Refer,
    /// A good photograph shows nothing that needs a doctor.
    NoReferral,
    /// Photograph the eye again.
    Retake,
    /// The file gave no picture.
    Error,
}

/// How soon a referred patient should be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    /// At the next free appointment.
    Routine,
    /// Ahead of routine referrals: the retinopathy looks severe or proliferative.
    Urgent,
}

/// A decision with its grounds.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// What to do.
    pub decision: Decision,
    /// How soon, for a referral.
    pub urgency: Option<Urgency>,
    /// Why, in plain words.
    pub reason: String,
    /// The scores, unless the photograph is unusable.
    pub findings: Option<Findings>,
    /// What is wrong with the photograph, even if it was referred.
    pub defect: Option<Defect>,
}

impl Verdict {
    /// The verdict on a photograph that says nothing about the eye.
    pub(crate) fn unusable(defect: Defect) -> Self {
        let reason = defect.advice().into();
        Self {
            decision: Decision::Retake,
            urgency: None,
            reason,
            findings: None,
            defect: Some(defect),
        }
    }

    /// The verdict on a file that could not be screened.
    pub(crate) fn error(cause: &dyn std::error::Error) -> Self {
        Self {
            decision: Decision::Error,
            urgency: None,
            reason: cause.to_string(),
            findings: None,
            defect: None,
        }
    }

    /// Weighs the plain checks' `quality` with the networks' prediction, by the rule for this
    /// kind of pack.
    pub fn new(kind: Kind, quality: Quality, prediction: &Prediction) -> Self {
        match kind {
            Kind::Clinical => clinical::decide(quality, prediction),
            Kind::Research => research::decide(quality, prediction),
        }
    }
}
