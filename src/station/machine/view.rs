//! What the display says in each state.

use super::menu::{Action, CLOCK_FIELDS, Dialog};
use super::{Command, Fault, Page, Refusal, Station, StickResult};
use crate::Eye;
use crate::quality::Defect;
use crate::readout::display::{EyeMark, Phrase, Screen, Sign};
use crate::record::{Answer, Correction, EyeOutcome, Grounds, Outcome, Photo, Visit};
use crate::triage::{Finding, Urgency};

impl Station {
    /// The visit and photograph that the page is about.
    pub(super) fn shown(&self) -> (Option<&Visit>, Option<&Photo>) {
        match self.page {
            Page::Visit(number) => {
                let visit = self.day.visit(number);
                (visit, visit.and_then(photo_to_show))
            }
            Page::Photo(number) => self
                .day
                .photo(number)
                .map_or((None, None), |(photo, visit)| (visit, Some(photo))),
            _ => (None, None),
        }
    }

    pub(super) fn screen(&self) -> Screen {
        let blocking = self
            .faults
            .first()
            .copied()
            .filter(|&fault| fault < Fault::CameraLost);
        let mut screen = match (&self.dialog, blocking) {
            (Some(dialog), _) => return self.dialog_screen(dialog),
            (None, Some(fault)) if self.is_working => fault_screen(fault),
            _ if self.is_working => Screen::new(Sign::Working, Phrase::Working),
            _ => self.page_screen(),
        };
        let faults = self.faults.iter().map(|&fault| fault_phrases(fault).0);
        let (grave, lesser) = (faults.clone().take(usize::from(blocking.is_some())), faults);
        let stick = self.is_using_stick.then_some(Phrase::DoNotPull);
        let waiting = (!self.day.waiting.is_empty() && screen.headline != Phrase::WhosePhoto)
            .then_some(Phrase::PhotoWaiting);
        let more = self.has_more_results.then_some(Phrase::MoreResults);
        let mut banners = self
            .notice
            .into_iter()
            .chain(grave)
            .chain(stick)
            .chain(waiting)
            .chain(more)
            .chain(lesser);
        screen.banner =
            banners.find(|&banner| banner != screen.headline && Some(banner) != screen.detail);
        screen
    }

    fn page_screen(&self) -> Screen {
        match (self.page, self.shown()) {
            (_, (Some(visit), photo)) => {
                visit_screen(visit, photo, matches!(self.page, Page::Photo(_)))
            }
            (_, (None, Some(photo))) => {
                // No result and no marks: the worker would tell it to whoever is in the chair.
                let detail = if photo.answer.is_read() {
                    Phrase::PressSelect
                } else {
                    advice(&photo.answer)
                };
                Screen {
                    photograph: Some(photo.content.into()),
                    ..Screen::new(Sign::Question, Phrase::WhosePhoto).with(detail)
                }
            }
            (Page::Counts, _) => Screen {
                counts: Some(self.day.counts()),
                ..Screen::new(Sign::Ready, Phrase::Today)
            },
            (Page::Fault(fault), _) if self.faults.contains(&fault) => fault_screen(fault),
            (Page::Stick, _) if self.is_using_stick => {
                Screen::new(Sign::Working, Phrase::Saving).with(Phrase::DoNotPull)
            }
            (Page::Stick, _) if self.notice == Some(Phrase::SafeToPull) => {
                Screen::new(Sign::Stick, Phrase::SafeToPull)
            }
            (Page::Stick, _) if let Some(notice) = self.notice => Screen::new(Sign::Fault, notice),
            _ if let Some(&fault) = self.faults.first() => fault_screen(fault),
            _ => Screen::new(Sign::Ready, Phrase::Ready).with(Phrase::ScreeningAid),
        }
    }

