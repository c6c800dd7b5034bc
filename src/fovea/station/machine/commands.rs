//! What the worker asks for, by button, scanner or serial line.

use fovea_records::Visit;
use fovea_screening::Eye;
use jiff::Timestamp;

use super::{Button, Command, EARLIEST_YEAR, Effect, Fault, Page, Refusal, Transition};
use crate::readout::serial::Line;

impl Transition<'_> {
    pub(super) fn obey(&mut self, command: Command) -> Result<(), Refusal> {
        // A program that polls must not keep a stale result on the display.
        if command != Command::Status {
            (self.station.last_active, self.station.notice) = (Some(self.now.uptime), None);
            (self.station.has_more_results, self.station.idle_since) = (false, None);
        }
        match command {
            Command::Press(button) => self.press(button)?,
            Command::Id(text) => self.identify(text)?,
            Command::Show(visit) => self.show(visit)?,
            Command::Correct(correction) => self.correct(correction)?,
            Command::Describe(visit, details, given) => self.describe(visit, &details, &given)?,
            Command::Print(visit) => self.reprint(visit)?,
            Command::MoveToNew(photo) => self.move_to_new(photo)?,
            Command::Merge(from, into) => self.merge_for_worker(from, into)?,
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
            Command::CloseDay => self.begin_closing(),
            Command::Stick(task) => {
                if std::mem::replace(&mut self.station.is_using_stick, true) {
                    return Err(Refusal::Busy);
                }
                self.turn_to(Page::Stick);
                self.send(Line::stick(task, None, None, false));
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
                    station.sessions.visit(),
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
                let station = &*self.station;
                let seated = station
                    .sessions
                    .visit()
                    .and_then(|visit| station.day.visit(visit));
                self.effects.push(Effect::FireCamera(
                    seated.map_or(Eye::Right, Visit::due_eye),
                ));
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

    pub(super) fn show(&mut self, visit: u32) -> Result<(), Refusal> {
        self.station.day.visit(visit).ok_or(Refusal::NoSuchVisit)?;
        self.release_holds();
        self.send_visit(Some(visit));
        self.turn_to(Page::Visit(visit));
        Ok(())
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
