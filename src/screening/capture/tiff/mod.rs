//! TIFF and BigTIFF, a row at a time.
//!
//! The tiff crate reads the tags. Its own decoder needs a whole strip in memory, which is often
//! the whole picture, and takes a JPEG strip at whatever size that claims.

mod layout;
mod lzw;

use std::io::{self, Cursor, Read};

use flate2::bufread::ZlibDecoder;
use image::metadata::Orientation;
use tiff::tags::Tag;

use super::canvas::{At, Canvas};
use super::jpeg::{Components, Jpeg};
use super::packbits::PackBits;
use super::{Camera, Capture, CaptureError, Format, unwritten};
use layout::{JPEG, Layout, Tags, UNCOMPRESSED, YCBCR, explain};
use lzw::Lzw;

/// A file with more pages than this is not looked through.
const MOST_PAGES: usize = 16;

pub(super) fn decode(bytes: &[u8], min_side: u32) -> Result<Capture, CaptureError> {
    let mut tags = Tags::new(Cursor::new(bytes)).map_err(explain)?;
    // Some writers put the thumbnail first.
    if is_a_copy(&mut tags) && tags.more_images() {
        tags.next_image().map_err(explain)?;
    }
    let (layout, samples) = Layout::read(&mut tags)?;
    let names = [Tag::Make, Tag::Model].map(|tag| tags.get_tag_ascii_string(tag).ok());
    let turn = tags
        .get_tag_unsigned(Tag::Orientation)
        .ok()
        .and_then(Orientation::from_exif);
    let jpeg_tables = tags.get_tag_u8_vec(Tag::JPEGTables).unwrap_or_default();
    check_is_alone(tags, layout.frame)?;

    let mut canvas = Canvas::new(layout.frame, samples, min_side)?;
    let ([width, height], [across, down]) = (
        layout.frame.map(|side| side as usize),
        layout.chunk.map(|side| side as usize),
    );
    let mut chunks = layout.chunks.iter().map(|&(start, length)| {
        bytes
            .get(start.try_into().ok()?..)?
            .get(..length.try_into().ok()?)
    });
    for plane in 0..layout.planes[0] {
        for y in (0..height).step_by(down) {
            for x in (0..width).step_by(across) {
                let data = chunks
                    .next()
                    .flatten()
                    .ok_or(CaptureError::Truncated(Format::Tiff))?;
                let at = At {
                    x,
                    y,
                    plane: (layout.planes[0] > 1).then_some(plane),
                };
                let rows = down.min(height - y);
                match layout.compression {
                    JPEG => add_jpeg(&mut canvas, &layout, at, rows, &jpeg_tables, data)?,
                    _ => add_lossless(&mut canvas, &layout, at, rows, data)?,
                }
            }
        }
    }
    let capture = canvas.finish();
    unwritten::check(&capture.pixels, Format::Tiff)?;
    Ok(Capture {
        camera: Camera::named(names, layout.frame),
        turn: turn.unwrap_or(capture.turn),
        ..capture
    })
}

/// A further page must be a smaller copy, as a thumbnail or a pyramid's level is, or a mask.
fn check_is_alone(mut tags: Tags, frame: [u32; 2]) -> Result<(), CaptureError> {
    const THUMBNAIL_SIDE: u32 = 256;
    // ImageJ may give a whole stack one page.
    let description = tags
        .get_tag_ascii_string(Tag::ImageDescription)
        .unwrap_or_default();
    let is_stack = description.starts_with("ImageJ=")
        && description
            .lines()
            .any(|line| line.starts_with("images=") && line != "images=1");
    for _ in (0..MOST_PAGES).take_while(|_| !is_stack) {
        if !tags.more_images() {
            return Ok(());
        }
        tags.next_image().map_err(explain)?;
        let (width, height) = tags.dimensions().map_err(explain)?;
        if !is_a_copy(&mut tags) && (width.max(height) > THUMBNAIL_SIDE || width >= frame[0]) {
            break;
        }
    }
    Err(CaptureError::SeveralPictures("pages"))
}

fn is_a_copy(tags: &mut Tags) -> bool {
    const REDUCED_OR_MASK: u32 = 0b101;
    (tags.get_tag_u32(Tag::NewSubfileType)).is_ok_and(|kind| kind & REDUCED_OR_MASK != 0)
}

fn add_lossless(
    canvas: &mut Canvas,
    layout: &Layout,
    at: At,
    rows: usize,
    data: &[u8],
) -> Result<(), CaptureError> {
    let explain = |error| CaptureError::of_io(Format::Tiff, &error);
    let (mut reader, has_checksum): (Box<dyn Read>, _) = match layout.compression {
        UNCOMPRESSED => (Box::new(data), false),
        5 => (Box::new(Lzw::new(data)), false),
        8 | 32946 => (Box::new(ZlibDecoder::new(data)), true),
        32773 => (Box::new(PackBits::new(data)), false),
        other => {
            return Err(CaptureError::unsupported(
                Format::Tiff,
                format!("compression {other}"),
            ));
        }
    };
    let [count, length] = layout.row_lengths();
    let (mut samples, mut stored) = (vec![0; count], vec![0; length]);
    for y in at.y..at.y + rows {
        reader.read_exact(&mut stored).map_err(explain)?;
        layout.unpack(&mut stored, &mut samples);
        canvas.add(At { y, ..at }, samples.iter().copied());
    }
    if has_checksum {
        let rest = (layout.chunk[1] as usize - rows) * length + 1;
        io::copy(&mut reader.take(rest as u64), &mut io::sink()).map_err(explain)?;
    }
    Ok(())
}

fn add_jpeg(
    canvas: &mut Canvas,
    layout: &Layout,
    at: At,
    rows: usize,
    tables: &[u8],
    data: &[u8],
) -> Result<(), CaptureError> {
    // The shared tables are a stream of their own, whose end and the strip's start are dropped.
    let joined = tables
        .strip_suffix(b"\xFF\xD9")
        .zip(data.get(2..))
        .map(|parts| [parts.0, parts.1].concat());
    let components = if layout.photometric == YCBCR {
        Components::AsMarked
    } else {
        Components::RgbUnlessMarked
    };
    let jpeg = Jpeg::open(joined.as_deref().unwrap_or(data), components)?;
    let ([width, height], count) = (jpeg.frame, layout.planes[1]);
    let wanted = layout.chunk[0].min(layout.frame[0] - at.x as u32);
    let fits = (wanted..=layout.chunk[0]).contains(&width)
        && (rows as u32..=layout.chunk[1].next_multiple_of(16)).contains(&height);
    if !fits || !matches!(count, 1 | 3) {
        return Err(CaptureError::damaged(
            Format::Tiff,
            "a JPEG strip is not of the size that the tags give",
        ));
    }
    let mut places = at.y..at.y + rows;
    jpeg.read_rows(1, |rgb| {
        if let Some(y) = places.next() {
            canvas.add(
                At { y, ..at },
                rgb.iter().step_by(3 / count).map(|&sample| sample.into()),
            );
        }
    })
}
