//! Who was in the chair when a photograph was taken.
//!
//! Wherever that would be a guess, the answer is "not known" and the worker is asked.

use std::time::Duration;

use fovea_records::{Day, Photo};
use jiff::SignedDuration;

use super::Arrival;

/// Another clock's file times may wander by this much from one file to the next.
const WANDER: SignedDuration = SignedDuration::from_secs(5);

/// One patient's time in the chair.
#[derive(Clone, Copy, Debug)]
struct Session {
    visit: u32,
    since: Duration,
    last_active: Duration,
    /// The last photograph that came before it began.
    after_photo: u32,
    /// Someone else may have been photographed since it began.
    is_over: bool,
}

/// What the chair says of one photograph.
#[derive(Clone, Debug, Default)]
pub(super) struct Timing {
    /// The visit that it belongs to, if that is sure and nothing else says otherwise.
    pub(super) owner: Option<u32>,
    /// The patient who was seated and still lacks an eye, against whom any other claim counts.
    pub(super) due: Option<u32>,
    /// The last photograph that came before that patient sat down.
    pub(super) after_photo: u32,
    /// Everyone who may have been in the chair.
    pub(super) candidates: Vec<u32>,
    /// The visit of the photograph before, if that came within the idle time.
    pub(super) last_photographed: Option<u32>,
    /// Whether it was written in another sitting than the one in which it arrived.
    pub(super) is_late: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sessions {
    current: Option<Session>,
    /// Kept for a photograph that was still being read when the next patient was called.
    previous: Option<Session>,
    /// How the last photograph arrived, and the visit that it went to.
    last: (Option<Arrival>, Option<u32>),
    /// How far behind ours the clock that stamps the camera's files is known to be.
    skew: SignedDuration,
    /// When the last day closed. Who sat here until then is no longer known.
    opened: Duration,
    /// When the next day's first patient was called, while this day was still closing.
    vacated: Option<Duration>,
}

impl Sessions {
    /// The empty chair of a day that begins now.
    pub(super) fn opened_at(now: Duration) -> Self {
        Self {
            opened: now,
            ..Self::default()
        }
    }

    /// What is begun from now on is of nobody who has been seated.
    pub(super) fn vacate(&mut self, now: Duration) {
        self.vacated.get_or_insert(now);
    }

    /// The worker says that this visit's patient is sitting down.
    pub(super) fn seat(&mut self, visit: u32, now: Duration, day: &Day) {
        let session = Session {
            visit,
            since: now,
            last_active: now,
            after_photo: day.last_photo,
            is_over: false,
        };
        self.previous = self.current.replace(session);
    }

    /// The visit of the patient who was seated last.
    pub(super) fn visit(&self) -> Option<u32> {
        self.current.map(|session| session.visit)
    }

    /// The visit of a patient who was seated and has not been photographed since.
    pub(super) fn expected(&self, day: &Day) -> Option<u32> {
        (self.current.filter(|session| session.is_expected(day))).map(|session| session.visit)
    }

    /// Weighs when a photograph arrived and when it was written. One of a batch has neither.
    pub(super) fn timing_of(&self, arrival: Option<Arrival>, idle: Duration, day: &Day) -> Timing {
        let at = |time: Duration| {
            let mut sessions = [self.current, self.previous].into_iter().flatten();
            sessions.find(|session| session.since <= time)
        };
        let (first, last) = match arrival {
            Some(arrival) => (self.taken(arrival).and_then(at), at(arrival.ended)),
            None => (None, self.current),
        };
        let is_within = |since: Duration| {
            arrival.is_some_and(|arrival| arrival.ended.saturating_sub(since) <= idle)
        };
        let is_fresh = |session: &Session| is_within(session.last_active);
        let since = |session: Option<Session>| session.map(|session| session.since);
        let is_late = arrival.is_some_and(|arrival| {
            since(first) != since(last)
                || arrival.began < self.opened
                || self.vacated.is_some_and(|vacated| vacated <= arrival.began)
        });
        let due = last
            .filter(|session| {
                day.visit(session.visit)
                    .is_some_and(|visit| !visit.may_be_over())
            })
            .filter(|session| is_fresh(session) || session.is_expected(day));
        let is_at_the_chair = arrival.is_some_and(|arrival| !arrival.is_from_card) && !is_late;
        let owner = due.filter(|session| is_at_the_chair && is_fresh(session) && !session.is_over);
        let before = self.previous.filter(|_| is_late);
        let candidates = [last, self.current, before].into_iter().flatten();
        let (last_arrival, last_visit) = self.last;
        Timing {
            owner: owner.map(|session| session.visit),
            due: due.map(|session| session.visit),
            after_photo: due.map_or(0, |session| session.after_photo),
            candidates: candidates.map(|session| session.visit).collect(),
            last_photographed: last_visit.filter(|_| {
                is_at_the_chair && last_arrival.is_some_and(|last| is_within(last.ended))
            }),
            is_late,
        }
    }

