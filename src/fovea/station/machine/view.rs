//! What the display says in each state.

use fovea_records::{Correction, Doubt, Outcome, Photo, Visit};

use super::dialog::{Action, Dialog};
use super::menu::CLOCK_FIELDS;
use super::phrases::{advice, doubt_phrase, fault_phrases, fault_screen};
use super::slips::final_slip;
use super::visit_view::visit_screen;
use super::{Command, Fault, Page, Station, holds};
use crate::readout::display::{Note, Phrase, Screen, Sign};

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
        let printer = self
            .faults
            .contains(&Fault::PrinterFailed)
            .then_some(Phrase::PrinterFailed);
        let unsealed = (self.is_stick_open && screen.headline == Phrase::SafeToPull)
            .then_some(Phrase::NotSealed);
        let (prompt, has_note) = (screen.banner, screen.note.is_some());
        let mut banners = (self.notice.into_iter().chain(grave).chain(stick))
            .chain(
                waiting
                    .into_iter()
                    .chain(more)
                    .chain(printer)
                    .chain(prompt)
                    .chain(unsealed),
            )
            .chain(lesser.filter(|_| !has_note));
        screen.detail = screen.detail.or(unsealed);
        screen.banner =
            banners.find(|&banner| banner != screen.headline && Some(banner) != screen.detail);
        // What to do next matters more than why.
        if screen.banner != prompt && prompt.is_some() {
            screen.detail = prompt;
        }
        // Before the first photograph and after the last, nothing matters more than the note.
        let is_between = |visit: &Visit| visit.photos.is_empty() || visit.is_final();
        if has_note && screen.banner.is_some() && self.shown().0.is_some_and(is_between) {
            screen.detail = None;
        }
        screen
    }

    fn page_screen(&self) -> Screen {
        match (self.page, self.shown()) {
            (_, (Some(visit), photo)) => {
                let is_about_photo = matches!(self.page, Page::Photo(_));
                self.with_note(
                    visit,
                    visit_screen(visit, photo, is_about_photo, self.suspect_in(visit)),
                )
            }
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

    /// With no slip to give, the worker copies the code and the date to a card. Today's
    /// referral then stands for any earlier one.
    fn with_note(&self, visit: &Visit, screen: Screen) -> Screen {
        let care = self.rules.care;
        let needs_card = !care.can_print || self.faults.contains(&Fault::PrinterFailed);
        match final_slip(care, visit).and_then(|slip| slip.referral) {
            Some((_, due)) if needs_card => Screen {
                code: Some(visit.code()),
                note: Some(Note::Attend(due)),
                ..screen
            },
            _ => Screen {
                note: (self.open_referral(visit)).map(|open| Note::Seen(open.date, open.urgency)),
                ..screen
            },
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
                let (answer, value) = self.value_in(&item.action);
                Screen {
                    figure: figure.or(value),
                    detail: strands_photos.then_some(Phrase::PhotoWaiting).or(answer),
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
