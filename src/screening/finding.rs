//! What the networks score: the diseases that Fovea looks for, and the signals beside them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The class of an eye that is free of disease, in a research pack.
pub const NORMAL: &str = "normal";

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

/// Outputs that are not findings but change the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Severe or proliferative diabetic retinopathy, which makes a referral urgent.
    SevereDr,
    /// The photograph is of a right eye.
    RightEye,
    /// A grader would reject the photograph.
    Unclear,
    /// The picture is not of a retina.
    NotRetina,
    /// The optic disc is in view.
    Disc,
    /// The macula is in view and readable.
    Macula,
}

impl Signal {
    /// Whether an output of this name is a signal.
    #[doc(hidden)]
    pub fn is_named(name: &str) -> bool {
        let all = [
            Self::SevereDr,
            Self::RightEye,
            Self::Unclear,
            Self::NotRetina,
            Self::Disc,
            Self::Macula,
        ];
        all.map(Self::name).contains(&name)
    }

    /// The output's name in a manifest.
    pub fn name(self) -> &'static str {
        match self {
            Self::SevereDr => "severe_dr",
            Self::RightEye => "right_eye",
            Self::Unclear => "unclear",
            Self::NotRetina => "not_retina",
            Self::Disc => "disc",
            Self::Macula => "macula",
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
