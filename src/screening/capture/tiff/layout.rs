//! What a TIFF's tags say of how its pixels are stored.

use std::io::Cursor;

use tiff::tags::{ByteOrder, Tag};
use tiff::{TiffError, TiffResult};

use crate::capture::canvas::{Colour, Samples};
use crate::capture::{CaptureError, Format, limits};

pub(super) type Tags<'a> = tiff::decoder::Decoder<Cursor<&'a [u8]>>;

/// The codes of the Compression tag.
pub(super) const UNCOMPRESSED: u32 = 1;
pub(super) const JPEG: u32 = 7;
/// The codes of the PhotometricInterpretation tag.
const WHITE_IS_ZERO: u32 = 0;
pub(super) const YCBCR: u32 = 6;

pub(super) struct Layout {
    pub frame: [u32; 2],
    /// The size of a strip or a tile.
    pub chunk: [u32; 2],
    /// Where each lies in the file, and its length.
    pub chunks: Vec<(u64, u64)>,
    pub compression: u32,
    pub photometric: u32,
    /// How many planes there are, and how many samples a pixel has in each.
    pub planes: [usize; 2],
    bits: usize,
    is_float: bool,
    is_big_endian: bool,
    /// Whether each sample is stored as its difference from the one to its left.
    is_differenced: bool,
}

pub(super) fn explain(error: TiffError) -> CaptureError {
    match error {
        TiffError::IoError(error) => CaptureError::of_io(Format::Tiff, &error),
        TiffError::UnsupportedError(feature) => CaptureError::unsupported(Format::Tiff, feature),
        error => CaptureError::damaged(Format::Tiff, error),
    }
}

fn first(tags: &mut Tags, tag: Tag) -> TiffResult<Option<u32>> {
    Ok(tags
        .find_tag_unsigned_vec(tag)?
        .and_then(|values| values.first().copied()))
}

impl Layout {
    pub fn read(tags: &mut Tags) -> Result<(Self, Samples), CaptureError> {
        let unsupported = |feature: String| Err(CaptureError::unsupported(Format::Tiff, feature));
        let frame: [u32; 2] = tags.dimensions().map_err(explain)?.into();
        limits::check_size(frame, 3)?;
        let mut number = |tag, default| {
            first(tags, tag)
                .map(|value| value.unwrap_or(default))
                .map_err(explain)
        };
        let (count, bits) = (
            number(Tag::SamplesPerPixel, 1)?,
            number(Tag::BitsPerSample, 1)?,
        );
        let (photometric, compression) = (
            number(Tag::PhotometricInterpretation, 2)?,
            number(Tag::Compression, UNCOMPRESSED)?,
        );
        let (format, predictor) = (number(Tag::SampleFormat, 1)?, number(Tag::Predictor, 1)?);
        let is_planar = number(Tag::PlanarConfiguration, 1)? == 2;
        let is_alpha_extra = number(Tag::ExtraSamples, 2)? != 0;
        if !matches!(
            (format, bits, predictor),
            (1, 1..=16, 1) | (1, 8 | 16, 2) | (3, 32, 1)
        ) {
            return unsupported(format!(
                "samples of {bits} bits in format {format} with predictor {predictor}"
            ));
        }
        let tile = [number(Tag::TileWidth, 0)?, number(Tag::TileLength, 0)?];
        let strip = [
            frame[0],
            number(Tag::RowsPerStrip, frame[1])?.clamp(1, frame[1]),
        ];
        let (chunk, places) = match tile {
            [0, _] => (strip, [Tag::StripOffsets, Tag::StripByteCounts]),
            _ if tile
                .iter()
                .all(|side| side.is_multiple_of(8) && (8..=8192).contains(side)) =>
            {
                (tile, [Tag::TileOffsets, Tag::TileByteCounts])
            }
            [width, height] => return unsupported(format!("tiles of {width} x {height}")),
        };
        let [offsets, lengths] = places.map(|tag| tags.get_tag_u64_vec(tag).map_err(explain));

        let (colour, own) = match photometric {
            WHITE_IS_ZERO | 1 => (Colour::Grey, 1),
            2 => (Colour::Rgb, 3),
            3 if count == 1 => (palette(tags)?, 1),
            5 if compression != JPEG => (Colour::Cmyk, 4),
            YCBCR if compression == JPEG && !is_planar => (Colour::Rgb, 3),
            _ => {
                return unsupported(format!(
                    "photometric interpretation {photometric} with compression {compression}"
                ));
            }
        };
        if !(own..=5).contains(&count) {
            return unsupported(format!("{count} samples in a pixel"));
        }
        let samples = match colour {
            Colour::Palette(colours) => Samples::palette(colours),
            colour => Samples {
                colour,
                count: count as usize,
                has_alpha: count > own && is_alpha_extra,
                bits: bits.min(16),
            },
        };
        let layout = Self {
            frame,
            chunk,
            chunks: offsets?.into_iter().zip(lengths?).collect(),
            compression,
            photometric,
            planes: if is_planar {
                [count as usize, 1]
            } else {
                [1, count as usize]
            },
            bits: bits as usize,
            is_float: format == 3,
            is_big_endian: tags.byte_order() == ByteOrder::BigEndian,
            is_differenced: predictor == 2,
        };
        Ok((layout, samples))
    }

