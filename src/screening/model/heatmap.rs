//! A coarse grid of values laid over a square picture.

use std::collections::BTreeMap;

/// For each reported output, its calibrated log-odds across the cropped field. A network's head
/// is a 1×1 convolution, so this is its class activation map, and Grad-CAM's too.
pub type Evidence = BTreeMap<String, Heatmap>;

/// One value for each cell of a grid that covers the cropped field's square.
#[derive(Clone, Debug, PartialEq)]
pub struct Heatmap {
    side: usize,
    values: Vec<f32>,
}

impl Heatmap {
    /// A map from its rows, unless they are not finite or make no square.
    #[doc(hidden)]
    pub fn new(values: Vec<f32>) -> Option<Self> {
        let side = values.len().isqrt();
        let is_square = side > 1 && side * side == values.len();
        (is_square && values.iter().all(|value| value.is_finite())).then_some(Self { side, values })
    }

    /// A map of the values at its cells' centres.
    pub(crate) fn from_fn(side: usize, value_at: impl Fn([f32; 2]) -> f32) -> Self {
        let centre =
            |cell: usize| [cell % side, cell / side].map(|at| (at as f32 + 0.5) / side as f32);
        Self {
            side,
            values: (0..side * side).map(centre).map(value_at).collect(),
        }
    }

    pub(crate) fn side(&self) -> usize {
        self.side
    }

    /// Each cell's column and row, and its value.
    pub(crate) fn cells(&self) -> impl Iterator<Item = ([usize; 2], f32)> {
        let values = self.values.iter().enumerate();
        values.map(|(cell, &value)| ([cell % self.side, cell / self.side], value))
    }

    /// The value at a place given in shares of the side, interpolated between cells' centres.
    pub fn at(&self, place: [f32; 2]) -> f32 {
        let [(column, across), (row, down)] = place.map(|share| {
            let position = (share * self.side as f32 - 0.5).clamp(0.0, (self.side - 1) as f32);
            let cell = (position as usize).min(self.side - 2);
            (cell, position - cell as f32)
        });
        let [upper, lower] = [row, row + 1].map(|row| {
            let pair = &self.values[row * self.side + column..];
            pair[0] + across * (pair[1] - pair[0])
        });
        upper + down * (lower - upper)
    }

    /// The median and the highest value.
    pub(crate) fn floor_and_peak(&self) -> [f32; 2] {
        let mut sorted = self.values.clone();
        sorted.sort_by(f32::total_cmp);
        [sorted[sorted.len() / 2], sorted[sorted.len() - 1]]
    }

    pub(crate) fn mirrored(mut self) -> Self {
        self.values.chunks_mut(self.side).for_each(<[f32]>::reverse);
        self
    }

    pub(crate) fn map(mut self, change: impl Fn(f32) -> f32) -> Self {
        for value in &mut self.values {
            *value = change(*value);
        }
        self
    }

    /// A weighted mean in which `other` has `share`, on the finer of the two grids.
    pub(crate) fn blended(&self, other: &Self, share: f32) -> Self {
        Self::from_fn(self.side.max(other.side), |place| {
            (1.0 - share) * self.at(place) + share * other.at(place)
        })
    }
}
