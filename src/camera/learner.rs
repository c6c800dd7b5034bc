//! Learns each camera's profile from one photograph after another.

use std::borrow::Cow;

use super::detail::{Detail, grid};
use super::pattern::Pattern;
use super::profile::MOST_CAMERAS;
use super::{Orientation, Profile, Profiles, find};
use crate::capture::{Camera, Capture};

/// No mark is believed on fewer different eyes than this.
pub const FEWEST_EYES: u32 = 24;
/// The marks are looked for afresh after this many more eyes.
const EYES_BETWEEN: u32 = 8;
const SETTLED: u32 = 96;
/// A lens has been cleaned when this many eyes lack its specks. One that has them undoes two.
const CLEANED: u32 = 8;
/// A camera is turned over once this many more eyes are on the wrong side than on the right one.
const TURNED: i32 = 6;
/// The patterns in memory have no more pixels than this, at six bytes each. Any two
/// frames of 3:2 or squarer fit, as one camera's JPEG and DICOM files need.
const MOST_PIXELS: usize = 2_300_000;

/// What one photograph can teach.
pub struct Glimpse {
    /// The [ID](Profile::id) of the profile that corrected it.
    pub profile: Option<String>,
    /// Whether it showed that profile's specks, if there were any.
    pub has_specks: Option<bool>,
    camera: Camera,
    detail: Detail,
    was_turned: bool,
}

impl Glimpse {
    /// The camera that took it.
    pub fn camera(&self) -> &Camera {
        &self.camera
    }
}

/// What is in memory of one camera.
struct Progress {
    camera: Camera,
    pattern: Pattern,
    eyes: u32,
    /// The count towards [`CLEANED`].
    without_specks: u32,
    /// Eyes on the wrong side less those on the right one, within [`TURNED`] of none.
    wrong_sides: i32,
}

/// Corrects photographs with what it has learnt from those before.
pub struct Learner {
    profiles: Profiles,
    /// The latest used last.
    progress: Vec<Progress>,
    orientation: Option<Orientation>,
    memory: u32,
}

impl Learner {
    /// A memory that follows a lens as it gets dirtier.
    pub const AT_A_STATION: u32 = 48;

    /// Goes on from `profiles`. Without an `orientation`, it finds each camera's. Each photograph
    /// has a weight of at least one in `memory`.
    pub fn new(mut profiles: Profiles, orientation: Option<Orientation>, memory: u32) -> Self {
        for profile in &mut profiles.0 {
            profile.orientation = orientation.unwrap_or(profile.orientation);
        }
        Self {
            profiles,
            progress: Vec::new(),
            orientation,
            memory,
        }
    }

    /// What it knows so far.
    pub fn profiles(&self) -> &Profiles {
        &self.profiles
    }