    /// How many samples a row of a strip or tile has, and in how many bytes.
    pub fn row_lengths(&self) -> [usize; 2] {
        let samples = self.chunk[0] as usize * self.planes[1];
        [samples, (samples * self.bits).div_ceil(8)]
    }

    /// Turns a decompressed row into samples.
    pub fn unpack(&self, stored: &mut [u8], samples: &mut [u16]) {
        if self.is_big_endian && self.bits.is_multiple_of(16) {
            stored
                .chunks_exact_mut(self.bits / 8)
                .for_each(<[u8]>::reverse);
        }
        let each = samples.iter_mut();
        match self.bits {
            8 => each
                .zip(stored)
                .for_each(|(sample, byte)| *sample = (*byte).into()),
            16 => each
                .zip(stored.as_chunks().0)
                .for_each(|(sample, pair)| *sample = u16::from_le_bytes(*pair)),
            _ if self.is_float => each.zip(stored.as_chunks().0).for_each(|(sample, bytes)| {
                // Widened, so that a dark picture is not taken for one of fewer bits.
                *sample = 257 * u16::from((f32::from_le_bytes(*bytes) * 255.0 + 0.5) as u8)
            }),
            bits => each.enumerate().for_each(|(index, sample)| {
                let bit = |at: usize| u16::from(stored[at / 8] >> (7 - at % 8) & 1);
                *sample =
                    (index * bits..(index + 1) * bits).fold(0, |value, at| value << 1 | bit(at))
            }),
        }
        let full = u16::MAX >> 16usize.saturating_sub(self.bits);
        if self.is_differenced {
            for index in self.planes[1]..samples.len() {
                samples[index] =
                    samples[index].wrapping_add(samples[index - self.planes[1]]) & full;
            }
        }
        if self.photometric == WHITE_IS_ZERO {
            samples.iter_mut().for_each(|sample| *sample ^= full);
        }
    }
}

/// The map holds all the reds, then the greens, then the blues.
fn palette(tags: &mut Tags) -> Result<Colour, CaptureError> {
    let map = tags.get_tag_u16_vec(Tag::ColorMap).map_err(explain)?;
    let count = map.len() / 3;
    let colours = (0..count).map(|index| [0, 1, 2].map(|channel| map[channel * count + index]));
    (count > 0)
        .then(|| Colour::Palette(colours.collect()))
        .ok_or_else(|| CaptureError::damaged(Format::Tiff, "its palette is empty"))
}
