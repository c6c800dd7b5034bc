//! Asking for the lens to be cleaned, between patients and at no cost in button presses.

use fovea_screening::camera::Orientation;

use super::{CameraStatus, Station, Transition};
use crate::readout::display::{Phrase, Screen, Sign};
use crate::readout::serial::Line;

/// Specks that the worker is to be shown, until a photograph follows that.
#[derive(Clone, Debug)]
pub(super) struct Dirt {
    places: Vec<[i8; 2]>,
    pub(super) was_shown: bool,
}

impl Station {
    /// Puts the request in the place of READY, which never shows while a patient is half done.
    pub(super) fn with_dirt(&self, screen: Screen) -> Screen {
        match &self.dirt {
            Some(dirt) if screen.headline == Phrase::Ready => Screen {
                patient: screen.patient,
                code: screen.code,
                specks: dirt.places.clone(),
                ..Screen::new(Sign::Fault, Phrase::CleanLens).with(Phrase::ThenPhoto)
            },
            _ => screen,
        }
    }
}

impl Transition<'_> {
    pub(super) fn take_camera_news(&mut self, news: CameraStatus) {
        self.send(Line::camera(&news));
        match news {
            CameraStatus::Dirty(places) => {
                self.station.dirt = Some(Dirt {
                    places,
                    was_shown: false,
                })
            }
            CameraStatus::Clean => self.station.dirt = None,
            CameraStatus::Turned(Orientation::Upright) => {}
            CameraStatus::Turned(_) => _ = self.station.notice.get_or_insert(Phrase::CameraTurned),
        }
    }
}
