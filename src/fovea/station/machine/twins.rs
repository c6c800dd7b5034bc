//! A second file of one shot adds no photograph, but may know more than the first did.

use fovea_records::{
    Author, Capture, Change, Clues, Correction, Doubt, Photo, PhotoResult, Skip, is_same_id,
};
use fovea_screening::EyeSource;

use super::assignment::Place;
use super::{Arrival, Transition};

impl Transition<'_> {
    pub(super) fn take_twin(
        &mut self,
        number: u32,
        capture: Box<Capture>,
        arrival: Option<Arrival>,
    ) {
        let Some((first, from)) = self.station.day.photo(number) else {
            return self.skip(Skip::SameShot);
        };
        let (mut photo, from) = (first.clone(), from.map(|visit| visit.number));
        let clues = together(&photo.clues, &capture.clues);
        let knows_more = clues != photo.clues;
        photo.clues = clues.clone();
        let place =
            (knows_more && !photo.placed_by_worker).then(|| self.reconsider(&photo, from, arrival));
        self.change(Change::AddTwin {
            photo: number,
            content: capture.content,
            clues,
        });
        let stored = self.changes.len();

        let screening = capture.screening;
        let is_surer = photo.eye.is_none() || screening.eye_source == Some(EyeSource::Dicom);
        if let Some(eye) = screening
            .eye
            .filter(|&eye| is_surer && photo.eye != Some(eye) && !photo.placed_by_worker)
        {
            self.name_eye(number, eye, Author::Camera);
        }
        let is_graver = PhotoResult::from(&screening).is_graver_than(&photo.answer);
        if is_graver {
            self.change(Change::AddOpinion {
                photo: number,
                screening: Box::new(screening),
                stands: true,
            });
        }
        let still_waits = Place::Ask(photo.doubt.unwrap_or(Doubt::NoPatient), None);
        if let Some(place) = place.or((is_graver && from.is_none()).then_some(still_waits)) {
            self.follow_twin(&photo, from, place);
        }
        if self.changes.len() == stored {
            self.skip(Skip::SameShot)
        } else {
            self.announce_arrival(number, true)
        }
    }

    /// Where a stored photograph belongs, now that more is known of it.
    fn reconsider(&self, photo: &Photo, from: Option<u32>, arrival: Option<Arrival>) -> Place {
        let station = &*self.station;
        let seat = station
            .sessions
            .timing_of(arrival, station.rules.idle, &station.day);
        let evidence = self.evidence(photo, &seat, arrival.is_some());
        let Some(visit) = from.and_then(|visit| station.day.visit(visit)) else {
            return match evidence.id() {
                Some(_) => evidence.weigh(),
                None => Place::Ask(photo.doubt.unwrap_or(Doubt::NoPatient), None),
            };
        };
        let claimed = evidence.claimed();
        let is_agreed = match evidence.id() {
            None => true,
            Some(id) if visit.patient.is_none() => {
                claimed.is_empty() && station.day.visit_of(id).is_none()
            }
            Some(_) => {
                photo.clues.is_weak || claimed.iter().any(|claimed| claimed.number == visit.number)
            }
        };
        let others = visit
            .photos
            .iter()
            .filter_map(|other| other.clues.person.as_ref());
        let is_another_name = photo
            .clues
            .person
            .as_ref()
            .is_some_and(|name| others.map(|other| other != name).min() == Some(true));
        match is_agreed && !is_another_name && !photo.clues.is_disputed {
            true => Place::Visit(visit.number),
            false => Place::Ask(Doubt::Conflict, from),
        }
    }

    fn follow_twin(&mut self, photo: &Photo, from: Option<u32>, place: Place) {
        let seat = self.seat_now();
        let id = self.evidence(photo, &seat, false).id().map(String::from);
        let to = match place {
            Place::Visit(visit) => Some(visit),
            Place::NewVisit => Some(self.open_visit(id.clone(), None)),
            Place::Ask(..) => None,
        };
        if to != from {
            self.change(Change::Correct(
                Correction::Move(photo.number, to),
                Author::Camera,
            ));
            self.station.sessions.photographed(to, None);
        }
        match (place, to) {
            (Place::Ask(doubt, proposed), _) => self.ask(photo.number, doubt, proposed, &seat),
            (_, Some(visit)) => self.welcome(photo.number, visit, id),
            (_, None) => {}
        }
        self.send_visit(from.filter(|_| to != from));
    }
}

fn together(first: &Clues, second: &Clues) -> Clues {
    let rank = |clues: &Clues| (clues.id.is_some(), !clues.is_weak);
    let surer = if rank(second) > rank(first) {
        second
    } else {
        first
    };
    let ids = first.id.as_ref().zip(second.id.as_ref());
    let differ =
        rank(first) == rank(second) && ids.is_some_and(|(one, other)| !is_same_id(one, other));
    Clues {
        id: surer.id.clone(),
        is_weak: surer.is_weak,
        is_disputed: first.is_disputed || second.is_disputed || differ,
        person: first.person.clone().or(second.person.clone()),
        ..first.clone()
    }
}
