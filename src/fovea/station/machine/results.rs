//! Showing and sending what has become of a photograph.

use fovea_records::{Change, Doubt, PhotoResult, Skip};
use fovea_screening::Screening;
use fovea_screening::triage::{Decision, Urgency};

use super::{Page, Transition};
use crate::readout::display::Phrase;
use crate::readout::serial::Line;

impl Transition<'_> {
    pub(super) fn skip(&mut self, skip: Skip) {
        self.station.is_working = false;
        self.station.notice = match skip {
            Skip::Duplicate => Some(Phrase::AlreadyScreened),
            Skip::NotColour => Some(Phrase::GreySkipped),
            Skip::SameShot | Skip::Raw => None,
        };
        self.send(Line::skipped(skip));
    }

    /// Shows and sends a photograph's result and its patient's.
    pub(super) fn announce(&mut self, number: u32) {
        self.release_holds();
        let visit = self.send_photo(number);
        self.send_visit(visit);
        self.turn_to(Page::Photo(number));
    }

    /// As [`Self::announce`], but a late result leaves an urgent one on the display, and a
    /// question takes its turn.
    pub(super) fn announce_arrival(&mut self, number: u32, is_late: bool) {
        let station = &*self.station;
        let urgent = station
            .shown()
            .0
            .filter(|visit| visit.outcome().referral().0 == Some(Urgency::Urgent));
        let (urgent, page) = (urgent.map(|visit| visit.number), station.page);
        self.announce(number);
        let visit = self.station.shown().0.map(|visit| visit.number);
        if is_late && urgent.is_some() && urgent != visit {
            self.station.has_more_results |= visit.is_some();
            self.send_visit(urgent);
            self.turn_to(page);
        } else if visit.is_none() {
            self.show_first_question();
        }
    }

    pub(super) fn show_first_question(&mut self) {
        let first = self
            .station
            .day
            .questions()
            .next()
            .map(|photo| photo.number);
        first
            .into_iter()
            .for_each(|photo| self.turn_to(Page::Photo(photo)));
    }

    /// Gives its visit.
    pub(super) fn send_photo(&mut self, number: u32) -> Option<u32> {
        let (photo, visit) = self.station.day.photo(number)?;
        let (line, visit) = (Line::photo(photo, visit), visit.map(|visit| visit.number));
        self.send(line);
        visit
    }

    pub(super) fn take_opinion(&mut self, photo: u32, screening: Box<Screening>) {
        self.station.is_working = false;
        let Some((first, visit)) = self.station.day.photo(photo) else {
            return;
        };
        if !screening.second_opinion || screening.decision == Decision::Error {
            self.station.notice = Some(Phrase::NoOpinion);
            return self.send(Line::opinion(photo, None));
        }
        let stands = PhotoResult::from(&*screening).stands_after(&first.answer);
        let doubt = first.doubt.unwrap_or(Doubt::NoPatient);
        let is_waiting = visit.is_none();
        self.station.notice = Some(match stands {
            true if screening.decision == first.answer.decision => Phrase::OpinionAgrees,
            true => Phrase::OpinionDiffers,
            false => Phrase::ReferralStands,
        });
        self.send(Line::opinion(photo, Some(screening.decision)));
        self.change(Change::AddOpinion {
            photo,
            screening,
            stands,
        });
        if is_waiting {
            self.ask(photo, doubt, None, &self.seat_now());
        }
        self.announce_arrival(photo, true);
    }
}
