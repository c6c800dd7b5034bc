//! Reduces a picture as its rows are decoded, so that its full-size pixels never exist.

use image::RgbImage;

use super::{Capture, CaptureError, limits};

/// What a pixel's samples mean.
pub(super) enum Colour {
    Grey,
    Rgb,
    Cmyk,
    /// One sample picks a colour of 16 bits. Those past the end pick the last.
    Palette(Vec<[u16; 3]>),
}

/// How a file stores its pixels.
pub(super) struct Samples {
    pub colour: Colour,
    /// How many each pixel has. Those after the colour's own are alpha or mean nothing.
    pub count: usize,
    pub has_alpha: bool,
    /// The bits of each, up to 16.
    pub bits: u32,
}

impl Samples {
    /// Grey or RGB, with alpha if `count` is even.
    pub fn plain(count: usize, bits: u32) -> Self {
        let colour = if count < 3 { Colour::Grey } else { Colour::Rgb };
        Self {
            colour,
            count,
            has_alpha: count.is_multiple_of(2),
            bits,
        }
    }

    pub fn palette(colours: Vec<[u16; 3]>) -> Self {
        Self {
            colour: Colour::Palette(colours),
            ..Self::plain(3, 16)
        }
    }
}

/// Where a row goes. A tile's corner must be a multiple of 8 pixels from the picture's.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct At {
    pub x: usize,
    pub y: usize,
    /// Which sample of each pixel the row holds, unless it holds them all.
    pub plane: Option<usize>,
}

impl At {
    pub fn row(y: usize) -> Self {
        Self {
            x: 0,
            y,
            plane: None,
        }
    }
}

pub(super) struct Canvas {
    frame: [u32; 2],
    samples: Samples,
    reduction: usize,
    /// The reduced picture's samples.
    means: Vec<u16>,
    /// The rows that are being summed into one reduced row: its place, and how many so far.
    band: Option<(At, u32)>,
    sums: Vec<u32>,
    /// Whether every sample is a byte that was widened to 16 bits.
    is_widened: bool,
    /// One more than the highest sample, but for pure white, which is a hot pixel, a caption or opaque alpha.
    peak: u16,
}

impl Canvas {
    /// A canvas that keeps at least `min_side` pixels on its short side, if memory allows.
    pub fn new(frame: [u32; 2], samples: Samples, min_side: u32) -> Result<Self, CaptureError> {
        limits::check_size(frame, samples.count as u32 * samples.bits.div_ceil(8))?;
        let reduction = limits::reduction(frame, min_side, 2 * samples.count as u32 + 3);
        let [width, height] = frame.map(|side| side.div_ceil(reduction) as usize);
        Ok(Self {
            frame,
            reduction: reduction as usize,
            means: vec![0; width * height * samples.count],
            samples,
            band: None,
            sums: Vec::new(),
            is_widened: true,
            peak: 0,
        })
    }

    pub fn add_bytes(&mut self, at: At, row: &[u8]) {
        self.add(at, row.iter().map(|&sample| sample.into()));
    }

    /// Adds a row of samples that take two bytes each if they have over 8 bits.
    pub fn add_stored(&mut self, at: At, row: &[u8], from_bytes: impl Fn([u8; 2]) -> u16) {
        match self.samples.bits {
            ..=8 => self.add_bytes(at, row),
            _ => self.add(at, row.as_chunks().0.iter().map(|&pair| from_bytes(pair))),
        }
    }

    /// Adds a row, but for what lies past the picture's right side. Rows that make one reduced
    /// row must come together.
    pub fn add(&mut self, at: At, row: impl ExactSizeIterator<Item = u16>) {
        let Colour::Palette(palette) = &self.samples.colour else {
            return self.sum(at, row);
        };
        let colours = row.flat_map(|index| palette[usize::from(index).min(palette.len() - 1)]);
        self.sum(
            At { plane: None, ..at },
            Vec::from_iter(colours).into_iter(),
        );
    }

    fn sum(&mut self, at: At, row: impl ExactSizeIterator<Item = u16>) {
        let at = At {
            y: at.y / self.reduction,
            ..at
        };
        if self.band.is_none_or(|(band, _)| band != at) {
            self.close_band();
            let room = (self.frame[0] as usize - at.x) * at.plane.map_or(self.samples.count, |_| 1);
            self.sums.resize(row.len().min(room), 0);
        }
        self.band.get_or_insert((at, 0)).1 += 1;
        let (mut is_widened, mut peak) = (true, self.peak);
        for (sum, sample) in self.sums.iter_mut().zip(row) {
            let [high, low] = sample.to_be_bytes();
            is_widened &= (low == high) | (low == 0);
            peak = peak.max(sample.wrapping_add(1));
            *sum += u32::from(sample);
        }
        (self.is_widened, self.peak) = (self.is_widened & is_widened, peak);
    }

    fn close_band(&mut self) {
        let Some((at, rows)) = self.band.take() else {
            return;
        };
        let (count, width) = (
            self.samples.count,
            (self.frame[0] as usize).div_ceil(self.reduction),
        );
        let (first, given) = at.plane.map_or((0, count), |plane| (plane, 1));
        let pixels = self.means[(at.y * width + at.x / self.reduction) * count..].chunks_mut(count);
        for (pixel, block) in pixels.zip(self.sums.chunks(given * self.reduction)) {
            let area = rows * (block.len() / given) as u32;
            for (index, mean) in pixel[first..][..given].iter_mut().enumerate() {
                let sum: u32 = block[index..].iter().step_by(given).sum();
                *mean = ((sum + area / 2) / area) as u16;
            }
        }
        self.sums.clear();
    }

    /// Sensors give 8 to 14 bits, and software often stores those unscaled in 16.
    fn used_bits(&self) -> u32 {
        match self.samples.bits {
            16 if !self.is_widened => (u16::BITS - self.peak.saturating_sub(1).leading_zeros())
                .next_multiple_of(2)
                .max(8),
            bits => bits,
        }
    }

    pub fn finish(mut self) -> Capture {
        self.close_band();
        let full = (1 << self.used_bits()) - 1;
        let levels =
            Vec::from_iter((0..=full).map(|sample: u32| ((sample * 255 + full / 2) / full) as u8));
        let level = |sample: u16| u16::from(levels[usize::from(sample).min(full as usize)]);
        let [width, height] = self.frame.map(|side| side.div_ceil(self.reduction as u32));
        let mut picture = RgbImage::new(width, height);
        for (rgb, pixel) in picture
            .pixels_mut()
            .zip(self.means.chunks(self.samples.count))
        {
            let (lights, own) = match self.samples.colour {
                Colour::Grey => ([level(pixel[0]); 3], 1),
                Colour::Rgb | Colour::Palette(_) => ([0, 1, 2].map(|index| level(pixel[index])), 3),
                Colour::Cmyk => (
                    [0, 1, 2].map(|ink| (255 - level(pixel[ink])) * (255 - level(pixel[3])) / 255),
                    4,
                ),
            };
            // Transparent pixels may hide any colour, and belong to the border.
            let alpha = if self.samples.has_alpha {
                level(pixel[own])
            } else {
                255
            };
            rgb.0 = lights.map(|light| (light * alpha / 255) as u8);
        }
        Capture::anonymous(picture, self.reduction as u32, self.frame)
    }
}
