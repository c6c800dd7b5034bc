//! PNG, TIFF and BMP.

use std::io::{Cursor, ErrorKind};

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage};

use super::{Camera, Capture, CaptureError, Format, limits, unwritten};

pub(super) fn decode(
    bytes: &[u8],
    format: Format,
    codec: ImageFormat,
) -> Result<Capture, CaptureError> {
    let explain = |error| match error {
        ImageError::IoError(io) if io.kind() == ErrorKind::UnexpectedEof => {
            CaptureError::Truncated(format)
        }
        ImageError::Unsupported(_) | ImageError::Limits(_) => {
            CaptureError::unsupported(format, error)
        }
        _ => CaptureError::damaged(format, error),
    };
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), codec)
        .into_decoder()
        .map_err(explain)?;
    let (width, height) = decoder.dimensions();
    let size = limits::check_size(width, height, decoder.color_type().bytes_per_pixel().into())?;
    let _turn = limits::DECODING.enter(size);
    if width == 0 || height == 0 {
        return Err(CaptureError::damaged(format, "the picture has no pixels"));
    }
    let orientation = decoder.orientation().map_err(explain)?;
    let camera = match format {
        Format::Tiff => Camera::of_tiff(bytes, [width, height]),
        _ => Camera::of_exif(decoder.exif_metadata().map_err(explain)?, [width, height]),
    };
    let picture = over_black(DynamicImage::from_decoder(decoder).map_err(explain)?);
    // PNG has checksums.
    if format != Format::Png {
        unwritten::check(&picture, format)?;
    }
    Ok(Capture::anonymous(picture, 1, camera, orientation))
}

/// Transparent pixels may hide any colour, and belong to the border.
fn over_black(picture: DynamicImage) -> RgbImage {
    if !picture.has_alpha() {
        return picture.into_rgb8();
    }
    imageproc::map::map_pixels(&picture.into_rgba8(), |pixel| {
        let [red, green, blue, alpha] = pixel.0.map(u16::from);
        Rgb([red, green, blue].map(|value| (value * alpha / 255) as u8))
    })
}
