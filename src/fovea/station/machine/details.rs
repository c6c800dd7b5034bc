//! A patient's details: from the worker, from the roster, and through changes of who is who.

use std::sync::Arc;

use fovea_records::export::Roster;
use fovea_records::{Author, Change, Correction, Day, Description, Detail, Details, Visit};
use fovea_screening::Eye;

use super::{Refusal, Transition};

/// The visit to which a change gives another ID, or its first.
pub(super) fn renamed_by(change: &Change, day: &Day) -> Option<u32> {
    match change {
        Change::OpenVisit { visit, .. } | Change::Correct(Correction::Unname(visit), _) => {
            Some(*visit)
        }
        Change::Correct(Correction::Name(visit, id), _) => {
            (!day.visit(*visit)?.has_id(id)).then_some(*visit)
        }
        _ => None,
    }
}

/// Takes one detail from another description, with its verdict and its source.
fn take(own: &mut Description, detail: Detail, other: &Description) {
    own.details.copy(detail, &other.details);
    own.poor_acuity.retain(|&eye| Detail::acuity(eye) != detail);
    own.poor_acuity.extend(
        other
            .poor_acuity
            .iter()
            .filter(|&&eye| Detail::acuity(eye) == detail),
    );
    own.from_roster.remove(&detail);
    own.from_roster.extend(other.from_roster.get(&detail));
}

impl Transition<'_> {
    /// The worker or a serial peer gives some details.
    pub(super) fn describe(
        &mut self,
        number: u32,
        details: &Details,
        given: &[Detail],
    ) -> Result<(), Refusal> {
        let visit = self.station.day.visit(number).ok_or(Refusal::NoSuchVisit)?;
        let (mut own, mut new) = (visit.description(), self.judged(details.clone()));
        let listed = self.listed(visit).details;
        // What the worker strikes out stays marked as the roster's, so that it does not come back.
        new.from_roster
            .extend(Detail::ALL.into_iter().filter(|&detail| {
                details.get(detail).is_none()
                    && (listed.get(detail).is_some() || own.from_roster.contains(&detail))
            }));
        given
            .iter()
            .for_each(|&detail| take(&mut own, detail, &new));
        self.store_details(number, own, Author::Worker);
        self.show(number)
    }

    /// What the roster said of one ID must not stay with another.
    pub(super) fn follow_id(&mut self, number: u32) {
        let Some(visit) = self.station.day.visit(number) else {
            return;
        };
        let mut own = visit.description();
        for &detail in &visit.from_roster {
            take(&mut own, detail, &Description::default());
        }
        let own = self.filled(own, visit);
        self.store_details(number, own, Author::Roster);
    }

    /// A desk may fill the roster in while the camp goes on.
    pub(super) fn take_roster(&mut self, roster: Arc<Roster>) {
        self.station.roster = roster;
        let station = &*self.station;
        let shown = station.shown().0.map(|visit| visit.number);
        let updates: Vec<_> = (station.day.visits.iter())
            .filter(|visit| station.is_surely_today(visit, self.now.clock_set))
            .map(|visit| (visit, self.filled(visit.description(), visit)))
            .filter(|(visit, new)| visit.description() != *new)
            .map(|(visit, new)| (visit.number, visit.outcome(), new))
            .collect();
        let mut is_news = false;
        for (number, before, new) in updates {
            self.store_details(number, new, Author::Roster);
            let has_changed = self.station.day.visit(number).map(Visit::outcome) != Some(before);
            if has_changed && shown != Some(number) {
                self.station.has_more_results = true;
                self.send_visit(Some(number));
            }
            is_news |= has_changed || shown == Some(number);
        }
        // Last, so that the lamps agree with the display.
        self.send_visit(shown.filter(|_| is_news));
    }

    /// `old` is a visit as it was before all else of its was given to `into`.
    pub(super) fn merge_details(&mut self, old: &Visit, into: u32, author: Author) {
        let Some(visit) = self.station.day.visit(into) else {
            return;
        };
        let (mut own, other) = (visit.description(), old.description());
        let has_the_id = old.patient.as_ref().is_some_and(|id| visit.has_id(id));
        for detail in Detail::ALL {
            let [has, offers] = [&own, &other].map(|one| one.details.get(detail).is_some());
            let [is_listed, offers_listed] =
                [&own, &other].map(|one| one.from_roster.contains(&detail));
            let is_taken = match (offers, offers_listed) {
                (false, is_struck_out) => is_struck_out && has_the_id && is_listed,
                (true, true) => has_the_id && !has && !is_listed,
                (true, false) => {
                    !has || is_listed || is_graver(detail, &other.details, &own.details)
                }
            };
            if is_taken {
                take(&mut own, detail, &other);
            }
        }
        self.store_details(old.number, Description::default(), author);
        self.store_details(into, own, author);
    }

    /// The roster never overrules the worker. Nor does it take a detail away, since a file that is
    /// missing or half written would then withdraw referrals.
    fn filled(&self, mut own: Description, visit: &Visit) -> Description {
        let listed = self.listed(visit);
        for &detail in &listed.from_roster {
            let value = own.details.get(detail);
            let is_open = value.is_some() == own.from_roster.contains(&detail);
            if is_open && value != listed.details.get(detail) {
                take(&mut own, detail, &listed);
            }
        }
        own
    }

    /// What the roster gives for a visit's ID.
    fn listed(&self, visit: &Visit) -> Description {
        let person = (visit.patient.as_ref()).and_then(|id| self.station.roster.by_id(id));
        let details = person
            .map(|person| person.details.clone())
            .unwrap_or_default();
        let is_given = |&detail: &Detail| details.get(detail).is_some();
        Description {
            from_roster: Detail::ALL.into_iter().filter(is_given).collect(),
            ..self.judged(details.clone())
        }
    }

    /// Applies today's rule to the acuities.
    fn judged(&self, details: Details) -> Description {
        let limit = self.station.rules.care.acuity_limit;
        let is_poor = |&eye: &Eye| {
            details
                .acuity(eye)
                .zip(limit)
                .is_some_and(|(acuity, limit)| acuity.is_worse_than(limit))
        };
        Description {
            poor_acuity: [Eye::Right, Eye::Left]
                .into_iter()
                .filter(is_poor)
                .collect(),
            details,
            ..Description::default()
        }
    }

    fn store_details(&mut self, number: u32, new: Description, author: Author) {
        if self
            .station
            .day
            .visit(number)
            .is_some_and(|visit| visit.description() != new)
        {
            self.change(Change::Describe(number, new, author));
        }
    }
}

/// Of two answers for one patient, a merge keeps worse sight, diabetes, and a refusal of consent.
fn is_graver(detail: Detail, one: &Details, other: &Details) -> bool {
    let is_worse = |eye| {
        one.acuity(eye)
            .zip(other.acuity(eye))
            .is_some_and(|(one, other)| one.is_worse_than(other))
    };
    match detail {
        Detail::AcuityRight => is_worse(Eye::Right),
        Detail::AcuityLeft => is_worse(Eye::Left),
        Detail::Diabetes => one.diabetes == Some(true),
        Detail::Consent => one.consent == Some(false),
        Detail::Age | Detail::Sex => false,
    }
}
