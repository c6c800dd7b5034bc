//! What is known of each camera, and the file that holds it.

use std::fmt;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use fovea_common::files::write_durably;
use image::imageops;
use serde::{Deserialize, Serialize};

use super::correct::correct;
use super::detail::{MOST_PIXELS, grid};
use super::marks::{FULL, Mark, Marks};
use crate::capture::{Camera, Capture};

/// The format that this release writes, and the newest that it reads.
const FORMAT: u32 = 1;
/// A file holds no more cameras than this. The one that was used longest ago makes way.
pub(super) const MOST_CAMERAS: usize = 8;
const MOST_BYTES: u64 = 8 << 20;
/// A lens with this many visible specks should be cleaned, and so should one with a speck of 10%.
const DIRTY: usize = 5;
const DEEP: i8 = (FULL / 10) as i8;

/// How a camera shows the retina.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Orientation {
    /// A right eye's optic disc is on the right.
    #[default]
    Upright,
    /// Turned half round, as through a hand-held lens.
    UpsideDown,
    /// Left for right.
    Mirrored,
}

/// One camera's marks and orientation. It holds nothing of any eye.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The camera.
    pub camera: Camera,
    /// How it shows the retina.
    pub orientation: Orientation,
    /// How many eyes the marks were learnt from.
    pub eyes: u32,
    pub(super) marks: Option<Marks>,
}

impl Profile {
    /// A hash of it, which each result that used it records.
    pub fn id(&self) -> String {
        let marks = self
            .marks
            .as_ref()
            .map(|marks| (marks.hash.as_bytes(), &marks.list));
        let json =
            serde_json::to_vec(&(&self.camera, self.orientation, marks)).expect("it has no map");
        blake3::hash(&json).to_hex()[..12].into()
    }

    /// Whether it changes any photograph.
    pub fn has_effect(&self) -> bool {
        self.marks.is_some() || self.orientation != Orientation::Upright
    }

    /// How many specks one could see in a photograph.
    pub fn specks(&self) -> usize {
        self.visible_specks().count()
    }

    /// How many reflections it has.
    pub fn reflections(&self) -> usize {
        self.list().filter(|mark| mark.contrast > 0).count()
    }

    pub(super) fn visible_specks(&self) -> impl Iterator<Item = [u16; 2]> + Clone {
        self.list()
            .filter(|mark| mark.is_visible_speck())
            .map(|mark| mark.at)
    }

    fn list(&self) -> impl Iterator<Item = &Mark> + Clone {
        self.marks.iter().flat_map(|marks| &marks.list)
    }

    /// Whether the lens should be cleaned.
    pub fn is_dirty(&self) -> bool {
        self.specks() >= DIRTY || self.list().any(|mark| mark.contrast <= -DEEP)
    }

    /// Corrects a picture as it was stored, and says whether its specks were there.
    pub(super) fn apply(&self, capture: &mut Capture) -> Option<bool> {
        let has_specks =
            (self.marks.as_ref()).and_then(|marks| correct(&mut capture.pixels, marks));
        let turn = match self.orientation {
            Orientation::Upright => return has_specks,
            Orientation::UpsideDown => imageops::rotate180_in_place,
            Orientation::Mirrored => imageops::flip_horizontal_in_place,
        };
        capture.turn_upright();
        turn(&mut capture.pixels);
        has_specks
    }

    fn is_sound(&self) -> bool {
        let grid = grid(self.camera.frame);
        grid[0].saturating_mul(grid[1]) <= MOST_PIXELS
            && self.marks.iter().all(|marks| marks.size() == grid)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (specks, reflections) = (self.specks(), self.reflections());
        let state = if self.is_dirty() { "dirty" } else { "clean" };
        let turned = match self.orientation {
            Orientation::Upright => "",
            Orientation::UpsideDown => "; its pictures are upside down",
            Orientation::Mirrored => "; its pictures are mirrored or upside down",
        };
        match self.eyes {
            0 => write!(f, "{}: too few eyes to judge the lens{turned}", self.camera),
            _ => write!(
                f,
                "{}: {state} (specks: {specks}; faint specks: {}; reflections: {reflections}){turned}",
                self.camera,
                self.list().count() - specks - reflections
            ),
        }
    }
}

