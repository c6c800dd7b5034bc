//! One speck or reflection.

use serde::{Deserialize, Serialize};

/// A speck that darkens by this much is worth a cloth.
const VISIBLE: f32 = 0.03;

/// A patch of the sensor that is always darker than its surroundings, or always brighter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mark {
    /// Its upper left corner, in the pixels of the profile's grid.
    pub(super) corner: [usize; 2],
    /// Each pixel's contrast with its surroundings, in thousandths.
    pub(super) rows: Vec<Vec<i16>>,
}

impl Mark {
    /// Its greatest contrast: negative for a speck, and positive for a reflection.
    pub fn peak(&self) -> f32 {
        let peak = self
            .rows
            .iter()
            .flatten()
            .max_by_key(|at| at.unsigned_abs());
        peak.map_or(0.0, |&peak| f32::from(peak) / 1000.0)
    }

    /// Whether it is dark, as dirt is.
    pub fn is_speck(&self) -> bool {
        self.peak() < 0.0
    }

    /// Whether it is a speck that one could see in a photograph.
    pub fn is_visible_speck(&self) -> bool {
        self.peak() <= -VISIBLE
    }

    pub(super) fn size(&self) -> [usize; 2] {
        [self.rows.first().map_or(0, Vec::len), self.rows.len()]
    }

    pub(super) fn pixels(&self) -> impl Iterator<Item = ([usize; 2], f32)> {
        let [left, top] = self.corner;
        (top..).zip(&self.rows).flat_map(move |(y, row)| {
            let pixels = (left..).zip(row).filter(|pixel| *pixel.1 != 0);
            pixels.map(move |(x, &contrast)| ([x, y], f32::from(contrast) / 1000.0))
        })
    }

    /// Its contrast at a place in the grid, where a pixel's middle is a whole number.
    pub(super) fn at(&self, place: [f32; 2]) -> f32 {
        // One pixel further on, so that nothing near the mark is negative and casts round down.
        let [x, y] = [0, 1].map(|axis| (place[axis] - self.corner[axis] as f32 + 1.0).max(0.0));
        let (column, row) = (x as usize, y as usize);
        let along = |row: usize| {
            let row = self.rows.get(row.wrapping_sub(1));
            let [left, right] = [column.wrapping_sub(1), column].map(|column| {
                let contrast = row.and_then(|row| row.get(column));
                contrast.map_or(0.0, |&contrast| f32::from(contrast))
            });
            left + (right - left) * (x - column as f32)
        };
        let (upper, lower) = (along(row), along(row + 1));
        (upper + (lower - upper) * (y - row as f32)) / 1000.0
    }
}
