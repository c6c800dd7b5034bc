//! What the display says of one patient.

use fovea_records::{Grounds, Outcome, Photo, Visit};
use fovea_screening::Eye;
use fovea_screening::triage::{Finding, Urgency};

use super::phrases::{advice, eye_sign, finding_phrase};
use crate::readout::display::{EyeMark, Phrase, Screen, Sign};

/// `is_about_photo` puts a failed photograph's advice ahead of a result that is not final.
pub(super) fn visit_screen(
    visit: &Visit,
    photo: Option<&Photo>,
    is_about_photo: bool,
    suspect: Option<&Photo>,
) -> Screen {
    let eyes = visit.eye_outcomes();
    let unsettled = eyes
        .iter()
        .find(|(_, outcome)| !outcome.is_settled())
        .map(|(eye, _)| *eye);
    let failure = photo
        .filter(|photo| !visit.is_read(photo))
        .map(|photo| &photo.answer);
    let worst = visit
        .worst_photo()
        .map(|photo| &photo.answer.signs[..])
        .unwrap_or_default();
    let is_eye_unknown = photo.is_some_and(|photo| photo.eye.is_none() && visit.is_read(photo));
    let screen = match (visit.outcome(), failure) {
        (Outcome::Refer(urgency, grounds), _) => {
            let why = match grounds {
                Grounds::Disease => Finding::REFERABLE
                    .into_iter()
                    .find(|sign| worst.contains(sign))
                    .map(finding_phrase),
                Grounds::NotExamined => Some(Phrase::NotExamined),
                Grounds::Acuity => Some(Phrase::PoorSight),
                Grounds::Worker => Some(Phrase::WorkersChoice),
            };
            let advice = failure
                .filter(|_| {
                    is_about_photo && unsettled.is_some() && grounds != Grounds::NotExamined
                })
                .map(advice);
            let (sign, headline) = if urgency == Urgency::Urgent {
                (Sign::Urgent, Phrase::ReferUrgent)
            } else {
                (Sign::Refer, Phrase::Refer)
            };
            // The doctor needs to know of both eyes.
            let is_unfinished =
                matches!(grounds, Grounds::Disease | Grounds::Acuity) && !visit.may_be_over();
            Screen {
                banner: (is_unfinished && advice.is_none()).then(|| next_eye(visit)),
                detail: advice.or(why),
                ..Screen::new(sign, headline)
            }
        }
        // A failed photograph after both eyes are read must not look like a reading.
        (outcome, Some(failure)) if is_about_photo || outcome == Outcome::Incomplete => {
            Screen::new(Sign::Retake, Phrase::Retake).with(advice(failure))
        }
        (Outcome::NoReferral, _) => {
            let is_mild = visit
                .read_photos()
                .any(|photo| photo.answer.signs.contains(&Finding::Dr));
            Screen {
                detail: is_mild.then_some(Phrase::CheckYearly),
                ..Screen::new(Sign::Clear, Phrase::NoReferral)
            }
        }
        (Outcome::Incomplete, _) if photo.is_none() => {
            Screen::new(Sign::Ready, Phrase::Ready).with(Phrase::TakePhoto)
        }
        (Outcome::Incomplete, _) => {
            Screen::new(Sign::Incomplete, Phrase::Incomplete).with(match unsettled {
                None if suspect.is_some() => Phrase::CheckPhoto,
                None if !visit.held_by.is_empty() => Phrase::PhotoWaiting,
                None if visit.has_one_eye_twice() => Phrase::SameEye,
                _ if is_eye_unknown => Phrase::WhichEye,
                Some(Eye::Left) => Phrase::NowLeft,
                _ => Phrase::NowRight,
            })
        }
    };
    let mark = |(eye, outcome)| EyeMark {
        eye,
        sign: eye_sign(outcome),
        is_pictured: photo.is_some_and(|photo| photo.eye == Some(eye)),
    };
    Screen {
        patient: Some(visit.label()),
        code: visit.patient.is_none().then(|| visit.code()),
        eyes: Some(eyes.map(mark)),
        photograph: photo.map(Photo::with_evidence),
        ..screen
    }
}

fn next_eye(visit: &Visit) -> Phrase {
    match visit
        .eye_outcomes()
        .map(|(_, outcome)| outcome.is_settled())
    {
        _ if visit.photos.is_empty() => Phrase::TakePhoto,
        [true, _] => Phrase::NowLeft,
        [_, true] => Phrase::NowRight,
        _ => Phrase::NowOther,
    }
}
