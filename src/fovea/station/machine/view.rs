//! What the display says in each state.

use fovea_records::{Correction, Doubt, Grounds, Outcome, Photo, Visit};
use fovea_screening::Eye;
use fovea_screening::triage::{Finding, Urgency};

use super::dialog::{Action, Dialog};
use super::menu::CLOCK_FIELDS;
use super::phrases::{advice, doubt_phrase, eye_sign, fault_phrases, fault_screen, finding_phrase};
use super::{Command, Fault, Page, Station, holds};
use crate::readout::display::{EyeMark, Phrase, Screen, Sign};

impl Station {
    /// The visit and photograph that the page is about.
    pub(super) fn shown(&self) -> (Option<&Visit>, Option<&Photo>) {
        match self.page {
            Page::Visit(number) => {
                let visit = self.day.visit(number);
                (
                    visit,
                    visit.and_then(|visit| self.suspect_in(visit).or(photo_to_show(visit))),
                )
            }
            Page::Photo(number) => self
                .day
                .photo(number)
                .map_or((None, None), |(photo, visit)| (visit, Some(photo))),
            _ => (None, None),
        }
    }

    /// The photograph that keeps a patient from being cleared, since it may be someone else's.
    pub(super) fn suspect_in<'a>(&self, visit: &'a Visit) -> Option<&'a Photo> {
        let strays = visit
            .held_by
            .iter()
            .filter(|_| visit.outcome() == Outcome::Incomplete);
        strays
            .into_iter()
            .find_map(|&stray| holds::suspect(&self.day, stray, visit))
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
            _ if self.is_working || self.closing.is_some() => {
                Screen::new(Sign::Working, Phrase::Working)
            }
            _ => self.with_dirt(self.page_screen()),
        };
        let faults = self.faults.iter().map(|&fault| fault_phrases(fault).0);
        let (grave, lesser) = (faults.clone().take(usize::from(blocking.is_some())), faults);
        let stick = self.is_using_stick.then_some(Phrase::DoNotPull);
        let waiting = (self.day.questions().next().is_some()
            && screen.headline != Phrase::WhosePhoto)
            .then_some(Phrase::PhotoWaiting);
        let more = self.has_more_results.then_some(Phrase::MoreResults);
        let prompt = screen.banner;
        let mut banners = (self.notice.into_iter().chain(grave).chain(stick))
            .chain(waiting.into_iter().chain(more).chain(prompt).chain(lesser));
        screen.banner =
            banners.find(|&banner| banner != screen.headline && Some(banner) != screen.detail);
        // What to do next matters more than why.
        if screen.banner != prompt && prompt.is_some() {
            screen.detail = prompt;
        }
        screen
    }

    fn page_screen(&self) -> Screen {
        match (self.page, self.shown()) {
            (_, (Some(visit), photo)) => visit_screen(
                visit,
                photo,
                matches!(self.page, Page::Photo(_)),
                self.suspect_in(visit),
            ),
            (_, (None, Some(photo))) => self.question_screen(photo),
            (Page::Counts, _) => Screen {
                counts: Some(self.day.counts()),
                ..Screen::new(Sign::Ready, Phrase::Today)
            },
            (Page::Fault(fault), _) if self.faults.contains(&fault) => fault_screen(fault),
            (Page::Stick, _) if self.is_using_stick => {
                Screen::new(Sign::Working, Phrase::Saving).with(Phrase::DoNotPull)
            }
            (Page::Stick, _) if self.notice == Some(Phrase::SafeToPull) => Screen {
                detail: self.stick_warning,
                ..Screen::new(Sign::Stick, Phrase::SafeToPull)
            },
            (Page::Stick, _) if let Some(notice) = self.notice => Screen::new(Sign::Fault, notice),
            _ if let Some(&fault) = self.faults.first() => fault_screen(fault),
            _ => Screen::new(Sign::Ready, Phrase::Ready).with(Phrase::ScreeningAid),
        }
    }

    /// No result and no marks: the worker would tell it to whoever is in the chair.
    fn question_screen(&self, photo: &Photo) -> Screen {
        let detail = match photo.answer.is_read() {
            true => doubt_phrase(photo.doubt.unwrap_or(Doubt::NoPatient)),
            false => advice(&photo.answer),
        };
        let waiting = &self.day.waiting;
        let place = waiting.partition_point(|other| other.number <= photo.number);
        Screen {
            patient: self.clue_to(photo),
            position: (waiting.len() > 1).then_some((place, waiting.len())),
            photograph: Some(photo.content.into()),
            ..Screen::new(Sign::Question, Phrase::WhosePhoto).with(detail)
        }
    }

    /// When a waiting photograph came, and the ID in its file.
    fn clue_to(&self, photo: &Photo) -> Option<String> {
        let from = if photo.day == self.day.number { 11 } else { 5 };
        let time =
            (photo.time.as_ref()).and_then(|time| Some(time.get(from..16)?.replace('T', " ")));
        let id = photo.clues.id.as_ref().map(|id| format!("{id}?"));
        time.into_iter()
            .chain(id)
            .reduce(|time, id| format!("{time} {id}"))
    }

    fn dialog_screen(&self, dialog: &Dialog) -> Screen {
        let (visit, photo) = self.shown();
        let screen = match dialog {
            Dialog::Menu(items, index) => {
                let item = &items[*index];
                let figure = match item.action {
                    Action::Obey(
                        Command::Correct(Correction::Move(_, Some(to))) | Command::Merge(_, to),
                    )
                    | Action::Rename(to, _) => self.day.visit(to).map(Visit::label),
                    // A small panel may have no room for it anywhere else.
                    Action::Back if item.phrase == Phrase::Back => {
                        visit.map(|visit| visit.code().to_string())
                    }
                    _ => None,
                };
                // Tomorrow nobody may remember whose they are.
                let strands_photos =
                    item.phrase == Phrase::YesCloseDay && self.day.questions().next().is_some();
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
            Dialog::AwaitId(..) => Screen::new(Sign::Question, Phrase::ScanId),
        };
        Screen {
            patient: visit
                .map(Visit::label)
                .or(photo.and_then(|photo| self.clue_to(photo))),
            photograph: photo.map(|photo| photo.content.into()),
            ..screen
        }
    }
}

/// The worst photograph, unless the visit waits to be told which eye a good one is.
fn photo_to_show(visit: &Visit) -> Option<&Photo> {
    let is_awaited =
        |photo: &&Photo| visit.is_read(photo) && visit.outcome() == Outcome::Incomplete;
    visit
        .telling_photo(None)
        .filter(is_awaited)
        .or(visit.worst_photo())
}

/// `is_about_photo` puts a failed photograph's advice ahead of a result that is not final.
fn visit_screen(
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
            let is_unfinished = grounds == Grounds::Disease && !visit.may_be_over();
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
        [true, _] => Phrase::NowLeft,
        [_, true] => Phrase::NowRight,
        _ => Phrase::NowOther,
    }
}
