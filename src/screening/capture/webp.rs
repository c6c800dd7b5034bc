//! WebP. It has no checksum and no end marker, so its chunks are checked before it is decoded.

use std::borrow::Cow;

use image::ImageFormat;

use super::{Capture, CaptureError, Format, raster, unwritten};

const RIFF_HEADER: usize = 12;

pub(super) fn decode(bytes: &[u8], min_side: u32) -> Result<Capture, CaptureError> {
    let (mut at, mut frames, mut is_lossless) = (RIFF_HEADER, 0, false);
    let end = chunk(bytes, 0)?.1.len() + 8;
    while at < end {
        let (name, content) = chunk(bytes, at)?;
        if let b"VP8 " | b"VP8L" | b"ANMF" = name {
            unwritten::check_compressed(content, Format::WebP)?;
            (frames, is_lossless) = (frames + 1, name == b"VP8L");
        }
        at += 8 + content.len().next_multiple_of(2);
    }
    if frames > 1 {
        return Err(CaptureError::SeveralPictures("frames"));
    }
    // Unless its header claims alpha, a lossless picture is decoded to RGBA and then copied whole.
    let mut bytes = Cow::Borrowed(bytes);
    if is_lossless {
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
    raster::decode(&bytes, Format::WebP, ImageFormat::WebP, min_side, 2)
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