    /// The uptime at which a file was written, unless that was before power-on.
    fn taken(&self, arrival: Arrival) -> Option<Duration> {
        let by_its_clock = arrival.age - self.skew;
        let age = match arrival.age {
            age if by_its_clock.abs() <= WANDER && by_its_clock.abs() < age.abs() => {
                SignedDuration::ZERO
            }
            age if age.is_negative() && self.skew.is_negative() => by_its_clock,
            age => age,
        };
        arrival
            .began
            .checked_sub(age.try_into().unwrap_or_default())
    }

    /// A photograph has gone to this visit, or to none.
    pub(super) fn photographed(&mut self, visit: Option<u32>, arrival: Option<Arrival>) {
        self.last = (arrival, visit);
        // No file comes from the future, so its clock is ahead of ours.
        if let Some(arrival) = arrival.filter(|arrival| arrival.age < self.skew.min(-WANDER)) {
            self.skew = arrival.age;
        }
        let taken = arrival
            .filter(|arrival| !arrival.is_from_card)
            .map(|arrival| arrival.ended);
        for session in self.current.iter_mut().chain(&mut self.previous) {
            match taken {
                Some(taken) if taken < session.since => {}
                Some(taken) if visit == Some(session.visit) => {
                    session.last_active = taken.max(session.last_active)
                }
                _ => session.is_over = true,
            }
        }
    }

    /// A photograph is known to be of this visit, which tells who is in the chair if it is the latest.
    pub(super) fn identified(&mut self, photo: u32, visit: Option<u32>, day: &Day) {
        // An earlier patient's photograph may only be late, so it does not seat them again.
        let is_behind = |session: Session| {
            photo <= session.after_photo || visit.is_some_and(|visit| visit < session.visit)
        };
        if self.current.is_some_and(is_behind) {
            return;
        }
        let arrival =
            (self.last.0).filter(|arrival| photo == day.last_photo && !arrival.is_from_card);
        if let Some(arrival) = arrival.filter(|arrival| arrival.age > WANDER) {
            self.skew = arrival.age;
        }
        let taken = arrival.map(|arrival| arrival.ended);
        let (since, is_over) = (taken.unwrap_or_default(), taken.is_none());
        match &mut self.current {
            // The next patient was called while this photograph was being read.
            Some(session) if !is_over && since < session.since => {}
            current => {
                *current = visit.map(|visit| Session {
                    visit,
                    since,
                    last_active: since,
                    after_photo: photo - 1,
                    is_over,
                });
                self.previous = None;
            }
        }
    }

    /// Two visits have turned out to be one patient's.
    pub(super) fn merged(&mut self, from: u32, into: u32) {
        let sessions = self.current.iter_mut().chain(&mut self.previous);
        (sessions.filter(|session| session.visit == from)).for_each(|session| session.visit = into);
    }
}

impl Session {
    fn is_expected(&self, day: &Day) -> bool {
        let is_earlier = |photo: &Photo| photo.number <= self.after_photo;
        (day.visit(self.visit)).is_some_and(|visit| visit.photos.iter().all(is_earlier))
    }
}
