//! The diseases that Fovea looks for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A disease that is scored on its own: an eye can have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// Diabetic retinopathy of any grade.
    Dr,
    /// Moderate diabetic retinopathy or worse, or macular oedema.
    ReferableDr,
    /// Glaucoma.
    Glaucoma,
    /// Cataract.
    Cataract,
    /// Age-related macular degeneration.
    Amd,
    /// Any other disease of the retina.
    Other,
}

impl Finding {
    /// Every finding.
    pub const ALL: [Self; 6] = [
        Self::Dr,
        Self::ReferableDr,
        Self::Glaucoma,
        Self::Cataract,
        Self::Amd,
        Self::Other,
    ];

    /// The findings that refer. Mild retinopathy alone only needs a yearly check.
    pub const REFERABLE: [Self; 5] = [
        Self::ReferableDr,
        Self::Glaucoma,
        Self::Cataract,
        Self::Amd,
        Self::Other,
    ];

    /// Its name in JSON, manifests and label tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dr => "dr",
            Self::ReferableDr => "referable_dr",
            Self::Glaucoma => "glaucoma",
            Self::Cataract => "cataract",
            Self::Amd => "amd",
            Self::Other => "other",
        }
    }

    /// Its name in a sentence.
    pub fn words(self) -> &'static str {
        match self {
            Self::Dr => "mild diabetic retinopathy",
            Self::ReferableDr => "diabetic retinopathy",
            Self::Glaucoma => "glaucoma",
            Self::Cataract => "cataract",
            Self::Amd => "macular degeneration",
            Self::Other => "other retinal disease",
        }
    }
}

/// How likely a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The calibrated probability.
    pub probability: f32,
    /// Whether that reaches the pack's threshold.
    pub positive: bool,
}

/// Every finding, with no score for one that was not assessed.
pub type Findings = BTreeMap<Finding, Option<Score>>;
