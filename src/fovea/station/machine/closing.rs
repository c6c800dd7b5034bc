//! The end of a day, by the worker's word or by the clock.

use std::time::Duration;

use fovea_records::{Change, Visit};

use super::sessions::Sessions;
use super::{Button, Command, Effect, Event, Fault, Page, Refusal, Station, Transition};
use crate::readout::display::Phrase;
use crate::readout::serial::Line;

/// A day that nobody closes is closed at its first idle time after this many photographs, since
/// the open day is held in memory.
const MAX_PHOTOS_A_DAY: usize = 10_000;
/// With no date to go by, a pause this long may have been a night.
const NIGHT: Duration = Duration::from_secs(8 * 3600);
const MOST_DEFERRED: usize = 64;

/// The day is to close once the photographs on their way are in.
#[derive(Clone, Debug, Default)]
pub(super) struct Closing {
    /// The serial command that waits for its reply.
    pub(super) asked_by: Option<String>,
    /// What the worker has asked for since, which belongs to the next day.
    deferred: Vec<Event>,
}

impl Station {
    /// Whether a visit cannot be yesterday's, whose ID may be someone else's today.
    pub(super) fn is_surely_today(&self, visit: &Visit, is_clock_set: bool) -> bool {
        visit.number > self.last_before_pause
            || visit.is_dated && is_clock_set
            || visit.photos.is_empty()
    }
}

impl Transition<'_> {
    pub(super) fn begin_closing(&mut self) {
        self.station.closing = Some(Closing::default());
        self.station.dialog = None;
        self.effects.push(Effect::Drain);
    }

    /// Gives the event back unless it has to wait for the close.
    pub(super) fn defer(&mut self, event: Event) -> Option<Event> {
        let Some(closing) = &mut self.station.closing else {
            return Some(event);
        };
        if let Event::Worker(command) | Event::Serial(_, command) = &event
            && matches!(command, Command::Id(_) | Command::Press(Button::Next))
        {
            self.station.sessions.vacate(self.now.uptime);
        }
        match event {
            Event::Worker(Command::Status) | Event::Serial(_, Command::Status) => {
                return Some(event);
            }
            Event::Worker(_) | Event::Serial(..) if closing.deferred.len() < MOST_DEFERRED => {
                closing.deferred.push(event)
            }
            Event::Serial(name, _) => self.send(Line::reply(&name, Err(Refusal::Busy))),
            Event::Worker(_) => {}
            event => return Some(event),
        }
        None
    }

    pub(super) fn finish_closing(&mut self) {
        let Some(Closing { asked_by, deferred }) = self.station.closing.take() else {
            return;
        };
        self.close_day();
        self.station.notice = Some(Phrase::DayClosed);
        asked_by
            .into_iter()
            .for_each(|name| self.send(Line::reply(&name, Ok(()))));
        deferred.into_iter().for_each(|event| self.handle(event));
    }

    /// Once idle, takes a stale result off the display and closes a day that is over.
    pub(super) fn pass_time(&mut self) {
        let station = &mut *self.station;
        if let Some(last) = station.last_active {
            if self.now.uptime.saturating_sub(last) <= station.rules.idle {
                return;
            }
            (station.last_active, station.idle_since, station.dialog) = (None, Some(last), None);
            if station.shown().0.is_some() {
                station.page = Page::Ready;
            }
        }
        if station
            .idle_since
            .take_if(|since| *since + NIGHT < self.now.uptime)
            .is_some()
        {
            station.last_before_pause = station.day.last_visit;
        }
        let (day, stamp) = (&station.day, self.now.stamp());
        let is_past =
            (day.date.as_deref().zip(stamp.date())).is_some_and(|(opened, today)| opened != today);
        let waiting = day.waiting.iter().filter(|photo| photo.day == day.number);
        let photos = waiting.count()
            + day
                .visits
                .iter()
                .map(|visit| visit.photos.len())
                .sum::<usize>();
        // While the card fails, trying again at every tick would only fail every event with it.
        if (is_past || photos >= MAX_PHOTOS_A_DAY) && !station.faults.contains(&Fault::CardFailed) {
            self.close_day();
        }
    }

    fn close_day(&mut self) {
        self.print_new_slips();
        if !self.station.day.is_empty() || self.station.day.was_rebuilt {
            self.send(Line::closed(&self.station.day));
            self.change(Change::CloseDay);
            self.set_fault(Fault::RecordsRebuilt, false);
        }
        self.station.sessions = Sessions::opened_at(self.now.uptime);
        self.station.has_more_results = false;
        self.station.looked_up.clear();
        self.turn_to(Page::Ready);
    }
}
