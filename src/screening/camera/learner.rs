//! Learns each camera's profile from one photograph after another.

use std::borrow::Cow;

use super::detail::Detail;
use super::profile::MOST_CAMERAS;
use super::progress::{Progress, pixels};
use super::{FEWEST_EYES, Observation, Orientation, Profile, Profiles};
use crate::Eye;
use crate::capture::{Camera, Capture};

/// How much a learner remembers.
#[derive(Clone, Copy)]
pub struct Memory {
    /// Each eye has a weight of at least one in this many.
    eyes: u32,
    /// Of all its patterns, at six bytes each.
    pixels: usize,
}

/// Corrects photographs with what it has learnt from those before.
pub struct Learner {
    profiles: Profiles,
    progress: Vec<Progress>,
    orientation: Option<Orientation>,
    memory: Memory,
    eyes: u64,
}

impl Learner {
    /// It follows a lens as it gets dirtier. Any two frames of 3:2 or squarer fit in it, as one
    /// camera's JPEG and DICOM files need.
    pub const AT_A_STATION: Memory = Memory {
        eyes: 48,
        pixels: 2_300_000,
    };
    /// A folder's lens is taken not to change.
    pub const FOR_A_FOLDER: Memory = Memory {
        eyes: 200,
        pixels: 20_000_000,
    };

    /// Goes on from `profiles`. Without an `orientation`, it finds each camera's.
    pub fn new(mut profiles: Profiles, orientation: Option<Orientation>, memory: Memory) -> Self {
        for profile in &mut profiles.0 {
            profile.orientation = orientation.unwrap_or(profile.orientation);
        }
        Self {
            profiles,
            progress: Vec::new(),
            orientation,
            memory,
            eyes: 0,
        }
    }

    /// What it knows so far.
    pub fn profiles(&self) -> &Profiles {
        &self.profiles
    }

    /// The profile that it would use for a camera, even one that it has not seen.
    #[doc(hidden)]
    pub fn profile_for(&self, camera: &Camera) -> Cow<'_, Profile> {
        let known = self.profiles.of(camera).map(Cow::Borrowed);
        known.unwrap_or_else(|| Cow::Owned(self.blank(camera)))
    }

    /// Corrects a picture as it was stored. Nothing is learnt from it until [`Self::learn`].
    pub fn correct(&self, capture: &mut Capture) -> Option<Observation> {
        let detail = Detail::of(&capture.pixels, capture.camera.frame)?;
        let profile = self.profile_for(&capture.camera);
        Some(Observation {
            has_specks: profile.apply(capture),
            profile: profile.has_effect().then(|| profile.id()),
            was_turned: profile.orientation != Orientation::Upright,
            camera: capture.camera.clone(),
            detail,
        })
    }

    /// Learns from a photograph of an eye that it has not seen before, and gives its camera's
    /// profile if that has changed. `sides` are the eye that the file names, and the one that the
    /// network saw in the corrected picture.
    pub fn learn(
        &mut self,
        observation: &Observation,
        sides: Option<[Eye; 2]>,
    ) -> Option<&Profile> {
        self.eyes += 1;
        let index = self.find_progress(&observation.camera)?;
        let mut profile = self.take_profile(&observation.camera);
        let (progress, before) = (&mut self.progress[index], profile.orientation);
        progress.last_used = self.eyes;
        if let Some([named, seen]) = sides.filter(|_| self.orientation.is_none()) {
            progress.count_side(
                named,
                (named == seen) == observation.was_turned,
                &mut profile,
            );
        }
        let has_changed = progress.add(observation, self.memory.eyes, &mut profile)
            || profile.orientation != before;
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

    /// A new camera waits for one to fall out of use. If they took turns, none would be learnt.
    fn find_progress(&mut self, camera: &Camera) -> Option<usize> {
        if let Some(own) = self.progress.iter().position(|own| own.camera == *camera) {
            return Some(own);
        }
        let held = |all: &[Progress]| all.iter().map(|one| pixels(&one.camera)).sum::<usize>();
        while held(&self.progress) + pixels(camera) > self.memory.pixels {
            let is_idle = |one: &Progress| one.last_used + u64::from(FEWEST_EYES) < self.eyes;
            let idle = self.progress.iter().position(is_idle)?;
            self.progress.remove(idle);
        }
        self.progress.push(Progress::new(&self.profile_for(camera)));
        Some(self.progress.len() - 1)
    }
}
