//! From a photograph's quality and scores to what the health worker should do.

mod finding;
#[cfg(test)]
mod tests;
mod view;

use serde::{Deserialize, Serialize};

use crate::model::{Reading, Signal};
use crate::quality::{Defect, Quality};
pub use finding::{Finding, Findings, Score};
use view::Hidden;
pub use view::clears_eye;

/// The class of an eye that is free of disease.
pub const NORMAL: &str = "normal";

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
    pub fn unusable(defect: Defect) -> Self {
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
    pub fn error(cause: &dyn std::error::Error) -> Self {
        Self {
            decision: Decision::Error,
            urgency: None,
            reason: cause.to_string(),
            findings: None,
            defect: None,
        }
    }

    /// Weighs the plain checks' `quality` with what the networks read.
    pub fn new(quality: Quality, reading: &Reading) -> Self {
        let says = |signal| reading.signal(signal).map(|score| score.positive);
        if let Quality::Unusable(defect) = quality {
            return Self::unusable(defect);
        }
        if shows_no_retina(reading) {
            return Self::unusable(Defect::NotFundus);
        }
        let hidden = Hidden::of(reading);
        let flaw = quality
            .defect()
            .or((says(Signal::Unclear) == Some(true)).then_some(Defect::Unclear));
        let defect = flaw.or(hidden.defect());

        let is_severe = says(Signal::SevereDr) == Some(true);
        let mut findings: Findings = Finding::ALL
            .map(|finding| (finding, reading.finding(finding)))
            .into();
        if hidden.disc {
            findings.insert(Finding::Glaucoma, None);
        }
        // Disease can be what makes a macula unreadable, so a positive score stands.
        if hidden.macula {
            let positive = reading.finding(Finding::Amd).filter(|score| score.positive);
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

        let shows = |finding: &Finding| findings[finding].is_some_and(|score| score.positive);
        let mut signs: Vec<_> = Finding::REFERABLE
            .iter()
            .filter(|finding| shows(finding))
            .map(|sign| sign.words())
            .collect();
        // A research pack that does not grade retinopathy cannot call it mild.
        if shows(&Finding::Dr) && findings[&Finding::ReferableDr].is_none() {
            signs.insert(0, Finding::ReferableDr.words());
        }
        // Nor does one that chooses among classes clear an eye that it does not call normal.
        if signs.is_empty()
            && reading
                .scores
                .get(NORMAL)
                .is_some_and(|score| !score.positive)
        {
            signs.push("disease");
        }
        let (decision, urgency, reason) = match defect {
            _ if !signs.is_empty() => {
                let urgency = if is_severe {
                    Urgency::Urgent
                } else {
                    Urgency::Routine
                };
                (
                    Decision::Refer,
                    Some(urgency),
                    referral_reason(&signs, is_severe, flaw.is_some(), hidden),
                )
            }
            Some(defect) => (Decision::Retake, None, defect.advice().into()),
            None if shows(&Finding::Dr) => (
                Decision::NoReferral,
                None,
                format!("possible {}: check again in a year", Finding::Dr.words()),
            ),
            None => (
                Decision::NoReferral,
                None,
                "no sign of disease that needs a doctor".into(),
            ),
        };
        Self {
            decision,
            urgency,
            reason,
            findings: Some(findings),
            defect,
        }
    }
}

/// The pack's threshold is low, to keep everyday pictures from being referred, and a lasered or
/// badly diseased retina can pass it. So it holds only where no optic disc is seen.
fn shows_no_retina(reading: &Reading) -> bool {
    let sees_disc = reading
        .signal(Signal::Disc)
        .is_some_and(|disc| disc.positive);
    let score = reading.signal(Signal::NotRetina);
    score.is_some_and(|score| score.positive && (!sees_disc || score.probability > 0.5))
}

fn referral_reason(signs: &[&str], is_severe: bool, is_poor: bool, hidden: Hidden) -> String {
    let mut reason = format!(
        "signs of {}{}",
        if is_severe { "severe " } else { "" },
        signs.join(", ")
    );
    if is_poor {
        reason += "; the photograph is poor and may hide more";
    }
    if hidden.macula {
        reason += "; the macula is not in clear view";
    }
    if hidden.disc {
        reason += "; glaucoma was not assessed, as the optic disc is not in view";
    }
    reason
}
