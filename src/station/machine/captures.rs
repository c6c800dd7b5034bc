//! Giving each screened photograph to its visit.

use std::time::Duration;

use super::{Fault, Page, Skip, Turn};
use crate::readout::display::Phrase;
use crate::readout::serial::Line;
use crate::record::{Answer, Author, Capture, Change, Correction, Study};
use crate::triage::Decision;
use crate::{EyeSource, Screening};

impl Turn<'_> {
    pub(super) fn take(
        &mut self,
        capture: Box<Capture>,
        taken: Option<Duration>,
        twin: Option<u32>,
    ) {
        (self.station.last_active, self.station.notice) = (Some(self.now.uptime), None);
        self.set_fault(Fault::CameraLost, false);
        if let Some(photo) = twin {
            return self.take_twin(photo, capture);
        }
        let named = self.named_visit(&capture);
        // The day's first photograph can join nobody by mistake.
        let is_first = self.station.day.is_empty();
        let visit = match named {
            None if is_first => Some(self.open_visit(None, None)),
            _ => named.or_else(|| {
                self.station
                    .chair
                    .owner(taken, self.station.rules.idle, &self.station.day)
            }),
        };
        let covered = self
            .station
            .shown()
            .0
            .filter(|_| matches!(self.station.page, Page::Photo(_)));
        self.station.has_more_results |=
            taken.is_none() && covered.is_some_and(|covered| Some(covered.number) != visit);
        let photo = self.station.day.last_photo + 1;
        self.change(Change::AddPhoto {
            photo,
            visit,
            capture,
        });
        self.station.chair.photographed(visit, taken);
        if is_first {
            self.station
                .chair
                .identified(photo, visit, &self.station.day);
        }
        self.announce(photo);
    }

    /// The visit that the file itself names, opened if need be.
    fn named_visit(&mut self, capture: &Capture) -> Option<u32> {
        let day = &self.station.day;
        let (known, patient, study) = match (&capture.screening.patient, &capture.study) {
            (Some(patient), _) => (day.visit_of(patient), Some(patient.clone()), None),
            (None, Some(study)) => {
                let known = day.visits.iter().rfind(|visit| {
                    visit
                        .study
                        .as_ref()
                        .is_some_and(|known| known.key == study.key)
                });
                (known, None, Some(study.clone()))
            }
            (None, None) => return None,
        };
        Some(
            known
                .map(|visit| visit.number)
                .unwrap_or_else(|| self.open_visit(patient, study)),
        )
    }

    pub(super) fn open_visit(&mut self, patient: Option<String>, study: Option<Study>) -> u32 {
        let visit = self.station.day.last_visit + 1;
        self.change(Change::OpenVisit {
            visit,
            patient,
            study,
        });
        visit
    }

    /// A second file of one shot adds no photograph, but may know more than the first did.
    fn take_twin(&mut self, photo: u32, capture: Box<Capture>) {
        self.change(Change::AddTwin {
            photo,
            content: capture.content,
        });
        let Some((first, from)) = self.station.day.photo(photo) else {
            return self.skip(Skip::SameShot);
        };
        let (first, is_named) = (
            first.clone(),
            from.is_some_and(|visit| visit.patient.is_some()),
        );
        let from = from.map(|visit| visit.number);
        let stored = self.changes.len();
        let screening = &capture.screening;
        if !first.placed_by_worker {
            if screening.patient.is_some() && (capture.is_dicom || !is_named) {
                self.follow_twin(photo, from, &capture);
            }
            let is_surer = first.eye.is_none() || screening.eye_source == Some(EyeSource::Dicom);
            if let Some(eye) = screening
                .eye
                .filter(|&eye| is_surer && first.eye != Some(eye))
            {
                self.change(Change::Correct(Correction::Eye(photo, eye), Author::Camera));
            }
        }
        if Answer::from(screening).is_graver_than(&first.answer) {
            self.change(Change::AddOpinion {
                photo,
                screening: Box::new(capture.screening),
                stands: true,
            });
        }
        if self.changes.len() == stored {
            self.skip(Skip::SameShot)
        } else {
            self.announce(photo)
        }
    }

    fn follow_twin(&mut self, photo: u32, from: Option<u32>, capture: &Capture) {
        let to = self.named_visit(capture);
        if to != from {
            self.change(Change::Correct(Correction::Move(photo, to), Author::Camera));
            self.station.chair.photographed(to, None);
            self.send_visit(from);
        }
    }

    pub(super) fn take_opinion(&mut self, photo: u32, screening: Box<Screening>) {
        self.station.is_working = false;
        let Some((first, _)) = self.station.day.photo(photo) else {
            return;
        };
        if !screening.second_opinion || screening.decision == Decision::Error {
            self.station.notice = Some(Phrase::NoOpinion);
            return self.send(Line::opinion(photo, None));
        }
        let stands = Answer::from(&*screening).stands_after(&first.answer);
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
        self.announce(photo);
    }

    pub(super) fn skip(&mut self, skip: Skip) {
        self.station.is_working = false;
        self.station.notice = match skip {
            Skip::Duplicate => Some(Phrase::AlreadyScreened),
            Skip::NotColour => Some(Phrase::GreySkipped),
            Skip::SameShot => None,
        };
        self.send(Line::skipped(skip));
    }

    /// Shows and sends a photograph's result and its patient's.
    pub(super) fn announce(&mut self, number: u32) {
        let Some((photo, visit)) = self.station.day.photo(number) else {
            return;
        };
        let (line, visit) = (Line::photo(photo, visit), visit.map(|visit| visit.number));
        self.send(line);
        self.send_visit(visit);
        self.turn_to(Page::Photo(number));
    }
}
