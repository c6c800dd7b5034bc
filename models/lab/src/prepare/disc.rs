//! Labels the optic disc where a plain search is sure of it: bright, and crossed by vessels.
//!
//! No data set marks the disc. These labels teach the network to see it in harder photographs too.

use fovea::preprocess::{Fundus, Preprocessing, Step, resize};
use image::{ImageBuffer, Luma};
use imageproc::filter::gaussian_blur_f32;

const SIZE: u32 = 128;
/// A disc's radius at [`SIZE`], roughly.
const RADIUS: f32 = 9.0;
/// How far the best place must beat every other, in standard deviations.
const MARGIN: f32 = 1.6;

/// The disc's centre, as shares of the side.
pub(super) fn find(fundus: &Fundus) -> Option<[f32; 2]> {
    let steps = vec![
        Step::CropField {
            size: fundus.photograph.width(),
        },
        Step::Flatten {
            sigma: 0.08,
            gain: 80.0,
        },
    ];
    let flat = resize(
        &Preprocessing::try_from(steps).ok()?.apply(fundus),
        SIZE,
        SIZE,
    );
    let level =
        |x: u32, y: u32, channel: usize| f32::from(flat.get_pixel(x.min(SIZE - 1), y)[channel]);
    let spans = fundus.outline.shrunk(0.95).spans(SIZE);
    let places: Vec<_> = (0..)
        .zip(&spans)
        .flat_map(|(y, span)| span.clone().map(move |x| (x as u32, y)))
        .collect();

    let standardised = |sigma: f32, measure: &dyn Fn(u32, u32) -> f32| {
        let mut map = ImageBuffer::new(SIZE, SIZE);
        places
            .iter()
            .for_each(|&(x, y)| map.put_pixel(x, y, Luma([measure(x, y)])));
        let map = gaussian_blur_f32(&map, sigma);
        let values: Vec<f32> = places
            .iter()
            .map(|&(x, y)| map.get_pixel(x, y)[0])
            .collect();
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        let spread = (values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f32>()
            / values.len() as f32)
            .sqrt();
        values
            .into_iter()
            .map(move |value| (value - mean) / spread.max(f32::MIN_POSITIVE))
    };
    let brightness = standardised(0.45 * RADIUS, &|x, y| {
        level(x, y, 0) + level(x, y, 1) - 256.0
    });
    // Vessels leave the disc upward and downward, as thin dark lines.
    let vessels = standardised(0.7 * RADIUS, &|x, y| {
        (level(x.saturating_sub(2), y, 1).min(level(x + 2, y, 1)) - level(x, y, 1)).max(0.0)
    });
    let scores: Vec<_> = brightness
        .zip(vessels)
        .map(|(bright, crossed)| bright + crossed)
        .zip(&places)
        .collect();

    let &(best, &(x, y)) = scores.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let is_elsewhere = |other: &(u32, u32)| {
        (other.0 as f32 - x as f32).hypot(other.1 as f32 - y as f32) > 2.0 * RADIUS
    };
    let has_rival = scores
        .iter()
        .any(|&(score, place)| is_elsewhere(place) && score > best - MARGIN);
    (!has_rival).then(|| [x, y].map(|along| (along as f32 + 0.5) / SIZE as f32))
}
