//! The connected patches of a mask, and their shapes.

use std::cmp::Reverse;
use std::f32::consts::FRAC_PI_4;

use image::{GrayImage, Luma, RgbImage};
use imageproc::point::Point;
use imageproc::region_labelling::{Connectivity, connected_components};

use super::border::Border;

/// Lit cells that touch one another.
#[derive(Clone, Default)]
pub(super) struct Patch {
    /// The column and row of each, in reading order.
    pub cells: Vec<[u32; 2]>,
}

impl Patch {
    /// Every patch of a mask, the largest first.
    pub fn all_in(lit: &GrayImage) -> Vec<Self> {
        // imageproc cannot label a single pixel.
        if lit.len() == 1 {
            return Vec::new();
        }
        let labels = connected_components(lit, Connectivity::Four, Luma([0]));
        let mut patches = vec![Self::default(); labels.iter().fold(0, |a, &b| a.max(b)) as usize];
        for (x, y, &Luma([label])) in labels.enumerate_pixels().filter(|(.., label)| label[0] > 0) {
            patches[label as usize - 1].cells.push([x, y]);
        }
        patches.sort_by_key(|patch| Reverse(patch.cells.len()));
        patches
    }

    pub fn area(&self) -> f32 {
        self.cells.len() as f32
    }

    /// The first place along an axis, and the one after the last.
    pub fn extent(&self, axis: usize) -> [u32; 2] {
        let along = self.cells.iter().map(|cell| cell[axis]);
        [
            along.clone().min().unwrap_or(0),
            along.max().unwrap_or(0) + 1,
        ]
    }

    /// The width and height of the box around it.
    pub fn size(&self) -> [f32; 2] {
        [0, 1]
            .map(|axis| self.extent(axis))
            .map(|[start, end]| (end - start) as f32)
    }

    pub fn diameter(&self) -> f32 {
        self.size().into_iter().fold(0.0, f32::max)
    }

    /// Its area as a share of a circle of its diameter.
    pub fn roundness(&self) -> f32 {
        self.area() / (FRAC_PI_4 * self.diameter().powi(2))
    }

    /// Whether the box around it holds the other's middle.
    pub fn surrounds(&self, other: &Self) -> bool {
        [0, 1].into_iter().all(|axis| {
            let [[start, end], [other_start, other_end]] =
                [self, other].map(|patch| patch.extent(axis));
            (start..end).contains(&other_start.midpoint(other_end))
        })
    }

    fn colours(&self, small: &RgbImage) -> impl Iterator<Item = [u8; 3]> {
        self.cells.iter().map(|&[x, y]| small.get_pixel(x, y).0)
    }

    pub fn is_reddish(&self, small: &RgbImage) -> bool {
        let sum = |channel: usize| {
            self.colours(small)
                .map(|colour| f32::from(colour[channel]))
                .sum::<f32>()
        };
        sum(0) > 1.1 * sum(2)
    }

    /// Whether half of it is of one brightness, as a logo or a panel is and no photograph.
    pub fn is_plain(&self, small: &RgbImage) -> bool {
        let mut levels = Vec::from_iter(
            self.colours(small)
                .map(|colour| colour.map(u16::from).iter().sum::<u16>()),
        );
        let quarter = levels.len() / 4;
        let [low, high] = [quarter, 3 * quarter].map(|at| *levels.select_nth_unstable(at).1);
        high - low <= 2 && low > 100
    }

    /// A bright part of a retina fades into the rest, but most of a field ends within a few cells.
    pub fn has_rim(&self, border: Border, least_step: f32, small: &RgbImage) -> bool {
        let level = |x: u32, y: u32, step: i32| {
            let pixel = small.get_pixel_checked(x.checked_add_signed(step)?, y)?;
            Some(f32::from(border.contrast(pixel.0)))
        };
        let ends = self
            .row_ends()
            .flat_map(|[first, last]| [(first, -1), (last, 1)]);
        let is_sharp = ends.map(|([x, y], out)| {
            let outside = (1..=3)
                .filter_map(|step| level(x, y, step * out))
                .reduce(f32::min);
            (outside.zip(level(x, y, -3 * out)))
                .is_some_and(|(outside, inside)| outside < (0.6 * inside).min(inside - least_step))
        });
        is_sharp.filter(|&is_sharp| is_sharp).count() as f32 > 0.7 * 2.0 * self.size()[1]
    }

    /// The first and last cell of each of its rows.
    pub fn row_ends(&self) -> impl Iterator<Item = [[u32; 2]; 2]> {
        (self.cells.chunk_by(|a, b| a[1] == b[1])).map(|row| [row[0], row[row.len() - 1]])
    }

    /// The corners of its convex hull.
    pub fn hull(&self) -> Vec<Point<i32>> {
        let corners = self.row_ends().flat_map(|[[left, y], [last, _]]| {
            [(left, y), (last + 1, y), (left, y + 1), (last + 1, y + 1)]
        });
        imageproc::geometry::convex_hull(Vec::from_iter(
            corners.map(|(x, y)| Point::new(x as i32, y as i32)),
        ))
    }

    /// For each step in a direction, how far it reaches to either side.
    pub fn reaches(&self, [across, down]: [i32; 2]) -> Vec<[i32; 2]> {
        let cells = self.cells.iter().map(|cell| cell.map(u32::cast_signed));
        let turned = cells.map(|[x, y]| (x * across + y * down, y * across - x * down));
        let (start, end) = turned
            .clone()
            .fold((i32::MAX, i32::MIN), |(start, end), (step, _)| {
                (start.min(step), end.max(step))
            });
        let mut reaches = vec![[i32::MIN; 2]; (end - start + 1) as usize];
        for (step, aside) in turned {
            let [left, right] = &mut reaches[(step - start) as usize];
            (*left, *right) = ((-aside).max(*left), aside.max(*right));
        }
        reaches
    }
}
