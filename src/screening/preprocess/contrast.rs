//! Histogram filters. On a grey picture, `equalize` and `clahe` give what OpenCV's do.

use std::ops::Range;

use image::RgbImage;

use super::lighting::inside;

const LEVELS: usize = 256;

/// A pixel's brightness, by ITU-R BT.601.
#[doc(hidden)]
pub fn luma(pixel: [u8; 3]) -> u8 {
    let [red, green, blue] = pixel.map(u32::from);
    ((9798 * red + 19235 * green + 3735 * blue + (1 << 14)) >> 15) as u8
}

pub(super) fn grey(pixels: &mut RgbImage) {
    let (pixels, _) = pixels.as_chunks_mut::<3>();
    pixels
        .iter_mut()
        .for_each(|pixel| *pixel = [luma(*pixel); 3]);
}

pub(super) fn equalize(pixels: &mut RgbImage, spans: &[Range<usize>]) {
    let field = inside(pixels, spans).flat_map(|row| row.as_chunks().0);
    let reached = cumulative(histogram(field.map(|&pixel| luma(pixel))));
    let darkest = reached.into_iter().find(|&count| count > 0).unwrap_or(0);
    if let brighter @ 1.. = reached[LEVELS - 1] - darkest {
        let table = reached.map(|count| share(count.saturating_sub(darkest), brighter));
        change_luma(pixels, spans, |_, _, luma| table[luma]);
    }
}

pub(super) fn clahe(pixels: &mut RgbImage, spans: &[Range<usize>], clip: f32, tiles: u32) {
    let side = pixels.width().div_ceil(tiles);
    let (area, last) = (side * side, pixels.width() - 1);
    let limit = ((clip * area as f32 / LEVELS as f32) as u32).max(1);
    // The last tiles may reach past the picture, into its mirror image.
    let along = |tile: u32| (tile * side..(tile + 1) * side).map(|at| at.min(2 * last - at));
    let table = |tile: u32| {
        let places = along(tile / tiles).flat_map(|y| along(tile % tiles).map(move |x| (x, y)));
        let counts = histogram(places.map(|place| luma(pixels[place].0)));
        cumulative(clipped(counts, limit)).map(|count| share(count, area))
    };
    let tables: Vec<_> = (0..tiles * tiles).map(table).collect();

    let between = |at: u32| {
        let position = at as f32 / side as f32 - 0.5;
        let nearest = [0.0, 1.0].map(|next| ((position.floor() + next) as u32).min(tiles - 1));
        (nearest, position - position.floor())
    };
    let taps: Vec<_> = (0..=last).map(between).collect();
    let blend = |[from, to]: [f32; 2], weight: f32| from * (1.0 - weight) + to * weight;
    change_luma(pixels, spans, |x, y, luma| {
        let ((columns, across), (rows, down)) = (taps[x], taps[y]);
        let level = |row, column| f32::from(tables[(row * tiles + column) as usize][luma]);
        let in_rows = rows.map(|row| blend(columns.map(|column| level(row, column)), across));
        blend(in_rows, down).round_ties_even() as u8
    });
}

pub(super) fn stretch(pixels: &mut RgbImage, spans: &[Range<usize>], clipped: f32) {
    let reached = cumulative(histogram(inside(pixels, spans).flatten().copied()));
    let all = reached[LEVELS - 1];
    let tail = (clipped * all as f32) as u32;
    let [low, high] =
        [tail + 1, all - tail].map(|rank| reached.partition_point(|&count| count < rank));
    if low < high {
        imageproc::contrast::stretch_contrast_mut(pixels, low as u8, high as u8, 0, u8::MAX);
    }
}

fn histogram(levels: impl Iterator<Item = u8>) -> [u32; LEVELS] {
    let mut counts = [0; LEVELS];
    levels.for_each(|level| counts[usize::from(level)] += 1);
    counts
}

