//! What one photograph shows of its camera.

use super::detail::Detail;
use crate::capture::Camera;

/// What one photograph can teach.
pub struct Observation {
    /// The [ID](super::Profile::id) of the profile that corrected it.
    pub profile: Option<String>,
    /// Whether it showed that profile's specks, if there were any.
    pub has_specks: Option<bool>,
    pub(super) camera: Camera,
    pub(super) detail: Detail,
    pub(super) was_turned: bool,
}

impl Observation {
    /// The camera that took it.
    pub fn camera(&self) -> &Camera {
        &self.camera
    }
}
