//! JPEG, reduced in the DCT so that full-size pixels never exist.

use std::panic::AssertUnwindSafe;

use image::RgbImage;
use image::metadata::Orientation;
use mozjpeg::{ColorSpace, Compress, Decompress, Marker};

use super::libjpeg::{self, Stop};
use super::{Camera, Capture, CaptureError, Format, limits};

const JFIF: (Marker, &[u8]) = (Marker::APP(0), b"JFIF\0");
const EXIF: (Marker, &[u8]) = (Marker::APP(1), b"Exif\0\0");
const ADOBE: (Marker, &[u8]) = (Marker::APP(14), b"Adobe");

/// What the three components of a JPEG hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Components {
    /// What its markers say, and YCbCr without any.
    AsMarked,
    /// What its markers say, and RGB without any: DICOM names the colour space outside the stream.
    RgbUnlessMarked,
}

pub(super) fn decode(
    bytes: &[u8],
    min_side: u32,
    components: Components,
) -> Result<Capture, CaptureError> {
    let mut decoder = libjpeg::attempt(|| {
        Decompress::builder()
            .with_err(libjpeg::strict_errors())
            .with_markers(&[JFIF.0, EXIF.0, ADOBE.0])
            .from_mem(bytes)
    })?;
    let (width, height) = (decoder.width() as u32, decoder.height() as u32);
    let size = limits::check_size(width, height, decoder.components().len() as u32)?;
    // Any other JPEG streams through, but a progressive one keeps two bytes for every sample.
    let _turn = limits::DECODING.enter(if libjpeg::was_progressive() {
        2 * size
    } else {
        0
    });

    let segment = |(marker, label): (Marker, &[u8])| {
        decoder
            .markers()
            .filter(|found| found.marker == marker)
            .find_map(|found| found.data.strip_prefix(label))
    };
    let orientation = segment(EXIF).and_then(Orientation::from_exif_chunk);
    let camera = Camera::of_exif(segment(EXIF).map(Vec::from), [width, height]);
    let adobe = segment(ADOBE).is_some();
    let marked = adobe || segment(JFIF).is_some();
    let output = match decoder.color_space() {
        ColorSpace::JCS_CMYK | ColorSpace::JCS_YCCK => ColorSpace::JCS_CMYK,
        // Asking for the space that libjpeg assumed leaves the samples as they are.
        ColorSpace::JCS_YCbCr if components == Components::RgbUnlessMarked && !marked => {
            ColorSpace::JCS_YCbCr
        }
        _ => ColorSpace::JCS_RGB,
    };
    let reduction = [8, 4, 2]
        .into_iter()
        .find(|factor| width.min(height) / factor >= min_side)
        .unwrap_or(1);
    decoder.scale((8 / reduction) as u8);

    let (decoder, mut samples) = libjpeg::attempt(AssertUnwindSafe(|| {
        let mut decoder = decoder.to_colorspace(output)?;
        let samples = decoder.read_scanlines::<u8>()?;
        Ok((decoder, samples))
    }))?;
    let (width, height) = (decoder.width() as u32, decoder.height() as u32);
    // A tail of zeros decodes as blocks, and only the missing end marker gives it away.
    match libjpeg::attempt(AssertUnwindSafe(|| decoder.finish())) {
        Err(Stop::SpareBytes(count)) if ends_in_padding(bytes, count) => {}
        finished => finished?,
    }

    if output == ColorSpace::JCS_CMYK {
        samples = inks_to_rgb(&samples, adobe);
    }
    let pixels = RgbImage::from_raw(width, height, samples).expect("libjpeg fills every row");
    let turn = orientation.unwrap_or(Orientation::NoTransforms);
    Ok(Capture::anonymous(pixels, reduction, camera, turn))
}

/// Whether the spare bytes are the few zeros with which hardware encoders align the end marker.
/// Any others mean that the decoder lost its place.
fn ends_in_padding(bytes: &[u8], spare: usize) -> bool {
    const MOST_PADDING: usize = 64;
    let scan = bytes.strip_suffix(&[0xFF, 0xD9]).unwrap_or_default();
    let zeros = scan.iter().rev().take_while(|&&byte| byte == 0).count();
    (spare..=MOST_PADDING).contains(&zeros)
}

/// Files with Adobe's marker store each ink inverted.
fn inks_to_rgb(inks: &[u8], inverted: bool) -> Vec<u8> {
    let (pixels, _) = inks.as_chunks::<4>();
    let to_rgb = |pixel: &[u8; 4]| {
        let [red, green, blue, white] =
            pixel.map(|ink| u16::from(if inverted { ink } else { !ink }));
        [red, green, blue].map(|light| ((light * white + 127) / 255) as u8)
    };
    pixels.iter().flat_map(to_rgb).collect()
}

impl From<Stop> for CaptureError {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Truncated => Self::Truncated(Format::Jpeg),
            Stop::SpareBytes(_) => Self::damaged(Format::Jpeg, "its picture data is corrupt"),
            Stop::Unsupported(feature) => Self::unsupported(Format::Jpeg, feature),
            Stop::Damaged(cause) => Self::damaged(Format::Jpeg, cause),
        }
    }
}

/// Encodes a picture as a baseline JPEG, at a `quality` from 1 to 100.
///
/// # Panics
///
/// If a side of the picture is 0 or over 65,500 pixels.
#[doc(hidden)]
pub fn encode_jpeg(picture: &RgbImage, quality: u8) -> Vec<u8> {
    let mut encoder = Compress::new(ColorSpace::JCS_RGB);
    encoder.set_fastest_defaults();
    encoder.set_size(picture.width() as usize, picture.height() as usize);
    encoder.set_quality(quality.into());
    let encode = || {
        let mut encoder = encoder.start_compress(Vec::new())?;
        encoder.write_scanlines(picture.as_raw())?;
        encoder.finish()
    };
    encode().expect("writing to memory cannot fail")
}
