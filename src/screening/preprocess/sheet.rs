//! Notices a picture that holds several fields, such as a report's sheet or a stereo pair.
//!
//! One field that an eyelash or a shadow divides is not that: its parts are not round.

use image::RgbImage;

use super::border::{Border, distance};
use super::patch::Patch;

/// No one field is this much longer than it is wide, unless much of it is missing.
const ELONGATED: f32 = 1.45;

/// A second field of under this share of the first's diameter is an icon.
const LEAST_SHARE: f32 = 0.15;
/// A dark field stands out by this share of the usual contrast.
const FAINT_SHARE: f32 = 0.04;

/// `patches` are all of the picture's under `border`, with the field first.
pub(super) fn holds_several(patches: &[Patch], border: Border, small: &RgbImage) -> bool {
    let [first, others @ ..] = patches else {
        return false;
    };
    let is_another = |other: &Patch| is_another_field(first, other, border, small);
    let faint = || Patch::all_in(&border.lit(small, FAINT_SHARE));
    others.iter().any(is_another)
        || is_joined(first, small)
        || has_room(first, small) && faint().iter().any(is_another)
}

/// Whether anything beside the field could be another, which spares most pictures the search.
fn has_room(first: &Patch, small: &RgbImage) -> bool {
    let [across, down] = [0, 1]
        .map(|axis| first.extent(axis))
        .map(|[start, end]| start..end);
    let outside = small
        .enumerate_pixels()
        .filter(|(x, y, _)| !across.contains(x) || !down.contains(y));
    let lit = outside.filter(|(.., pixel)| pixel.0.iter().any(|&level| level > 6));
    lit.count() as f32 > 0.5 * (LEAST_SHARE * first.diameter()).powi(2)
}

fn is_another_field(first: &Patch, other: &Patch, border: Border, small: &RgbImage) -> bool {
    // A lens lies within its scene.
    let is_nested = || first.surrounds(other) || other.surrounds(first);
    if other.diameter() < LEAST_SHARE * first.diameter() || is_nested() || other.is_plain(small) {
        return false;
    }
    let [width, height] = [0, 1].map(|axis| {
        let [[start, end], [other_start, other_end]] =
            [first, other].map(|patch| patch.extent(axis));
        (end.max(other_end) - start.min(other_start)) as f32
    });
    let is_alongside =
        width.max(height) > 1.6 * width.min(height) && other.area() > 0.3 * first.area();
    let is_round = other.roundness() > 0.68;
    is_alongside
        || is_round && (other.area() > 0.3 * first.area() || other.has_rim(border, 0.0, small))
}

/// Fields that touch make one patch, with a waist or a seam where they meet.
fn is_joined(patch: &Patch, small: &RgbImage) -> bool {
    // Fields that overlap are never as round as one. A face runs out of the frame.
    let is_inside = [small.width(), small.height()]
        .into_iter()
        .enumerate()
        .all(|(axis, side)| matches!(patch.extent(axis), [start, end] if start > 0 && end < side));
    let is_notched = || {
        [[1, 0], [0, 1], [1, 1], [1, -1]]
            .into_iter()
            .any(|way| has_notches(&patch.reaches(way)))
    };
    if patch.roundness() < 0.9 && is_inside && is_notched() {
        return true;
    }
    let ([width, height], waists) = (
        patch.size(),
        [[1, 0], [0, 1]].map(|way| waist(&patch.reaches(way))),
    );
    let along = usize::from(height > width);
    match width.max(height) > ELONGATED * width.min(height) {
        true => waists[along] < 0.85 || has_seam(patch, along, small),
        // Four in a square.
        false => waists.iter().all(|&waist| waist < 0.8),
    }
}

/// Whether both sides are cut in at about one place, as where two circles cross. A shadow cuts one.
fn has_notches(reaches: &[[i32; 2]]) -> bool {
    let span = (reaches.len() / 12).max(1);
    let notches = |side: usize| {
        let depth =
            move |part: &[[i32; 2]]| part[0][side] + part[2 * span][side] - 2 * part[span][side];
        let depths = reaches.windows(2 * span + 1).map(depth).enumerate();
        depths
            .filter_map(move |(at, depth)| (depth as f32 > 0.45 * span as f32 + 2.0).then_some(at))
    };
    notches(0).any(|left| notches(1).any(|right| left.abs_diff(right) <= 2 * span))
}

/// The least breadth away from the ends, as a share of the greatest on its narrower side. It is 1
/// for any convex shape.
fn waist(reaches: &[[i32; 2]]) -> f32 {
    let breadths = Vec::from_iter(reaches.iter().map(|[left, right]| left + right + 1));
    let widest = |part: &[i32]| part.iter().fold(1, |a, &b| a.max(b));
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
