//! From a decoded photograph to a network's input. The lab trains on this same code's output.

mod border;
mod contrast;
mod edge;
mod field;
mod fundus;
mod lighting;
mod outline;
mod patch;
mod scene;
mod sheet;

use image::RgbImage;
use imageproc::filter::gaussian_blur_f32;
use serde::{Deserialize, Serialize};

pub use crate::resize::resize;
pub use contrast::luma;
pub(crate) use field::Field;
pub use fundus::Fundus;
pub use outline::Outline;

/// One step of a pack's preprocessing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    /// Finds the camera's field, blacks out the rest and fits it into a square.
    CropField {
        /// The side of the square, in pixels.
        size: u32,
    },
    /// Scales all channels alike, so that exposure does not matter.
    Expose {
        /// The field's mean level afterwards.
        mean: f32,
    },
    /// Subtracts the local mean colour and divides by the local brightness, leaving detail on grey.
    Flatten {
        /// The Gaussian's standard deviation, as a share of the side.
        sigma: f32,
        /// Output levels for each unit of weak contrast; strong contrast is compressed.
        gain: f32,
    },
    /// Gives every channel the luma. This step and those below are since format 3.
    Grey,
    /// Equalizes the histogram of the field's luma.
    Equalize,
    /// Contrast-limited adaptive histogram equalization of the luma.
    Clahe {
        /// The most that one level may count, as a multiple of the mean count.
        clip: f32,
        /// Tiles along a side.
        tiles: u32,
    },
    /// Stretches the field's levels over the whole range, all channels alike.
    AutoEnhance {
        /// The share of levels that saturates at each end.
        clipped: f32,
    },
    /// A Gaussian blur.
    Denoise {
        /// Its standard deviation, in pixels.
        sigma: f32,
    },
}

/// A valid list of steps: one crop, then any changes of light.
///
/// ```
/// use fovea_screening::SAMPLE;
/// use fovea_screening::preprocess::{Fundus, Preprocessing, Step};
///
/// let steps = Preprocessing::try_from(vec![Step::CropField { size: 224 }, Step::Grey])?;
/// let input = steps.apply(&Fundus::read(SAMPLE, steps.size())?);
/// assert_eq!(input.dimensions(), (224, 224));
/// assert!(input.pixels().all(|pixel| pixel[0] == pixel[2]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Step>", into = "Vec<Step>")]
pub struct Preprocessing {
    size: u32,
    steps: Vec<Step>,
}

impl Preprocessing {
    /// The side of the network's input.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The network's input, from a field that was cropped to [`Preprocessing::size`].
    pub fn apply(&self, fundus: &Fundus) -> RgbImage {
        let mut pixels = fundus.photograph.clone();
        let spans = fundus.outline.spans(self.size);
        for step in &self.steps {
            match *step {
                Step::CropField { .. } => {}
                Step::Expose { mean } => lighting::expose(&mut pixels, &spans, mean),
                Step::Flatten { sigma, gain } => {
                    lighting::flatten(&mut pixels, &spans, sigma, gain)
                }
                Step::Grey => contrast::grey(&mut pixels),
                Step::Equalize => contrast::equalize(&mut pixels, &spans),
                Step::Clahe { clip, tiles } => contrast::clahe(&mut pixels, &spans, clip, tiles),
                Step::AutoEnhance { clipped } => contrast::stretch(&mut pixels, &spans, clipped),
                Step::Denoise { sigma } => pixels = gaussian_blur_f32(&pixels, sigma),
            }
        }
        pixels
    }
}

impl TryFrom<Vec<Step>> for Preprocessing {
    type Error = String;

    fn try_from(steps: Vec<Step>) -> Result<Self, String> {
        let [
            Step::CropField {
                size: size @ 64..=1024,
            },
            ref later @ ..,
        ] = steps[..]
        else {
            return Err(
                "the first preprocessing step must be crop_field, with a size from 64 to 1024"
                    .into(),
            );
        };
        let is_valid = |step: &Step| match *step {
            Step::CropField { .. } => false,
            Step::Expose { mean } => (1.0..=255.0).contains(&mean),
            Step::Flatten { sigma, gain } => (0.01..=0.25).contains(&sigma) && gain > 0.0,
            Step::Grey | Step::Equalize => true,
            Step::Clahe { clip, tiles } => {
                (1.0..=256.0).contains(&clip) && (1..=16).contains(&tiles)
            }
            Step::AutoEnhance { clipped } => (0.0..=0.25).contains(&clipped),
            Step::Denoise { sigma } => (0.3..=5.0).contains(&sigma),
        };
        match later.iter().find(|step| !is_valid(step)) {
            Some(step) => Err(format!(
                "preprocessing step {step:?} is out of place or out of range"
            )),
            None => Ok(Self { size, steps }),
        }
    }
}

impl From<Preprocessing> for Vec<Step> {
    fn from(preprocessing: Preprocessing) -> Self {
        preprocessing.steps
    }
}
