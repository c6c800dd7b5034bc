//! Whose a photograph is: all the evidence, weighed in one place.
//!
//! The file's ID or study folder, the chair and the retina each propose a patient. Where they
//! differ, or anything else about the photograph does not fit that patient, the worker is asked.

use fovea_records::{Doubt, Photo, Visit};

use super::sessions::Timing;
use super::{Station, traces};

/// File times further apart than this are not of one visit.
const LONGEST_VISIT: u64 = 12 * 3600;
/// Those of one sitting are no further apart than the idle time and this, for a file that is slow.
const SLOWEST_WRITE: u64 = 60;

/// Where a photograph goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Visit(u32),
    NewVisit,
    /// It waits. The visit is the one that it would have joined.
    Ask(Doubt, Option<u32>),
}

/// A photograph beside everything that is known of the day.
pub(super) struct Evidence<'a> {
    pub(super) station: &'a Station,
    pub(super) photo: &'a Photo,
    pub(super) seat: &'a Timing,
    /// Whether it was seen arriving, and not found among others.
    pub(super) is_live: bool,
    pub(super) is_clock_set: bool,
}

impl<'a> Evidence<'a> {
    pub(super) fn weigh(&self) -> Place {
        let proposed = match self.id().is_some() || self.photo.study.is_some() {
            _ if self.photo.clues.is_disputed => Place::Ask(Doubt::Conflict, None),
            true => self.by_claim(),
            false => self.by_chair(),
        };
        let visit = match proposed {
            Place::Visit(visit) => self.station.day.visit(visit),
            Place::NewVisit => None,
            Place::Ask(Doubt::NoPatient, None) => return self.unplaced(),
            ask => return ask,
        };
        match self.objection(visit) {
            Some(doubt) => Place::Ask(doubt, visit.map(|visit| visit.number)),
            None => proposed,
        }
    }

