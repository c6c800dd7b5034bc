//! What every change to a photograph is made of. Places and lengths are shares of the side.

use std::f32::consts::TAU;

use fastrand::Rng;
use fovea_screening::preprocess::resize;
use image::{Rgb, RgbImage};

/// Spreads the field's colour over its border, so that no black is smeared into the rim.
pub fn without_border(photograph: &RgbImage) -> RgbImage {
    let mask = imageproc::map::map_pixels(photograph, |pixel| {
        Rgb([if pixel.0 == [0; 3] { 0 } else { u8::MAX }; 3])
    });
    let (colours, weights) = (blur(photograph, 0.04), blur(&mask, 0.04));
    let levels = photograph
        .iter()
        .zip(mask.iter())
        .zip(colours.iter().zip(weights.iter()));
    let mut filled = photograph.clone();
    for (target, ((&level, &inside), (&colour, &weight))) in filled.iter_mut().zip(levels) {
        *target = if inside > 0 {
            level
        } else {
            (255.0 * f32::from(colour) / f32::from(weight.max(1))) as u8
        };
    }
    filled
}

pub(super) fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * rng.f32()
}

/// Changes each level, given its place as shares of the side and its channel.
pub fn paint(picture: &mut RgbImage, mut change: impl FnMut([f32; 2], f32, usize) -> f32) {
    let side = picture.width() as f32;
    for (x, y, pixel) in picture.enumerate_pixels_mut() {
        let at = [x as f32 / side, y as f32 / side];
        pixel.0 =
            std::array::from_fn(|channel| (change(at, pixel[channel].into(), channel) + 0.5) as u8);
    }
}

/// A Gaussian blur whose standard deviation is a share of the side.
pub fn blur(picture: &RgbImage, sigma: f32) -> RgbImage {
    const SIGMA_WHEN_REDUCED: f32 = 2.0;
    let (width, height) = picture.dimensions();
    let side = ((SIGMA_WHEN_REDUCED / sigma) as u32).min(width);
    let blurred =
        imageproc::filter::gaussian_blur_f32(&resize(picture, side, side), sigma * side as f32);
    resize(&blurred, width, height)
}

/// Puts back the black around the field, which stays sharp whatever the eye does.
pub fn restore_border(picture: &mut RgbImage, photograph: &RgbImage) {
    let pixels = picture.pixels_mut().zip(photograph.pixels());
    pixels
        .filter(|(_, was)| was.0 == [0; 3])
        .for_each(|(now, was)| *now = *was);
}

/// The sensor adds its noise after the optics, so blur must not be told by its absence.
pub(super) fn add_noise(picture: &mut RgbImage, rng: &mut Rng) {
    let noise = between(rng, 0.0, 2.0).powi(2);
    paint(picture, |_, level, _| {
        level + noise * between(rng, -1.0, 1.0)
    });
}

/// How fully a fault covers each place, from 0 to 1.
pub(super) type Reach = Box<dyn Fn([f32; 2]) -> f32>;

pub(super) fn any_angle(rng: &mut Rng) -> f32 {
    between(rng, 0.0, TAU)
}

/// Covers the side that `angle` points to, from `edge` beyond the middle.
pub(super) fn one_side(angle: f32, edge: f32, rng: &mut Rng) -> Reach {
    let (sin, cos) = angle.sin_cos();
    let softness = between(rng, 0.12, 0.55).powi(2);
    Box::new(move |[x, y]| ease(((x - 0.5) * cos + (y - 0.5) * sin - edge) / softness))
}

pub(super) fn around([centre_x, centre_y]: [f32; 2], radius: f32, rng: &mut Rng) -> Reach {
    let softness = radius * between(rng, 0.4, 1.0);
    Box::new(move |[x, y]| ease((radius - (x - centre_x).hypot(y - centre_y)) / softness))
}

pub(super) fn shade(picture: &mut RgbImage, reach: &Reach, depth: f32) {
    paint(picture, |at, level, _| level * (1.0 - depth * reach(at)));
}

/// Mixes in a pale light, as haze or a reflection of the flash does.
pub(super) fn veil(picture: &mut RgbImage, reach: &Reach, depth: f32, rng: &mut Rng) {
    let glare = [(); 3].map(|()| between(rng, 170.0, 255.0));
    paint(picture, |at, level, channel| {
        level + (glare[channel] - level) * depth * reach(at)
    });
}

/// Rises smoothly from 0 at -0.5 to 1 at 0.5.
fn ease(along: f32) -> f32 {
    let t = (along + 0.5).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
