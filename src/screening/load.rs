//! The stages before the networks, in a row: decode, correct for the camera, and crop.

use crate::capture::{self, Capture, CaptureError};
use crate::preprocess::{Field, Fundus};

impl Fundus {
    /// Decodes a file, no finer than needed, and crops its field to `size` pixels square.
    ///
    /// ```
    /// use fovea_screening::{SAMPLE, preprocess::Fundus};
    ///
    /// let fundus = Fundus::read(SAMPLE, 448)?;
    /// assert_eq!(fundus.photograph.dimensions(), (448, 448));
    /// # Ok::<(), fovea_screening::capture::CaptureError>(())
    /// ```
    pub fn read(bytes: &[u8], size: u32) -> Result<Self, CaptureError> {
        Self::read_with(bytes, size, |_| {})
    }

    /// As [`Fundus::read`], with a change to the picture as it was stored. That may be made twice,
    /// the second time to a finer picture which takes the place of the first.
    pub fn read_with(
        bytes: &[u8],
        size: u32,
        change: impl FnMut(&mut Capture),
    ) -> Result<Self, CaptureError> {
        Self::load(
            size,
            |min_side| capture::decode_as_stored(bytes, min_side),
            change,
        )
    }

    /// The first step of [`Fundus::read`].
    #[doc(hidden)]
    pub fn decode(bytes: &[u8], size: u32) -> Result<Capture, CaptureError> {
        capture::decode_as_stored(bytes, first_side(size))
    }

    /// `decode` gives the picture with at least the short side that it is asked for.
    pub(crate) fn load(
        size: u32,
        decode: impl Fn(u32) -> Result<Capture, CaptureError>,
        mut change: impl FnMut(&mut Capture),
    ) -> Result<Self, CaptureError> {
        let mut find = |min_side| {
            let mut capture = decode(min_side)?;
            change(&mut capture);
            capture.turn_upright();
            Ok::<_, CaptureError>((Field::find(&capture.pixels), capture))
        };
        let is_too_coarse = |(field, capture): &(Field, Capture)| {
            capture.reduction > 1 && field.diameter() < 0.9 * size as f32
        };
        let mut found = find(first_side(size))?;
        let mut scale = found.1.reduction;
        // A field that is small in its frame lost detail to the reduction.
        if is_too_coarse(&found) {
            let short_side = found.1.pixels.width().min(found.1.pixels.height());
            let min_side = (short_side as f32 / (found.0.diameter() / size as f32)) as u32;
            drop(found);
            found = find(min_side)?;
            // Where memory allows no finer picture, the quality checks must count what there is.
            scale = if is_too_coarse(&found) {
                1
            } else {
                found.1.reduction
            };
        }
        Ok(Self::crop(&found.1.pixels, scale, &found.0, size))
    }
}

/// A few pixels short is better than decoding four times as many.
fn first_side(size: u32) -> u32 {
    size - size / 32
}
