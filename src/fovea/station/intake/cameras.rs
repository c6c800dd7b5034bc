//! The station's own camera profiles, and when the worker is told of them.

use std::io;

use fovea_records::Store;
use fovea_screening::Eye;
use fovea_screening::camera::{Learner, Observation};
use fovea_screening::capture::Camera;

use crate::station::{CameraStatus, Config};

pub(super) struct Cameras {
    pub(super) learner: Learner,
    /// Each dirty camera that the worker has been told of: on which day, and of how many specks.
    told: Vec<(Camera, u32, usize)>,
}

impl Cameras {
    pub(super) fn resume(config: &Config, store: &Store) -> Self {
        let profiles = store.latest_profiles().unwrap_or_else(|error| {
            log::warn!("{error}; the cameras are learnt afresh");
            Default::default()
        });
        Self {
            learner: Learner::new(profiles, config.orientation, Learner::AT_A_STATION),
            told: Vec::new(),
        }
    }

    /// Keeps the profile that corrected a photograph, before its result can refer to it.
    pub(super) fn keep_used(&self, observation: &Observation, store: &Store) -> io::Result<()> {
        let profile = self.learner.profile_for(observation.camera());
        observation
            .profile
            .as_ref()
            .map_or(Ok(()), |_| store.keep_profile(&profile))
    }

    /// Learns from a new eye, and says if that shows the camera to have been turned.
    pub(super) fn learn(
        &mut self,
        observation: &Observation,
        sides: Option<[Eye; 2]>,
        store: &Store,
    ) -> Option<CameraStatus> {
        let before = self.learner.profile_for(observation.camera()).orientation;
        let after = self.learner.learn(observation, sides)?.orientation;
        if let Err(error) = store.keep_latest_profiles(self.learner.profiles()) {
            log::warn!("cannot keep the camera's profile: {error}");
        }
        (after != before).then_some(CameraStatus::Turned(after))
    }

    /// A dirty lens is news once a day, and again if it gets twice as dirty.
    pub(super) fn lens_news(
        &mut self,
        observation: &Observation,
        day: u32,
    ) -> Option<CameraStatus> {
        let profile = self.learner.profiles().of(observation.camera())?;
        let told = self.told.iter().position(|told| told.0 == profile.camera);
        if profile.specks() == 0 {
            self.told.remove(told?);
            return Some(CameraStatus::Clean);
        }
        let is_news = told.is_none_or(|told| {
            let (_, when, specks) = self.told[told];
            when != day || profile.specks() >= 2 * specks
        });
        // It may have been cleaned since it was learnt.
        (is_news && profile.is_dirty() && observation.has_specks == Some(true)).then_some(())?;
        self.told.retain(|told| told.0 != profile.camera);
        self.told
            .push((profile.camera.clone(), day, profile.specks()));
        Some(CameraStatus::Dirty(profile.speck_places()))
    }
}
