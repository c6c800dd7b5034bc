//! What is in memory of one camera.

use super::detail::grid;
use super::pattern::Pattern;
use super::{Observation, Orientation, Profile, find};
use crate::Eye;
use crate::capture::Camera;

/// No mark is believed on fewer different eyes than this.
#[doc(hidden)]
pub const FEWEST_EYES: u32 = 24;
/// The marks are looked for afresh after this many more eyes, and after three times as many once
/// the lens is known, since each new profile is kept for good.
const EYES_BETWEEN: u32 = 8;
const SETTLED: u32 = 96;
/// After a restart, the stored marks stand until as many eyes as gave them have been seen, or these.
const AS_GOOD: u32 = 64;
/// A lens has been cleaned when this many eyes lack its specks. One that has them undoes two.
const CLEANED: u32 = 8;
/// A camera is turned over once this many more right eyes look left than right, and as many left
/// eyes too. One that names every eye the same is wrong about only one of them.
const TURNED: i32 = 3;

pub(super) struct Progress {
    pub(super) camera: Camera,
    /// The learner's count of eyes when this last had one.
    pub(super) last_used: u64,
    pattern: Pattern,
    eyes: u32,
    /// The count towards [`CLEANED`].
    without_specks: u32,
    /// For each named side, wrong eyes less right ones, within [`TURNED`] of none.
    wrong_sides: [i32; 2],
}

pub(super) fn pixels(camera: &Camera) -> usize {
    grid(camera.frame).iter().product()
}

impl Progress {
    pub(super) fn new(profile: &Profile) -> Self {
        let is_turned = profile.orientation != Orientation::Upright;
        Self {
            camera: profile.camera.clone(),
            last_used: 0,
            pattern: Pattern::blank(profile.camera.frame),
            eyes: 0,
            without_specks: 0,
            wrong_sides: [if is_turned { TURNED } else { 0 }; 2],
        }
    }

    pub(super) fn count_side(&mut self, named: Eye, is_wrong: bool, profile: &mut Profile) {
        let count = &mut self.wrong_sides[named as usize];
        *count = (*count + if is_wrong { 1 } else { -1 }).clamp(-TURNED, TURNED);
        // The side alone does not tell the two ways of being turned over apart, and either mends it.
        profile.orientation = match (self.wrong_sides, profile.orientation) {
            ([TURNED, TURNED], Orientation::Upright) => Orientation::Mirrored,
            ([left, right], _) if left <= 0 && right <= 0 => Orientation::Upright,
            (_, orientation) => orientation,
        };
    }

    /// Takes in one more eye, and says whether that has changed the profile's marks.
    pub(super) fn add(
        &mut self,
        observation: &Observation,
        memory: u32,
        profile: &mut Profile,
    ) -> bool {
        self.without_specks = match observation.has_specks {
            Some(true) => self.without_specks.saturating_sub(2),
            Some(false) => self.without_specks + 1,
            None => self.without_specks,
        };
        let is_cleaned = self.without_specks == CLEANED;
        if is_cleaned {
            (profile.marks, self.eyes, self.without_specks) = (None, 0, 0);
            self.pattern = Pattern::blank(self.camera.frame);
        }
        self.eyes += 1;
        self.pattern.add(&observation.detail, self.eyes, memory);
        let between = EYES_BETWEEN * if self.eyes < SETTLED { 1 } else { 3 };
        is_cleaned || self.eyes.is_multiple_of(between) && self.review(profile)
    }

    /// Looks for the marks afresh, if it has seen enough eyes.
    pub(super) fn review(&self, profile: &mut Profile) -> bool {
        let stored = profile.marks.as_ref().map_or(0, |_| profile.eyes);
        let is_due = self.eyes >= stored.clamp(FEWEST_EYES, AS_GOOD);
        if is_due {
            (profile.eyes, profile.marks) = (self.eyes, find::marks(&self.pattern));
        }
        is_due
    }
}