/// The histogram with what exceeds `limit` spread evenly over all levels.
fn clipped(counts: [u32; LEVELS], limit: u32) -> [u32; LEVELS] {
    let excess: u32 = counts.iter().map(|count| count.saturating_sub(limit)).sum();
    let (each, rest) = (excess / LEVELS as u32, excess as usize % LEVELS);
    let mut counts = counts.map(|count| count.min(limit) + each);
    let spaced = counts.iter_mut().step_by(LEVELS / rest.max(1));
    spaced.take(rest).for_each(|count| *count += 1);
    counts
}

fn cumulative(mut counts: [u32; LEVELS]) -> [u32; LEVELS] {
    (1..LEVELS).for_each(|level| counts[level] += counts[level - 1]);
    counts
}

fn share(part: u32, whole: u32) -> u8 {
    (part as f32 * (255.0 / whole as f32)).round_ties_even() as u8
}

/// Moves all channels of each pixel in the field by the change in its luma, which keeps its chroma.
fn change_luma(
    pixels: &mut RgbImage,
    spans: &[Range<usize>],
    new: impl Fn(usize, usize, usize) -> u8,
) {
    let rows = pixels.as_chunks_mut::<3>().0.chunks_mut(spans.len());
    for (y, (row, span)) in rows.zip(spans).enumerate() {
        for (x, pixel) in span.clone().zip(&mut row[span.clone()]) {
            let old = luma(*pixel);
            let change = i16::from(new(x, y, old.into())) - i16::from(old);
            *pixel = pixel.map(|level| (i16::from(level) + change).clamp(0, 255) as u8);
        }
    }
}

#[cfg(test)]
mod tests {
    use image::{Rgb, imageops};

    use super::*;

    /// A picture and what OpenCV makes of it, side by side, as `opencv.py` stored them.
    fn panel(index: u32) -> RgbImage {
        let stored = include_bytes!("opencv.png");
        let stored = image::load_from_memory(stored).unwrap().into_rgb8();
        imageops::crop_imm(&stored, 64 * index, 0, 64, 64).to_image()
    }

    fn changed(mut picture: RgbImage, change: impl Fn(&mut RgbImage, &[Range<usize>])) -> RgbImage {
        change(&mut picture, &vec![0..64; 64]);
        picture
    }

    fn most_apart(ours: &RgbImage, theirs: &RgbImage) -> u8 {
        let gaps = ours.iter().zip(theirs.iter()).map(|(a, b)| a.abs_diff(*b));
        gaps.max().unwrap()
    }

    #[test]
    fn agrees_with_opencv() {
        assert!(changed(panel(0), |pixels, _| grey(pixels)) == panel(1));
        assert!(changed(panel(1), equalize) == panel(2));
        let adapted = |from, clip, tiles| {
            changed(panel(from), |pixels, spans| {
                clahe(pixels, spans, clip, tiles)
            })
        };
        assert!(adapted(1, 2.0, 8) == panel(3));
        // OpenCV multiplies by the tile's inverse, which rounds otherwise unless that is exact.
        assert!(most_apart(&adapted(1, 12.0, 3), &panel(4)) <= 1);
        // Its way through YCrCb rounds the chroma.
        assert!(most_apart(&adapted(0, 2.0, 8), &panel(5)) <= 2);
    }

    #[test]
    fn stretching_saturates_the_share_asked_for() {
        let stretched = changed(panel(0), |pixels, spans| stretch(pixels, spans, 0.05));
        for end in [0, 255] {
            let saturated = stretched.iter().filter(|&&level| level == end).count();
            assert!((0.05..0.07).contains(&(saturated as f32 / stretched.len() as f32)));
        }
    }

    #[test]
    fn a_flat_or_empty_field_is_left_alone() {
        let flat = RgbImage::from_pixel(64, 64, Rgb([90; 3]));
        for spans in [vec![0..64; 64], vec![0..0; 64]] {
            let mut pixels = flat.clone();
            equalize(&mut pixels, &spans);
            stretch(&mut pixels, &spans, 0.01);
            assert!(pixels == flat);
        }
    }
}
