//! The open day in memory. Earlier days stay on disk, so that they cost nothing.

use super::{Author, Change, Correction, Outcome, Photo, Stamp, Visit};

/// The visits since the last day was closed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Day {
    /// Counts up from 1.
    pub number: u32,
    /// The date of its first record with a set clock.
    pub date: Option<String>,
    /// In order of number.
    pub visits: Vec<Visit>,
    /// Photographs whose patient is not known, in order of number.
    pub waiting: Vec<Photo>,
    /// The highest visit number of any day.
    pub last_visit: u32,
    /// The highest photograph number of any day.
    pub last_photo: u32,
}

/// How many patients have each result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Referred.
    pub refer: usize,
    /// Not referred.
    pub no_referral: usize,
    /// With an eye unread.
    pub incomplete: usize,
    /// Photographs whose patient is not known.
    pub unassigned: usize,
}

impl Counts {
    /// Counts one more visit.
    pub fn add(&mut self, visit: &Visit) {
        *match visit.outcome() {
            Outcome::Refer(..) => &mut self.refer,
            Outcome::NoReferral => &mut self.no_referral,
            Outcome::Incomplete => &mut self.incomplete,
        } += usize::from(!visit.is_blank());
    }

    /// All patients.
    pub fn patients(&self) -> usize {
        self.refer + self.no_referral + self.incomplete
    }
}

impl Day {
    /// Whether nothing has been recorded.
    pub fn is_empty(&self) -> bool {
        self.visits.is_empty() && self.waiting.is_empty()
    }

    /// The day's results so far.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts {
            unassigned: self.waiting.len(),
            ..Counts::default()
        };
        self.visits.iter().for_each(|visit| counts.add(visit));
        counts
    }

    /// The visit with this number.
    pub fn visit(&self, number: u32) -> Option<&Visit> {
        self.visits.get(self.index_of(number)?)
    }

    /// The visit of the patient with this ID.
    pub fn visit_of(&self, patient: &str) -> Option<&Visit> {
        self.visits
            .iter()
            .rfind(|visit| visit.patient.as_deref() == Some(patient))
    }

    /// The photograph with this number, and its visit.
    pub fn photo(&self, number: u32) -> Option<(&Photo, Option<&Visit>)> {
        let assigned = self
            .visits
            .iter()
            .rev()
            .flat_map(|visit| visit.photos.iter().map(move |photo| (photo, Some(visit))));
        self.waiting
            .iter()
            .rev()
            .map(|photo| (photo, None))
            .chain(assigned)
            .find(|(photo, _)| photo.number == number)
    }

    /// Applies a change. One that names a visit or photograph of another day does nothing.
    pub fn apply(&mut self, change: &Change, stamp: &Stamp) -> Option<()> {
        if self.date.is_none()
            && matches!(change, Change::OpenVisit { .. } | Change::AddPhoto { .. })
        {
            self.date = stamp.date().map(String::from);
        }
        match change {
            Change::OpenVisit {
                visit,
                patient,
                study,
            } => {
                self.last_visit = *visit;
                self.visits.push(Visit {
                    number: *visit,
                    patient: patient.clone(),
                    study: study.clone(),
                    ..Visit::default()
                });
            }
            Change::AddPhoto {
                photo,
                visit,
                capture,
            } => {
                self.last_photo = *photo;
                let (eye, answer) = (capture.screening.eye, (&capture.screening).into());
                let photo = Photo {
                    number: *photo,
                    content: capture.content,
                    eye,
                    answer,
                    placed_by_worker: false,
                };
                self.photos_mut(*visit)?.push(photo);
            }
            Change::AddOpinion {
                photo,
                screening,
                stands: true,
            } => self.photo_mut(*photo)?.answer = screening.as_ref().into(),
            Change::AddOpinion { .. } | Change::AddTwin { .. } => {}
            Change::Correct(correction, author) => self.correct(correction, *author)?,
            Change::CloseDay => {
                let (last_visit, last_photo) = (self.last_visit, self.last_photo);
                *self = Self {
                    number: self.number + 1,
                    last_visit,
                    last_photo,
                    ..Self::default()
                };
            }
        }
        Some(())
    }

    fn correct(&mut self, correction: &Correction, author: Author) -> Option<()> {
        if let Correction::Eye(photo, _) | Correction::Move(photo, _) = *correction {
            self.photo_mut(photo)?.placed_by_worker |= author == Author::Worker;
        }
        match *correction {
            Correction::Eye(photo, eye) => self.photo_mut(photo)?.eye = Some(eye),
            Correction::Move(number, to) => {
                self.photos_mut(to)?;
                let from = self.photo(number)?.1.map(|visit| visit.number);
                let photo = self
                    .photos_mut(from)?
                    .extract_if(.., |photo| photo.number == number)
                    .next()?;
                let photos = self.photos_mut(to)?;
                photos.insert(photos.partition_point(|other| other.number < number), photo);
            }
            Correction::Absent(visit, eye, true) => _ = self.visit_mut(visit)?.absent.insert(eye),
            Correction::Absent(visit, eye, false) => _ = self.visit_mut(visit)?.absent.remove(&eye),
            Correction::ReferAnyway(visit, refer) => self.visit_mut(visit)?.refer_anyway = refer,
            Correction::Name(visit, ref patient) => {
                self.visit_mut(visit)?.patient = Some(patient.clone())
            }
        }
        Some(())
    }

    fn index_of(&self, visit: u32) -> Option<usize> {
        self.visits
            .binary_search_by_key(&visit, |visit| visit.number)
            .ok()
    }

    fn visit_mut(&mut self, number: u32) -> Option<&mut Visit> {
        self.index_of(number).map(|index| &mut self.visits[index])
    }

    pub(super) fn photos_mut(&mut self, visit: Option<u32>) -> Option<&mut Vec<Photo>> {
        match visit {
            Some(number) => self.visit_mut(number).map(|visit| &mut visit.photos),
            None => Some(&mut self.waiting),
        }
    }

    fn photo_mut(&mut self, number: u32) -> Option<&mut Photo> {
        let visit = self.photo(number)?.1.map(|visit| visit.number);
        self.photos_mut(visit)?
            .iter_mut()
            .find(|photo| photo.number == number)
    }
}