/// Why a profile cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("camera profile {0}: {1}")]
pub struct ProfileError(PathBuf, String);

/// A profile for each of some cameras, the latest used last.
///
/// ```
/// use fovea_screening::camera::{Learner, Orientation, Profiles};
/// use fovea_screening::{Eye, Opinion, SAMPLE, Screener, preprocess::Fundus};
///
/// // `fovea camera` writes such a file. This one says only that the camera has a mirror.
/// let mut learner = Learner::new(Profiles::default(), Some(Orientation::Mirrored), Learner::FOR_A_FOLDER);
/// let mut observation = None;
/// Fundus::read_with(SAMPLE, 448, |capture| observation = learner.correct(capture))?;
/// learner.learn(&observation.unwrap(), None);
/// let folder = tempfile::tempdir()?;
/// let file = folder.path().join("camera.json");
/// learner.finish().write(&file)?;
///
/// let screener = Screener::built_in()?.with_profiles(Profiles::open(&file)?);
/// let result = screener.screen("".as_ref(), SAMPLE, Opinion::WhenUnsure).screening;
/// assert_eq!(result.eye, Some(Eye::Right));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profiles(pub(super) Vec<Profile>);

#[derive(Serialize, Deserialize)]
struct File<Cameras> {
    format: u32,
    cameras: Cameras,
}

impl From<Profile> for Profiles {
    fn from(profile: Profile) -> Self {
        Self(vec![profile])
    }
}

impl Profiles {
    /// Reads what [`Self::write`] wrote.
    pub fn open(path: &Path) -> Result<Self, ProfileError> {
        let mut bytes = Vec::new();
        let file = std::fs::File::open(path);
        let read = file.and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
        let parsed = read.map_err(|error| error.to_string());
        let parsed = parsed.and_then(|_| Self::parse(&bytes));
        parsed.map_err(|cause| ProfileError(path.into(), cause))
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() as u64 > MOST_BYTES {
            return Err(format!("it is larger than {} MiB", MOST_BYTES >> 20));
        }
        let wrong = |error| format!("it is damaged, or was not made by `fovea camera`: {error}");
        let file: File<serde::de::IgnoredAny> = serde_json::from_slice(bytes).map_err(wrong)?;
        if file.format != FORMAT {
            return Err(format!(
                "its format is {}, and this Fovea reads only {FORMAT}",
                file.format
            ));
        }
        let file: File<Vec<Profile>> = serde_json::from_slice(bytes).map_err(wrong)?;
        match file.cameras.len() <= MOST_CAMERAS && file.cameras.iter().all(Profile::is_sound) {
            true => Ok(Self(file.cameras)),
            false => Err("it is damaged: a size or a count is out of range".into()),
        }
    }

    /// Writes them as JSON. The file is whole or as it was, even after a power cut.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let (format, cameras) = (FORMAT, &self.0);
        let json = serde_json::to_vec(&File { format, cameras })?;
        write_durably(path, |file| file.write_all(&json))
    }

    /// Each camera's.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Profile> {
        self.0.iter()
    }

    /// The profile of one camera.
    pub fn of(&self, camera: &Camera) -> Option<&Profile> {
        self.iter().find(|profile| profile.camera == *camera)
    }

    /// Corrects a picture as it was stored, and gives the [ID](Profile::id) of the profile used.
    pub fn correct(&self, capture: &mut Capture) -> Option<String> {
        static WARNING: Once = Once::new();
        let profile = self.of(&capture.camera);
        if let Some(known) = self.0.last().filter(|_| profile.is_none()) {
            WARNING.call_once(|| {
                log::warn!(
                    "photographs from {} are not corrected: the profile is of {}",
                    capture.camera,
                    known.camera
                )
            });
        }
        let profile = profile?;
        profile.apply(capture);
        profile.has_effect().then(|| profile.id())
    }
}
