//! JPEG 2000, of which only the coarser resolutions are decoded.

use hayro_jpeg2000::{ColorSpace, DecodeSettings, DecoderContext, Image};

use super::canvas::{At, Canvas, Samples};
use super::{Capture, CaptureError, Format, limits, unwritten};

const CODESTREAM: &[u8] = b"\xFF\x4F\xFF\x51";
const END: &[u8] = b"\xFF\xD9";
/// The decoder keeps each sample as a float, and about twice that again while it transforms one.
const SAMPLE_BYTES: u32 = 8;

pub(super) fn decode(bytes: &[u8], min_side: u32) -> Result<Capture, CaptureError> {
    let damaged = |cause| CaptureError::damaged(Format::Jpeg2000, cause);
    // Otherwise the decoder makes what it can of a cut file.
    let settings = DecodeSettings {
        strict: true,
        ..DecodeSettings::default()
    };
    let (start, end) = (
        memchr::memmem::find(bytes, CODESTREAM),
        memchr::memmem::rfind(bytes, END),
    );
    let stream = start
        .zip(end)
        .and_then(|(start, end)| bytes.get(start..end));
    unwritten::check_compressed(
        stream.ok_or(CaptureError::Truncated(Format::Jpeg2000))?,
        Format::Jpeg2000,
    )?;

    let whole = Image::new(bytes, &settings).map_err(damaged)?;
    let frame = [whole.width(), whole.height()];
    let count = u32::from(whole.color_space().num_channels()) + u32::from(whole.has_alpha());
    if count > 4
        || matches!(
            whole.color_space(),
            ColorSpace::CMYK | ColorSpace::Unknown { .. }
        )
    {
        return Err(CaptureError::unsupported(
            Format::Jpeg2000,
            "its colours are not RGB",
        ));
    }
    limits::check_size(frame, count)?;
    let wanted = limits::reduction(frame, min_side, count * SAMPLE_BYTES / 2);
    let target_resolution = Some(frame.map(|side| (side / wanted).max(1)).into());
    let coarse = Image::new(
        bytes,
        &DecodeSettings {
            target_resolution,
            ..settings
        },
    )
    .map_err(damaged)?;
    // A file may have fewer resolutions than were asked for.
    let [width, height] = [coarse.width(), coarse.height()];
    let needed = u64::from(width * height) * u64::from(count * SAMPLE_BYTES);
    let _turn = limits::reserve(frame, needed + bytes.len() as u64)?;

    let mut context = DecoderContext::default();
    let decoded = coarse.decode(&mut context).map_err(damaged)?;
    let planes = decoded.components();
    let bits = u32::from(planes[0].bit_depth());
    let samples = Samples::plain(planes.len().min(4), bits.min(16));
    let (scale, full) = (
        0.5f32.powi(bits.saturating_sub(16) as i32),
        2f32.powi(samples.bits as i32) - 1.0,
    );
    let mut canvas = Canvas::new([width, height], samples, min_side)?;
    for (index, plane) in planes.iter().enumerate().take(4) {
        for (y, row) in (0..height as usize).zip(plane.samples().chunks(width as usize)) {
            let row = row
                .iter()
                .map(|sample| (sample * scale + 0.5).min(full) as u16);
            canvas.add(
                At {
                    x: 0,
                    y,
                    plane: Some(index),
                },
                row,
            );
        }
    }
    let reduced = canvas.finish();
    let skipped = frame[0].div_ceil(width).next_power_of_two();
    Ok(Capture::anonymous(
        reduced.pixels,
        skipped * reduced.reduction,
        frame,
    ))
}
