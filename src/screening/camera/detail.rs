//! A photograph's fine detail, with each pixel in the same place on the sensor every time.

use std::borrow::Cow;

use image::RgbImage;

use crate::resize::resize;

/// The grid is the frame, halved while its short side stays this long. A JPEG is decoded at just
/// that size for a pack of 448 px, and so needs no resampling.
const SHORT_SIDE: u32 = 434;
/// Only a frame over twice as long as it is wide has more, and no fundus camera's is.
pub(super) const MOST_PIXELS: usize = 1_500_000;
/// A pixel as bright as its surroundings.
pub(super) const EVEN: u16 = 1024;
const CELL: usize = 8;
/// Added to each level, so that noise in the dark does not count as contrast.
const FLOOR: u16 = 8;
/// Of red and green together. Nothing darker shows a speck.
const DARKEST: f32 = 24.0;
/// A cell at the rim is used if it is this bright beside those further in.
const RIM: f32 = 0.85;
/// A cell that is this much brighter than what lies around it may be the optic disc.
const DISC: f32 = 1.15;

/// The width and height of the grid for a camera's frame.
pub(super) fn grid(frame: [u32; 2]) -> [usize; 2] {
    let times = (frame[0].min(frame[1]) / SHORT_SIDE).max(1);
    frame.map(|side| side.div_ceil(1 << times.ilog2()) as usize)
}

pub(super) fn on_grid(picture: &RgbImage, grid: [usize; 2]) -> Cow<'_, RgbImage> {
    let [width, height] = grid.map(|side| side as u32);
    match picture.dimensions() == (width, height) {
        true => Cow::Borrowed(picture),
        false => Cow::Owned(resize(picture, width, height)),
    }
}

/// Each pixel's brightness over that of its surroundings, in parts of [`EVEN`].
/// It is 0 outside the field, at its rim and on the optic disc.
pub(super) struct Detail(pub(super) Vec<u16>);

impl Detail {
    pub(super) fn of(picture: &RgbImage, frame: [u32; 2]) -> Option<Self> {
        let [width, height] = grid(frame);
        if width * height > MOST_PIXELS || width.min(height) < 8 * CELL {
            return None;
        }
        let picture = on_grid(picture, [width, height]);
        let pixels = picture.as_chunks::<3>().0;
        let level = |&[red, green, _]: &[u8; 3]| u16::from(red) + u16::from(green) + FLOOR;
        let mut levels: Vec<_> = pixels.iter().map(level).collect();
        let cells = Cells::of(&levels, width);
        let (is_used, gains) = cells.gains();
        let columns = cells.columns;

        // A block of pixels lies between the middles of four cells.
        let mut row_gains = vec![0.0; columns];
        for (y, row) in levels.chunks_mut(width).enumerate() {
            let (above, down) = (y.wrapping_sub(CELL / 2) / CELL, (y + CELL / 2) % CELL);
            let Some([upper, lower]) = (above < cells.rows() - 1)
                .then(|| [above, above + 1].map(|row| &gains[row * columns..][..columns]))
            else {
                row.fill(0);
                continue;
            };
            for (gain, (upper, lower)) in row_gains.iter_mut().zip(upper.iter().zip(lower)) {
                *gain = upper + (lower - upper) * (down as f32 + 0.5) / CELL as f32;
            }
            row[..CELL / 2].fill(0);
            let (between, rest) = row[CELL / 2..].split_at_mut((columns - 1) * CELL);
            rest.fill(0);
            let blocks = between.as_chunks_mut::<CELL>().0.iter_mut();
            let blocks = blocks.zip(&is_used[above * columns..]);
            for ((block, &is_used), [left, right]) in blocks.zip(row_gains.array_windows()) {
                let (left, step) = (*left as u16, ((right - left) / CELL as f32) as i16);
                let kept = if is_used { u16::MAX } else { 0 };
                for (x, level) in block.iter_mut().enumerate() {
                    let gain = left.wrapping_add_signed(step.wrapping_mul(x as i16)) & kept;
                    *level = ((u32::from(*level << 6) * u32::from(gain)) >> 16) as u16;
                }
            }
        }
        Some(Self(levels))
    }
}

