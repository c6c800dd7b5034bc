//! Tells whether two photographs show one eye, by its vessels.
//!
//! A [`Signature`] is biometric data: it identifies a person as a fingerprint does.

mod agreement;
mod gallery;
mod landmark;
mod plane;
mod trace;

use image::RgbImage;

use crate::resize::resize;
use agreement::agreement;
pub use gallery::{Gallery, Matches};
use landmark::Landmark;
use plane::SIDE;

/// The agreement from which two photographs are taken for one eye.
const ALIKE: f32 = 8.0;
const TELLING: usize = 20;

/// Where one retina's vessels meet, and how they run there.
///
/// ```
/// use fovea_screening::{preprocess::Fundus, vessels::Signature};
///
/// let file = std::fs::read("samples/retina.jpg")?;
/// let [large, small] = [448, 300].map(|size| Fundus::read(&file, size).unwrap().photograph);
/// assert!(Signature::of(&large).matches(&Signature::of(&small)));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature(Vec<Landmark>);

impl Signature {
    /// The signature of a [cropped field](crate::preprocess::Fundus::photograph).
    pub fn of(field: &RgbImage) -> Self {
        let small = resize(field, SIDE as u32, SIDE as u32);
        Self(Landmark::all_in(&trace::trace(small.as_chunks().0)))
    }

    /// Whether both show one eye, in the same field or in two that overlap.
    pub fn matches(&self, other: &Self) -> bool {
        self.agreement(other) >= ALIKE
    }

    /// Whether it has enough landmarks for another photograph of its eye to be recognised.
    pub fn is_telling(&self) -> bool {
        self.0.len() >= TELLING
    }

    /// Its stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(Landmark::bytes).collect()
    }

    /// Reads what [`Self::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (landmarks, rest) = bytes.as_chunks::<{ landmark::BYTES }>();
        (rest.is_empty() && landmarks.len() <= landmark::MOST)
            .then(|| Self(landmarks.iter().map(Landmark::from_bytes).collect()))
    }

    fn agreement(&self, other: &Self) -> f32 {
        agreement(&self.0, &other.0)
    }

    fn mirrored(&self) -> Self {
        Self(self.0.iter().map(Landmark::mirrored).collect())
    }

    /// As it would be after one, two and three quarter turns.
    fn turns(&self) -> impl Iterator<Item = Self> {
        let turn = |from: &Self| Some(Self(from.0.iter().map(Landmark::turned).collect()));
        std::iter::successors(turn(self), turn).take(3)
    }

    fn first(&self, count: usize) -> &[Landmark] {
        &self.0[..count.min(self.0.len())]
    }
}
