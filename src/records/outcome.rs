//! From a visit's photographs to a result for each eye and for the patient.

use fovea_screening::Eye;
use fovea_screening::triage::Urgency;
use serde::Serialize;

use super::{Photo, Visit};

/// After this many failed photographs an eye could not be examined, which is a reason to refer.
pub(crate) const MAX_FAILURES: usize = 3;

/// The result for one eye.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EyeOutcome {
    /// A photograph shows disease.
    Refer,
    /// A good photograph, or two halves, show none, and no other does.
    NoReferral,
    /// The patient does not have this eye.
    Absent,
    /// Three photographs failed.
    NotExamined,
    /// Fewer have failed, and none was read.
    Retake,
    /// Not photographed.
    Unread,
}

impl EyeOutcome {
    /// Whether the eye needs no further photograph.
    #[doc(hidden)]
    pub fn is_settled(self) -> bool {
        !matches!(self, Self::Retake | Self::Unread)
    }
}

/// Why a patient is referred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grounds {
    /// A photograph shows disease.
    Disease,
    /// An eye could not be examined.
    NotExamined,
    /// The worker chose to.
    Worker,
    /// An eye sees less well than the programme's rule allows.
    Acuity,
}

/// The result for the patient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Send the patient to an eye doctor.
    Refer(Urgency, Grounds),
    /// Every eye that the patient has was read and is clear.
    NoReferral,
    /// An eye has not been read.
    Incomplete,
}

impl Outcome {
    /// `refer`, `no_referral` or `incomplete`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Refer(..) => "refer",
            Self::NoReferral => "no_referral",
            Self::Incomplete => "incomplete",
        }
    }

    /// How soon and why, for a referral.
    pub fn referral(self) -> (Option<Urgency>, Option<Grounds>) {
        match self {
            Self::Refer(urgency, grounds) => (Some(urgency), Some(grounds)),
            _ => (None, None),
        }
    }
}

impl Visit {
    /// The photograph that speaks for an eye: the worst that was read, else the last.
    #[doc(hidden)]
    pub fn telling_photo(&self, eye: Option<Eye>) -> Option<&Photo> {
        self.worst_of(|photo| photo.eye == eye)
    }

    /// The photograph that speaks for the patient.
    #[doc(hidden)]
    pub fn worst_photo(&self) -> Option<&Photo> {
        self.worst_of(|_| true)
    }

    /// The result for one eye.
    pub(crate) fn eye_outcome(&self, eye: Eye) -> EyeOutcome {
        match self.telling_photo(Some(eye)) {
            Some(photo) if photo.answer.referral().is_some() => EyeOutcome::Refer,
            Some(photo) if self.is_read(photo) => EyeOutcome::NoReferral,
            _ if self.absent.contains(&eye) => EyeOutcome::Absent,
            _ if self.most_failures(eye) >= MAX_FAILURES => EyeOutcome::NotExamined,
            Some(_) => EyeOutcome::Retake,
            None => EyeOutcome::Unread,
        }
    }

    /// The results for the right eye and the left.
    pub fn eye_outcomes(&self) -> [(Eye, EyeOutcome); 2] {
        [Eye::Right, Eye::Left].map(|eye| (eye, self.eye_outcome(eye)))
    }

    /// The eye to photograph next: one that is to be retaken, else one that is unread, else the right.
    #[doc(hidden)]
    pub fn due_eye(&self) -> Eye {
        let eyes = self.eye_outcomes();
        let with = |sought| eyes.iter().find(|eye| eye.1 == sought).map(|eye| eye.0);
        with(EyeOutcome::Retake)
            .or(with(EyeOutcome::Unread))
            .unwrap_or(Eye::Right)
    }

