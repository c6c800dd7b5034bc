//! Turns a camera's file into upright 8-bit RGB pixels, or says why it cannot.

mod camera;
mod dicom;
mod error;
mod identity;
mod jpeg;
mod laterality;
mod libjpeg;
mod limits;
mod placeholder;
mod raster;
mod unwritten;

use image::metadata::Orientation;
use image::{DynamicImage, ImageFormat, RgbImage};

pub use camera::Camera;
pub use dicom::TaggedPatient;
pub use error::CaptureError;
pub use identity::{Identity, patient_of_export_folder};
pub use jpeg::encode_jpeg;
pub use limits::{MemoryLock, read_file};
pub use placeholder::is_placeholder;

/// The most bytes in a file, and in its picture at full size: 44 megapixels at 8 bits, 22 at 16.
///
/// The worst case holds three such buffers: the file, the decoder's own and the picture.
pub const MAX_BYTES: u64 = 128 << 20;

/// The kinds of file that Fovea reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Baseline or progressive JPEG.
    Jpeg,
    /// PNG.
    Png,
    /// TIFF.
    Tiff,
    /// Windows bitmap.
    Bmp,
    /// A DICOM Part 10 file.
    Dicom,
}

impl Format {
    /// How many leading bytes [`Format::sniff`] looks at.
    #[doc(hidden)]
    pub const SNIFFED_BYTES: usize = dicom::HEADER_BYTES;

    /// Tells the format from a file's first bytes, since cameras and people misname files.
    ///
    /// ```
    /// use fovea_screening::{SAMPLE, capture::Format};
    ///
    /// assert_eq!(Format::sniff(SAMPLE), Some(Format::Jpeg));
    /// assert_eq!(Format::sniff(b"%PDF-1.7"), None);
    /// ```
    pub fn sniff(bytes: &[u8]) -> Option<Self> {
        // DICOM comes first: its preamble may hold a TIFF header.
        if dicom::has_magic(bytes) {
            return Some(Self::Dicom);
        }
        match image::guess_format(bytes).ok()? {
            ImageFormat::Jpeg => Some(Self::Jpeg),
            ImageFormat::Png => Some(Self::Png),
            ImageFormat::Tiff => Some(Self::Tiff),
            ImageFormat::Bmp => Some(Self::Bmp),
            _ => None,
        }
    }
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Jpeg => "JPEG",
            Self::Png => "PNG",
            Self::Tiff => "TIFF",
            Self::Bmp => "BMP",
            Self::Dicom => "DICOM",
        })
    }
}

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
    fn anonymous(pixels: RgbImage, reduction: u32, camera: Camera, turn: Orientation) -> Self {
        Self {
            pixels,
            reduction,
            identity: Identity::default(),
            camera,
            turn,
        }
    }

    /// A picture that came from no file. Its camera is known only by its size.
    pub(crate) fn of_pixels(pixels: RgbImage) -> Result<Self, CaptureError> {
        let (width, height) = pixels.dimensions();
        let bytes = limits::check_size(width, height, 3)?;
        (bytes > 0).ok_or(CaptureError::NoPixels)?;
        // `RgbImage` lets its buffer be longer than the picture.
        let mut levels = pixels.into_raw();
        levels.truncate(bytes as usize);
        let pixels = RgbImage::from_raw(width, height, levels).expect("it held the picture");
        let camera = Camera::named([None, None], [width, height]);
        Ok(Self::anonymous(
            pixels,
            1,
            camera,
            Orientation::NoTransforms,
        ))
    }

    /// Turns the picture as its file says, if that has not been done.
    pub(crate) fn turn_upright(&mut self) {
        let mut picture = DynamicImage::from(std::mem::take(&mut self.pixels));
        picture.apply_orientation(std::mem::replace(&mut self.turn, Orientation::NoTransforms));
        self.pixels = picture.into_rgb8();
    }
}

/// Decodes a file. A JPEG is reduced in the DCT as far as leaves its short side `min_side` pixels.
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
    let format = Format::sniff(bytes).ok_or(CaptureError::NotAPhotograph)?;
    let decode = || match format {
        Format::Jpeg => jpeg::decode(bytes, min_side, jpeg::Components::AsMarked),
        Format::Png => raster::decode(bytes, format, ImageFormat::Png),
        Format::Tiff => raster::decode(bytes, format, ImageFormat::Tiff),
        Format::Bmp => raster::decode(bytes, format, ImageFormat::Bmp),
        Format::Dicom => dicom::decode(bytes, min_side),
    };
    // A decoder's panic on one file must not end a camp day.
    std::panic::catch_unwind(decode)
        .unwrap_or_else(|_| Err(CaptureError::damaged(format, "the decoder failed on it")))
}
