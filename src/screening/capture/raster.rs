//! Whatever must be decoded whole before it can be reduced: WebP, and unusual PNG and BMP.

use std::io::Cursor;

use image::{ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::canvas::{At, Canvas, Samples};
use super::{Capture, CaptureError, Format, limits};

/// The decoder needs `scratch` bytes for each pixel beside the picture itself.
pub(super) fn decode(
    bytes: &[u8],
    format: Format,
    codec: ImageFormat,
    min_side: u32,
    scratch: u8,
) -> Result<Capture, CaptureError> {
    let explain = |error| match error {
        ImageError::IoError(error) => CaptureError::of_io(format, &error),
        ImageError::Unsupported(_) | ImageError::Limits(_) => {
            CaptureError::unsupported(format, error)
        }
        _ => CaptureError::damaged(format, error),
    };
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), codec)
        .into_decoder()
        .map_err(explain)?;
    let (frame, colour) = (decoder.dimensions().into(), decoder.color_type());
    let (count, pixel_bytes) = (colour.channel_count(), colour.bytes_per_pixel());
    let samples = Samples::plain(count.into(), (8 * pixel_bytes / count).into());
    let mut canvas = Canvas::new(frame, samples, min_side)?;
    let needed = u64::from(frame[0] * frame[1]) * u64::from(pixel_bytes + scratch);
    let _turn = limits::reserve(frame, needed + bytes.len() as u64)?;

    let exif = decoder.exif_metadata().map_err(explain)?;
    let mut whole = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut whole).map_err(explain)?;
    for (y, row) in whole.chunks(whole.len() / frame[1] as usize).enumerate() {
        canvas.add_stored(At::row(y), row, u16::from_ne_bytes);
    }
    drop(whole);
    Ok(canvas.finish().with_exif(exif))
}
