//! Takes a photograph again with a worse exposure or focus, but not so that its disease is lost.
//!
//! Saturation and shadow act before preprocessing, so the trainer cannot imitate them.

use fastrand::Rng;
use image::RgbImage;

use super::paint::{
    add_noise, any_angle, between, blur, one_side, paint, restore_border, shade, veil,
    without_border,
};

/// The perturbed picture, and whether a grader would surely still accept it.
pub(super) fn perturb(photograph: &RgbImage, rng: &mut Rng) -> (RgbImage, bool) {
    let mut picture = without_border(photograph);
    let side = one_side(any_angle(rng), between(rng, 0.0, 0.35), rng);
    let strength = rng.f32();
    let mut exposure = between(rng, 0.6, 1.2);
    match rng.u8(0..5) {
        0 => picture = blur(&picture, 0.001 + 0.003 * strength),
        1 => shade(&mut picture, &side, 0.2 + 0.5 * strength),
        2 => veil(&mut picture, &side, 0.1 + 0.4 * strength, rng),
        _ => exposure = 1.0 + 0.7 * strength,
    }
    let gamma = between(rng, 0.8, 1.25);
    let curves = [(); 3].map(|()| {
        let gain = 128.0 * exposure * between(rng, 0.85, 1.15);
        std::array::from_fn::<_, 256, _>(|level| gain * (level as f32 / 128.0).powf(gamma))
    });
    paint(&mut picture, |_, level, channel| {
        curves[channel][level as usize]
    });
    add_noise(&mut picture, rng);
    restore_border(&mut picture, photograph);
    (picture, strength < 0.4)
}
