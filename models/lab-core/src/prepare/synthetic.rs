//! Draws pictures of what a camera sees when it misses the retina: walls, clutter, an outer eye.

use fastrand::Rng;
use image::{Rgb, RgbImage};
use imageproc::drawing::{draw_filled_ellipse_mut, draw_filled_rect_mut, draw_line_segment_mut};
use imageproc::rect::Rect;

use super::paint::{between, blur, paint};

pub(super) fn draw(size: u32, rng: &mut Rng) -> RgbImage {
    // Mostly the colours of skin and retina, so that colour alone cannot give the answer.
    let is_warm = rng.u8(0..3) > 0;
    let mut picture = RgbImage::from_pixel(size, size, colour(is_warm, rng));
    match rng.u8(0..4) {
        0 => scatter(&mut picture, rng.u32(0..6), is_warm, rng),
        1 => outer_eye(&mut picture, rng),
        _ => scatter(&mut picture, rng.u32(20..1500), is_warm, rng),
    }
    picture = blur(&picture, between(rng, 0.03, 0.09).powi(2));
    for cells in [3, 12, 48, 160] {
        mottle(&mut picture, cells, between(rng, 0.0, 0.6).powi(2), rng);
    }
    let radius = if rng.u8(0..3) > 0 {
        between(rng, 0.48, 0.58)
    } else {
        1.0
    };
    paint(&mut picture, |[x, y], level, _| {
        if (x - 0.5).hypot(y - 0.5) < radius {
            level
        } else {
            0.0
        }
    });
    picture
}

fn colour(is_warm: bool, rng: &mut Rng) -> Rgb<u8> {
    let red = between(rng, 50.0, 255.0);
    let green = red * between(rng, 0.3, 0.9);
    let warm = [red, green, green * between(rng, 0.1, 1.0)].map(|level| level as u8);
    Rgb(if is_warm {
        warm
    } else {
        [(); 3].map(|()| rng.u8(..))
    })
}

/// Overlapping shapes, many small and few large, have the statistics of everyday scenes.
fn scatter(picture: &mut RgbImage, shapes: u32, is_warm: bool, rng: &mut Rng) {
    let side = picture.width() as f32;
    for _ in 0..shapes {
        let [x, y] = [(); 2].map(|()| between(rng, 0.0, side));
        let scale = side * (0.4 / (1.0 + between(rng, 0.0, shapes as f32).sqrt()));
        let [across, down] = [(); 2].map(|()| 1.0 + scale * between(rng, 0.2, 1.5));
        let colour = colour(is_warm, rng);
        match rng.u8(0..5) {
            0 => draw_line_segment_mut(
                picture,
                (x, y),
                (x + 4.0 * across, y + between(rng, -4.0, 4.0) * down),
                colour,
            ),
            1 => draw_filled_rect_mut(
                picture,
                Rect::at(x as i32, y as i32).of_size(across as u32, down as u32),
                colour,
            ),
            _ => draw_filled_ellipse_mut(
                picture,
                (x as i32, y as i32),
                across as i32,
                down as i32,
                colour,
            ),
        }
    }
}

fn outer_eye(picture: &mut RgbImage, rng: &mut Rng) {
    let side = picture.width() as f32;
    let [x, y] = [(); 2].map(|()| side * between(rng, 0.35, 0.65));
    let iris = side * between(rng, 0.1, 0.4);
    let pupil = iris * between(rng, 0.2, 0.7);
    let white = Rgb([rng.u8(190..), rng.u8(170..230), rng.u8(150..220)]);
    let reflex = if rng.bool() {
        colour(true, rng)
    } else {
        Rgb([rng.u8(..30); 3])
    };
    let parts = [
        (2.2 * iris, iris, white),
        (iris, iris, colour(rng.bool(), rng)),
        (pupil, pupil, reflex),
        (0.1 * iris, 0.1 * iris, white),
    ];
    for (across, down, colour) in parts {
        draw_filled_ellipse_mut(
            picture,
            (x as i32, y as i32),
            across as i32,
            down as i32,
            colour,
        );
    }
    for _ in 0..rng.u32(20..200) {
        let along = between(rng, -1.0, 1.0);
        let root = (
            x + 2.2 * iris * along,
            y - iris * (1.0 - along * along).sqrt(),
        );
        let tip = (
            root.0 + iris * (0.4 * along + between(rng, -0.1, 0.1)),
            root.1 - iris * between(rng, 0.2, 0.6),
        );
        draw_line_segment_mut(picture, root, tip, Rgb([20, 12, 10]));
    }
}

/// Varies the light smoothly over a grid of `cells` a side.
fn mottle(picture: &mut RgbImage, cells: u32, depth: f32, rng: &mut Rng) {
    let coarse = RgbImage::from_fn(cells, cells, |_, _| Rgb([rng.u8(..); 3]));
    let smooth = fovea_screening::preprocess::resize(&coarse, picture.width(), picture.height());
    for (level, &light) in picture.iter_mut().zip(smooth.iter()) {
        *level = (f32::from(*level) * (1.0 + depth * (f32::from(light) / 128.0 - 1.0))) as u8;
    }
}
