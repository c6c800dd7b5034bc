//! Tells RGB from YBR by the samples themselves, since DICOM files often mislabel them.
//!
//! A fundus photograph's border is black: (0, 0, 0) in RGB, and (0, 128, 128) in YBR. No retina
//! has the one in the other's colours.

use image::RgbImage;

/// The share of a picture from which a colour counts as its border.
const BORDER: f32 = 0.03;

/// Converts samples that are YBR to RGB. The label decides only where the picture does not.
pub(super) fn settle(picture: &mut RgbImage, is_labelled_ybr: bool) {
    let is_ybr = if share(picture, |samples| is_near(samples, [12, 128, 128])) > BORDER {
        true
    } else if share(picture, |samples| is_near(samples, [4, 4, 4])) > BORDER {
        false
    } else {
        let as_rgb = share(picture, |samples| is_retinal(samples.map(f32::from)));
        let as_ybr = share(picture, |samples| is_retinal(to_rgb(samples)));
        if (as_ybr - as_rgb).abs() > 0.7 {
            as_ybr > as_rgb
        } else {
            is_labelled_ybr
        }
    };
    if is_ybr {
        for pixel in picture.pixels_mut() {
            pixel.0 = to_rgb(pixel.0).map(|level| (level + 0.5) as u8);
        }
    }
}

/// Whether RGB was converted as if it were YBR, which turns black green and a retina teal.
pub(super) fn is_converted_wrongly(picture: &RgbImage) -> bool {
    share(picture, |rgb| is_near(rgb, [0, 135, 0])) > BORDER
        || share(picture, |[red, green, _]| red < green / 2 && green > 100) > 0.7
}

fn share(picture: &RgbImage, holds: impl Fn([u8; 3]) -> bool) -> f32 {
    let some = picture.as_chunks().0.iter().step_by(13);
    some.clone().filter(|&&pixel| holds(pixel)).count() as f32 / some.len() as f32
}

fn is_near(samples: [u8; 3], colour: [u8; 3]) -> bool {
    (0..3).all(|index| samples[index].abs_diff(colour[index]) <= 12)
}

/// Grey or reddish, and a colour that exists.
fn is_retinal([red, green, blue]: [f32; 3]) -> bool {
    const SLACK: f32 = 12.0;
    let exists = [red, green, blue]
        .iter()
        .all(|level| (-SLACK..255.0 + SLACK).contains(level));
    exists && red + SLACK >= green && green + SLACK >= blue
}

fn to_rgb(samples: [u8; 3]) -> [f32; 3] {
    let [luma, blue, red] = samples.map(f32::from);
    let (blue, red) = (blue - 128.0, red - 128.0);
    [
        luma + 1.402 * red,
        luma - 0.344_136 * blue - 0.714_136 * red,
        luma + 1.772 * blue,
    ]
}