    /// The result for the patient: the worse eye's.
    pub fn outcome(&self) -> Outcome {
        let eyes = self.eye_outcomes().map(|(_, outcome)| outcome);
        let disease = self.worst_photo().and_then(|photo| photo.answer.referral());
        let unseen = eyes.contains(&EyeOutcome::NotExamined);
        let sees_poorly = !self.poor_acuity.is_subset(&self.absent);
        // Of equally urgent grounds, the last is given.
        let referral = [
            self.refer_anyway.map(|urgency| (urgency, Grounds::Worker)),
            sees_poorly.then_some((Urgency::Routine, Grounds::Acuity)),
            unseen.then_some((Urgency::Routine, Grounds::NotExamined)),
            disease.map(|urgency| (urgency, Grounds::Disease)),
        ];
        let is_clear =
            eyes.iter().all(|eye| eye.is_settled()) && eyes.contains(&EyeOutcome::NoReferral);
        match referral
            .into_iter()
            .flatten()
            .max_by_key(|grounds| grounds.0)
        {
            Some((urgency, grounds)) => Outcome::Refer(urgency, grounds),
            None if is_clear && !self.is_in_doubt() => Outcome::NoReferral,
            None => Outcome::Incomplete,
        }
    }

    /// Whether the result can be given to the patient in writing. A referral is not final while
    /// an eye is still to be photographed or a photograph is in doubt, since it may yet become
    /// urgent or turn out to be someone else's, unless the worker has chosen to refer.
    pub fn is_final(&self) -> bool {
        match self.outcome() {
            Outcome::Refer(..) => {
                self.refer_anyway.is_some() || self.may_be_over() && !self.is_in_doubt()
            }
            Outcome::NoReferral => true,
            Outcome::Incomplete => false,
        }
    }

    /// Whether its clear photographs may not be of this patient's two eyes.
    #[doc(hidden)]
    pub fn is_in_doubt(&self) -> bool {
        !self.held_by.is_empty() || self.has_one_eye_twice()
    }

    /// Whether what is called its right eye is the retina that is called its left.
    #[doc(hidden)]
    pub fn has_one_eye_twice(&self) -> bool {
        let of = |eye| (self.read_photos()).filter(move |photo| photo.eye == Some(eye));
        let all_recur = |one, other| {
            let recurs = |photo: &Photo| of(other).any(|other| photo.is_same_eye(other));
            of(one).next().is_some() && of(one).all(recurs)
        };
        all_recur(Eye::Right, Eye::Left) || all_recur(Eye::Left, Eye::Right)
    }

    /// Whether two eyes may have been dealt with, so that the next photograph could be someone else's.
    #[doc(hidden)]
    pub fn may_be_over(&self) -> bool {
        let settled = self
            .eye_outcomes()
            .into_iter()
            .filter(|(_, outcome)| outcome.is_settled());
        let is_repeat = |photo: &Photo| {
            (self.read_photos())
                .any(|other| other.number < photo.number && other.is_same_eye(photo))
        };
        let of_either_eye =
            (self.read_photos()).filter(|photo| photo.eye.is_none() && !is_repeat(photo));
        settled.count() + of_either_eye.count() >= 2 && !self.has_one_eye_twice()
    }

    /// A failed photograph seldom shows which eye it is. It counts against both until the next
    /// good one, which it was probably an attempt at.
    fn most_failures(&self, eye: Eye) -> usize {
        let (mut own, mut of_either_eye, mut most) = (0, 0, 0);
        let mut has_half = false;
        for photo in &self.photos {
            let can_be_joined = photo.answer.is_half() && photo.clues.is_distinct;
            match photo.eye {
                _ if self.is_read(photo) => (of_either_eye, has_half) = (0, false),
                Some(side) if side != eye => continue,
                // The eye's first half is never its last try, since one more may clear it.
                _ if can_be_joined && !has_half && own + of_either_eye + 1 == MAX_FAILURES => {}
                None => of_either_eye += 1,
                Some(_) => own += 1,
            }
            has_half |= can_be_joined && !self.is_read(photo);
            most = most.max(own + of_either_eye);
        }
        most
    }

    fn worst_of(&self, counts: impl FnMut(&&Photo) -> bool) -> Option<&Photo> {
        self.photos.iter().filter(counts).max_by_key(|photo| {
            let answer = &photo.answer;
            let is_read = self.is_read(photo);
            (
                answer.referral(),
                is_read,
                answer.signs.len(),
                answer.is_read(),
            )
        })
    }
}
