//! The open day in memory. Earlier days stay on disk, unless a photograph of theirs still waits.

use std::collections::BTreeSet;

use super::{Author, Change, Correction, Outcome, Photo, Stamp, Visit};

/// The visits since the last day was closed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct Day {
    /// Counts up from 1.
    pub number: u32,
    /// The date of its first record with a set clock.
    pub date: Option<String>,
    /// Whether the records were found damaged during it, and rebuilt.
    pub was_rebuilt: bool,
    /// In order of number.
    pub visits: Vec<Visit>,
    /// The visits of closed days that had photographs waiting, which may be theirs.
    pub earlier: Vec<Visit>,
    /// Photographs whose patient is not known, in order of number. Some may be of closed days.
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
    /// Whether nothing has been recorded on it.
    pub fn is_empty(&self) -> bool {
        self.visits.is_empty() && self.waiting.iter().all(|photo| photo.day < self.number)
    }

    /// The waiting photographs that the worker has not given up on, the oldest first.
    pub fn questions(&self) -> impl Iterator<Item = &Photo> {
        self.waiting.iter().filter(|photo| !photo.placed_by_worker)
    }

    /// Its own visits, after those of closed days that it holds.
    pub fn all_visits(&self) -> impl DoubleEndedIterator<Item = &Visit> {
        self.earlier.iter().chain(&self.visits)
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
        [&self.visits, &self.earlier]
            .into_iter()
            .find_map(|visits| visits.get(index_of(visits, number)?))
    }

    /// The latest visit of the patient with this ID.
    pub fn visit_of(&self, patient: &str) -> Option<&Visit> {
        self.visits.iter().rfind(|visit| visit.has_id(patient))
    }

    /// The photograph with this number, and its visit.
    pub fn photo(&self, number: u32) -> Option<(&Photo, Option<&Visit>)> {
        let assigned = self
            .all_visits()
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
                id,
                patient,
                study,
            } => {
                self.last_visit = *visit;
                self.visits.push(Visit {
                    number: *visit,
                    id: *id,
                    day: self.number,
                    is_dated: stamp.clock_set,
                    date: stamp.date().and_then(|date| date.parse().ok()),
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
                let photo = Photo {
                    time: stamp.clock_set.then(|| stamp.time.clone()),
                    ..Photo::new(*photo, self.number, capture)
                };
                self.photos_mut(*visit)?.push(photo);
            }
            Change::AddOpinion {
                photo,
                screening,
                stands: true,
            } => self.photo_mut(*photo)?.answer = screening.as_ref().into(),
            Change::AddTwin { photo, clues, .. } => self.photo_mut(*photo)?.clues = clues.clone(),
            Change::AddOpinion { .. } | Change::AddSkip { .. } => {}
            Change::Ask(photo, doubt) => self.photo_mut(*photo)?.doubt = Some(*doubt),
            Change::Hold(visit, photos) => self.visit_mut(*visit)?.held_by = photos.clone(),
            Change::Correct(correction, author) => self.correct(correction, *author)?,
            Change::Describe(visit, description, _) => {
                self.visit_mut(*visit)?.describe(description.clone())
            }
            Change::CloseDay => self.close(),
        }
        Some(())
    }

    fn close(&mut self) {
        let carried: BTreeSet<_> = self.questions().map(|photo| photo.day).collect();
        self.earlier.append(&mut self.visits);
        self.earlier.retain(|visit| carried.contains(&visit.day));
        self.waiting.retain(|photo| carried.contains(&photo.day));
        (self.number, self.date, self.was_rebuilt) = (self.number + 1, None, false);
    }

    fn correct(&mut self, correction: &Correction, author: Author) -> Option<()> {
        if let Correction::Eye(photo, _) | Correction::Move(photo, _) = *correction {
            let is_assigned = self.photo(photo)?.1.is_some();
            // Saying which eye a waiting photograph shows does not say whose it is.
            let is_placed = is_assigned || matches!(correction, Correction::Move(..));
            self.photo_mut(photo)?.placed_by_worker |= author == Author::Worker && is_placed;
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
            Correction::Unname(visit) => self.visit_mut(visit)?.patient = None,
            Correction::Name(visit, ref patient) => {
                self.visit_mut(visit)?.patient = Some(patient.clone())
            }
        }
        Some(())
    }

    fn visit_mut(&mut self, number: u32) -> Option<&mut Visit> {
        [&mut self.visits, &mut self.earlier]
            .into_iter()
            .find_map(|visits| index_of(visits, number).map(|index| &mut visits[index]))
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

fn index_of(visits: &[Visit], number: u32) -> Option<usize> {
    visits
        .binary_search_by_key(&number, |visit| visit.number)
        .ok()
}
