//! The papers' augmentation: changed copies of training pictures.

use anyhow::{Result, ensure};
use fastrand::Rng;
use image::{Rgb, RgbImage};
use imageproc::geometric_transformations::{Border, Interpolation, Projection, warp};
use serde::{Deserialize, Serialize};

/// How many copies to add, and how they differ.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Augmentation {
    /// Copies of every photograph.
    pub each: usize,
    /// A class gets as many as bring it to this size.
    pub fill_to: usize,
    /// A photograph's copies go through its mirror image and these turns of both, in degrees.
    pub turns: Vec<f32>,
    /// The largest random rotation, in degrees.
    pub rotation: f32,
    /// The largest random shear, in degrees.
    pub shear: f32,
    /// The largest random change of scale, as a share.
    pub zoom: f32,
    /// The largest random shift, as a share of the side.
    pub shift: f32,
    /// The largest random change of brightness, as a share.
    pub brightness: f32,
}

impl Augmentation {
    /// How many copies a class of this many photographs gets.
    pub fn count(&self, photographs: usize) -> usize {
        self.fill_to
            .saturating_sub(photographs)
            .max(self.each.saturating_mul(photographs))
    }

    pub(super) fn check(&self) -> Result<()> {
        let within = |values: &[f32], most: f32| values.iter().all(|value| value.abs() <= most);
        ensure!(
            within(&self.turns, 360.0)
                && within(&[self.rotation], 180.0)
                && within(&[self.shear], 45.0)
                && within(&[self.zoom, self.shift, self.brightness], 0.5),
            "augmentation may turn by 360°, rotate by 180°, shear by 45°, and zoom, shift and brighten by 0.5 at most"
        );
        Ok(())
    }

    /// The copy numbered `copy`, from 1, of the photograph numbered `photograph`.
    pub fn make(&self, picture: &RgbImage, photograph: usize, copy: usize) -> RgbImage {
        let mut rng = Rng::with_seed((photograph as u64) << 32 | copy as u64);
        let mut up_to = |most: f32| most * (2.0 * rng.f32() - 1.0);
        // Odd poses are mirrored, and pose 0 is the photograph itself.
        let pose = match self.turns.len() {
            0 => 0,
            turns => 1 + (photograph + copy) % (2 * turns + 1),
        };
        let turn = (pose / 2)
            .checked_sub(1)
            .map_or(0.0, |turn| self.turns[turn]);
        let side = picture.width() as f32;
        let middle = (side - 1.0) / 2.0;
        let slant = up_to(self.shear).to_radians().tan();
        let shear = Projection::from_matrix([1.0, slant, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
        let across = (1.0 + up_to(self.zoom)) * if pose % 2 == 1 { -1.0 } else { 1.0 };
        let moved = Projection::translate(
            middle + side * up_to(self.shift),
            middle + side * up_to(self.shift),
        ) * Projection::rotate((turn + up_to(self.rotation)).to_radians())
            * shear.expect("a shear has an inverse")
            * Projection::scale(across, 1.0 + up_to(self.zoom))
            * Projection::translate(-middle, -middle);
        let mut copy = warp(
            picture,
            moved,
            Interpolation::Bilinear,
            Border::Constant(Rgb([0; 3])),
        );
        let gain = 1.0 + up_to(self.brightness);
        copy.iter_mut()
            .for_each(|level| *level = (f32::from(*level) * gain + 0.5) as u8);
        copy
    }
}
