//! Notices a picture that holds several fields, such as a report's sheet or a stereo pair.
//!
//! One field that an eyelash or a shadow divides is not that: its parts are not round.

use image::RgbImage;

use super::border::distance;
use super::patch::Patch;
use super::scene::is_reddish;

/// No one field is this much longer than it is wide, unless much of it is missing.
const ELONGATED: f32 = 1.45;

/// `patches` are all of the picture's, with the field first.
pub(super) fn holds_several(patches: &[Patch], small: &RgbImage) -> bool {
    let [first, others @ ..] = patches else {
        return false;
    };
    others
        .iter()
        .any(|other| is_another_field(first, other, small))
        || is_joined(first, small)
}

fn is_another_field(first: &Patch, other: &Patch, small: &RgbImage) -> bool {
    // A lens lies within its scene.
    if first.surrounds(other) || other.surrounds(first) {
        return false;
    }
    let reach = |axis| {
        let [[start, end], [other_start, other_end]] =
            [first, other].map(|patch| patch.extent(axis));
        (end.max(other_end) - start.min(other_start)) as f32
    };
    let (width, height) = (reach(0), reach(1));
    let is_alongside =
        width.max(height) > 1.6 * width.min(height) && other.area() > 0.3 * first.area();
    // A smaller one must look like a retina, or a logo would count.
    let is_large = other.area() > 0.3 * first.area()
        || other.diameter() > 0.25 * first.diameter() && is_reddish(other, small);
    is_alongside || is_large && first.roundness().min(other.roundness()) > 0.72
}

/// Fields that touch make one patch, with a waist or a seam where they meet.
fn is_joined(patch: &Patch, small: &RgbImage) -> bool {
    let ([width, height], waists) = (
        patch.size(),
        [0, 1].map(|axis| waist(&patch.breadths(axis))),
    );
    let along = usize::from(height > width);
    match width.max(height) > ELONGATED * width.min(height) {
        true => waists[along] < 0.85 || has_seam(patch, along, small),
        // Four in a square.
        false => waists.iter().all(|&waist| waist < 0.8),
    }
}

/// The least breadth away from the ends, as a share of the greatest on its narrower side. It is 1
/// for any convex shape.
fn waist(breadths: &[u32]) -> f32 {
    let widest = |part: &[u32]| part.iter().fold(1, |a, &b| a.max(b));
    let places = breadths.len() / 4..breadths.len() * 3 / 4;
    let shares = places.map(|at| {
        breadths[at] as f32 / widest(&breadths[..=at]).min(widest(&breadths[at..])) as f32
    });
    shares.fold(1.0, f32::min)
}

/// Whether the colour jumps all along the middle line, far more than along any other.
fn has_seam(patch: &Patch, axis: usize, small: &RgbImage) -> bool {
    let [[start, end], [from, to]] = [axis, 1 - axis].map(|axis| patch.extent(axis));
    let pixel = |along, across| {
        if axis == 0 {
            small.get_pixel(along, across).0
        } else {
            small.get_pixel(across, along).0
        }
    };
    let jump = |at: u32| {
        let mut jumps = Vec::from_iter(
            (from..to).map(|across| distance(pixel(at - 1, across), pixel(at + 1, across))),
        );
        let middle = jumps.len() / 2;
        u32::from(*jumps.select_nth_unstable(middle).1)
    };
    let mut jumps = Vec::from_iter((start + 1..end - 1).map(jump));
    let middle = jumps.len() / 2;
    let seam = jumps
        .iter()
        .skip(middle.saturating_sub(2))
        .take(5)
        .fold(0, |a, &b| a.max(b));
    jumps.sort();
    jumps.get(middle).is_some_and(|&usual| seam > 3 * usual + 4)
}
