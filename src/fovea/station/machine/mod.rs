//! The station as a state machine: events in, effects out, and no I/O.

mod assignment;
mod captures;
mod closing;
mod commands;
mod corrections;
mod detail_items;
mod details;
mod dialog;
mod event;
mod holds;
mod items;
mod lens;
mod menu;
mod phrases;
mod results;
mod returning;
mod sessions;
mod slips;
#[cfg(test)]
mod tests;
mod traces;
mod twins;
mod view;
mod visit_view;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use fovea_records::export::Roster;
use fovea_records::{Acuity, Change, Day, Deadlines, Digest, OpenReferral, Slip};

pub use crate::command::{Button, Command, Refusal, StickTask};
use crate::readout::display::{Phrase, Screen};
use crate::readout::serial::Line;
pub use crate::status::{CameraStatus, Fault, StickResult, StickWarning};
use closing::Closing;
use dialog::Dialog;
pub use event::{Arrival, Effect, Event, Now};
use lens::Dirt;
use sessions::Sessions;

/// An earlier time is that of a clock that was never set.
pub const EARLIEST_YEAR: i16 = 2026;

/// What the machine needs of the configuration.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// After this long without a photograph, the patient may have left the chair.
    pub idle: Duration,
    /// Whether a capture command is configured.
    pub can_capture: bool,
    /// Whether the pack has a second network.
    pub has_second_opinion: bool,
    /// Random at each start. Visits' UUIDs are made from it.
    pub seed: Digest,
    /// What is done for patients beside photographing them.
    pub care: Care,
}

/// The programme's rules for referrals and slips.
#[derive(Clone, Copy, Debug, Default)]
pub struct Care {
    /// An eye that sees worse than this is referred.
    pub acuity_limit: Option<Acuity>,
    /// How soon a referred patient should be seen.
    pub deadlines: Deadlines,
    /// Whether a printer is configured.
    pub can_print: bool,
    /// Whether a patient who is not referred gets a slip without its being asked for.
    pub prints_cleared: bool,
}

/// What the display is about, under any dialog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Page {
    Ready,
    /// A patient's result.
    Visit(u32),
    /// A photograph with its patient's result, or the question of whose it is.
    Photo(u32),
    Counts,
    Fault(Fault),
    /// The news that is in `notice`, or that the stick is being written to.
    Stick,
}

/// The station's state.
#[derive(Clone, Debug)]
pub struct Station {
    rules: Rules,
    day: Day,
    sessions: Sessions,
    page: Page,
    dialog: Option<Dialog>,
    faults: BTreeSet<Fault>,
    /// Whether the page is hidden because a photograph is on its way.
    is_working: bool,
    /// Whether photographs are queued, any of which may change a result that looks final.
    is_behind: bool,
    is_using_stick: bool,
    /// Whether a batch has put other patients' results behind the one that shows.
    has_more_results: bool,
    /// News that stays until the worker does something or a photograph comes.
    notice: Option<Phrase>,
    last_active: Option<Duration>,
    idle_since: Option<Duration>,
    /// The last visit before a restart or a long pause, in which a night may have passed.
    last_before_pause: u32,
    closing: Option<Closing>,
    /// What was amiss with the last work on the stick.
    stick_warning: Option<Phrase>,
    /// Whether that work left the stick readable by anyone.
    is_stick_open: bool,
    roster: Arc<Roster>,
    /// The last slip of each visit that has had a final result.
    slips: BTreeMap<u32, Slip>,
    /// What the records say of each of the day's IDs, in lower case.
    looked_up: BTreeMap<String, Option<OpenReferral>>,
    dirt: Option<Dirt>,
    drawn: Option<Screen>,
}

/// The handling of one event.
struct Transition<'a> {
    station: &'a mut Station,
    now: &'a Now,
    changes: Vec<Change>,
    effects: Vec<Effect>,
}

impl Station {
    /// Takes up the open day. Nobody is in the chair, since the power may have been off for long.
    pub fn resume(rules: Rules, day: Day) -> Self {
        Self {
            rules,
            last_before_pause: day.last_visit,
            idle_since: None,
            closing: None,
            stick_warning: None,
            is_stick_open: false,
            roster: Arc::default(),
            slips: slips::given_out(rules.care, &day),
            day,
            sessions: Sessions::default(),
            page: Page::Ready,
            dialog: None,
            faults: BTreeSet::new(),
            is_working: false,
            is_behind: false,
            is_using_stick: false,
            has_more_results: false,
            notice: None,
            last_active: None,
            looked_up: BTreeMap::new(),
            dirt: None,
            drawn: None,
        }
    }

    /// Goes back to what is on disk, after an [`Effect::Store`] has failed.
    pub fn roll_back(&mut self, stored: Day) {
        let (faults, is_using_stick) = (std::mem::take(&mut self.faults), self.is_using_stick);
        let mut slips = slips::given_out(self.rules.care, &stored);
        slips.retain(|visit, _| self.slips.contains_key(visit));
        *self = Self {
            slips,
            is_behind: self.is_behind,
            faults,
            is_using_stick,
            last_before_pause: self.last_before_pause,
            closing: self.closing.take(),
            dirt: self.dirt.take(),
            roster: self.roster.clone(),
            page: Page::Fault(Fault::CardFailed),
            ..Self::resume(self.rules, stored)
        };
    }

