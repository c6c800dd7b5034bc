//! Photographs, drawn or made from the one sample. No two have the same bytes.

use std::io::{Cursor, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use fovea::Eye;
use fovea::capture::{decode, encode_jpeg};
use image::RgbImage;
use zip::write::SimpleFileOptions;

use crate::retina::Retina;

pub const SAMPLE: &[u8] = include_bytes!("../../samples/retina.jpg");
/// A healthy left eye.
pub static LEFT: LazyLock<RgbImage> = LazyLock::new(|| decode(SAMPLE, 640).unwrap().pixels);

/// The same picture with a JPEG comment that no other file has.
pub fn unique(jpeg: &[u8]) -> Vec<u8> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    [
        &jpeg[..2],
        b"\xff\xfe\0\x06",
        &COUNT.fetch_add(1, Ordering::Relaxed).to_be_bytes(),
        &jpeg[2..],
    ]
    .concat()
}

fn recoloured(recolour: impl Fn([u8; 3]) -> [u8; 3]) -> Vec<u8> {
    let mut picture = LEFT.clone();
    picture
        .pixels_mut()
        .for_each(|pixel| pixel.0 = recolour(pixel.0));
    unique(&encode_jpeg(&picture, 90))
}

/// A healthy left eye that has not been seen before.
pub fn left() -> Vec<u8> {
    Retina::new(Eye::Left).jpeg()
}

pub fn right() -> Vec<u8> {
    Retina::new(Eye::Right).jpeg()
}

pub fn dark() -> Vec<u8> {
    recoloured(|pixel| pixel.map(|level| level / 16))
}

pub fn red_free() -> Vec<u8> {
    recoloured(|[_, green, _]| [green; 3])
}

pub fn truncated() -> Vec<u8> {
    unique(SAMPLE)[..SAMPLE.len() / 2].to_vec()
}

pub fn zip(entries: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive
            .start_file(
                *name,
                SimpleFileOptions::default().compression_level(Some(1)),
            )
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
