//! The connected patches of a mask, and their shapes.

use std::cmp::Reverse;
use std::f32::consts::FRAC_PI_4;

use image::{GrayImage, Luma};
use imageproc::point::Point;
use imageproc::region_labelling::{Connectivity, connected_components};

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

    /// For each place along an axis, how far it reaches across that axis, holes included.
    pub fn breadths(&self, axis: usize) -> Vec<u32> {
        let [start, end] = self.extent(axis);
        let mut reaches = vec![(u32::MAX, 0); (end - start) as usize];
        for cell in &self.cells {
            let ((least, most), across) =
                (&mut reaches[(cell[axis] - start) as usize], cell[1 - axis]);
            (*least, *most) = (across.min(*least), across.max(*most));
        }
        reaches
            .iter()
            .map(|(least, most)| most + 1 - least)
            .collect()
    }
}
