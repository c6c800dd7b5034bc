//! The places where vessels branch, cross or bend, each with the pattern of vessels around it.

use super::plane::{Plane, SIDE};
use super::trace::DIRECTIONS;

/// A pattern is a square of this many cells a side, this many pixels apart.
const CELLS: usize = 4;
const PITCH: i32 = 9;
const PATTERN: usize = CELLS * CELLS * DIRECTIONS;
/// The place and then the pattern.
pub(super) const BYTES: usize = 2 + PATTERN;
pub(super) const MOST: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Landmark {
    pub(super) place: [u8; 2],
    /// The share of the surrounding vessels that lies in each cell and runs in each direction.
    pattern: [u8; PATTERN],
}

impl Landmark {
    /// The landmarks of traced vessels, the plainest first.
    pub(super) fn all_in(vessels: &[Plane; DIRECTIONS]) -> Vec<Self> {
        let near = vessels.each_ref().map(|plane| plane.blurred(2));
        // A straight vessel looks alike all along, so what runs one way only counts for little.
        let meeting = Plane::from_fn(|at| {
            let [a, b, c, d] = near.each_ref().map(|plane| plane.0[at]);
            a + b + c + d - 0.7 * ((a - c) * (a - c) + (b - d) * (b - d)).sqrt()
        });
        let mut peaks: Vec<_> = (0..SIDE * SIDE)
            .filter(|&at| meeting.0[at] > 0.02)
            .map(|at| (meeting.0[at], (at % SIDE) as i32, (at / SIDE) as i32))
            .filter(|&(height, x, y)| {
                (-2..=2).all(|dy| (-2..=2).all(|dx| meeting.at(x + dx, y + dy) <= height))
            })
            .collect();
        peaks.sort_by(|one, other| other.0.total_cmp(&one.0));
        let plainest = peaks.into_iter().take(MOST);
        plainest.map(|(_, x, y)| Self::at(x, y, &near)).collect()
    }

    fn at(x: i32, y: i32, vessels: &[Plane; DIRECTIONS]) -> Self {
        let amounts: [f32; PATTERN] = std::array::from_fn(|index| {
            let (cell, direction) = (index / DIRECTIONS, index % DIRECTIONS);
            let [dx, dy] = [cell % CELLS, cell / CELLS]
                .map(|step| (2 * step as i32 + 1 - CELLS as i32) * PITCH / 2);
            vessels[direction].at(x + dx, y + dy).max(0.0)
        });
        let total = amounts.iter().sum::<f32>().max(1e-6);
        Self {
            place: [x as u8, y as u8],
            pattern: amounts.map(|amount| (amount * 2048.0 / total) as u8),
        }
    }

    /// How far two patterns differ.
    pub(super) fn distance(&self, other: &Self) -> u32 {
        // In two steps, since one is compiled to vectors a quarter as wide.
        let differences: [u8; PATTERN] =
            std::array::from_fn(|index| self.pattern[index].abs_diff(other.pattern[index]));
        differences.into_iter().map(u32::from).sum()
    }

    /// As it would be in the picture's mirror image.
    pub(super) fn mirrored(&self) -> Self {
        let [x, y] = self.place;
        let pattern = std::array::from_fn(|index| {
            let (cell, direction) = (index / DIRECTIONS, index % DIRECTIONS);
            let across = cell - cell % CELLS + (CELLS - 1 - cell % CELLS);
            self.pattern[across * DIRECTIONS + (DIRECTIONS - direction) % DIRECTIONS]
        });
        Self {
            place: [(SIDE as u8 - 1).saturating_sub(x), y],
            pattern,
        }
    }

    /// As it would be in the picture turned a quarter clockwise.
    pub(super) fn turned(&self) -> Self {
        let [x, y] = self.place;
        let pattern = std::array::from_fn(|index| {
            let (cell, direction) = (index / DIRECTIONS, index % DIRECTIONS);
            let before = (CELLS - 1 - cell % CELLS) * CELLS + cell / CELLS;
            self.pattern[before * DIRECTIONS + (direction + DIRECTIONS / 2) % DIRECTIONS]
        });
        Self {
            place: [(SIDE as u8 - 1).saturating_sub(y), x],
            pattern,
        }
    }

    pub(super) fn bytes(&self) -> impl Iterator<Item = u8> {
        self.place.into_iter().chain(self.pattern)
    }

    pub(super) fn from_bytes(&[x, y, pattern @ ..]: &[u8; BYTES]) -> Self {
        Self {
            place: [x, y],
            pattern,
        }
    }
}
