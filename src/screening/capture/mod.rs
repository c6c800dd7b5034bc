//! Turns a camera's file into upright 8-bit RGB pixels, or says why it cannot.

mod bmp;
mod camera;
mod canvas;
mod dicom;
mod error;
mod format;
mod identity;
mod jpeg;
mod jpeg2000;
mod laterality;
mod limits;
mod packbits;
mod placeholder;
mod png;
mod raster;
mod tiff;
mod unwritten;
mod webp;

use image::metadata::Orientation;
use image::{DynamicImage, RgbImage};

pub use camera::Camera;
use canvas::{At, Canvas, Samples};
pub use dicom::TaggedPatient;
pub use error::CaptureError;
pub use format::{Format, is_dicom_document, is_named_as_picture, unread_format};
pub use identity::{Identity, patient_of_export_folder};
pub use jpeg::encode_jpeg;
pub use limits::{MemoryLock, read_file};
pub use placeholder::is_placeholder;

/// The most bytes in a file, and in its picture at full size: 44 megapixels at 8 bits, 22 at 16.
///
/// It is also the most that a file and its decoder's buffers may take together.
pub const MAX_BYTES: u64 = 128 << 20;

/// A decoded photograph.
#[derive(Debug)]
pub struct Capture {
    /// The picture.
    pub pixels: RgbImage,
    /// How many of the file's pixels lie along the side of one decoded pixel: 1, 2, 4 or 8.
    pub reduction: u32,
    /// The patient and eye that the file's own tags name.
    pub identity: Identity,
    /// The camera that made it.
    pub camera: Camera,
    /// What the file says is still to be done to the picture.
    turn: Orientation,
}

impl Capture {
    fn anonymous(pixels: RgbImage, reduction: u32, frame: [u32; 2]) -> Self {
        Self {
            pixels,
            reduction,
            identity: Identity::default(),
            camera: Camera::named([None, None], frame),
            turn: Orientation::NoTransforms,
        }
    }

    fn with_exif(self, chunk: Option<Vec<u8>>) -> Self {
        Self {
            turn: chunk
                .as_deref()
                .and_then(Orientation::from_exif_chunk)
                .unwrap_or(self.turn),
            camera: Camera::of_exif(chunk, self.camera.frame),
            ..self
        }
    }

    /// A picture that came from no file, reduced as a file's would be. Its camera is known only
    /// by its size.
    pub(crate) fn of_pixels(pixels: &RgbImage, min_side: u32) -> Result<Self, CaptureError> {
        let (width, height) = pixels.dimensions();
        let mut canvas = Canvas::new([width, height], Samples::plain(3, 8), min_side)?;
        for (y, row) in (0..height as usize).zip(pixels.chunks(3 * width as usize)) {
            canvas.add_bytes(At::row(y), row);
        }
        Ok(canvas.finish())
    }

    /// Turns the picture as its file says, if that has not been done.
    pub(crate) fn turn_upright(&mut self) {
        let mut picture = DynamicImage::from(std::mem::take(&mut self.pixels));
        picture.apply_orientation(std::mem::replace(&mut self.turn, Orientation::NoTransforms));
        self.pixels = picture.into_rgb8();
    }
}

/// Decodes a file, halving its picture as often as leaves `min_side` pixels on the short side, up
/// to three times. A very large one is halved whatever `min_side` asks.
///
/// ```
/// use fovea_screening::SAMPLE;
/// use fovea_screening::capture::{CaptureError, decode};
///
/// let capture = decode(SAMPLE, 600)?;
/// assert_eq!(capture.reduction, 2);
/// assert!(matches!(decode(&SAMPLE[..9000], 600), Err(CaptureError::Truncated(_))));
/// # Ok::<(), CaptureError>(())
/// ```
pub fn decode(bytes: &[u8], min_side: u32) -> Result<Capture, CaptureError> {
    let mut capture = decode_as_stored(bytes, min_side)?;
    capture.turn_upright();
    Ok(capture)
}

/// As [`decode`], but each pixel stays where it was on the sensor.
#[doc(hidden)]
pub fn decode_as_stored(bytes: &[u8], min_side: u32) -> Result<Capture, CaptureError> {
    if bytes.is_empty() {
        return Err(CaptureError::Empty);
    }
    let format = Format::sniff(bytes).ok_or_else(|| match unread_format(bytes) {
        Some((format, advice)) => CaptureError::UnreadFormat { format, advice },
        None => CaptureError::NotAPhotograph,
    })?;
    let decode = || match format {
        Format::Jpeg => jpeg::decode(bytes, min_side, jpeg::Components::AsMarked),
        Format::Png => png::decode(bytes, min_side),
        Format::Tiff => tiff::decode(bytes, min_side),
        Format::Bmp => bmp::decode(bytes, min_side),
        Format::WebP => webp::decode(bytes, min_side),
        Format::Jpeg2000 => jpeg2000::decode(bytes, min_side),
        Format::Dicom => dicom::decode(bytes, min_side),
    };
    // A decoder's panic on one file must not end a camp day.
    std::panic::catch_unwind(decode)
        .unwrap_or_else(|_| Err(CaptureError::damaged(format, "the decoder failed on it")))
}
