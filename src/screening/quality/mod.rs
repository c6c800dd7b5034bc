//! Whether a photograph can be read, and what to do differently if not.
//!
//! ```
//! use fovea_screening::quality::{Defect, Measures, Quality};
//! use fovea_screening::{SAMPLE, preprocess::Fundus};
//!
//! let mut fundus = Fundus::read(SAMPLE, 448)?;
//! assert_eq!(Quality::of(&Measures::of(&fundus)), Quality::Good);
//! fundus.photograph.iter_mut().for_each(|level| *level /= 16);
//! assert_eq!(Quality::of(&Measures::of(&fundus)), Quality::Unusable(Defect::TooDark));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod measures;

use serde::{Deserialize, Serialize};

pub use measures::Measures;

/// What is wrong with a photograph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Defect {
    /// It does not show a retina.
    NotFundus,
    /// It is a red-free or grey copy.
    NotColour,
    /// It is underexposed.
    TooDark,
    /// It is overexposed.
    TooBright,
    /// It shows no sharp vessels.
    Blurred,
    /// Much of the field is unlit, or it shows neither the optic disc nor the macula.
    TooLittleRetina,
    /// The field is too small to show a lesion.
    TooFewPixels,
    /// Shadow, glare or haze hides too much of it.
    Unclear,
    /// All that it lacks is the optic disc, without which glaucoma cannot be assessed.
    DiscNotInView,
    /// All that it lacks is a readable macula.
    MaculaNotInView,
}

impl Defect {
    /// What is wrong and what to do about it, for a health worker.
    pub fn advice(self) -> &'static str {
        match self {
            Self::NotFundus => {
                "not a fundus photograph, no retina is visible: aim through the pupil and take it again"
            }
            Self::NotColour => {
                "not a colour fundus photograph: turn off the red-free or grey setting"
            }
            Self::TooDark => {
                "too dark: take off the lens cap, raise the flash, and dim the room so the pupil widens"
            }
            Self::TooBright => "too bright: lower the flash or the exposure",
            Self::Blurred => {
                "blurred: focus on the vessels, hold the camera still and clean the lens"
            }
            Self::TooLittleRetina => {
                "too little retina: lift the eyelid, move closer and centre on the pupil"
            }
            Self::TooFewPixels => {
                "too few pixels: use the camera's full-size file, not a small preview"
            }
            Self::Unclear => {
                "unclear from shadow, glare or blur: dim the room, centre on the pupil and refocus"
            }
            Self::DiscNotInView => {
                "the optic disc is not in view, so glaucoma was not assessed: have the patient look a little toward their nose"
            }
            Self::MaculaNotInView => {
                "the macula is out of view or in shadow: have the patient look straight into the lens, and dim the room"
            }
        }
    }
}

/// How far a photograph can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quality {
    /// It can clear an eye.
    Good,
    /// It can still show disease, but cannot clear an eye.
    Degraded(Defect),
    /// It says nothing about the eye.
    Unusable(Defect),
}

impl Quality {
    /// Applies the plain checks. Their order makes the first failure the cause of any later one:
    /// a black picture also has no colour and no detail.
    pub fn of(measures: &Measures) -> Self {
        let m = measures;
        let unusable = [
            (m.brightness < 20, Defect::TooDark),
            (
                m.washed_out > if m.brightness > 253 { 0.2 } else { 0.4 },
                Defect::TooBright,
            ),
            (m.coverage < 0.55, Defect::TooLittleRetina),
            (m.diameter < 224, Defect::TooFewPixels),
            (m.roughness > 30 || m.range < 4, Defect::NotFundus),
            (m.chroma < 5 || m.redness < 0.4, Defect::NotColour),
        ];
        let degraded = [
            (m.brightness < 28, Defect::TooDark),
            (m.washed_out > 0.15, Defect::TooBright),
            (m.coverage < 0.7, Defect::TooLittleRetina),
            (m.diameter < 300, Defect::TooFewPixels),
            (m.detail < 0.05, Defect::Blurred),
            (m.veiled > 0.1 || m.shadowed > 0.3, Defect::Unclear),
        ];
        let first =
            |checks: &[(bool, Defect)]| checks.iter().find(|check| check.0).map(|check| check.1);
        first(&unusable)
            .map(Self::Unusable)
            .or(first(&degraded).map(Self::Degraded))
            .unwrap_or(Self::Good)
    }

    /// What is wrong, if anything.
    pub fn defect(self) -> Option<Defect> {
        match self {
            Self::Good => None,
            Self::Degraded(defect) | Self::Unusable(defect) => Some(defect),
        }
    }
}
