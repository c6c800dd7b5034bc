//! Finds a field within a lit scene, as a phone sees it through a hand-held lens.

use image::RgbImage;

use super::border::Border;
use super::patch::Patch;

/// A lens's rim may be black or only dark, so it is sought under each of these shares of the light.
const RIM_SHARES: [f32; 3] = [0.14, 0.3, 0.45];
/// An optic disc is smaller than this share of the picture's short side.
const LEAST_DIAMETER: f32 = 0.2;

/// Whether the largest patch may be a room or a face: it fills the frame's corners or has no
/// field's shape.
pub(super) fn may_be_scene(largest: &Patch, small: &RgbImage) -> bool {
    let [width, height] = largest.size();
    let fills_frame = width == small.width() as f32 && height == small.height() as f32;
    let is_cornered = largest
        .cells
        .iter()
        .any(|&[x, y]| x.min(small.width() - 1 - x) + y.min(small.height() - 1 - y) <= 4);
    fills_frame || is_cornered || largest.roundness() < 0.6 || !is_reddish(largest, small)
}

/// The picture's patches, led by the largest that is round and reddish and ends at a dark rim.
pub(super) fn field_within(small: &RgbImage) -> Option<Vec<Patch>> {
    let least = LEAST_DIAMETER * small.width().min(small.height()) as f32;
    let is_field = |patch: &Patch| {
        patch.diameter() >= least
            && (0.7..1.1).contains(&patch.roundness())
            && is_reddish(patch, small)
            && has_rim(patch, small)
    };
    RIM_SHARES.into_iter().find_map(|share| {
        let mut patches = Patch::all_in(&Border::BLACK.lit(small, share));
        let field = patches.iter().position(is_field)?;
        patches.swap(0, field);
        Some(patches)
    })
}

pub(super) fn is_reddish(patch: &Patch, small: &RgbImage) -> bool {
    let sum = |channel: usize| {
        patch
            .cells
            .iter()
            .map(|&[x, y]| f32::from(small.get_pixel(x, y)[channel]))
            .sum::<f32>()
    };
    sum(0) > 1.1 * sum(2)
}

/// A bright part of a retina fades into the rest, but a field ends within a few cells.
fn has_rim(patch: &Patch, small: &RgbImage) -> bool {
    let level = |x: u32, y: u32, step: i32| {
        let pixel = small.get_pixel_checked(x.checked_add_signed(step)?, y)?;
        Some(f32::from(Border::BLACK.contrast(pixel.0)))
    };
    let ends = patch
        .row_ends()
        .flat_map(|[first, last]| [(first, -1), (last, 1)]);
    let is_sharp = ends.map(|([x, y], out)| {
        let outside = (1..=3)
            .filter_map(|step| level(x, y, step * out))
            .reduce(f32::min);
        outside
            .zip(level(x, y, -3 * out))
            .is_some_and(|(outside, inside)| outside < 0.5 * inside)
    });
    is_sharp.filter(|&is_sharp| is_sharp).count() as f32 > 0.85 * 2.0 * patch.size()[1]
}
