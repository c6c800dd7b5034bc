//! Makes a photograph unreadable, in the ways that a handheld camera does.

use fastrand::Rng;
use fovea_screening::model::Signal;
use image::RgbImage;

use super::landmarks::Landmarks;
use super::paint::{
    add_noise, any_angle, around, between, blur, one_side, paint, restore_border, shade, veil,
    without_border,
};

/// The degraded picture, and the signal that it is known to fail.
pub(super) fn degrade(
    photograph: &RgbImage,
    landmarks: Option<Landmarks>,
    rng: &mut Rng,
) -> (RgbImage, (Signal, bool)) {
    let keeps_border = rng.u8(0..5) > 0;
    let mut picture = if keeps_border {
        without_border(photograph)
    } else {
        photograph.clone()
    };
    let mut label = (Signal::Unclear, true);
    let middle = [(); 2].map(|()| between(rng, 0.4, 0.6));
    let axis = landmarks.and_then(|found| Some((found.disc, found.fovea?)));
    match (rng.u8(0..14), axis) {
        // A small pupil shades the macula, and leaves the disc readable.
        (0 | 1, Some((_, fovea))) => {
            let reach = around(fovea, between(rng, 0.12, 0.25), rng);
            shade(&mut picture, &reach, between(rng, 0.75, 1.0));
            label = (Signal::Macula, false);
        }
        // The iris shades the macula's outer side.
        (2 | 3, Some((disc, fovea))) => {
            let angle = (fovea[1] - disc[1]).atan2(fovea[0] - disc[0]) + between(rng, -0.5, 0.5);
            let reach = one_side(angle, between(rng, 0.0, 0.2), rng);
            shade(&mut picture, &reach, between(rng, 0.7, 1.0));
        }
        // The iris or the eyelid shades any side.
        (0..=4, _) => {
            let reach = one_side(any_angle(rng), between(rng, -0.25, 0.1), rng);
            shade(&mut picture, &reach, between(rng, 0.85, 1.0));
        }
        (5, _) => {
            let reach = around(middle, between(rng, 0.3, 0.45), rng);
            picture = blur(&picture, between(rng, 0.002, 0.005));
            shade(&mut picture, &reach, 0.97);
        }
        // Out of focus, most often only just too far.
        (6..=8, _) => picture = blur(&picture, 0.0045 * 6_f32.powf(rng.f32().powi(2))),
        (9, _) => picture = shake(&picture, rng),
        // The flash reflects from the cornea.
        (10 | 11, _) => {
            let reach = if rng.bool() {
                one_side(any_angle(rng), between(rng, -0.25, 0.1), rng)
            } else {
                around(middle, between(rng, 0.18, 0.45), rng)
            };
            veil(&mut picture, &reach, between(rng, 0.85, 1.0), rng);
        }
        // So much light that green, which carries the lesions, saturates.
        (12, _) => {
            let lit = photograph.pixels().filter(|pixel| pixel.0 != [0; 3]);
            let (sum, count) = lit.fold((1.0, 0.0), |(sum, count), pixel| {
                (sum + f32::from(pixel[1]), count + 1.0)
            });
            let gain = between(rng, 215.0, 290.0) * count / sum;
            paint(&mut picture, |_, level, _| level * gain);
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
    add_noise(&mut picture, rng);
    if keeps_border {
        restore_border(&mut picture, photograph);
    }
    (picture, label)
}

fn shake(picture: &RgbImage, rng: &mut Rng) -> RgbImage {
    const STEPS: u8 = 12;
    let (length, angle) = (between(rng, 0.025, 0.12), any_angle(rng));
    let soft = blur(picture, length / 20.0);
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
