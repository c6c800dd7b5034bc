//! Uncompressed and run-length DICOM pixels, as PS3.3 C.7.6.3 and PS3.5 G lay them out.

use std::io::{self, Read};

use dicom_core::VR;
use dicom_dictionary_std::tags;

use super::dataset::{Dataset, PALETTES};
use super::{TRUNCATED, damaged, of_io, unsupported};
use crate::capture::canvas::{At, Canvas, Samples};
use crate::capture::packbits::PackBits;
use crate::capture::{Capture, CaptureError};

pub(super) struct Pixels<'a> {
    dataset: &'a Dataset,
    canvas: Canvas,
    size: [usize; 2],
    /// Samples in a pixel, bytes in a sample, and the bits of those that hold its value.
    count: usize,
    bytes: usize,
    bits: u32,
}

impl<'a> Pixels<'a> {
    pub fn new(
        dataset: &'a Dataset,
        photometric: &str,
        min_side: u32,
    ) -> Result<Self, CaptureError> {
        let required = |tag, name| {
            let number = dataset.number(tag).filter(|&number| number > 0);
            number.ok_or_else(|| damaged(format!("it states no {name}")))
        };
        let frame = [
            required(tags::COLUMNS, "width")?,
            required(tags::ROWS, "height")?,
        ];
        let allocated = required(tags::BITS_ALLOCATED, "bit depth")?;
        let bits = dataset.number(tags::BITS_STORED).unwrap_or(allocated);
        if !matches!(allocated, 8 | 16 | 32) || !(8..=allocated).contains(&bits) {
            return Err(unsupported(format!(
                "samples of {bits} bits in {allocated}"
            )));
        }
        if dataset.number(tags::PIXEL_REPRESENTATION) == Some(1) {
            return Err(unsupported("signed samples"));
        }
        let (count, samples) = match photometric {
            "MONOCHROME1" | "MONOCHROME2" => (1, Samples::plain(1, bits.min(16))),
            "PALETTE COLOR" => (1, palette(dataset)?),
            "RGB" | "YBR_FULL" | "YBR_FULL_422" => (3, Samples::plain(3, bits.min(16))),
            _ => {
                return Err(unsupported(format!(
                    "photometric interpretation {photometric}"
                )));
            }
        };
        Ok(Self {
            dataset,
            canvas: Canvas::new(frame, samples, min_side)?,
            size: frame.map(|side| side as usize),
            count,
            bytes: allocated as usize / 8,
            bits,
        })
    }

    /// Adds a row of little-endian samples.
    fn add(&mut self, y: usize, plane: Option<usize>, row: &[u8]) {
        // The bits above a sample's own may hold an overlay.
        let (mask, shift) = (u32::MAX >> (32 - self.bits), self.bits.saturating_sub(16));
        let (at, own) = (At { x: 0, y, plane }, |stored: u32| {
            ((stored & mask) >> shift) as u16
        });
        match self.bytes {
            1 => self.canvas.add_bytes(at, row),
            2 => self.canvas.add(
                at,
                row.as_chunks()
                    .0
                    .iter()
                    .map(|&bytes| own(u16::from_le_bytes(bytes).into())),
            ),
            _ => self.canvas.add(
                at,
                row.as_chunks()
                    .0
                    .iter()
                    .map(|&bytes| own(u32::from_le_bytes(bytes))),
            ),
        }
    }

    pub fn read_native(
        mut self,
        mut source: Box<dyn Read + '_>,
        vr: VR,
        length: u32,
    ) -> Result<Capture, CaptureError> {
        let ([width, height], count, bytes) = (self.size, self.count, self.bytes);
        let (length, plane_length) = (length as usize, width * height * bytes);
        if length / 2 >= count * plane_length && plane_length > 1 {
            return Err(CaptureError::SeveralPictures("frames"));
        }
        // The length tells whether two pixels share their chroma. The label is often wrong.
        let is_shared = count == 3 && length == 2 * plane_length && width.is_multiple_of(2);
        let is_planar = !is_shared && self.dataset.number(tags::PLANAR_CONFIGURATION) == Some(1);
        if self.dataset.is_big_endian && (bytes > 1 || vr == VR::OW) {
            source = Box::new(Swapped {
                source,
                word: vec![0; bytes.max(2)],
                left: 0,
            });
        }
        let (planes, together) = if is_planar {
            (count, 1)
        } else {
            (1, if is_shared { 2 } else { count })
        };
        let mut row = vec![0; width * together * bytes];
        for (plane, y) in (0..planes).flat_map(|plane| (0..height).map(move |y| (plane, y))) {
            source.read_exact(&mut row).map_err(of_io)?;
            if is_shared {
                // Each two pixels are Y, Y, Cb, Cr.
                let pairs = row.chunks(4 * bytes);
                let samples = pairs
                    .flat_map(|pair| [0, 2, 3, 1, 2, 3].map(|at| &pair[at * bytes..][..bytes]));
                self.add(y, None, &Vec::from_iter(samples.flatten().copied()));
            } else {
                self.add(y, is_planar.then_some(plane), &row);
            }
        }
        Ok(self.canvas.finish())
    }

