//! PNG, a row at a time.

use std::io::Cursor;

use image::ImageFormat;
use png::{Decoder, DecodingError, Transformations};

use super::canvas::{At, Canvas, Samples};
use super::{Capture, CaptureError, Format, raster};

pub(super) fn decode(bytes: &[u8], min_side: u32) -> Result<Capture, CaptureError> {
    let explain = |error| match error {
        DecodingError::IoError(error) => CaptureError::of_io(Format::Png, &error),
        error => CaptureError::damaged(Format::Png, error),
    };
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let frame = decoder.read_header_info().map_err(explain)?.size().into();
    super::limits::check_size(frame, 3)?;
    let mut reader = decoder.read_info().map_err(explain)?;
    let info = reader.info();
    // An animation may leave its first picture out of its frames.
    let uncounted = u32::from(info.frame_control.is_none());
    if info
        .animation_control
        .is_some_and(|animation| animation.num_frames > 1 - uncounted)
    {
        return Err(CaptureError::SeveralPictures("frames"));
    }
    if info.interlaced {
        return raster::decode(bytes, Format::Png, ImageFormat::Png, min_side, 0);
    }
    let exif = info.exif_metadata.as_deref().map(Vec::from);
    let (colour, depth) = reader.output_color_type();
    let mut canvas = Canvas::new(
        frame,
        Samples::plain(colour.samples(), depth as u32),
        min_side,
    )?;
    let mut rows = 0..frame[1] as usize;
    while let Some((row, y)) = reader.next_row().map_err(explain)?.zip(rows.next()) {
        canvas.add_stored(At::row(y), row.data(), u16::from_be_bytes);
    }
    Ok(canvas.finish().with_exif(exif))
}
