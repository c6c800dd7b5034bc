//! A patient who comes back with a referral still open.

use fovea_records::{OpenReferral, Visit};

use super::{Effect, Station, Transition};
use crate::readout::serial::Line;

/// They are kept by ID and not by visit, so that one can never stay with a visit that is renamed.
fn key_of(visit: &Visit) -> Option<String> {
    visit.patient.as_deref().map(str::to_lowercase)
}

impl Station {
    pub(super) fn open_referral(&self, visit: &Visit) -> Option<OpenReferral> {
        // A closed day's visit would be shown its own referral.
        let key = key_of(visit).filter(|_| visit.day == self.day.number)?;
        *self.looked_up.get(&key)?
    }
}

impl Transition<'_> {
    /// Asks the records afresh, since the office's list may have changed.
    pub(super) fn look_up(&mut self, visit: u32) {
        let day = &self.station.day;
        let visit = day.visit(visit).filter(|visit| visit.day == day.number);
        if let Some((id, key)) = visit.and_then(|visit| visit.patient.clone().zip(key_of(visit))) {
            self.station.looked_up.entry(key).or_default();
            let effect = Effect::LookUp(id);
            if !self.effects.contains(&effect) {
                self.effects.push(effect);
            }
        }
    }

    /// After a restart, nothing is known of the day's earlier patients.
    pub(super) fn look_up_shown(&mut self) {
        let station = &*self.station;
        let is_unknown =
            |visit: &&Visit| key_of(visit).is_some_and(|key| !station.looked_up.contains_key(&key));
        if let Some(visit) = station.shown().0.filter(is_unknown) {
            self.look_up(visit.number);
        }
    }

    pub(super) fn take_referral(&mut self, id: &str, referral: Option<OpenReferral>) {
        self.station.looked_up.insert(id.to_lowercase(), referral);
        if let Some((visit, referral)) = self.station.day.visit_of(id).zip(referral) {
            self.send(Line::seen(visit, referral));
        }
    }
}
