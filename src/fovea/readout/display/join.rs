//! Several phrases as one line, though some may be pictures.

use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use fovea_board::display::{Frame, Shape};
use image::{GrayImage, imageops};

use super::text::{Align, Wording, draw_phrase};

/// The height at which pictures and text are set side by side.
const HEIGHT: u32 = 44;
const SPACE: u32 = 12;

pub(super) fn join(mut pieces: Vec<Wording>) -> Wording {
    if pieces.len() == 1 {
        return pieces.swap_remove(0);
    }
    let texts = Vec::from_iter(pieces.iter().map(|piece| piece.text.as_str()));
    let has_picture = pieces.iter().any(|piece| piece.ink.is_some());
    Wording {
        text: texts.join(" ").replace(" :", ":"),
        ink: has_picture.then(|| side_by_side(&pieces)),
    }
}

fn side_by_side(pieces: &[Wording]) -> GrayImage {
    let inks = Vec::from_iter(pieces.iter().map(ink_of));
    let width: u32 = inks.iter().map(|ink| ink.width() + SPACE).sum();
    let (mut line, mut left) = (GrayImage::new(width - SPACE, HEIGHT), 0);
    for ink in &inks {
        imageops::replace(&mut line, ink, left.into(), 0);
        left += ink.width() + SPACE;
    }
    line
}

fn ink_of(piece: &Wording) -> GrayImage {
    let mut frame = Frame::new(Shape::colour(16 * HEIGHT, HEIGHT));
    // Scripts that need pictures reach above and below their letters, so figures are made lower.
    let margin = if piece.ink.is_some() { 0 } else { -5 };
    let area = frame.bounding_box().offset(margin);
    draw_phrase(&mut frame, piece, area, Align::Left, Rgb888::WHITE);
    let inked = frame
        .image
        .enumerate_pixels()
        .filter(|(.., pixel)| pixel[1] > 0);
    let (first, last) = inked.fold((u32::MAX, 0), |(first, last), (x, ..)| {
        (first.min(x), last.max(x))
    });
    let first = first.min(last);
    GrayImage::from_fn(last + 1 - first, HEIGHT, |x, y| {
        [frame.image.get_pixel(first + x, y)[1]].into()
    })
}
