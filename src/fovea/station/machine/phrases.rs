//! The sign or phrase for each result, fault and refusal.

use fovea_records::{Doubt, EyeOutcome, PhotoResult};
use fovea_screening::quality::Defect;
use fovea_screening::triage::Finding;

use super::{Fault, Refusal, StickResult, StickWarning};
use crate::readout::display::{Phrase, Screen, Sign};

pub(super) fn eye_sign(outcome: EyeOutcome) -> Sign {
    match outcome {
        EyeOutcome::Refer | EyeOutcome::NotExamined => Sign::Refer,
        EyeOutcome::NoReferral => Sign::Clear,
        EyeOutcome::Absent => Sign::Absent,
        EyeOutcome::Retake => Sign::Retake,
        EyeOutcome::Unread => Sign::Unread,
    }
}

pub(super) fn advice(answer: &PhotoResult) -> Phrase {
    match answer.defect {
        None => Phrase::Damaged,
        Some(Defect::NotFundus) => Phrase::NotFundus,
        Some(Defect::NotColour) => Phrase::GreySkipped,
        Some(Defect::TooDark) => Phrase::TooDark,
        Some(Defect::TooBright) => Phrase::TooBright,
        Some(Defect::Blurred) => Phrase::Blurred,
        Some(Defect::TooLittleRetina) => Phrase::TooLittleRetina,
        Some(Defect::TooFewPixels) => Phrase::TooFewPixels,
        Some(Defect::Unclear) => Phrase::Unclear,
        Some(Defect::DiscNotInView) => Phrase::DiscNotInView,
        Some(Defect::MaculaNotInView) => Phrase::MaculaNotInView,
    }
}

pub(super) fn finding_phrase(finding: Finding) -> Phrase {
    match finding {
        Finding::Dr | Finding::ReferableDr => Phrase::DiabeticEye,
        Finding::Glaucoma => Phrase::Glaucoma,
        Finding::Cataract => Phrase::Cataract,
        Finding::Amd => Phrase::Macula,
        Finding::Other => Phrase::OtherDisease,
    }
}

/// What is wrong and what to do.
pub(super) fn fault_phrases(fault: Fault) -> (Phrase, Phrase) {
    match fault {
        Fault::CardFull => (Phrase::CardFull, Phrase::FreeSpace),
        Fault::CardLow => (Phrase::CardLow, Phrase::FreeSpace),
        Fault::CardFailed => (Phrase::CardFailed, Phrase::CallForHelp),
        Fault::RecordsRebuilt => (Phrase::RecordsDamaged, Phrase::CallForHelp),
        Fault::CameraLost => (Phrase::CameraLost, Phrase::Reconnect),
        Fault::PrinterFailed => (Phrase::PrinterFailed, Phrase::CheckPaper),
        Fault::ClockNotSet => (Phrase::ClockNotSet, Phrase::PressSelect),
    }
}

pub(super) fn fault_screen(fault: Fault) -> Screen {
    let (headline, detail) = fault_phrases(fault);
    Screen::new(Sign::Fault, headline).with(detail)
}

pub(super) fn stick_phrase(result: StickResult) -> Phrase {
    match result {
        StickResult::SafeToPull => Phrase::SafeToPull,
        StickResult::NoStick => Phrase::NoStick,
        StickResult::Failed => Phrase::StickFailed,
    }
}

pub(super) fn refusal_phrase(refusal: Refusal) -> Phrase {
    match refusal {
        Refusal::BadId => Phrase::BadId,
        Refusal::IdInUse => Phrase::IdInUse,
        Refusal::NoSecondOpinion => Phrase::NoOpinion,
        Refusal::NotFinal => Phrase::NotFinal,
        _ => Phrase::NotNow,
    }
}

pub(super) fn warning_phrase(warning: StickWarning) -> Phrase {
    match warning {
        StickWarning::Roster => Phrase::RosterFaulty,
        StickWarning::Photographs => Phrase::PhotosMissing,
        StickWarning::Office => Phrase::OfficeUnused,
    }
}

pub(super) fn doubt_phrase(doubt: Doubt) -> Phrase {
    match doubt {
        Doubt::NoPatient => Phrase::PressSelect,
        Doubt::Conflict => Phrase::IdsDiffer,
        Doubt::Late => Phrase::TakenEarlier,
        Doubt::OtherEye => Phrase::OtherPerson,
        Doubt::SeenBefore => Phrase::SeenBefore,
    }
}