/// A number for each square of [`CELL`] pixels.
struct Cells {
    columns: usize,
    values: Vec<f32>,
}

impl Cells {
    fn of(levels: &[u16], width: usize) -> Self {
        let mut values = Vec::new();
        for band in levels.chunks_exact(CELL * width) {
            let mut sums = vec![0; width];
            for row in band.chunks(width) {
                (sums.iter_mut().zip(row)).for_each(|(sum, level)| *sum += level);
            }
            let mean = |sums: &[u16; CELL]| f32::from(sums.iter().sum::<u16>()) / 64.0;
            values.extend(sums.as_chunks().0.iter().map(mean));
        }
        let columns = width / CELL;
        Self { columns, values }
    }

    fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    /// Whether the block to the lower right of each cell's middle is used, and what each cell's
    /// levels are multiplied by.
    fn gains(&self) -> (Vec<bool>, Vec<f32>) {
        let mut lit: Vec<_> = self.values.iter().step_by(7).copied().collect();
        let bright = lit.len() * 9 / 10;
        let edge = (*lit.select_nth_unstable_by(bright, f32::total_cmp).1 * 0.25).max(DARKEST);
        // A cell at the rim is lit only in part, and would darken its neighbours' surroundings.
        let is_lit = self.map(|level| f32::from(level > edge));
        let is_inner = is_lit.summed(1).map(|lit| f32::from(lit == 9.0));
        let inner = self.joined(&is_inner, |level, is_inner| level * is_inner);
        let [near, wide] = [2, 8].map(|radius| {
            let mean = |sum, count: f32| sum / count.max(1.0);
            inner.summed(radius).joined(&is_inner.summed(radius), mean)
        });
        let is_plain = |index: usize| {
            let near = near.values[index];
            let is_in_field = is_inner.values[index] == 1.0 || self.values[index] > RIM * near;
            is_in_field && (DARKEST..DISC * wide.values[index]).contains(&near)
        };
        let is_plain: Vec<_> = (0..self.values.len()).map(is_plain).collect();
        let is_used = |index: usize| {
            let corners = [0, 1, self.columns, self.columns + 1];
            corners.map(|step| is_plain.get(index + step)) == [Some(&true); 4]
        };
        let gain = |level: &f32| f32::from(EVEN) * 1024.0 / level.max(DARKEST);
        (
            (0..self.values.len()).map(is_used).collect(),
            near.values.iter().map(gain).collect(),
        )
    }

    fn map(&self, change: impl Fn(f32) -> f32) -> Self {
        Self {
            columns: self.columns,
            values: self.values.iter().copied().map(change).collect(),
        }
    }

    fn joined(&self, other: &Self, join: impl Fn(f32, f32) -> f32) -> Self {
        let pairs = self.values.iter().zip(&other.values);
        Self {
            columns: self.columns,
            values: pairs.map(|(own, other)| join(*own, *other)).collect(),
        }
    }

    fn summed(&self, radius: usize) -> Self {
        Self {
            columns: self.columns,
            values: box_sums(&self.values, self.columns, radius),
        }
    }
}

/// The sum of each square that reaches `radius` from its middle. Outside the plane is zero.
pub(super) fn box_sums<T>(plane: &[T], width: usize, radius: usize) -> Vec<T>
where
    T: Copy + Default + std::ops::AddAssign + std::ops::SubAssign,
{
    let height = plane.len() / width;
    let row = |y: usize| (y < height).then(|| &plane[y * width..][..width]);
    let mut columns = vec![T::default(); width + 2 * radius];
    let mut sums = vec![T::default(); plane.len()];
    for y in 0..height + radius {
        let inner = columns[radius..].iter_mut();
        (inner.zip(row(y).unwrap_or_default())).for_each(|(sum, value)| *sum += *value);
        let leaving = row(y.wrapping_sub(2 * radius + 1)).unwrap_or_default();
        (columns[radius..].iter_mut().zip(leaving)).for_each(|(sum, value)| *sum -= *value);
        if let Some(y) = y.checked_sub(radius) {
            for shifted in columns.windows(width) {
                let row = sums[y * width..].iter_mut();
                row.zip(shifted).for_each(|(sum, value)| *sum += *value);
            }
        }
    }
    sums
}