    /// The profile that it would use for a camera, even one that it has not seen.
    pub fn profile_for(&self, camera: &Camera) -> Cow<'_, Profile> {
        let known = self.profiles.of(camera).map(Cow::Borrowed);
        known.unwrap_or_else(|| Cow::Owned(self.blank(camera)))
    }

    /// Corrects a picture as it was stored. Nothing is learnt from it until [`Self::learn`].
    pub fn correct(&self, capture: &mut Capture) -> Option<Glimpse> {
        let detail = Detail::of(&capture.pixels, capture.camera.frame)?;
        let profile = self.profile_for(&capture.camera);
        Some(Glimpse {
            has_specks: profile.apply(capture),
            profile: profile.has_effect().then(|| profile.id()),
            was_turned: profile.orientation != Orientation::Upright,
            camera: capture.camera.clone(),
            detail,
        })
    }

    /// Learns from a photograph of an eye that it has not seen before, and gives its camera's
    /// profile if that has changed. `sides_agree` says whether the eye that the file names is the
    /// one that the network saw in the corrected picture.
    pub fn learn(&mut self, glimpse: &Glimpse, sides_agree: Option<bool>) -> Option<&Profile> {
        let mut profile = self.take_profile(&glimpse.camera);
        let mut progress = self.take_progress(&profile);
        let before = (profile.orientation, profile.eyes, profile.marks.is_some());
        if let Some(sides_agree) = sides_agree.filter(|_| self.orientation.is_none()) {
            progress.count_side(sides_agree == glimpse.was_turned, &mut profile);
        }
        if let Some(has_specks) = glimpse.has_specks {
            progress.without_specks = match has_specks {
                true => progress.without_specks.saturating_sub(2),
                false => progress.without_specks + 1,
            };
        }
        if progress.without_specks == CLEANED {
            profile.marks = None;
            (progress.eyes, progress.without_specks) = (0, 0);
            progress.pattern = Pattern::behind(&profile);
        }
        progress.eyes += 1;
        (progress.pattern).add(&glimpse.detail, progress.eyes, self.memory);
        // Each new profile is kept for good, so once the lens is known they come less often.
        let between = if progress.eyes < SETTLED {
            EYES_BETWEEN
        } else {
            3 * EYES_BETWEEN
        };
        if progress.eyes.is_multiple_of(between) {
            progress.review(&mut profile);
        }
        let has_changed = before != (profile.orientation, profile.eyes, profile.marks.is_some());
        self.progress.push(progress);
        self.profiles.0.push(profile);
        self.profiles.0.last().filter(|_| has_changed)
    }

    /// The profiles, with the very last eyes in them.
    pub fn finish(mut self) -> Profiles {
        for profile in &mut self.profiles.0 {
            let is_its = |progress: &&Progress| progress.camera == profile.camera;
            if let Some(progress) = self.progress.iter().find(is_its) {
                progress.review(profile);
            }
        }
        self.profiles
    }

    fn blank(&self, camera: &Camera) -> Profile {
        Profile {
            camera: camera.clone(),
            orientation: self.orientation.unwrap_or_default(),
            eyes: 0,
            marks: None,
        }
    }

    fn take_profile(&mut self, camera: &Camera) -> Profile {
        let profiles = &mut self.profiles.0;
        if let Some(own) = profiles.iter().position(|own| own.camera == *camera) {
            return profiles.remove(own);
        }
        if profiles.len() == MOST_CAMERAS {
            // Cropped pictures may each have a size of their own, and must not oust a real camera.
            let worth = |&index: &usize| (profiles[index].has_effect(), profiles[index].eyes > 0);
            let spare = (0..MOST_CAMERAS).min_by_key(worth);
            profiles.remove(spare.unwrap_or(0));
        }
        self.blank(camera)
    }

    fn take_progress(&mut self, profile: &Profile) -> Progress {
        let is_its = |progress: &Progress| progress.camera == profile.camera;
        if let Some(own) = self.progress.iter().position(is_its) {
            return self.progress.remove(own);
        }
        let pixels = |camera: &Camera| grid(camera.frame).iter().product::<usize>();
        let held = |all: &[Progress]| all.iter().map(|one| pixels(&one.camera)).sum::<usize>();
        while held(&self.progress) + pixels(&profile.camera) > MOST_PIXELS {
            let least = (0..self.progress.len()).min_by_key(|&index| self.progress[index].eyes);
            self.progress.remove(least.unwrap_or(0));
        }
        let is_turned = profile.orientation != Orientation::Upright;
        Progress {
            camera: profile.camera.clone(),
            pattern: Pattern::behind(profile),
            // Nothing was kept of a clean lens, so new dirt is found soonest by starting again.
            eyes: if profile.marks.is_none() {
                0
            } else {
                profile.eyes
            },
            without_specks: 0,
            wrong_sides: if is_turned { TURNED } else { 0 },
        }
    }
}

impl Progress {
    fn count_side(&mut self, is_wrong: bool, profile: &mut Profile) {
        self.wrong_sides =
            (self.wrong_sides + if is_wrong { 1 } else { -1 }).clamp(-TURNED, TURNED);
        // The side alone does not tell the two ways of being turned over apart, and either mends it.
        profile.orientation = match (self.wrong_sides, profile.orientation) {
            (TURNED, Orientation::Upright) => Orientation::Mirrored,
            (..=0, _) => Orientation::Upright,
            (_, orientation) => orientation,
        };
    }

    fn review(&self, profile: &mut Profile) {
        if self.eyes >= FEWEST_EYES {
            (profile.eyes, profile.marks) = (self.eyes, find::marks(&self.pattern));
        }
    }
}
