//! Who was in the chair when a photograph that names nobody was taken.
//!
//! Wherever that would be a guess, the answer is "not known" and the worker is asked.

use std::time::Duration;

use crate::record::Day;

/// One patient's time in the chair.
#[derive(Clone, Copy, Debug)]
struct Sitting {
    visit: u32,
    since: Duration,
    last_active: Duration,
    /// The last photograph that came before it began.
    after_photo: u32,
    /// Someone else may have been photographed since it began.
    is_over: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Chair {
    current: Option<Sitting>,
    /// Kept for a photograph that was still being read when the next patient was called.
    previous: Option<Sitting>,
    /// When the last photograph was taken.
    last_taken: Option<Duration>,
}

impl Chair {
    /// The worker says that this visit's patient is sitting down.
    pub(super) fn seat(&mut self, visit: u32, now: Duration, day: &Day) {
        let sitting = Sitting {
            visit,
            since: now,
            last_active: now,
            after_photo: day.last_photo,
            is_over: false,
        };
        self.previous = self.current.replace(sitting);
    }

    /// The visit of the patient who was seated last.
    pub(super) fn visit(&self) -> Option<u32> {
        self.current.map(|sitting| sitting.visit)
    }

    /// The visit of a patient who was seated and has not been photographed since.
    pub(super) fn expected(&self, day: &Day) -> Option<u32> {
        let sitting = self.current?;
        let photos = &day.visit(sitting.visit)?.photos;
        photos
            .iter()
            .all(|photo| photo.number <= sitting.after_photo)
            .then_some(sitting.visit)
    }

    /// The visit to which an unnamed photograph belongs, if that is sure.
    pub(super) fn owner(&self, taken: Option<Duration>, idle: Duration, day: &Day) -> Option<u32> {
        let taken = taken?;
        let sitting = [self.current, self.previous]
            .into_iter()
            .flatten()
            .find(|sitting| sitting.since <= taken)?;
        let is_fresh = taken.saturating_sub(sitting.last_active) <= idle;
        (is_fresh && !sitting.is_over && !day.visit(sitting.visit)?.may_be_over())
            .then_some(sitting.visit)
    }

    /// A photograph has gone to this visit, or to none.
    pub(super) fn photographed(&mut self, visit: Option<u32>, taken: Option<Duration>) {
        self.last_taken = taken;
        for sitting in self.current.iter_mut().chain(&mut self.previous) {
            match taken {
                Some(taken) if taken < sitting.since => {}
                Some(taken) if visit == Some(sitting.visit) => {
                    sitting.last_active = taken.max(sitting.last_active)
                }
                _ => sitting.is_over = true,
            }
        }
    }

    /// A photograph is known to be of this visit, which tells who is in the chair if it is the latest.
    pub(super) fn identified(&mut self, photo: u32, visit: Option<u32>, day: &Day) {
        if self
            .current
            .is_some_and(|sitting| photo <= sitting.after_photo)
        {
            return;
        }
        let taken = self.last_taken.filter(|_| photo == day.last_photo);
        let (since, is_over) = (taken.unwrap_or_default(), taken.is_none());
        match &mut self.current {
            // The next patient was called while this photograph was being read.
            Some(sitting) if !is_over && since < sitting.since => {}
            current => {
                *current = visit.map(|visit| Sitting {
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
}
