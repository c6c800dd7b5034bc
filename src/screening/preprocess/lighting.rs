//! Takes the camera's exposure and lighting out of a cropped field.

use std::ops::Range;

use image::{Rgb, RgbImage, Rgba, Rgba32FImage};

/// The lighting is smooth, so it is estimated on this many cells a side.
const CELLS: usize = 64;
/// Added to a brightness before dividing by it, so that noise in a shadow stays small.
const SHADOW_LEVEL: f32 = 10.0;
const GREY: u8 = 128;
const HALF_RANGE: f32 = 127.0;

pub(super) fn inside<'a>(
    pixels: &'a RgbImage,
    spans: &'a [Range<usize>],
) -> impl Iterator<Item = &'a [u8]> {
    pixels
        .chunks(3 * spans.len())
        .zip(spans)
        .map(|(row, span)| &row[3 * span.start..3 * span.end])
}

pub(super) fn expose(pixels: &mut RgbImage, spans: &[Range<usize>], mean: f32) {
    let sum: u32 = inside(pixels, spans)
        .flatten()
        .map(|&level| u32::from(level))
        .sum();
    let count: usize = inside(pixels, spans).map(<[u8]>::len).sum();
    let gain = mean * count as f32 / sum.max(1) as f32;
    let exposed: [u8; 256] = std::array::from_fn(|level| (level as f32 * gain + 0.5) as u8);
    pixels
        .iter_mut()
        .for_each(|level| *level = exposed[usize::from(*level)]);
}

pub(super) fn flatten(pixels: &mut RgbImage, spans: &[Range<usize>], sigma: f32, gain: f32) {
    let size = spans.len();
    let lighting = local_lighting(pixels, spans, sigma);
    let taps: Vec<_> = (0..size).map(|at| cell_taps(at, size)).collect();
    // Each cell becomes the offsets and slope of `contrast = slope * level + offset`.
    let lines: Vec<[f32; 4]> = lighting
        .map(|Rgb([red, green, blue])| {
            // Green carries the lesions, so it counts most; red alone can be twice as bright.
            let slope = gain / HALF_RANGE / (0.25 * red + 0.75 * green + SHADOW_LEVEL);
            let offset = |mean: f32| -slope * mean;
            [offset(red), offset(green), offset(blue), slope]
        })
        .collect();
    for ((row, span), &(cell, weight)) in pixels.chunks_mut(3 * size).zip(spans).zip(&taps) {
        let between: [_; CELLS] = std::array::from_fn(|x| {
            blend(
                lines[cell * CELLS + x],
                lines[(cell + 1) * CELLS + x],
                weight,
            )
        });
        let (row, _) = row.as_chunks_mut::<3>();
        row[..span.start].fill([GREY; 3]);
        row[span.end..].fill([GREY; 3]);
        for (pixel, &(cell, weight)) in row[span.clone()].iter_mut().zip(&taps[span.clone()]) {
            let line = blend(between[cell], between[cell + 1], weight);
            *pixel = std::array::from_fn(|channel| {
                to_level(line[3] * f32::from(pixel[channel]) + line[channel])
            });
        }
    }
}

/// Bends strong contrast instead of clipping it, which would merge the optic cup with its rim.
fn to_level(contrast: f32) -> u8 {
    (f32::from(GREY) + 0.5 + HALF_RANGE * contrast / (1.0 + contrast.abs())) as u8
}

/// Each cell's mean colour over a Gaussian window, counting only pixels of the field.
fn local_lighting(
    pixels: &RgbImage,
    spans: &[Range<usize>],
    sigma: f32,
) -> impl Iterator<Item = Rgb<f32>> + use<> {
    let cell_of: Vec<_> = (0..spans.len())
        .map(|at| at * CELLS / spans.len())
        .collect();
    let mut sums = vec![[0_u32; 4]; CELLS * CELLS];
    for ((row, span), cell_y) in inside(pixels, spans).zip(spans).zip(&cell_of) {
        for (&[red, green, blue], cell_x) in
            row.as_chunks::<3>().0.iter().zip(&cell_of[span.clone()])
        {
            let sum = &mut sums[cell_y * CELLS + cell_x];
            *sum = std::array::from_fn(|channel| {
                sum[channel] + u32::from([red, green, blue, 1][channel])
            });
        }
    }
    let sums = Rgba32FImage::from_fn(CELLS as u32, CELLS as u32, |x, y| {
        Rgba(sums[y as usize * CELLS + x as usize].map(|sum| sum as f32))
    });
    let blurred = imageproc::filter::gaussian_blur_f32(&sums, sigma * CELLS as f32).into_raw();
    (0..CELLS * CELLS).map(move |cell| {
        let count = blurred[4 * cell + 3].max(f32::MIN_POSITIVE);
        Rgb(std::array::from_fn(|channel| {
            blurred[4 * cell + channel] / count
        }))
    })
}

/// The first of the two cells that a pixel lies between, and the second one's weight.
fn cell_taps(at: usize, size: usize) -> (usize, f32) {
    let position =
        ((at as f32 + 0.5) * CELLS as f32 / size as f32 - 0.5).clamp(0.0, (CELLS - 1) as f32);
    let cell = (position as usize).min(CELLS - 2);
    (cell, position - cell as f32)
}

fn blend(from: [f32; 4], to: [f32; 4], weight: f32) -> [f32; 4] {
    std::array::from_fn(|index| from[index] + (to[index] - from[index]) * weight)
}
