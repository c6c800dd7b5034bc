//! A result as a line of plain words.

use fovea_screening::triage::{Decision, Urgency};
use fovea_screening::{Eye, Screening};

/// One line for a terminal, such as `a.jpg (patient 7, left eye): REFER - signs of glaucoma`.
pub fn describe(screening: &Screening) -> String {
    let decision = match (screening.decision, screening.urgency) {
        (Decision::Refer, Some(Urgency::Urgent)) => "REFER URGENTLY",
        (Decision::Refer, _) => "REFER",
        (Decision::NoReferral, _) => "NO REFERRAL",
        (Decision::Retake, _) => "RETAKE",
        (Decision::Error, _) => "ERROR",
    };
    let patient = screening.patient.as_ref().map(|id| format!("patient {id}"));
    let eye = screening.eye.map(|eye| {
        if eye == Eye::Left {
            "left eye"
        } else {
            "right eye"
        }
        .to_owned()
    });
    let whose: Vec<_> = patient.into_iter().chain(eye).collect();
    let whose = if whose.is_empty() {
        String::new()
    } else {
        format!(" ({})", whose.join(", "))
    };
    let mut line = format!(
        "{}{whose}: {decision} - {}",
        screening.file, screening.reason
    );
    if let Some(classes) = &screening.research {
        line += " [research pack, not for patients";
        line.extend(
            classes
                .iter()
                .map(|(name, score)| format!("; {name} {:.2}", score.probability)),
        );
        line += "]";
    }
    // A name or an ID with a line break or an escape code could pass for another result.
    line.replace(char::is_control, "\u{FFFD}")
}
