//! The few ESC/POS commands that print a picture.
//!
//! Nothing is sent as text, so no printer's fonts or code pages matter and no text can be a command.

use crate::display::Frame;

/// `ESC @`.
const RESET: [u8; 2] = [0x1B, b'@'];
/// `GS v 0 0`. The width in bytes and the height in dots follow, and then the rows.
const RASTER: [u8; 4] = [0x1D, b'v', b'0', 0];
/// `ESC d 4`, which clears the tear bar of a printer with no cutter, and `GS V 66 0`.
const FEED_AND_CUT: [u8; 7] = [0x1B, b'd', 4, 0x1D, b'V', 66, 0];
/// `DLE EOT 2`, which asks why the printer is off line.
pub(super) const ASK_STATUS: [u8; 3] = [DLE, 4, 2];
const DLE: u8 = 0x10;
/// The rows in one command. Cheap printers have only a few kilobytes for them.
const BAND: usize = 24;

/// Prints the dark pixels of a frame, and cuts the paper.
pub(super) fn page(frame: &Frame) -> Vec<u8> {
    let (width, height) = frame.image.dimensions();
    let row_bytes = width.div_ceil(8);
    let byte_at = |column: u32, y| {
        let is_dot = |x| x < width && !frame.is_lit(x, y);
        (column * 8..column * 8 + 8).fold(0, |byte, x| byte << 1 | u8::from(is_dot(x)))
    };
    let mut dots: Vec<u8> = (0..height)
        .flat_map(|y| (0..row_bytes).map(move |column| byte_at(column, y)))
        .collect();
    // A printer obeys DLE EOT, DLE ENQ and DLE DC4 even within a picture. One more dot hides them.
    for at in 1..dots.len() {
        if dots[at - 1] == DLE && [0x04, 0x05, 0x14].contains(&dots[at]) {
            dots[at - 1] |= 0x08;
        }
    }
    let mut bytes = RESET.to_vec();
    for band in dots.chunks(BAND * row_bytes as usize) {
        bytes.extend(RASTER);
        bytes.extend((row_bytes as u16).to_le_bytes());
        bytes.extend(((band.len() / row_bytes as usize) as u16).to_le_bytes());
        bytes.extend(band);
    }
    bytes.extend(FEED_AND_CUT);
    bytes
}

/// Ends a page that was broken off, so that the next is not read as its dots or joined to it.
/// A zero is a blank within a picture, and is ignored outside one.
pub(super) fn end_of_broken_page(width: u32) -> Vec<u8> {
    let mut bytes = vec![0; RASTER.len() + 4 + BAND * width.div_ceil(8) as usize];
    bytes.extend(FEED_AND_CUT);
    bytes
}

/// What keeps a printer from printing, by its answer to [`ASK_STATUS`].
pub(super) fn trouble(status: u8) -> Option<&'static str> {
    // Every true answer has these four bits so.
    let is_answer = status & 0b1001_0011 == 0b0001_0010;
    let causes = [
        (0x04, "its cover is open"),
        (0x20, "it has no paper"),
        (0x40, "it reports an error"),
    ];
    let cause = causes
        .into_iter()
        .find(|(bit, _)| is_answer && status & bit != 0);
    cause.map(|(_, cause)| cause)
}

#[cfg(test)]
mod tests {
    use image::{Rgb, RgbImage};

    use super::*;

    fn frame(width: u32, rows: &[u32]) -> Frame {
        let shade =
            |x, y: u32| Rgb([255 * u8::from(rows[y as usize] >> (width - 1 - x) & 1 == 0); 3]);
        Frame {
            image: RgbImage::from_fn(width, rows.len() as u32, shade),
            has_colour: false,
            captions: Vec::new(),
        }
    }

    #[test]
    fn the_leftmost_dot_is_the_highest_bit_and_rows_are_padded() {
        assert_eq!(
            page(&frame(9, &[0b1_0000_0001, 0b0_0000_0110])),
            b"\x1B@\x1Dv0\0\x02\0\x02\0\x80\x80\x03\0\x1Bd\x04\x1DVB\0"
        );
    }

    #[test]
    fn no_picture_spells_a_real_time_command() {
        let bytes = page(&frame(16, &[0x1004, 0x1005, 0x0010, 0x1400, 0x1006]));
        assert_eq!(bytes[10..20], *b"\x18\x04\x18\x05\0\x18\x14\0\x10\x06");
    }

    #[test]
    fn only_a_true_answer_is_trouble() {
        assert_eq!(
            [0x12, 0x1A, 0x32, 0xFF].map(trouble),
            [None, None, Some("it has no paper"), None]
        );
    }
}
