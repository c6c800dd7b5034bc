//! Finds the camera's field: the largest patch that differs from the border.
//!
//! No circle is fitted, because real fields are clipped, squashed or half in shadow.

use fast_image_resize::FilterType;
use image::RgbImage;

use super::border::Border;
use super::edge::Side;
use super::patch::Patch;
use super::{scene, sheet};
use crate::resize::{filter, resample};

/// The long side of the copy that is searched.
const SEARCH_SIZE: u32 = 192;
/// The field starts at this share of its usual level.
const EDGE_SHARE: f32 = 0.14;

/// The field, in the photograph's pixels.
pub(crate) struct Field {
    /// The corners of its convex hull.
    pub hull: Vec<[f32; 2]>,
    /// How many pixels of it are lit.
    pub lit_area: f32,
    /// Whether it is the picture's only field.
    pub is_alone: bool,
}

impl Field {
    /// A photograph in which nothing stands out is all field; the quality checks then say why.
    pub fn find(photograph: &RgbImage) -> Self {
        let (width, height) = photograph.dimensions();
        let step = (width.max(height) as f32 / SEARCH_SIZE as f32).max(1.0);
        let [columns, rows] =
            [width, height].map(|side| ((side as f32 / step).round() as u32).max(1));
        let small = resample(photograph, columns, rows, &filter(FilterType::Box));
        let mut border = Border::of(&small);
        let mut patches = Patch::all_in(&border.lit(&small, EDGE_SHARE));
        // A panel may be larger than the photograph beside it.
        let photograph_among = patches
            .iter()
            .position(|patch| 10.0 * patch.area() > patches[0].area() && !patch.is_plain(&small));
        patches.drain(..photograph_among.unwrap_or(0));
        let mut is_alone = !sheet::holds_several(&patches, border, &small);
        if patches
            .first()
            .is_some_and(|largest| scene::may_be_scene(largest, &small))
            && let Some((rim, within)) = scene::field_within(&small)
            && within[0].area() < 0.8 * patches[0].area()
        {
            is_alone &= !sheet::holds_several(&within, rim, &small);
            (border, patches) = (rim, within);
        }

        let (step_x, step_y) = (width as f32 / columns as f32, height as f32 / rows as f32);
        let whole_frame = || Patch {
            cells: Vec::from_iter(small.enumerate_pixels().map(|(x, y, _)| [x, y])),
        };
        let patch = patches.into_iter().next().unwrap_or_else(whole_frame);
        let mut field = Self {
            hull: (patch.hull().iter())
                .map(|point| [point.x as f32 * step_x, point.y as f32 * step_y])
                .collect(),
            lit_area: patch.area() * step_x * step_y,
            is_alone,
        };
        field.fit_to_edges(photograph, border, step);
        field
    }

    /// Stretches the hull, found in cells of `step` pixels, to the field's exact sides.
    fn fit_to_edges(&mut self, photograph: &RgbImage, border: Border, step: f32) {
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
