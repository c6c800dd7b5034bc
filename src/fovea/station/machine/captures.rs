//! Giving each screened photograph to its visit, and what follows from that.

use fovea_records::{Author, Capture, Change, Clues, Correction, Doubt, Photo, Study, Visit};
use fovea_screening::Eye;

use super::assignment::{Evidence, Place};
use super::sessions::Timing;
use super::{Arrival, Fault, Page, Transition};
use crate::readout::display::Phrase;

impl Transition<'_> {
    pub(super) fn take(&mut self, mut capture: Box<Capture>, arrival: Option<Arrival>) {
        let station = &*self.station;
        let number = station.day.last_photo + 1;
        let seat = station
            .sessions
            .timing_of(arrival, station.rules.idle, &station.day);
        let photo = Photo::new(number, station.day.number, &capture);
        let evidence = self.evidence(&photo, &seat, arrival.is_some());
        let (place, id) = (evidence.weigh(), evidence.id().map(String::from));
        let starts_the_day = station.day.is_empty() && id.is_none() && capture.study.is_none();
        let shown = station.shown().0.map(|visit| visit.number);
        let covered = shown.filter(|_| matches!(station.page, Page::Photo(_)));
        // The patient who is shown came to the chair after this one.
        let has_left = |visit: u32| {
            Some(visit) < shown
                || station
                    .day
                    .visit(visit)
                    .is_some_and(|visit| !visit.photos.is_empty())
        };
        let is_late = match place {
            _ if arrival.is_none() || seat.is_late => true,
            Place::Visit(visit) => has_left(visit),
            Place::NewVisit => false,
            Place::Ask(doubt, _) => doubt == Doubt::Conflict,
        };

        let visit = match place {
            Place::Visit(visit) => Some(visit),
            Place::NewVisit => {
                let study = capture.study.clone().filter(|_| id.is_none());
                let visit = self.open_visit(id.clone(), study);
                self.hold_newcomer(visit);
                Some(visit)
            }
            Place::Ask(..) => None,
        };
        if let Some(visit) = visit.and_then(|visit| self.station.day.visit(visit)) {
            settle_retina(&mut capture.clues, &photo, visit);
        }
        self.change(Change::AddPhoto {
            photo: number,
            visit,
            capture,
        });
        self.station.sessions.photographed(visit, arrival);
        match (place, visit) {
            (Place::Ask(doubt, proposed), _) => self.ask(number, doubt, proposed, &seat),
            (_, Some(visit)) => self.welcome(number, visit, id),
            (_, None) => {}
        }
        // It was still being read when an ID was scanned.
        let scanned = self
            .station
            .sessions
            .visit()
            .filter(|&seated| seat.owner.is_some_and(|owner| owner != seated));
        if let Some((visit, scanned)) = visit.zip(scanned) {
            self.question_referral(visit, scanned);
        }
        if starts_the_day {
            self.station
                .sessions
                .identified(number, visit, &self.station.day);
        }
        self.station.has_more_results |= arrival.is_none() && covered.is_some() && covered != visit;
        self.announce_arrival(number, is_late);
    }

    pub(super) fn evidence<'a>(
        &'a self,
        photo: &'a Photo,
        seat: &'a Timing,
        is_live: bool,
    ) -> Evidence<'a> {
        Evidence {
            station: self.station,
            photo,
            seat,
            is_live,
            is_clock_set: self.now.clock_set,
        }
    }

    pub(super) fn open_visit(&mut self, patient: Option<String>, study: Option<Study>) -> u32 {
        let visit = self.station.day.last_visit + 1;
        let id = self.station.rules.seed.and(&visit.to_le_bytes()).to_uuid();
        self.change(Change::OpenVisit {
            visit,
            id,
            patient,
            study,
        });
        visit
    }

    /// A waiting photograph holds back each patient who could be cleared wrongly for want of it,
    /// or on it.
    pub(super) fn ask(&mut self, number: u32, doubt: Doubt, proposed: Option<u32>, seat: &Timing) {
        self.change(Change::Ask(number, doubt));
        let day = &self.station.day;
        let Some((photo, _)) = day.photo(number) else {
            return;
        };
        let evidence = self.evidence(photo, seat, true);
        let mut held: Vec<_> = evidence.seen_under().map(|visit| visit.number).collect();
        if photo.answer.referral().is_some() {
            let last = day.visits.last().filter(|_| seat.candidates.is_empty());
            held.extend(
                evidence
                    .claimed()
                    .into_iter()
                    .chain(last)
                    .map(|visit| visit.number),
            );
            held.extend(seat.candidates.iter().copied().chain(proposed));
        } else if doubt == Doubt::OtherEye {
            held.extend(proposed);
        }
        self.hold(number, held);
    }

    /// Draws what follows from a photograph's having joined a visit.
    pub(super) fn welcome(&mut self, number: u32, visit: u32, id: Option<String>) {
        let day = &self.station.day;
        let Some((photo, Some(own))) = day
            .photo(number)
            .map(|(photo, own)| (photo.clone(), own.cloned()))
        else {
            return;
        };
        let id = id.filter(|id| own.patient.is_none() && day.visit_of(id).is_none());
        // The ID was taken for another day's, and the retina shows that it is today's.
        let namesake = day.visits.iter().find(|other| {
            other.number != visit
                && own.patient.as_ref().is_some_and(|id| other.has_id(id))
                && other
                    .photos
                    .iter()
                    .any(|earlier| earlier.is_same_eye(&photo))
        });
        let namesake = namesake.map(|other| other.number);
        if let Some(id) = id {
            self.change(Change::Correct(Correction::Name(visit, id), Author::Camera));
        }
        let read = own.read_photos().find(|first| first.is_same_eye(&photo));
        if let Some(first) = read.or(own.photos.iter().find(|first| first.completes(&photo))) {
            self.name_one_eye(first, &photo);
        }
        self.bring_along(&photo, visit);
        if let Some(earlier) = namesake {
            self.merge(visit, earlier, Author::Station);
        }
    }

    /// Two photographs of one retina are of one eye, whatever they are called.
    fn name_one_eye(&mut self, first: &Photo, second: &Photo) {
        let is_seen_otherwise = second.eye.is_some()
            && [first, second]
                .iter()
                .all(|photo| photo.clues.seen_eye == second.eye);
        let (wrong, right) =
            match first.eye.is_none() || is_seen_otherwise && !first.placed_by_worker {
                true => (first, second),
                false => (second, first),
            };
        if let Some(eye) = right.eye.filter(|_| wrong.eye != right.eye) {
            self.station.notice = wrong.eye.map(|_| Phrase::SameEye);
            self.name_eye(wrong.number, eye, Author::Station);
        }
    }

    /// The waiting photographs of the same retina go where this one has gone.
    pub(super) fn bring_along(&mut self, photo: &Photo, visit: u32) {
        let repeats = self
            .station
            .day
            .questions()
            .filter(|other| other.is_same_eye(photo));
        for repeat in repeats.map(|repeat| repeat.number).collect::<Vec<_>>() {
            self.change(Change::Correct(
                Correction::Move(repeat, Some(visit)),
                Author::Station,
            ));
            self.send_photo(repeat);
        }
    }

    /// What the chair says of a photograph whose time is not known.
    pub(super) fn seat_now(&self) -> Timing {
        let station = &*self.station;
        station
            .sessions
            .timing_of(None, station.rules.idle, &station.day)
    }

    pub(super) fn begin_capture(&mut self) {
        (self.station.last_active, self.station.notice) = (Some(self.now.uptime), None);
        self.station.idle_since = None;
        self.station.dirt.take_if(|dirt| dirt.was_shown);
        self.set_fault(Fault::CameraLost, false);
    }
}

/// Within one patient a faint likeness is enough, unless name and picture both say it is the other eye.
/// It is not enough to join two halves, since that clears an eye.
fn settle_retina(clues: &mut Clues, photo: &Photo, visit: &Visit) {
    let differ = |one: Option<Eye>, other: Option<Eye>| {
        one.zip(other).is_some_and(|(one, other)| one != other)
    };
    let is_seen_apart = |own: &Photo| differ(own.clues.seen_eye, clues.seen_eye);
    let own = |number: u32| visit.photos.iter().find(|own| own.number == number);
    let is_here = |number: &mut u32| {
        (own(*number).filter(|own| !(own.answer.is_half() && photo.answer.is_half())))
            .is_some_and(|own| !(differ(own.eye, photo.eye) && is_seen_apart(own)))
    };
    clues
        .retina
        .same
        .extend(clues.retina.alike.extract_if(.., is_here));
    // One of the two is mirrored, so its look says nothing of its side.
    if clues
        .retina
        .same
        .iter()
        .filter_map(|&number| own(number))
        .any(is_seen_apart)
    {
        clues.seen_eye = None;
    }
}
