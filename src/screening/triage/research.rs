//! The decision of a research pack: the clinical one, with two more grounds for referral.

use super::Verdict;
use super::clinical::Assessment;
use crate::finding::{Finding, NORMAL};
use crate::model::Prediction;
use crate::quality::Quality;

pub(super) fn decide(quality: Quality, prediction: &Prediction) -> Verdict {
    Assessment::of(quality, prediction).map_or_else(Verdict::unusable, |assessment| {
        let mut signs = assessment.signs();
        // A pack that does not grade retinopathy cannot call it mild.
        if assessment.shows(Finding::Dr) && assessment.findings[&Finding::ReferableDr].is_none() {
            signs.insert(0, Finding::ReferableDr.words());
        }
        // Nor does one that chooses among classes clear an eye that it does not call normal.
        let normal = prediction.scores.get(NORMAL);
        if signs.is_empty() && normal.is_some_and(|score| !score.positive) {
            signs.push("disease");
        }
        assessment.verdict(&signs)
    })
}