    /// The file's ID, unless it has turned out to be one that the camera gives everyone.
    pub(super) fn id(&self) -> Option<&'a str> {
        let clues = &self.photo.clues;
        let id = clues.id.as_deref()?;
        let is_given_to = |visit: &&Visit| {
            (clues.is_weak || !visit.has_id(id)) && visit.photos.iter().any(|photo| photo.names(id))
        };
        (self.station.day.visits.iter().filter(is_given_to).count() < 2).then_some(id)
    }

    /// The visits that its ID or its study folder points to.
    pub(super) fn claimed(&self) -> Vec<&'a Visit> {
        let visits = self.station.day.visits.iter();
        match (self.id(), self.photo.study) {
            (Some(id), _) => {
                let is_named = |visit: &&Visit| {
                    visit.has_id(id) || visit.photos.iter().any(|photo| photo.names(id))
                };
                let is_today =
                    |visit: &&Visit| self.station.is_surely_today(visit, self.is_clock_set);
                visits.filter(is_named).filter(is_today).collect()
            }
            (None, Some(key)) => visits
                .filter(|visit| visit.photos.iter().any(|photo| photo.study == Some(key)))
                .collect(),
            (None, None) => Vec::new(),
        }
    }

    /// The visits in which its retina has been seen.
    pub(super) fn seen_under(&self) -> impl Iterator<Item = &'a Visit> + use<'a> {
        let photo = self.photo;
        let visits = self.station.day.visits.iter();
        visits.filter(|visit| visit.photos.iter().any(|other| other.is_same_eye(photo)))
    }

    fn by_claim(&self) -> Place {
        let (day, seat, claimed) = (&self.station.day, self.seat, self.claimed());
        let is_claimed = |visit: u32| claimed.iter().any(|claimed| claimed.number == visit);
        let is_own = |visit: &&&Visit| self.id().is_none_or(|id| visit.has_id(id));
        let own: Vec<_> = claimed.iter().filter(is_own).collect();
        if let Some(seen) = self.seen_under().find(|visit| is_claimed(visit.number)) {
            return Place::Visit(seen.number);
        }
        let person = &self.photo.clues.person;
        let is_vouched_for = person.is_some()
            && own
                .iter()
                .flat_map(|own| &own.photos)
                .any(|other| other.clues.person == *person);
        let due = seat.due.and_then(|visit| day.visit(visit));
        match (due, &own[..]) {
            (Some(due), _) if is_claimed(due.number) => {
                let is_by_name = self.id().is_none_or(|id| due.has_id(id));
                match is_by_name || seat.owner.is_some() {
                    true if seat.is_late => Place::Ask(Doubt::Late, seat.due),
                    true => Place::Visit(due.number),
                    false => Place::Ask(Doubt::Conflict, seat.due),
                }
            }
            (Some(due), []) if self.is_live => self.new_claim_beside(due),
            (Some(_), _) if self.is_live => Place::Ask(Doubt::Conflict, None),
            // A card is docked, with one more photograph of someone who had already left the chair.
            (Some(_), [own])
                if own
                    .photos
                    .first()
                    .is_some_and(|first| first.number <= seat.after_photo) =>
            {
                Place::Ask(Doubt::Conflict, None)
            }
            // The camera may still be set to a patient who has left.
            _ if (self.is_claim_waiting() || claimed.len() > own.len()) && !is_vouched_for => {
                Place::Ask(Doubt::Conflict, None)
            }
            (_, []) => Place::NewVisit,
            (_, [own]) => {
                let is_next_shot = seat.last_photographed == Some(own.number) && !own.may_be_over();
                match !self.photo.clues.is_weak || is_next_shot || own.photos.is_empty() {
                    true => Place::Visit(own.number),
                    false => Place::Ask(Doubt::NoPatient, Some(own.number)),
                }
            }
            _ => Place::Ask(Doubt::Conflict, None),
        }
    }

    /// An ID or a study that is new today, while a patient in the chair still lacks an eye.
    fn new_claim_beside(&self, due: &Visit) -> Place {
        let is_unknown = due.patient.is_none();
        let has_no_study = due.photos.iter().all(|photo| photo.study.is_none());
        let could_be_theirs = match self.id() {
            Some(_) => is_unknown && due.photos.is_empty(),
            None => has_no_study && due.photos.is_empty(),
        };
        let is_referred = due
            .worst_photo()
            .is_some_and(|photo| photo.answer.referral().is_some());
        match self.seat.owner {
            Some(owner) if could_be_theirs => Place::Visit(owner),
            _ if is_unknown && !is_referred && !self.is_claim_waiting() => Place::NewVisit,
            _ => Place::Ask(Doubt::Conflict, None),
        }
    }

    /// Whether its ID or its study is itself in question.
    fn is_claim_waiting(&self) -> bool {
        let day = &self.station.day;
        let shares_claim = |other: &Photo| match self.id() {
            Some(id) => {
                other.names(id) && matches!(other.doubt, Some(Doubt::Conflict | Doubt::OtherEye))
            }
            None => other.study == self.photo.study,
        };
        (day.questions()
            .filter(|other| other.day == day.number && other.number != self.photo.number))
        .any(shares_claim)
    }

    fn by_chair(&self) -> Place {
        let (day, seat) = (&self.station.day, self.seat);
        let seen = self.seen_under().next().map(|visit| visit.number);
        match (seat.owner, seen) {
            (Some(owner), _) => Place::Visit(owner),
            (None, Some(seen)) if seat.due.is_none_or(|due| due == seen) => Place::Visit(seen),
            (None, Some(_)) => Place::Ask(Doubt::SeenBefore, None),
            (None, None) if seat.is_late => Place::Ask(Doubt::Late, None),
            // The day's first photograph can join nobody by mistake.
            (None, None) if day.is_empty() => Place::NewVisit,
            (None, None) => Place::Ask(Doubt::NoPatient, None),
        }
    }

    /// Nobody is proposed. If it is a stranger to the last patient, NEXT was forgotten, and
    /// perhaps a photograph ago.
    fn unplaced(&self) -> Place {
        let day = &self.station.day;
        let last = self
            .seat
            .candidates
            .first()
            .and_then(|&visit| day.visit(visit));
        let last = last.or(day.visits.last()).filter(|_| self.is_live);
        match last.filter(|last| self.is_stranger_to(last, |_| true)) {
            Some(last) => Place::Ask(Doubt::OtherEye, Some(last.number)),
            None => Place::Ask(Doubt::NoPatient, None),
        }
    }

    /// What speaks against its joining a visit, or a new one.
    pub(super) fn objection(&self, visit: Option<&Visit>) -> Option<Doubt> {
        let (day, photo) = (&self.station.day, self.photo);
        let id = visit
            .and_then(|visit| visit.patient.as_deref())
            .or(self.id());
        let is_someone_else = |other: &Visit| {
            Some(other.number) != visit.map(|visit| visit.number)
                && !id.is_some_and(|id| other.has_id(id))
        };
        let is_unanswered = |waiting: &Photo| {
            waiting.is_same_eye(photo)
                && !visit.is_some_and(|visit| visit.held_by.contains(&waiting.number))
        };
        let is_known_here =
            visit.is_some_and(|visit| self.seen_under().any(|seen| seen.number == visit.number));
        if !is_known_here
            && (self.seen_under().any(is_someone_else) || day.questions().any(is_unanswered))
        {
            return Some(Doubt::SeenBefore);
        }
        let visit = visit?;
        let others = || {
            visit
                .photos
                .iter()
                .filter(|other| other.number != photo.number)
        };
        // Of the patient's photographs that can tell, there are some, and none agrees.
        let all_differ = |differs: &dyn Fn(&Photo) -> Option<bool>| {
            others().filter_map(differs).min() == Some(true)
        };
        // A failed photograph joins unchecked, so a match with one vouches for nobody.
        let other_eye = self.is_surely_stranger_to(visit).then_some(Doubt::OtherEye);
        if is_known_here {
            other_eye
        } else if all_differ(&|other| {
            Some(other.clues.person.as_ref()? != photo.clues.person.as_ref()?)
        }) || self.id().is_none()
            && (traces::point_away(photo, visit, day)
                || all_differ(&|other| self.is_filed_apart_from(other)))
        {
            Some(Doubt::Conflict)
        } else if all_differ(&|other| self.is_written_apart_from(other)) {
            Some(Doubt::Late)
        } else {
            other_eye
        }
    }

    pub(super) fn is_surely_stranger_to(&self, visit: &Visit) -> bool {
        self.is_stranger_to(visit, |photo| photo.clues.is_distinct)
    }

    /// Whether nothing but the chair joins the two.
    fn shares_only_the_sitting_with(&self, other: &Photo) -> bool {
        self.id().is_none() && self.photo.study.is_none() && other.number > self.seat.after_photo
    }

    /// The photographs of one sitting come into one folder.
    fn is_filed_apart_from(&self, other: &Photo) -> Option<bool> {
        self.shares_only_the_sitting_with(other)
            .then(|| other.clues.folder != self.photo.clues.folder)
    }

    fn is_written_apart_from(&self, other: &Photo) -> Option<bool> {
        let longest = match self.shares_only_the_sitting_with(other) && !other.placed_by_worker {
            true => self
                .station
                .rules
                .idle
                .as_secs()
                .saturating_add(SLOWEST_WRITE),
            false => LONGEST_VISIT,
        };
        Some(other.clues.written?.abs_diff(self.photo.clues.written?) > longest.min(LONGEST_VISIT))
    }

    /// Whether the patient already has another retina on its side, going by the name or the picture
    /// of those photographs that `can_tell`.
    fn is_stranger_to(&self, visit: &Visit, can_tell: fn(&Photo) -> bool) -> bool {
        let photo = self.photo;
        let others = visit
            .read_photos()
            .filter(|other| other.number != photo.number && !other.completes(photo));
        let repeats = visit.photos.iter().filter(|other| other.is_same_eye(photo));
        let views = || [photo].into_iter().chain(repeats.clone());
        let is_alike = |other: &Photo| {
            views().any(|view| {
                view.is_same_eye(other) || view.clues.retina.alike.contains(&other.number)
            })
        };
        let eye = views().find_map(|view| view.eye);
        let is_on_its_side = |other: &Photo| {
            let sides = [
                (other.eye, eye),
                (other.clues.seen_eye, photo.clues.seen_eye),
            ];
            sides
                .iter()
                .any(|(one, other)| one.is_some() && one == other)
        };
        (photo.answer.is_read() || views().any(|view| view.completes(photo)))
            && can_tell(photo)
            && !others.clone().any(is_alike)
            && others.filter(|other| can_tell(other)).any(is_on_its_side)
    }
}