    /// The open day.
    pub fn day(&self) -> &Day {
        &self.day
    }

    /// Takes an event and says what to do about it.
    pub fn handle(&mut self, event: Event, now: &Now) -> Vec<Effect> {
        let mut turn = Transition {
            station: self,
            now,
            changes: Vec::new(),
            effects: Vec::new(),
        };
        turn.set_fault(Fault::ClockNotSet, !now.clock_set);
        turn.set_fault(Fault::RecordsRebuilt, turn.station.day.was_rebuilt);
        turn.pass_time();
        turn.expire_dialog();
        turn.handle(event);
        turn.look_up_shown();
        if !turn.changes.is_empty() {
            turn.release_holds();
            if !turn.station.is_behind {
                turn.print_new_slips();
            }
            turn.set_fault(Fault::CardFailed, false);
        }
        let Transition {
            changes,
            mut effects,
            ..
        } = turn;
        if !changes.is_empty() {
            effects.insert(0, Effect::Store(changes));
        }
        let screen = self.screen();
        if let Some(dirt) = &mut self.dirt {
            dirt.was_shown |= screen.headline == Phrase::CleanLens;
        }
        if self.drawn.as_ref() != Some(&screen) {
            effects.push(Effect::Draw(Box::new(screen.clone())));
            self.drawn = Some(screen);
        }
        effects
    }
}

impl Transition<'_> {
    fn handle(&mut self, event: Event) {
        let Some(event) = self.defer(event) else {
            return;
        };
        match event {
            Event::Tick => {}
            Event::Working(is_working) => {
                self.station.is_behind |= is_working;
                self.set_working(is_working);
            }
            Event::CaughtUp => {
                self.station.is_behind = false;
                self.print_new_slips();
            }
            Event::Captured {
                capture,
                arrival,
                twin,
            } => {
                self.begin_capture();
                match twin {
                    Some(photo) => self.take_twin(photo, capture, arrival),
                    None => self.take(capture, arrival),
                }
            }
            Event::Skipped(why, None) => self.skip(why),
            Event::Skipped(why, Some((content, screening))) => {
                self.change(Change::AddSkip {
                    content,
                    why,
                    screening,
                });
                self.skip(why);
            }
            Event::Drained => self.finish_closing(),
            Event::Opinion(photo, screening) => self.take_opinion(photo, screening),
            Event::Worker(command) => {
                if let Err(refusal) = self.obey(command) {
                    self.station.notice = Some(phrases::refusal_phrase(refusal));
                }
            }
            Event::Serial(name, command) => {
                let was_closing = self.station.closing.is_some();
                let reply = self.obey(command);
                match &mut self.station.closing {
                    Some(closing) if !was_closing => closing.asked_by = Some(name),
                    _ => self.send(Line::reply(&name, reply)),
                }
            }
            Event::Camera(news) => self.take_camera_news(news),
            Event::Fault(fault, is_on) => self.set_fault(fault, is_on),
            Event::Roster(roster) => self.take_roster(roster),
            Event::LookedUp(id, referral) => self.take_referral(&id, referral),
            Event::Printed(slip, is_printed) => {
                self.send(Line::slip(&slip, is_printed));
                self.set_fault(Fault::PrinterFailed, !is_printed);
            }
            Event::Stick(task, result, warning, is_sealed) => {
                self.station.is_stick_open = !is_sealed;
                self.station.is_using_stick = false;
                self.station.notice = Some(phrases::stick_phrase(result));
                self.station.stick_warning = warning.map(phrases::warning_phrase);
                self.send(Line::stick(task, Some(result), warning, is_sealed));
            }
        }
    }

    fn set_fault(&mut self, fault: Fault, is_on: bool) {
        let faults = &mut self.station.faults;
        let is_news = if is_on {
            faults.insert(fault)
        } else {
            faults.remove(&fault)
        };
        if is_news {
            self.send(Line::fault(fault, is_on));
        }
        // These cost a photograph, so the last result must not stand in for the one that is missing.
        if is_on && (fault == Fault::CameraLost || is_news && fault < Fault::CameraLost) {
            self.turn_to(Page::Fault(fault));
        }
    }

    fn set_working(&mut self, is_working: bool) {
        if is_working && !self.station.is_working {
            (self.station.dialog, self.station.notice) = (None, None);
            self.send(Line::working());
        }
        self.station.is_working = is_working;
    }

    fn turn_to(&mut self, page: Page) {
        (
            self.station.page,
            self.station.dialog,
            self.station.is_working,
        ) = (page, None, false);
    }

    fn change(&mut self, change: Change) {
        let renamed = details::renamed_by(&change, &self.station.day);
        self.station.day.apply(&change, &self.now.stamp());
        self.changes.push(change);
        if let Some(visit) = renamed {
            self.follow_id(visit);
            self.look_up(visit);
        }
    }

    fn send(&mut self, line: Line) {
        self.effects.push(Effect::Send(line));
    }

    fn send_visit(&mut self, visit: Option<u32>) {
        let line = visit
            .and_then(|visit| self.station.day.visit(visit))
            .map(Line::visit);
        self.effects.extend(line.map(Effect::Send));
    }
}
