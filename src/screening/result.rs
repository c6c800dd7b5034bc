//! What screening makes of one photograph.

use std::collections::BTreeMap;

use image::RgbImage;
use serde::{Deserialize, Serialize};

use crate::capture::Identity;
use crate::model::{Evidence, Prediction, Signal};
use crate::quality::Defect;
use crate::triage::{Decision, Findings, Score, Urgency};
use crate::{Eye, EyeSource};

/// The network names the eye only when it is at least this sure.
const EYE_CONFIDENCE: f32 = 0.9;

/// The result for one photograph: a line of `fovea screen --json`.
///
/// ```
/// use fovea_screening::{Opinion, SAMPLE, Screener, triage::Finding};
///
/// let result = Screener::built_in()?.screen("".as_ref(), SAMPLE, Opinion::WhenUnsure).screening;
/// assert_eq!(serde_json::to_value(&result)?["decision"], "no_referral");
/// let cataract = result.findings.unwrap()[&Finding::Cataract].unwrap();
/// assert!(!cataract.positive && cataract.probability < 0.5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Screening {
    /// The file's path.
    pub file: String,
    /// What to do.
    pub decision: Decision,
    /// How soon, for a referral.
    pub urgency: Option<Urgency>,
    /// Why, in plain words.
    pub reason: String,
    /// The patient's ID, from a DICOM tag or the file's name.
    pub patient: Option<String>,
    /// The eye.
    pub eye: Option<Eye>,
    /// What named the eye.
    pub eye_source: Option<EyeSource>,
    /// The pack's [ID](crate::model::Pack::id).
    pub model: String,
    /// The [ID](crate::camera::Profile::id) of the camera profile, if one was used.
    #[serde(default)]
    pub camera_profile: Option<String>,
    /// How long screening took, in milliseconds.
    pub ms: f64,
    /// The scores, unless the photograph is unusable.
    pub findings: Option<Findings>,
    /// What is wrong with the photograph, even if it was referred.
    pub defect: Option<Defect>,
    /// Whether the second network had a say.
    pub second_opinion: bool,
    /// Only from a research pack, whose decision is not for patients: the score of each class.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub research: Option<BTreeMap<String, Score>>,
}

/// A result and the picture that it came from.
#[derive(Clone, Debug)]
pub struct Screened {
    /// The result.
    pub screening: Screening,
    /// The cropped field in its own colours, if the file could be decoded.
    pub photograph: Option<RgbImage>,
    /// Every score behind the result, if the networks ran.
    pub prediction: Option<Prediction>,
    /// Where in `photograph` the networks found what they did. Empty if they give no maps.
    pub evidence: Evidence,
}

impl Screened {
    /// The photograph, unless it is unusable or shows no retina.
    #[doc(hidden)]
    pub fn retina(&self) -> Option<&RgbImage> {
        self.screening
            .findings
            .as_ref()
            .and(self.photograph.as_ref())
    }

    /// The eye that the network sees, whatever the file says.
    #[doc(hidden)]
    pub fn seen_eye(&self) -> Option<Eye> {
        seen_eye(self.prediction.as_ref()?, self.screening.decision)
    }

    /// The eye that the file names and the one that the network sees, if both are known.
    #[doc(hidden)]
    pub fn sides(&self) -> Option<[Eye; 2]> {
        let named = match self.screening.eye_source {
            Some(EyeSource::Dicom) => self.screening.eye,
            _ => Identity::from_path(self.screening.file.as_ref()).eye,
        };
        Some([named?, self.seen_eye()?])
    }

    /// The scores that the result reports: its findings, or a research pack's classes.
    #[doc(hidden)]
    pub fn reported(&self) -> Vec<(&str, Score)> {
        let Screening {
            findings, research, ..
        } = &self.screening;
        if let Some(classes) = research {
            let is_class = |name: &&String| !Signal::is_named(name);
            let names = classes.keys().filter(is_class);
            return names.map(|name| (name.as_str(), classes[name])).collect();
        }
        let findings = findings.iter().flatten();
        findings
            .filter_map(|(finding, score)| Some((finding.name(), (*score)?)))
            .collect()
    }
}

/// The disc's side is what tells the eyes apart, and a poor photograph may not show it.
pub(crate) fn seen_eye(prediction: &Prediction, decision: Decision) -> Option<Eye> {
    let is_read = matches!(decision, Decision::Refer | Decision::NoReferral);
    let right = prediction
        .signal(Signal::RightEye)
        .filter(|_| is_read)?
        .probability;
    let sides = [(Eye::Right, right), (Eye::Left, 1.0 - right)];
    sides
        .into_iter()
        .find(|side| side.1 >= EYE_CONFIDENCE)
        .map(|side| side.0)
}
