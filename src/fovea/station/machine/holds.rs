//! Keeping a patient from being cleared while it is in doubt whose a photograph is.

use std::collections::BTreeSet;

use fovea_records::{Change, Day, Doubt, Photo, Visit};

use super::Transition;

impl Transition<'_> {
    /// These patients are not cleared until it is known whose a photograph is.
    pub(super) fn hold(&mut self, photo: u32, visits: impl IntoIterator<Item = u32>) {
        for number in visits {
            let held_by = self
                .station
                .day
                .visit(number)
                .map(|visit| visit.held_by.clone());
            if let Some(mut held_by) = held_by {
                held_by.insert(photo);
                self.set_holds(number, held_by);
            }
        }
    }

    /// A referral that waits may be of the next patient to be named, who was photographed too soon.
    pub(super) fn hold_newcomer(&mut self, visit: u32) {
        let day = &self.station.day;
        let has_had_its_newcomer = |waiting: &Photo| {
            let held = day
                .visits
                .iter()
                .filter(|held| held.held_by.contains(&waiting.number));
            let began_later = |held: &Visit| {
                held.photos
                    .first()
                    .is_some_and(|first| first.number > waiting.number)
            };
            held.into_iter().any(began_later)
        };
        let referrals: Vec<_> = (day.questions())
            .filter(|photo| photo.day == day.number && photo.answer.referral().is_some())
            .filter(|photo| !has_had_its_newcomer(photo))
            .map(|photo| photo.number)
            .collect();
        referrals
            .into_iter()
            .for_each(|photo| self.hold(photo, [visit]));
    }

    /// Lifts each hold whose reason has gone.
    pub(super) fn release_holds(&mut self) {
        let day = &self.station.day;
        let remaining: Vec<_> = (day.all_visits().filter(|visit| !visit.held_by.is_empty()))
            .map(|visit| {
                let holds = |photo: &u32| still_holds(day, *photo, visit);
                (
                    visit.number,
                    visit.held_by.iter().copied().filter(holds).collect(),
                )
            })
            .collect();
        remaining
            .into_iter()
            .for_each(|(visit, held_by)| self.set_holds(visit, held_by));
    }

    fn set_holds(&mut self, visit: u32, held_by: BTreeSet<u32>) {
        let state = |day: &Day| {
            day.visit(visit)
                .map(|visit| (visit.held_by.clone(), visit.outcome()))
        };
        let Some((_, before)) = state(&self.station.day).filter(|(before, _)| *before != held_by)
        else {
            return;
        };
        self.change(Change::Hold(visit, held_by));
        if state(&self.station.day).is_some_and(|(_, after)| after != before) {
            self.send_visit(Some(visit));
        }
    }
}

fn still_holds(day: &Day, photo: u32, visit: &Visit) -> bool {
    match day.photo(photo) {
        Some((_, Some(_))) => suspect(day, photo, visit).is_some(),
        _ => true,
    }
}

/// A photograph of `visit` that may be of the patient to whom the photograph `stray` has gone.
pub(super) fn suspect<'a>(day: &Day, stray: u32, visit: &'a Visit) -> Option<&'a Photo> {
    let (stray, owner) = day.photo(stray)?;
    let owner = owner.filter(|owner| owner.number != visit.number)?;
    let first = visit.read_photos().next()?;
    // With NEXT forgotten, the newcomer's first eye passes for the last patient's second.
    let may_be_its_fellow = |photo: &Photo| {
        let has_another = owner
            .read_photos()
            .any(|own| own.eye == photo.eye && !own.is_same_eye(photo));
        stray.doubt == Some(Doubt::OtherEye)
            && ![first.eye, stray.eye].contains(&photo.eye)
            && !has_another
            && photo.eye.is_none_or(|eye| !owner.absent.contains(&eye))
    };
    let is_confirmed = |photo: &Photo| {
        let is_retake = |later: &Photo| {
            later.number > stray.number && later.eye == photo.eye && !later.is_same_eye(stray)
        };
        photo.placed_by_worker || visit.read_photos().any(is_retake)
    };
    (visit.read_photos())
        .filter(|photo| photo.number < stray.number && !is_confirmed(photo))
        .find(|photo| photo.is_same_eye(stray) || may_be_its_fellow(photo))
}
