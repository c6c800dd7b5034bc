//! Finds a field within a lit scene, as a phone sees it through a hand-held lens.

use image::RgbImage;

use super::border::Border;
use super::patch::Patch;

/// A lens's rim may be black, dark or only colourless, so it is sought under each of these borders
/// and shares of the usual contrast.
const RIMS: [(Border, f32); 6] = [
    (Border::BLACK, 0.14),
    (Border::BLACK, 0.3),
    (Border::Neutral, 0.14),
    (Border::BLACK, 0.45),
    (Border::Neutral, 0.35),
    (Border::Neutral, 0.6),
];
/// An optic disc is smaller than this share of the picture's short side.
const LEAST_DIAMETER: f32 = 0.2;
/// Within a hazy retina, no colour changes by this many levels so soon.
const RIM_STEP: f32 = 15.0;

/// Whether the largest patch may be a room or a face: it fills a corner of the frame, or has no
/// field's shape.
pub(super) fn may_be_scene(largest: &Patch, small: &RgbImage) -> bool {
    let [right, bottom] = [small.width() - 1, small.height() - 1];
    let is_cornered =
        (largest.cells.iter()).any(|&[x, y]| x.min(right - x) + y.min(bottom - y) <= 4);
    is_cornered || largest.roundness() < 0.6
}

/// A border, and the picture's patches under it, led by the largest that is round and reddish and
/// ends at a rim.
pub(super) fn field_within(small: &RgbImage) -> Option<(Border, Vec<Patch>)> {
    let least = LEAST_DIAMETER * small.width().min(small.height()) as f32;
    RIMS.into_iter().find_map(|(border, share)| {
        let mut patches = Patch::all_in(&border.lit(small, share));
        let field = patches.iter().position(|patch| {
            let is_round = patch.diameter() >= least && (0.7..1.2).contains(&patch.roundness());
            is_round
                && patch.is_reddish(small)
                && !patch.is_plain(small)
                && patch.has_rim(border, RIM_STEP, small)
        })?;
        patches.swap(0, field);
        Some((border, patches))
    })
}
