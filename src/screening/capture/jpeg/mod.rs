//! JPEG, reduced in the DCT so that full-size pixels never exist.

mod libjpeg;
mod lossless;
mod ls;
mod markers;
mod scans;

use std::panic::AssertUnwindSafe;

use image::RgbImage;
use mozjpeg::{ColorSpace, Compress, Decompress, Marker};

use super::{Capture, CaptureError, Format, limits};
use libjpeg::Stop;
use markers::{Header, JPEG_LS, LOSSLESS, PROGRESSIVE};

const JFIF: (Marker, &[u8]) = (Marker::APP(0), b"JFIF\0");
const EXIF: (Marker, &[u8]) = (Marker::APP(1), b"Exif\0\0");
const ADOBE: (Marker, &[u8]) = (Marker::APP(14), b"Adobe");

/// What the three components of a JPEG hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Components {
    /// What its markers say, and YCbCr without any.
    AsMarked,
    /// What its markers say, and RGB without any: DICOM and TIFF name the colours outside the stream.
    RgbUnlessMarked,
    /// RGB, whatever its markers say.
    AsStored,
}

pub(super) fn decode(
    bytes: &[u8],
    min_side: u32,
    components: Components,
) -> Result<Capture, CaptureError> {
    match Header::of(bytes) {
        Some(header) if header.is_followed() => {
            return Err(CaptureError::SeveralPictures("frames"));
        }
        Some(header) if header.process == LOSSLESS => {
            return lossless::decode(bytes, &header, min_side);
        }
        Some(header) if header.process == JPEG_LS => return ls::decode(bytes, &header, min_side),
        _ => {}
    }
    let jpeg = Jpeg::open(bytes, components)?;
    let (frame, exif) = (jpeg.frame, segment(&jpeg.decoder, EXIF).map(Vec::from));
    let reduction = limits::reduction(frame, min_side, 3);
    let [width, height] = frame.map(|side| side.div_ceil(reduction));
    let mut levels = Vec::with_capacity(3 * width as usize * height as usize);
    jpeg.read_rows(reduction, |row| levels.extend_from_slice(row))?;
    let pixels = RgbImage::from_raw(width, height, levels).expect("libjpeg fills every row");
    Ok(Capture::anonymous(pixels, reduction, frame).with_exif(exif))
}

/// Whether [`decode`] gives the stream's samples as they are, whatever their colours.
pub(super) fn is_lossless(bytes: &[u8]) -> bool {
    Header::of(bytes).is_some_and(|header| [LOSSLESS, JPEG_LS].contains(&header.process))
}

/// A baseline or progressive stream whose header has been read.
pub(super) struct Jpeg<'a> {
    pub frame: [u32; 2],
    bytes: &'a [u8],
    decoder: Decompress<&'a [u8]>,
    output: ColorSpace,
}

impl<'a> Jpeg<'a> {
    pub fn open(bytes: &'a [u8], components: Components) -> Result<Self, CaptureError> {
        let decoder = libjpeg::attempt(|| {
            Decompress::builder()
                .with_err(libjpeg::strict_errors())
                .with_markers(&[JFIF.0, EXIF.0, ADOBE.0])
                .from_mem(bytes)
        })?;
        let frame = [decoder.width() as u32, decoder.height() as u32];
        limits::check_size(frame, decoder.components().len() as u32)?;
        // libjpeg passes over a segment that is too short to name the colours.
        let is_whole = |label| segment(&decoder, label).is_some_and(|content| content.len() >= 7);
        let is_marked = is_whole(JFIF) || is_whole(ADOBE);
        let is_rgb = components == Components::AsStored
            || components == Components::RgbUnlessMarked && !is_marked;
        let output = match decoder.color_space() {
            ColorSpace::JCS_CMYK | ColorSpace::JCS_YCCK => ColorSpace::JCS_CMYK,
            // Asking for the space that libjpeg assumed leaves the samples as they are.
            ColorSpace::JCS_YCbCr if is_rgb => ColorSpace::JCS_YCbCr,
            _ => ColorSpace::JCS_RGB,
        };
        Ok(Self {
            frame,
            bytes,
            decoder,
            output,
        })
    }

    /// Hands over each row as RGB. They count only if it then succeeds.
    pub fn read_rows(
        mut self,
        reduction: u32,
        mut take: impl FnMut(&[u8]),
    ) -> Result<(), CaptureError> {
        let header = Header::of(self.bytes).ok_or(CaptureError::Truncated(Format::Jpeg))?;
        let _turn = limits::reserve(
            self.frame,
            buffered_bytes(&header) + self.bytes.len() as u64,
        )?;
        let (output, is_inverted) = (self.output, segment(&self.decoder, ADOBE).is_some());
        self.decoder.scale((8 / reduction) as u8);
        let skipped = libjpeg::count_skipped_bytes(AssertUnwindSafe(|| {
            let mut decoder = self.decoder.to_colorspace(output)?;
            let mut row =
                vec![0u8; decoder.width() * if output == ColorSpace::JCS_CMYK { 4 } else { 3 }];
            for _ in 0..decoder.height() {
                match decoder.read_scanlines_into(&mut row)? {
                    inks if output == ColorSpace::JCS_CMYK => take(&inks_to_rgb(inks, is_inverted)),
                    rgb => take(rgb),
                }
            }
            // A tail of zeros decodes as blocks, and only the missing end marker gives it away.
            decoder.finish()
        }))?;
        match skipped == 0 || is_padding(skipped, &header) {
            true => Ok(()),
            false => Err(CaptureError::damaged(
                Format::Jpeg,
                "its picture data is corrupt",
            )),
        }
    }
}

fn segment<'a>(
    decoder: &'a Decompress<&[u8]>,
    (marker, label): (Marker, &[u8]),
) -> Option<&'a [u8]> {
    let mut segments = decoder.markers().filter(|found| found.marker == marker);
    segments.find_map(|found| found.data.strip_prefix(label))
}

/// A JPEG of one scan streams through, but any other keeps two bytes for every sample.
fn buffered_bytes(header: &Header) -> u64 {
    let blocks = (header.components.iter())
        .map(|component| u64::from(component[1] >> 4) * u64::from(component[1] & 15));
    let is_buffered = header.process == PROGRESSIVE || header.scanned < header.components.len();
    let area = u64::from(is_buffered) * u64::from(header.frame[0] * header.frame[1]);
    2 * area * blocks.clone().sum::<u64>() / blocks.fold(1, u64::max)
}

/// Whether the bytes that the decoder skipped are the zeros that webcams put before a marker.
/// If it skipped others it had lost its place, and if it decoded many zeros they were a hole.
fn is_padding(skipped: usize, header: &Header) -> bool {
    /// The decoder reads this far ahead, and does not report all that it then drops.
    const UNREPORTED: usize = 8;
    let [zeros, markers] = header.padding();
    (skipped..=skipped + UNREPORTED * (markers + 7)).contains(&zeros)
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
