//! Windows bitmaps. Those of 24 and 32 bits, which cameras write, are read in place.

use image::ImageFormat;

use super::canvas::{At, Canvas, Samples};
use super::{Capture, CaptureError, Format, raster, unwritten};

const UNCOMPRESSED: u32 = 0;
const BIT_FIELDS: u32 = 3;
const BGR_MASKS: [u32; 3] = [0xFF_0000, 0xFF00, 0xFF];

pub(super) fn decode(bytes: &[u8], min_side: u32) -> Result<Capture, CaptureError> {
    let field = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let [
        start,
        header,
        width,
        height,
        planes_and_bits,
        compression,
        masks @ ..,
        alpha_mask,
    ] = [10, 14, 18, 22, 26, 30, 54, 58, 62, 66].map(|at| field(at).unwrap_or_default());
    let count = match (header, planes_and_bits >> 16, compression) {
        (40.., 24, UNCOMPRESSED) => 3,
        (40.., 32, UNCOMPRESSED) => 4,
        (40.., 32, BIT_FIELDS) if masks == BGR_MASKS => 4,
        _ => {
            let capture = raster::decode(bytes, Format::Bmp, ImageFormat::Bmp, min_side, 0)?;
            return unwritten::check(&capture.pixels, Format::Bmp).and(Ok(capture));
        }
    };
    let has_alpha = compression == BIT_FIELDS && header >= 56 && alpha_mask == 0xFF00_0000;
    // Rows run from the bottom unless the height is negative.
    let (is_top_down, height) = (
        height.cast_signed() < 0,
        height.cast_signed().unsigned_abs(),
    );
    let samples = Samples {
        has_alpha,
        ..Samples::plain(count, 8)
    };
    let mut canvas = Canvas::new([width, height], samples, min_side)?;
    let (length, height) = (width as usize * count, height as usize);
    let mut stored =
        (bytes.get(start as usize..).unwrap_or_default()).chunks(length.next_multiple_of(4));
    let mut row = vec![0; length];
    for index in 0..height {
        let next = stored.next().and_then(|next| next.get(..length));
        row.copy_from_slice(next.ok_or(CaptureError::Truncated(Format::Bmp))?);
        row.chunks_exact_mut(count)
            .for_each(|pixel| pixel.swap(0, 2));
        canvas.add_bytes(
            At::row(if is_top_down {
                index
            } else {
                height - 1 - index
            }),
            &row,
        );
    }
    let capture = canvas.finish();
    unwritten::check(&capture.pixels, Format::Bmp).and(Ok(capture))
}