    fn dialog_screen(&self, dialog: &Dialog) -> Screen {
        let (visit, photo) = self.shown();
        let screen = match dialog {
            Dialog::Menu(items, index) => {
                let item = &items[*index];
                let figure = match item.action {
                    Action::Obey(Command::Correct(Correction::Move(_, Some(to)))) => {
                        self.day.visit(to).map(Visit::label)
                    }
                    _ => None,
                };
                // Once the day is closed, nobody can say whose they are.
                let strands_photos =
                    item.phrase == Phrase::YesCloseDay && !self.day.waiting.is_empty();
                Screen {
                    figure,
                    detail: strands_photos.then_some(Phrase::PhotoWaiting),
                    position: Some((index + 1, items.len())),
                    ..Screen::new(Sign::Menu, item.phrase)
                }
            }
            Dialog::Clock(time, field) => {
                let figure = Some(time.strftime("%Y-%m-%d %H:%M").to_string());
                return Screen {
                    figure,
                    ..Screen::new(Sign::Menu, CLOCK_FIELDS[*field])
                };
            }
            Dialog::AwaitId(_) => Screen::new(Sign::Question, Phrase::ScanId),
        };
        Screen {
            patient: visit.map(Visit::label),
            photograph: photo.map(|photo| photo.content.into()),
            ..screen
        }
    }
}

/// The worst photograph, unless the visit waits to be told which eye a good one is.
fn photo_to_show(visit: &Visit) -> Option<&Photo> {
    let is_awaited =
        |photo: &&Photo| photo.answer.is_read() && visit.outcome() == Outcome::Incomplete;
    visit
        .telling_photo(None)
        .filter(is_awaited)
        .or(visit.worst_photo())
}

/// `is_about_photo` puts a failed photograph's advice ahead of a result that is not final.
fn visit_screen(visit: &Visit, photo: Option<&Photo>, is_about_photo: bool) -> Screen {
    let eyes = visit.eye_outcomes();
    let unsettled = eyes
        .iter()
        .find(|(_, outcome)| !outcome.is_settled())
        .map(|(eye, _)| *eye);
    let failure = photo
        .map(|photo| &photo.answer)
        .filter(|answer| !answer.is_read());
    let worst = visit
        .worst_photo()
        .map(|photo| &photo.answer.signs[..])
        .unwrap_or_default();
    let is_eye_unknown = photo.is_some_and(|photo| photo.eye.is_none() && photo.answer.is_read());
    let screen = match (visit.outcome(), failure) {
        (Outcome::Refer(urgency, grounds), _) => {
            let why = match grounds {
                Grounds::Disease => Finding::REFERABLE
                    .into_iter()
                    .find(|sign| worst.contains(sign))
                    .map(finding_phrase),
                Grounds::NotExamined => Some(Phrase::NotExamined),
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
            Screen {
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
                .photos
                .iter()
                .any(|photo| photo.answer.is_read() && photo.answer.signs.contains(&Finding::Dr));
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
        eyes: Some(eyes.map(mark)),
        photograph: photo.map(Photo::with_evidence),
        ..screen
    }
}

fn eye_sign(outcome: EyeOutcome) -> Sign {
    match outcome {
        EyeOutcome::Refer | EyeOutcome::NotExamined => Sign::Refer,
        EyeOutcome::NoReferral => Sign::Clear,
        EyeOutcome::Absent => Sign::Absent,
        EyeOutcome::Retake => Sign::Retake,
        EyeOutcome::Unread => Sign::Unread,
    }
}

fn advice(answer: &Answer) -> Phrase {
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

fn finding_phrase(finding: Finding) -> Phrase {
    match finding {
        Finding::Dr | Finding::ReferableDr => Phrase::DiabeticEye,
        Finding::Glaucoma => Phrase::Glaucoma,
        Finding::Cataract => Phrase::Cataract,
        Finding::Amd => Phrase::Macula,
        Finding::Other => Phrase::OtherDisease,
    }
}

/// What is wrong and what to do.
fn fault_phrases(fault: Fault) -> (Phrase, Phrase) {
    match fault {
        Fault::CardFull => (Phrase::CardFull, Phrase::FreeSpace),
        Fault::CardLow => (Phrase::CardLow, Phrase::FreeSpace),
        Fault::CardFailed => (Phrase::CardFailed, Phrase::CallForHelp),
        Fault::CameraLost => (Phrase::CameraLost, Phrase::Reconnect),
        Fault::ClockNotSet => (Phrase::ClockNotSet, Phrase::PressSelect),
    }
}

fn fault_screen(fault: Fault) -> Screen {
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
        _ => Phrase::NotNow,
    }
}