    /// A header gives the start of each segment, which holds one byte of one sample of every
    /// pixel, the highest first.
    pub fn read_rle(mut self, data: &[u8]) -> Result<Capture, CaptureError> {
        let header = data.get(..64).ok_or(TRUNCATED)?.as_chunks().0;
        let field = |index: usize| u32::from_le_bytes(header[index]) as usize;
        let ([width, height], segments) = (self.size, self.count * self.bytes);
        if field(0) != segments {
            return Err(damaged(format!(
                "it has {} run-length segments, not {segments}",
                field(0)
            )));
        }
        let segment = |index: usize| {
            let end = if index + 1 == segments {
                data.len()
            } else {
                field(index + 2)
            };
            data.get(field(index + 1)..end)
                .map(PackBits::new)
                .ok_or(TRUNCATED)
        };
        let mut segments = (0..segments).map(segment).collect::<Result<Vec<_>, _>>()?;
        let (mut part, mut row) = (vec![0; width], vec![0; width * self.bytes]);
        for (plane, segments) in segments.chunks_mut(self.bytes).enumerate() {
            for y in 0..height {
                for (byte, segment) in segments.iter_mut().rev().enumerate() {
                    segment.read_exact(&mut part).map_err(of_io)?;
                    let places = row[byte..].iter_mut().step_by(self.bytes);
                    places.zip(&part).for_each(|(place, &value)| *place = value);
                }
                self.add(y, Some(plane), &row);
            }
        }
        // More than a byte of padding means that a run's length was misread.
        match segments
            .iter_mut()
            .any(|segment| segment.read_exact(&mut [0; 3]).is_ok())
        {
            true => Err(damaged("its picture data is corrupt")),
            false => Ok(self.canvas.finish()),
        }
    }
}

/// PS3.3 C.7.6.3.1.5. Entries of 8 bits are packed two to a word by some, and one by others.
fn palette(dataset: &Dataset) -> Result<Samples, CaptureError> {
    let descriptor = Vec::from_iter(dataset.words(tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DESCRIPTOR));
    let [entries, first, _] = descriptor[..] else {
        return Err(damaged("it describes no palette"));
    };
    let entries = usize::from(entries.wrapping_sub(1)) + 1;
    let [red, green, blue] = PALETTES.map(|tag| match dataset.bytes(tag).len() < 2 * entries {
        true => dataset
            .words(tag)
            .flat_map(|word| [word & 0xFF, word >> 8])
            .collect(),
        false => Vec::from_iter(dataset.words(tag)),
    });
    if [&red, &green, &blue]
        .iter()
        .any(|levels| levels.len() < entries)
    {
        return Err(unsupported("a palette that is segmented or too short"));
    }
    let places = (0..usize::from(first) + entries).map(|index| index.saturating_sub(first.into()));
    Ok(Samples::palette(
        places.map(|at| [red[at], green[at], blue[at]]).collect(),
    ))
}

/// Big-endian words as little-endian ones.
struct Swapped<'a> {
    source: Box<dyn Read + 'a>,
    word: Vec<u8>,
    left: usize,
}

impl Read for Swapped<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        for byte in &mut *buffer {
            if self.left == 0 {
                self.source.read_exact(&mut self.word)?;
                self.left = self.word.len();
            }
            self.left -= 1;
            *byte = self.word[self.left];
        }
        Ok(buffer.len())
    }
}
