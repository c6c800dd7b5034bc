//! The detail that a camera's photographs have in common.
//!
//! It holds faint traces of the latest eyes, so it stays in memory and only its marks are stored.

use super::detail::{Detail, EVEN, grid};
use super::{Mark, Profile};

/// A contrast of 100%, in the pattern's unit.
pub(super) const WHOLE: i32 = 1 << 14;
/// One photograph pulls on a clean pixel as if it differed by no more than this, so that a vessel
/// or a lesion weighs no more than a little noise.
const PULL: i16 = (WHOLE / 50) as i16;
/// What is taken for the spread where nothing is known of it.
const UNKNOWN_SPREAD: i16 = (WHOLE / 25) as i16;
/// The spread of a pixel that no photograph shows. No other has as much.
pub(super) const UNSEEN: i16 = (WHOLE / 4) as i16;
const SCALE: i16 = (WHOLE / EVEN as i32) as i16;

pub(super) struct Pattern {
    pub(super) width: usize,
    /// Each pixel's usual contrast with its surroundings.
    pub(super) mean: Vec<i16>,
    /// How far from that a photograph usually is.
    pub(super) spread: Vec<i16>,
}

impl Pattern {
    /// The pattern that would give a profile's marks again.
    pub(super) fn behind(profile: &Profile) -> Self {
        let [width, height] = grid(profile.camera.frame);
        let mut pattern = Self {
            width,
            mean: vec![0; width * height],
            spread: vec![UNKNOWN_SPREAD; width * height],
        };
        for ([x, y], contrast) in profile.marks.iter().flat_map(Mark::pixels) {
            let mean = (contrast * WHOLE as f32) as i16;
            pattern.mean[y * width + x] = mean;
            pattern.spread[y * width + x] = mean.abs() / 3;
        }
        pattern
    }

    /// Moves one `parts`th of the way towards a photograph's detail. There are at least 3 parts.
    pub(super) fn add(&mut self, detail: &Detail, parts: u32) {
        let weight = i32::from(((1 << 16) / parts.max(3)) as i16);
        // The product rounds down, so half a step is added first.
        let half = (parts / 2) as i16;
        let share = |of: i16| ((i32::from(of + half) * weight) >> 16) as i16;
        let pixels = self.mean.iter_mut().zip(&mut self.spread);
        for ((mean, spread), &ratio) in pixels.zip(&detail.0) {
            let contrast = ((ratio as i16).min(3 * EVEN as i16 / 2) - EVEN as i16) * SCALE;
            let contrast = contrast.max(-(WHOLE as i16) / 2);
            let (contrast, least) = match ratio {
                0 => (0, UNSEEN),
                _ => (contrast, 0),
            };
            let (off, reach) = (contrast - *mean, PULL + 2 * mean.abs());
            *mean += share(off.min(reach).max(-reach));
            *spread += share(off.abs().min(UNSEEN).max(least) - *spread);
        }
    }
}
