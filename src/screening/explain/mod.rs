//! Where in a photograph the evidence for a finding lies.
//!
//! ```
//! use fovea_screening::{Opinion, SAMPLE, Screener};
//!
//! let screened = Screener::built_in()?.screen("".as_ref(), SAMPLE, Opinion::WhenUnsure);
//! // A healthy eye gets one faint picture, of its likeliest finding.
//! let [explanation] = &screened.explanations()[..] else { panic!() };
//! assert!(!explanation.positive);
//! let folder = tempfile::tempdir()?;
//! assert!(explanation.write(folder.path(), "retina.jpg".as_ref(), SAMPLE)?.exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod file;
mod paint;

use std::cmp::Ordering;

use image::RgbImage;

use crate::Screened;
pub use crate::model::{Evidence, Heatmap};
use crate::triage::{Decision, Finding, Score};
pub use file::is_explanation;
pub use paint::{Emphasis, paint};

/// A photograph with the evidence for one finding marked.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The finding, or a research pack's class.
    pub finding: String,
    /// Whether it was reported.
    pub positive: bool,
    /// The cropped field, marked.
    pub picture: RgbImage,
}

impl Explanation {
    /// Marks a map on its photograph, boldly only if the finding was reported.
    #[doc(hidden)]
    pub fn new(finding: &str, positive: bool, photograph: &RgbImage, map: &Heatmap) -> Self {
        let emphasis = if positive {
            Emphasis::Outlined
        } else {
            Emphasis::Faint
        };
        Self {
            finding: finding.into(),
            positive,
            picture: paint(photograph, &[map], emphasis),
        }
    }
}

/// Orders scores by how much they call for an explanation: positive ones most, then the likelier.
#[doc(hidden)]
pub fn by_interest(one: Score, other: Score) -> Ordering {
    let by_probability = one.probability.total_cmp(&other.probability);
    one.positive.cmp(&other.positive).then(by_probability)
}

impl Screened {
    /// A picture for each positive finding, or failing any, a faint one for the likeliest.
    /// There is none without scores, or from a pack that has no maps.
    pub fn explanations(&self) -> Vec<Explanation> {
        let mut scores = self.reported();
        scores.sort_by(|a, b| by_interest(b.1, a.1));
        let positives = scores.iter().filter(|(_, score)| score.positive).count();
        let explain = |&(name, score): &(&str, Score)| {
            let (photograph, map) = (self.photograph.as_ref()?, self.evidence.get(name)?);
            Some(Explanation::new(name, score.positive, photograph, map))
        };
        let chosen = scores.iter().take(positives.max(1));
        chosen.filter_map(explain).collect()
    }

    /// For a referral, one picture that marks the evidence for every finding behind it.
    pub fn marked(&self) -> Option<RgbImage> {
        let refers = |name| Finding::REFERABLE.map(Finding::name).contains(&name);
        let grounds = self
            .reported()
            .into_iter()
            .filter(|&(name, score)| score.positive && refers(name));
        let maps: Vec<_> = grounds
            .filter_map(|(name, _)| self.evidence.get(name))
            .collect();
        let photograph = self.photograph.as_ref()?;
        (self.screening.decision == Decision::Refer && !maps.is_empty())
            .then(|| paint(photograph, &maps, Emphasis::Outlined))
    }
}
