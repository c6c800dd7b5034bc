//! The edge of the field.

use std::ops::Range;

/// A convex polygon in a square whose side is 1.
#[derive(Clone, Debug)]
pub struct Outline {
    pub(super) corners: Vec<[f32; 2]>,
}

impl Outline {
    /// The outline scaled about its own middle.
    #[doc(hidden)]
    pub fn shrunk(&self, factor: f32) -> Self {
        let toward_middle = |corner: &[f32; 2]| corner.map(|along| 0.5 + (along - 0.5) * factor);
        Self {
            corners: self.corners.iter().map(toward_middle).collect(),
        }
    }

    /// For each row of a picture `size` pixels square, the columns inside the outline.
    pub fn spans(&self, size: u32) -> Vec<Range<usize>> {
        let scale = size as f32;
        let edges = self.corners.iter().zip(self.corners.iter().cycle().skip(1));
        let span = |row| {
            let y = (row as f32 + 0.5) / scale;
            let crossings = edges
                .clone()
                .filter(|([_, y0], [_, y1])| (*y0 <= y) != (*y1 <= y))
                .map(|([x0, y0], [x1, y1])| x0 + (x1 - x0) * (y - y0) / (y1 - y0))
                .map(|x| (x.clamp(0.0, 1.0) * scale).round() as usize);
            crossings.clone().min().unwrap_or(0)..crossings.max().unwrap_or(0)
        };
        (0..size).map(span).collect()
    }
}
