//! Makes a photograph unreadable, in the ways that a handheld camera does.

use std::f32::consts::TAU;

use fastrand::Rng;
use fovea::preprocess::resize;
use image::{Rgb, RgbImage};

pub(super) fn spoil(photograph: &RgbImage, rng: &mut Rng) -> RgbImage {
    // The camera's field stop stays sharp when only the eye is out of focus.
    let keeps_border = rng.u8(0..5) > 0;
    let mut picture = if keeps_border {
        without_border(photograph)
    } else {
        photograph.clone()
    };
    match rng.u8(0..7) {
        // Out of focus.
        0 | 1 => picture = blur(&picture, between(rng, 0.008, 0.03)),
        2 => picture = shake(&picture, rng),
        // The iris or the eyelid shades one side.
        3 => {
            let (reach, depth) = (one_side(rng), between(rng, 0.9, 1.0));
            paint(&mut picture, |at, level, _| {
                level * (1.0 - depth * reach(at))
            });
        }
        // A small pupil shades the middle.
        4 => {
            let reach = middle(rng);
            picture = blur(&picture, between(rng, 0.002, 0.005));
            paint(&mut picture, |at, level, _| {
                level * (1.0 - 0.97 * reach(at))
            });
        }
        // The flash reflects from the cornea.
        5 => {
            let reach: Reach = if rng.bool() {
                one_side(rng)
            } else {
                middle(rng)
            };
            let glare = [(); 3].map(|()| between(rng, 170.0, 255.0));
            paint(&mut picture, |at, level, channel| {
                level + (glare[channel] - level) * reach(at)
            });
        }
        // Too little light, and so mostly noise.
        _ => {
            let gain = between(rng, 0.08, 0.2);
            picture = blur(&picture, between(rng, 0.003, 0.007));
            paint(&mut picture, |_, level, _| {
                level * gain + between(rng, -6.0, 6.0)
            });
        }
    }
    // The sensor adds its noise after the optics, so blur must not be told by its absence.
    let noise = between(rng, 0.0, 4.0);
    paint(&mut picture, |_, level, _| {
        level + noise * between(rng, -1.0, 1.0)
    });
    if keeps_border {
        picture
            .pixels_mut()
            .zip(photograph.pixels())
            .filter(|(_, was)| was.0 == [0; 3])
            .for_each(|(now, was)| *now = *was);
    }
    picture
}

/// Spreads the field's colour over its border, so that no black is smeared into the rim.
fn without_border(photograph: &RgbImage) -> RgbImage {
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
pub(super) fn paint(picture: &mut RgbImage, mut change: impl FnMut([f32; 2], f32, usize) -> f32) {
    let side = picture.width() as f32;
    for (x, y, pixel) in picture.enumerate_pixels_mut() {
        let at = [x as f32 / side, y as f32 / side];
        pixel.0 =
            std::array::from_fn(|channel| (change(at, pixel[channel].into(), channel) + 0.5) as u8);
    }
}

/// A Gaussian blur whose standard deviation is a share of the side.
pub(super) fn blur(picture: &RgbImage, sigma: f32) -> RgbImage {
    const SIGMA_WHEN_REDUCED: f32 = 2.0;
    let (width, height) = picture.dimensions();
    let side = ((SIGMA_WHEN_REDUCED / sigma) as u32).min(width);
    let blurred =
        imageproc::filter::gaussian_blur_f32(&resize(picture, side, side), sigma * side as f32);
    resize(&blurred, width, height)
}

fn shake(picture: &RgbImage, rng: &mut Rng) -> RgbImage {
    const STEPS: u8 = 12;
    let (length, angle) = (between(rng, 0.05, 0.12), between(rng, 0.0, TAU));
    let soft = blur(picture, 0.005);
    let last = (picture.width() - 1) as f32;
    let path: Vec<_> = (0..STEPS)
        .map(|step| length * (f32::from(step) / f32::from(STEPS) - 0.5))
        .map(|along| [along * angle.cos(), along * angle.sin()])
        .collect();
    let mut shaken = picture.clone();
    paint(&mut shaken, |[x, y], _, channel| {
        let level = |[dx, dy]: &[f32; 2]| {
            let [x, y] = [x + dx, y + dy].map(|along| (along.clamp(0.0, 1.0) * last) as u32);
            f32::from(soft.get_pixel(x, y)[channel])
        };
        path.iter().map(level).sum::<f32>() / f32::from(STEPS)
    });
    shaken
}

/// How fully a fault covers each place, from 0 to 1.
type Reach = Box<dyn Fn([f32; 2]) -> f32>;

/// Covers about half of the field or more, from any side.
fn one_side(rng: &mut Rng) -> Reach {
    let (sin, cos) = between(rng, 0.0, TAU).sin_cos();
    let (edge, softness) = (between(rng, -0.25, -0.02), between(rng, 0.02, 0.3));
    Box::new(move |[x, y]| ease(((x - 0.5) * cos + (y - 0.5) * sin - edge) / softness))
}

/// Covers the macula and well beyond it.
fn middle(rng: &mut Rng) -> Reach {
    let [centre_x, centre_y] = [(); 2].map(|()| between(rng, 0.4, 0.6));
    let (radius, softness) = (between(rng, 0.3, 0.45), between(rng, 0.15, 0.35));
    Box::new(move |[x, y]| ease((radius - (x - centre_x).hypot(y - centre_y)) / softness))
}

/// Rises smoothly from 0 at -0.5 to 1 at 0.5.
fn ease(along: f32) -> f32 {
    let t = (along + 0.5).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
