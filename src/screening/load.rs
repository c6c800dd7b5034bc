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
        mut change: impl FnMut(&mut Capture),
    ) -> Result<Self, CaptureError> {
        let mut capture = Self::decode(bytes, size)?;
        let mut field = find_field(&mut capture, &mut change);
        // A field that is small in its frame lost detail to the reduction.
        let share = field.diameter() / size as f32;
        if capture.reduction > 1 && share < 0.9 {
            let short_side = capture.pixels.width().min(capture.pixels.height());
            capture = capture::decode_as_stored(bytes, (short_side as f32 / share) as u32)?;
            field = find_field(&mut capture, &mut change);
        }
        Ok(Self::crop(&capture.pixels, capture.reduction, &field, size))
    }

    /// The first step of [`Fundus::read`].
    #[doc(hidden)]
    pub fn decode(bytes: &[u8], size: u32) -> Result<Capture, CaptureError> {
        // A few pixels short is better than decoding four times as many.
        capture::decode_as_stored(bytes, size - size / 32)
    }

    /// The other steps of [`Fundus::read_with`], for a picture that has no finer copy.
    pub(crate) fn of(mut capture: Capture, size: u32, change: impl FnMut(&mut Capture)) -> Self {
        let field = find_field(&mut capture, change);
        Self::crop(&capture.pixels, capture.reduction, &field, size)
    }
}

fn find_field(capture: &mut Capture, mut change: impl FnMut(&mut Capture)) -> Field {
    change(capture);
    capture.turn_upright();
    Field::find(&capture.pixels)
}
