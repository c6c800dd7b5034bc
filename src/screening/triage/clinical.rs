//! The decision on one photograph of a patient.
//!
//! 1. A photograph that shows no retina, or is too poor to say anything, is retaken.
//! 2. Any sign of a referable disease refers, even in a poor photograph. Severe diabetic
//!    retinopathy makes that urgent.
//! 3. Otherwise a poor photograph is retaken, as is one without the optic disc or the macula.
//! 4. Only then is the eye cleared. Mild retinopathy alone needs a yearly check.

use super::view::Hidden;
use super::{Decision, Urgency, Verdict};
use crate::finding::{Finding, Findings, Signal};
use crate::model::Prediction;
use crate::quality::{Defect, Quality};

pub(super) fn decide(quality: Quality, prediction: &Prediction) -> Verdict {
    Assessment::of(quality, prediction).map_or_else(Verdict::unusable, |assessment| {
        let signs = assessment.signs();
        assessment.verdict(&signs)
    })
}

/// What a usable photograph shows.
pub(super) struct Assessment {
    pub findings: Findings,
    is_severe: bool,
    /// What makes it poor.
    flaw: Option<Defect>,
    hidden: Hidden,
}

impl Assessment {
    /// Fails with the defect of an unusable photograph.
    pub fn of(quality: Quality, prediction: &Prediction) -> Result<Self, Defect> {
        let says = |signal| {
            prediction
                .signal(signal)
                .is_some_and(|score| score.positive)
        };
        if let Quality::Unusable(defect) = quality {
            return Err(defect);
        }
        // The threshold is low, to keep everyday pictures from being referred, and a lasered or
        // badly diseased retina can pass it. So with an optic disc, it must be likelier than not.
        let is_likely = |signal| {
            prediction
                .signal(signal)
                .is_some_and(|score| score.probability > 0.5)
        };
        if says(Signal::NotRetina) && (!says(Signal::Disc) || is_likely(Signal::NotRetina)) {
            return Err(Defect::NotFundus);
        }

        let (hidden, is_severe) = (Hidden::of(prediction), says(Signal::SevereDr));
        let mut findings: Findings = Finding::ALL
            .map(|finding| (finding, prediction.finding(finding)))
            .into();
        if hidden.disc {
            findings.insert(Finding::Glaucoma, None);
        }
        // Disease can be what makes a macula unreadable, so a positive score stands.
        if hidden.macula {
            let positive = prediction
                .finding(Finding::Amd)
                .filter(|score| score.positive);
            findings.insert(Finding::Amd, positive);
        }
        // Each grade of retinopathy implies the milder ones, whatever their own scores say.
        let mut implied = is_severe;
        for grade in [Finding::ReferableDr, Finding::Dr] {
            if let Some(Some(score)) = findings.get_mut(&grade) {
                score.positive |= implied;
                implied = score.positive;
            }
        }
        Ok(Self {
            findings,
            is_severe,
            flaw: (quality.defect()).or(says(Signal::Unclear).then_some(Defect::Unclear)),
            hidden,
        })
    }

    pub fn shows(&self, finding: Finding) -> bool {
        self.findings[&finding].is_some_and(|score| score.positive)
    }

    /// The referable diseases that it shows, in words.
    pub fn signs(&self) -> Vec<&'static str> {
        let shown = Finding::REFERABLE
            .into_iter()
            .filter(|&finding| self.shows(finding));
        shown.map(Finding::words).collect()
    }

    pub fn verdict(self, signs: &[&str]) -> Verdict {
        let defect = self.flaw.or(self.hidden.defect());
        let (decision, reason) = if !signs.is_empty() {
            (Decision::Refer, self.referral_reason(signs))
        } else if let Some(defect) = defect {
            (Decision::Retake, defect.advice().into())
        } else if self.shows(Finding::Dr) {
            let reason = format!("possible {}: check again in a year", Finding::Dr.words());
            (Decision::NoReferral, reason)
        } else {
            let reason = "no sign of disease that needs a doctor";
            (Decision::NoReferral, reason.into())
        };
        let urgency = match self.is_severe {
            true => Urgency::Urgent,
            false => Urgency::Routine,
        };
        Verdict {
            decision,
            urgency: (decision == Decision::Refer).then_some(urgency),
            reason,
            findings: Some(self.findings),
            defect,
        }
    }

    fn referral_reason(&self, signs: &[&str]) -> String {
        let severe = if self.is_severe { "severe " } else { "" };
        let mut reason = format!("signs of {severe}{}", signs.join(", "));
        if self.flaw.is_some() {
            reason += "; the photograph is poor and may hide more";
        }
        if self.hidden.macula {
            reason += "; the macula is not in clear view";
        }
        if self.hidden.disc {
            reason += "; glaucoma was not assessed, as the optic disc is not in view";
        }
        reason
    }
}
