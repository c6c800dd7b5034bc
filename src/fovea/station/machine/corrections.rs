//! What the worker says of who is who, and puts right.

use fovea_records::{Author, Change, Correction, Doubt, Outcome, Photo, Visit};
use fovea_screening::Eye;

use super::dialog::Dialog;
use super::{Effect, Fault, Page, Refusal, Transition};
use crate::readout::serial::Line;

/// The length of a DICOM Patient ID.
const MAX_ID_CHARACTERS: usize = 64;

impl Transition<'_> {
    pub(super) fn seat(&mut self, visit: u32) {
        self.station
            .sessions
            .seat(visit, self.now.uptime, &self.station.day);
        self.set_fault(Fault::CameraLost, false);
        self.hold_newcomer(visit);
        self.look_up(visit);
        let line = self.station.day.visit(visit).map(Line::seated);
        self.effects.extend(line.map(Effect::Send));
        let is_described = |visit: &u32| {
            self.station
                .day
                .visit(*visit)
                .is_some_and(|visit| !visit.details.is_empty())
        };
        self.send_visit(Some(visit).filter(is_described));
        (self.station.page, self.station.dialog) = (Page::Visit(visit), None);
    }

    /// An ID has been scanned.
    pub(super) fn identify(&mut self, text: String) -> Result<(), Refusal> {
        let asked_for = match self.station.dialog.take() {
            Some(Dialog::AwaitId(visit, _)) => self.station.day.visit(visit),
            _ => None,
        };
        if let Some(visit) = asked_for.filter(|visit| visit.patient.is_none()) {
            return self.correct(Correction::Name(visit.number, text));
        }
        let to_rename = asked_for.map(|visit| visit.number);
        // Whoever was scanned, it is not the last patient any more.
        let patient = valid_id(&text).inspect_err(|_| {
            self.station.sessions.photographed(None, None);
            self.turn_to(Page::Ready);
        })?;
        let (station, last_visit) = (&*self.station, self.station.day.last_visit);
        let seated = station
            .sessions
            .visit()
            .and_then(|visit| station.day.visit(visit));
        let before = seated
            .or(station.day.visits.last())
            .map(|visit| visit.number);
        let known = (station.day.visit_of(&patient))
            .filter(|visit| station.is_surely_today(visit, self.now.clock_set));
        let visit = match (known, seated) {
            (Some(known), _) => known.number,
            // A photograph that is still being read may be of the patient who was called.
            (None, Some(called)) if called.is_blank() && !station.is_working => {
                let visit = called.number;
                self.change(Change::Correct(
                    Correction::Name(visit, patient),
                    Author::Worker,
                ));
                visit
            }
            (None, _) => self.open_visit(Some(patient), None),
        };
        self.seat(visit);
        // "Add ID" may have been left open, so a scan alone never replaces an ID.
        self.station.dialog = to_rename
            .filter(|_| visit > last_visit)
            .map(|old| Dialog::rename(old, visit));
        before
            .into_iter()
            .for_each(|before| self.question_referral(before, visit));
        Ok(())
    }

    /// A scan in the middle of a visit that has no ID may be the same patient's, come late.
    pub(super) fn question_referral(&mut self, before: u32, scanned: u32) {
        let unfinished = |visit| {
            self.station
                .day
                .visit(visit)
                .filter(|visit| !visit.may_be_over())
        };
        let unnamed =
            unfinished(before).filter(|visit| visit.patient.is_none() && visit.study.is_none());
        let has_id = unfinished(scanned).is_some_and(|visit| visit.patient.is_some());
        let referrals: Vec<_> = (unnamed.into_iter().flat_map(|visit| &visit.photos))
            .filter(|photo| has_id && photo.answer.referral().is_some() && !photo.placed_by_worker)
            .map(|photo| photo.number)
            .collect();
        for photo in referrals {
            self.change(Change::Correct(
                Correction::Move(photo, None),
                Author::Station,
            ));
            self.ask(photo, Doubt::Conflict, Some(before), &self.seat_now());
            self.send_visit(Some(before));
            self.send_photo(photo);
            self.show_first_question();
        }
    }

    /// The scan that opened a blank visit was meant to replace another visit's ID.
    pub(super) fn rename(&mut self, visit: u32, scanned: u32) -> Result<(), Refusal> {
        let id = self
            .station
            .day
            .visit(scanned)
            .and_then(|visit| visit.patient.clone());
        let id = id.ok_or(Refusal::NoSuchVisit)?;
        self.merge(scanned, visit, Author::Worker);
        self.correct(Correction::Name(visit, id))
    }

    pub(super) fn move_to_new(&mut self, number: u32) -> Result<(), Refusal> {
        let day = &self.station.day;
        let clues = &day.photo(number).ok_or(Refusal::NoSuchPhoto)?.0.clues;
        let id = (clues.id.clone()).filter(|id| {
            let is_taken = |visit: &Visit| {
                visit.has_id(id) || visit.photos.iter().any(|photo| photo.names(id))
            };
            !clues.is_weak && !clues.is_disputed && !day.visits.iter().any(is_taken)
        });
        let visit = self.open_visit(id, None);
        self.hold_newcomer(visit);
        self.correct(Correction::Move(number, Some(visit)))
    }

    pub(super) fn correct(&mut self, mut correction: Correction) -> Result<(), Refusal> {
        let day = &self.station.day;
        let visit = match &mut correction {
            &mut Correction::Move(photo, to) => return self.move_photo(photo, to),
            &mut Correction::Eye(photo, eye) => return self.correct_eye(photo, eye),
            Correction::Name(visit, patient) => {
                *patient = valid_id(patient)?;
                let own = day.visit(*visit).ok_or(Refusal::NoSuchVisit)?;
                let is_namesake = |other: &Visit| {
                    other.day == own.day && other.number != own.number && other.has_id(patient)
                };
                if day.all_visits().any(is_namesake) {
                    return Err(Refusal::IdInUse);
                }
                *visit
            }
            Correction::Absent(visit, ..)
            | Correction::ReferAnyway(visit, _)
            | Correction::Unname(visit) => *visit,
        };
        day.visit(visit).ok_or(Refusal::NoSuchVisit)?;
        self.change(Change::Correct(correction, Author::Worker));
        self.show(visit)
    }

    /// Only once its side is known can a photograph be seen to be a second right eye, or left.
    fn correct_eye(&mut self, number: u32, eye: Eye) -> Result<(), Refusal> {
        let (photo, visit) = self.station.day.photo(number).ok_or(Refusal::NoSuchPhoto)?;
        let named = Photo {
            eye: Some(eye),
            ..photo.clone()
        };
        let seat = self.seat_now();
        let evidence = self.evidence(&named, &seat, true);
        let is_unchecked = photo.eye.is_none() && !photo.placed_by_worker;
        let from = visit.filter(|visit| is_unchecked && evidence.is_surely_stranger_to(visit));
        let strays: Vec<_> = (from.into_iter().flat_map(|visit| &visit.photos))
            .filter(|other| other.number == number || other.is_same_eye(photo))
            .map(|other| other.number)
            .collect();
        let from = from.map(|visit| visit.number);
        for &stray in &strays {
            self.change(Change::Correct(
                Correction::Move(stray, None),
                Author::Station,
            ));
            self.station.sessions.photographed(None, None);
        }
        self.name_eye(number, eye, Author::Worker);
        for stray in strays {
            self.ask(stray, Doubt::OtherEye, from, &seat);
            if stray != number {
                self.send_photo(stray);
            }
        }
        self.send_visit(from);
        self.announce(number);
        Ok(())
    }

    /// Says which eye a photograph shows, and so which its other halves show.
    pub(super) fn name_eye(&mut self, number: u32, eye: Eye, author: Author) {
        let Some((photo, visit)) = self.station.day.photo(number) else {
            return;
        };
        let halves: Vec<_> = (visit
            .map_or(&self.station.day.waiting, |visit| &visit.photos)
            .iter())
        .filter(|other| other.answer.is_half() && other.eye != Some(eye))
        .filter(|other| photo.answer.is_half() && other.is_same_eye(photo))
        .map(|other| Change::Correct(Correction::Eye(other.number, eye), Author::Station))
        .collect();
        self.change(Change::Correct(Correction::Eye(number, eye), author));
        halves.into_iter().for_each(|half| self.change(half));
    }

    fn move_photo(&mut self, number: u32, to: Option<u32>) -> Result<(), Refusal> {
        let day = &self.station.day;
        let (photo, from) = day.photo(number).ok_or(Refusal::NoSuchPhoto)?;
        // A closed day takes none but its own.
        let is_open_to = |visit: &&Visit| [day.number, photo.day].contains(&visit.day);
        to.map(|to| day.visit(to).filter(is_open_to).ok_or(Refusal::NoSuchVisit))
            .transpose()?;
        let (photo, from) = (photo.clone(), from.map(|visit| visit.number));
        self.change(Change::Correct(
            Correction::Move(number, to),
            Author::Worker,
        ));
        match to {
            Some(to) => self.bring_along(&photo, to),
            None if photo.answer.referral().is_some() => self.hold(number, from),
            None => {}
        }
        if to != from {
            let day = &self.station.day;
            if photo.day == day.number {
                self.station.sessions.identified(number, to, day);
            }
            self.send_visit(from);
        }
        self.announce(number);
        // A result is left for the worker to read.
        let shown = self.station.shown().0;
        if from.is_none() && shown.is_none_or(|visit| visit.outcome() == Outcome::Incomplete) {
            self.show_first_question();
        }
        Ok(())
    }

    pub(super) fn merge_for_worker(&mut self, from: u32, into: u32) -> Result<(), Refusal> {
        let day_of = |visit| {
            self.station
                .day
                .visit(visit)
                .map(|visit| visit.day)
                .ok_or(Refusal::NoSuchVisit)
        };
        if day_of(from)? != day_of(into)? || from == into {
            return Err(Refusal::BadArgument);
        }
        self.merge(from, into, Author::Worker);
        self.show(into)
    }

    /// Gives one visit all that another has, and leaves that one blank.
    pub(super) fn merge(&mut self, from: u32, into: u32, author: Author) {
        let [Some(old), Some(new)] =
            [from, into].map(|visit| self.station.day.visit(visit).cloned())
        else {
            return;
        };
        let mut corrections: Vec<_> = (old.photos.iter())
            .map(|photo| Correction::Move(photo.number, Some(into)))
            .collect();
        for &eye in &old.absent {
            corrections.extend([
                Correction::Absent(from, eye, false),
                Correction::Absent(into, eye, true),
            ]);
        }
        if old.refer_anyway.is_some() {
            let urgency = old.refer_anyway.max(new.refer_anyway);
            corrections.extend([
                Correction::ReferAnyway(from, None),
                Correction::ReferAnyway(into, urgency),
            ]);
        }
        if let Some(id) = old.patient.clone() {
            corrections.push(Correction::Unname(from));
            corrections.extend(new.patient.is_none().then_some(Correction::Name(into, id)));
        }
        corrections
            .into_iter()
            .for_each(|correction| self.change(Change::Correct(correction, author)));
        self.merge_details(&old, into, author);
        old.held_by
            .into_iter()
            .for_each(|photo| self.hold(photo, [into]));
        self.station.sessions.merged(from, into);
        self.send_visit(Some(from));
    }
}

fn valid_id(text: &str) -> Result<String, Refusal> {
    let id = text.trim();
    let is_valid =
        (1..=MAX_ID_CHARACTERS).contains(&id.chars().count()) && !id.contains(char::is_control);
    is_valid.then(|| id.to_owned()).ok_or(Refusal::BadId)
}
