//! The detail that a camera's photographs have in common.
//!
//! It holds faint traces of the latest eyes, so it stays in memory and only its marks are stored.

use super::detail::{Detail, EVEN, grid};

/// A contrast of 100%, in the pattern's unit.
pub(super) const WHOLE: i32 = 1 << 14;
/// One photograph pulls on a clean pixel as if it differed by no more than this, so that a vessel
/// or a lesion weighs no more than a little noise.
const PULL: i16 = (WHOLE / 50) as i16;
/// What is taken for the spread where nothing is known of it.
const UNKNOWN_SPREAD: i16 = (WHOLE / 25) as i16;
/// The spread of a pixel that no photograph shows. No other has over a third of it.
pub(super) const UNSEEN: i16 = (WHOLE / 4) as i16;
const SCALE: i16 = (WHOLE / EVEN as i32) as i16;

pub(super) struct Pattern {
    pub(super) width: usize,
    /// Each pixel's usual contrast with its surroundings, over every other eye and over the rest.
    /// The two share the camera and nothing else, so their difference is the noise.
    pub(super) halves: [Vec<i16>; 2],
    /// How far from that a photograph usually is.
    pub(super) spread: Vec<i16>,
}

impl Pattern {
    pub(super) fn blank(frame: [u32; 2]) -> Self {
        let [width, height] = grid(frame);
        Self {
            width,
            halves: [(); 2].map(|()| vec![0; width * height]),
            spread: vec![UNKNOWN_SPREAD; width * height],
        }
    }

    /// Takes in the detail of the `eye`th eye, with a weight of at least one in `memory`.
    pub(super) fn add(&mut self, detail: &Detail, eye: u32, memory: u32) {
        // The pull of each is capped, so plain averaging would be slow to leave zero.
        let parts = (eye / 3 + 3).min(memory / 2).max(3);
        let weight = i32::from(((1 << 16) / parts) as i16);
        // The product rounds down, so half a step is added first.
        let half = (parts / 2) as i16;
        let share = |of: i16| ((i32::from(of + half) * weight) >> 16) as i16;
        let pixels = self.halves[eye as usize % 2]
            .iter_mut()
            .zip(&mut self.spread);
        for ((mean, spread), &ratio) in pixels.zip(&detail.0) {
            let contrast = ((ratio as i16).min(3 * EVEN as i16 / 2) - EVEN as i16) * SCALE;
            let (contrast, least) = match ratio {
                0 => (0, UNSEEN),
                _ => (contrast.max(-(WHOLE as i16) / 2), 0),
            };
            let (off, reach) = (contrast - *mean, PULL + 2 * mean.abs());
            *mean += share(off.min(reach).max(-reach));
            *spread += share(off.abs().min(UNSEEN / 3).max(least) - *spread) >> 1;
        }
    }
}
