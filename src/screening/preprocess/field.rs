//! Finds the camera's field: the largest patch that differs from the border.
//!
//! No circle is fitted, because real fields are clipped, squashed or half in shadow.

use fast_image_resize::FilterType;
use image::{GrayImage, Luma, RgbImage};
use imageproc::distance_transform::Norm;
use imageproc::point::Point;
use imageproc::region_labelling::{Connectivity, connected_components};

use super::edge::{Side, contrast};
use crate::resize::{filter, resample};

/// The long side of the copy that is searched.
const SEARCH_SIZE: u32 = 192;
/// The field starts at this share of its usual level, so that dark photographs work too.
const EDGE_SHARE: f32 = 0.14;
/// Sensor noise and JPEG ringing on a black border stay under this.
const NOISE_LEVEL: u8 = 4;

/// The field, in the photograph's pixels.
pub(crate) struct Field {
    /// The corners of its convex hull.
    pub hull: Vec<[f32; 2]>,
    /// How many pixels of it are lit.
    pub lit_area: f32,
}

impl Field {
    /// A photograph in which nothing stands out is all field; the quality checks then say why.
    pub fn find(photograph: &RgbImage) -> Self {
        let (width, height) = photograph.dimensions();
        let step = (width.max(height) as f32 / SEARCH_SIZE as f32).max(1.0);
        let [columns, rows] =
            [width, height].map(|side| ((side as f32 / step).round() as u32).max(1));
        let small = resample(photograph, columns, rows, &filter(FilterType::Box));
        let border = border_colour(&small);
        let mut lit = unlike(border, &small);
        // Opening cuts off text and orientation notches that touch the field.
        imageproc::morphology::open_mut(&mut lit, Norm::L1, 3);

        let (step_x, step_y) = (width as f32 / columns as f32, height as f32 / rows as f32);
        let whole_frame = || {
            (
                [(0, 0), (columns, 0), (columns, rows), (0, rows)]
                    .map(corner)
                    .to_vec(),
                columns * rows,
            )
        };
        let (corners, cells) = largest_patch(&lit).unwrap_or_else(whole_frame);
        let hull = imageproc::geometry::convex_hull(corners);
        let mut field = Self {
            hull: hull
                .iter()
                .map(|point| [point.x as f32 * step_x, point.y as f32 * step_y])
                .collect(),
            lit_area: cells as f32 * step_x * step_y,
        };
        field.fit_to_edges(photograph, border, step);
        field
    }

    /// Stretches the hull, found in cells of `step` pixels, to the field's exact sides.
    fn fit_to_edges(&mut self, photograph: &RgbImage, border: [u8; 3], step: f32) {
        let diameter = self.diameter();
        for axis in [0, 1] {
            let (low, high) = self.extent(axis);
            let [new_low, new_high] =
                [(low, 2.0 * step), (high, -2.0 * step)].map(|(at, inward)| {
                    let touching = self.hull.iter().filter(|corner| corner[axis] == at);
                    let touch = touching.clone().map(|corner| corner[1 - axis]).sum::<f32>()
                        / touching.count() as f32;
                    Side {
                        axis,
                        at,
                        inward,
                        touch,
                    }
                    .refine(photograph, border, diameter)
                });
            if new_high - new_low >= 1.0 {
                for corner in &mut self.hull {
                    corner[axis] =
                        new_low + (corner[axis] - low) / (high - low) * (new_high - new_low);
                }
            }
        }
    }

    /// The least and greatest coordinate along an axis: 0 for x, 1 for y.
    pub fn extent(&self, axis: usize) -> (f32, f32) {
        let along = self.hull.iter().map(|corner| corner[axis]);
        (
            along.clone().fold(f32::MAX, f32::min),
            along.fold(0.0, f32::max),
        )
    }

    /// The longer side of the box around the field.
    pub fn diameter(&self) -> f32 {
        let [(left, right), (top, bottom)] = [0, 1].map(|axis| self.extent(axis));
        (right - left).max(bottom - top)
    }
}

fn corner((x, y): (u32, u32)) -> Point<i32> {
    Point::new(x as i32, y as i32)
}

fn unlike(border: [u8; 3], small: &RgbImage) -> GrayImage {
    let mut contrast = imageproc::map::map_pixels(small, |pixel| Luma([contrast(pixel.0, border)]));
    // The median of what is clearly lit does not depend on how much border there is.
    let clearly_lit = imageproc::stats::percentile(&contrast, 98) / 4;
    let mut levels: Vec<_> = contrast
        .iter()
        .copied()
        .filter(|&level| level >= clearly_lit)
        .collect();
    let middle = levels.len() / 2;
    let bright = *levels.select_nth_unstable(middle).1;
    let edge = ((f32::from(bright) * EDGE_SHARE) as u8).max(NOISE_LEVEL);
    contrast
        .iter_mut()
        .for_each(|level| *level = if *level > edge { u8::MAX } else { 0 });
    contrast
}

/// The corners' colour where three of them agree on a dark grey or white, and otherwise black.
fn border_colour(small: &RgbImage) -> [u8; 3] {
    let (right, bottom) = (small.width() - 1, small.height() - 1);
    let corners =
        [(0, 0), (right, 0), (0, bottom), (right, bottom)].map(|(x, y)| small.get_pixel(x, y).0);
    let is_border = |colour: &&[u8; 3]| {
        let (least, most) = (
            colour.iter().fold(u8::MAX, |a, &b| a.min(b)),
            colour.iter().fold(0, |a, &b| a.max(b)),
        );
        let like = |other: &&[u8; 3]| contrast(**other, **colour) <= NOISE_LEVEL;
        (most <= 64 || least >= 235)
            && most - least <= 8
            && corners.iter().filter(like).count() >= 3
    };
    corners.iter().find(is_border).copied().unwrap_or_default()
}

/// The corners at both ends of each row of the largest patch, and its area.
fn largest_patch(lit: &GrayImage) -> Option<(Vec<Point<i32>>, u32)> {
    // imageproc cannot label a single pixel.
    if lit.len() == 1 {
        return None;
    }
    let labels = connected_components(lit, Connectivity::Four, Luma([0]));
    let mut areas = vec![0; *labels.iter().max()? as usize + 1];
    labels.iter().for_each(|&label| areas[label as usize] += 1);
    let largest = (1..areas.len()).max_by_key(|&label| areas[label])?;
    let mut corners = Vec::new();
    for (y, row) in (0..).zip(labels.chunks(lit.width() as usize)) {
        let is_field = |label: &u32| *label as usize == largest;
        if let (Some(first), Some(last)) = (
            row.iter().position(is_field),
            row.iter().rposition(is_field),
        ) {
            let (left, right) = (first as u32, last as u32 + 1);
            corners.extend([(left, y), (right, y), (left, y + 1), (right, y + 1)].map(corner));
        }
    }
    Some((corners, areas[largest]))
}
