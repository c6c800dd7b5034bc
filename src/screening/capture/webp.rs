//! WebP. It has no checksum and no end marker, so its chunks are checked before it is decoded.

use std::borrow::Cow;

use image::ImageFormat;

use super::{Capture, CaptureError, Format, raster, unwritten};

const RIFF_HEADER: usize = 12;
const MOST_CHUNKS: usize = 64;

pub(super) fn decode(bytes: &[u8], min_side: u32) -> Result<Capture, CaptureError> {
    let (end, mut at, mut chunks) = (chunk(bytes, 0)?.1.len() + 8, RIFF_HEADER, Vec::new());
    while at < end && chunks.len() < MOST_CHUNKS {
        let (name, content) = chunk(bytes, at)?;
        chunks.push((name, content));
        at += 8 + content.len().next_multiple_of(2);
    }
    let named = |wanted: &'static [u8]| {
        chunks
            .iter()
            .filter(move |chunk| chunk.0 == wanted)
            .map(|chunk| chunk.1)
    };
    named(b"VP8 ").try_for_each(|lossy| unwritten::check_compressed(lossy, Format::WebP))?;
    let (frames, lossless) = (named(b"ANMF").count(), named(b"VP8L").next());
    if frames > 1 {
        return Err(CaptureError::SeveralPictures("frames"));
    }
    // Unless its header claims alpha, a lossless picture is decoded to RGBA and then copied whole.
    let mut bytes = Cow::Borrowed(bytes);
    if lossless.is_some() {
        let flags = if bytes[RIFF_HEADER..].starts_with(b"VP8X") {
            20
        } else {
            24
        };
        bytes
            .to_mut()
            .get_mut(flags)
            .into_iter()
            .for_each(|flags| *flags |= 0x10);
    }
    // Separate alpha is decoded as a picture of its own, and an animation onto a canvas.
    let scratch = 2 + 5 * u8::from(named(b"ALPH").count() > 0) + 9 * frames as u8;
    let capture = raster::decode(&bytes, Format::WebP, ImageFormat::WebP, min_side, scratch)?;
    if lossless.is_some_and(|data| data.ends_with(&[0; 512])) {
        unwritten::check_ends_in_border(&capture.pixels, Format::WebP)?;
    }
    Ok(capture)
}

/// The name and content of the chunk that begins `at`.
fn chunk(bytes: &[u8], at: usize) -> Result<(&[u8], &[u8]), CaptureError> {
    let read = || {
        let (name, rest) = bytes.get(at..)?.split_at_checked(4)?;
        let (length, rest) = rest.split_first_chunk()?;
        Some((name, rest.get(..u32::from_le_bytes(*length) as usize)?))
    };
    read().ok_or(CaptureError::Truncated(Format::WebP))
}
