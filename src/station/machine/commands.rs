//! What the worker asks for, by button, scanner or serial line.

use jiff::Timestamp;

use super::menu::Dialog;
use super::{Button, Command, EARLIEST_YEAR, Effect, Fault, Page, Refusal, Turn};
use crate::readout::display::Phrase;
use crate::readout::serial::Line;
use crate::record::{Author, Change, Correction};

/// The length of a DICOM Patient ID.
const MAX_ID_CHARACTERS: usize = 64;

impl Turn<'_> {
    pub(super) fn obey(&mut self, command: Command) -> Result<(), Refusal> {
        // A program that polls must not keep a stale result on the display.
        if command != Command::Status {
            (self.station.last_active, self.station.notice) = (Some(self.now.uptime), None);
            self.station.has_more_results = false;
        }
        match command {
            Command::Press(button) => self.press(button)?,
            Command::Id(text) => self.identify(text)?,
            Command::Show(visit) => self.show(visit)?,
            Command::Correct(correction) => self.correct(correction)?,
            Command::MoveToNew(photo) => {
                self.station.day.photo(photo).ok_or(Refusal::NoSuchPhoto)?;
                let visit = self.open_visit(None, None);
                self.correct(Correction::Move(photo, Some(visit)))?;
            }
            Command::Opinion(_) if !self.station.rules.has_second_opinion => {
                return Err(Refusal::NoSecondOpinion);
            }
            Command::Opinion(photo) => {
                self.station.day.photo(photo).ok_or(Refusal::NoSuchPhoto)?;
                if self.station.is_working {
                    return Err(Refusal::Busy);
                }
                self.set_working(true);
                self.effects.push(Effect::AskOpinion(photo));
            }
            Command::CloseDay => {
                self.close_day();
                self.station.notice = Some(Phrase::DayClosed);
            }
            Command::Stick(task) => {
                if std::mem::replace(&mut self.station.is_using_stick, true) {
                    return Err(Refusal::Busy);
                }
                self.turn_to(Page::Stick);
                self.send(Line::stick(task, None));
                self.effects.push(Effect::UseStick(task));
            }
            Command::SetTime(time) => self.set_clock(time)?,
            Command::SetLocalTime(time) => {
                let time = self.now.time.time_zone().to_timestamp(time);
                self.set_clock(time.map_err(|_| Refusal::BadArgument)?)?;
            }
            Command::Status => {
                let station = &*self.station;
                self.send(Line::status(
                    &station.day,
                    station.chair.visit(),
                    &station.faults,
                    &self.now.stamp(),
                ));
            }
        }
        Ok(())
    }

    fn press(&mut self, button: Button) -> Result<(), Refusal> {
        match button {
            Button::Next => {
                let visit = self.open_visit(None, None);
                self.seat(visit);
            }
            Button::Capture if !self.station.rules.can_capture => {
                return Err(Refusal::NoCaptureCommand);
            }
            Button::Capture if self.station.is_working => return Err(Refusal::Busy),
            Button::Capture => {
                self.set_working(true);
                self.effects.push(Effect::FireCamera);
            }
            Button::Opinion => {
                let photo = self.station.shown().1.ok_or(Refusal::NoSuchPhoto)?.number;
                self.obey(Command::Opinion(photo))?;
            }
            Button::Select => self.select()?,
            Button::Up | Button::Down => {
                let step = if button == Button::Up { -1 } else { 1 };
                match &mut self.station.dialog {
                    Some(dialog) => dialog.step(step),
                    None => self.turn_page(step),
                }
            }
        }
        Ok(())
    }

    /// The pages go round: the counts, each patient, then each photograph that has none.
    fn turn_page(&mut self, step: isize) {
        let station = &*self.station;
        let visits = station
            .day
            .visits
            .iter()
            .filter(|visit| !visit.is_blank())
            .map(|visit| Page::Visit(visit.number));
        let waiting = station
            .day
            .waiting
            .iter()
            .map(|photo| Page::Photo(photo.number));
        let pages: Vec<_> = [Page::Counts]
            .into_iter()
            .chain(visits)
            .chain(waiting)
            .collect();
        let here = station
            .shown()
            .0
            .map_or(station.page, |visit| Page::Visit(visit.number));
        let next = match pages.iter().position(|&page| page == here) {
            Some(index) => index as isize + step,
            None => step.min(0),
        };
        match pages[next.rem_euclid(pages.len() as isize) as usize] {
            Page::Visit(visit) => _ = self.show(visit),
            page => self.turn_to(page),
        }
    }

    fn show(&mut self, visit: u32) -> Result<(), Refusal> {
        self.station.day.visit(visit).ok_or(Refusal::NoSuchVisit)?;
        self.send_visit(Some(visit));
        self.turn_to(Page::Visit(visit));
        Ok(())
    }

    fn seat(&mut self, visit: u32) {
        self.station
            .chair
            .seat(visit, self.now.uptime, &self.station.day);
        self.set_fault(Fault::CameraLost, false);
        let line = self.station.day.visit(visit).map(Line::seated);
        self.effects.extend(line.map(Effect::Send));
        (self.station.page, self.station.dialog) = (Page::Visit(visit), None);
    }

    fn identify(&mut self, text: String) -> Result<(), Refusal> {
        if let Some(Dialog::AwaitId(visit)) = self.station.dialog.take() {
            return self.correct(Correction::Name(visit, text));
        }
        // Whoever was scanned, it is not the last patient any more.
        let patient = valid_id(&text).inspect_err(|_| {
            self.station.chair.photographed(None, None);
            self.turn_to(Page::Ready);
        })?;
        let day = &self.station.day;
        let just_called = self
            .station
            .chair
            .visit()
            .filter(|&visit| day.visit(visit).is_some_and(|visit| visit.is_blank()));
        let visit = match (day.visit_of(&patient), just_called) {
            (Some(known), _) => known.number,
            // A photograph that is still being read may be of the patient who was called.
            (None, Some(visit)) if !self.station.is_working => {
                self.change(Change::Correct(
                    Correction::Name(visit, patient),
                    Author::Worker,
                ));
                visit
            }
            (None, _) => self.open_visit(Some(patient), None),
        };
        self.seat(visit);
        Ok(())
    }

    fn correct(&mut self, mut correction: Correction) -> Result<(), Refusal> {
        let day = &self.station.day;
        match &mut correction {
            &mut (Correction::Eye(photo, _) | Correction::Move(photo, _)) => {
                let from = day
                    .photo(photo)
                    .ok_or(Refusal::NoSuchPhoto)?
                    .1
                    .map(|visit| visit.number);
                let to = if let Correction::Move(_, to) = correction {
                    to
                } else {
                    from
                };
                to.map(|to| day.visit(to).ok_or(Refusal::NoSuchVisit))
                    .transpose()?;
                self.change(Change::Correct(correction, Author::Worker));
                if to != from {
                    self.station.chair.identified(photo, to, &self.station.day);
                    self.send_visit(from);
                }
                self.announce(photo);
                Ok(())
            }
            Correction::Name(visit, patient) => {
                let visit = *visit;
                *patient = valid_id(patient)?;
                if day
                    .visit_of(patient)
                    .is_some_and(|other| other.number != visit)
                {
                    return Err(Refusal::IdInUse);
                }
                self.correct_visit(visit, correction)
            }
            &mut (Correction::Absent(visit, ..) | Correction::ReferAnyway(visit, _)) => {
                self.correct_visit(visit, correction)
            }
        }
    }

    fn correct_visit(&mut self, visit: u32, correction: Correction) -> Result<(), Refusal> {
        self.station.day.visit(visit).ok_or(Refusal::NoSuchVisit)?;
        self.change(Change::Correct(correction, Author::Worker));
        self.show(visit)
    }

    fn set_clock(&mut self, time: Timestamp) -> Result<(), Refusal> {
        if !(EARLIEST_YEAR..2100).contains(&time.to_zoned_datetime(jiff::tz::TimeZone::UTC).year())
        {
            return Err(Refusal::BadArgument);
        }
        self.effects.push(Effect::SetClock(time));
        self.set_fault(Fault::ClockNotSet, false);
        Ok(())
    }
}

fn valid_id(text: &str) -> Result<String, Refusal> {
    let id = text.trim();
    let is_valid =
        (1..=MAX_ID_CHARACTERS).contains(&id.chars().count()) && !id.contains(char::is_control);
    is_valid.then(|| id.to_owned()).ok_or(Refusal::BadId)
}
