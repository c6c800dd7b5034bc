//! A camera's specks and reflections, and how they are stored.

use std::io::Cursor;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::codecs::png::{PngDecoder, PngEncoder};
use image::{ColorType, ImageDecoder, ImageEncoder};
use serde::{Deserialize, Serialize};

use super::detail::MOST_PIXELS;

/// A contrast of 100%. One step is less than a grey level of any but the brightest retina.
pub(super) const FULL: i32 = 400;
pub(super) const MOST_MARKS: usize = 2000;
/// A speck that darkens by 2.5% is worth a cloth.
const VISIBLE: i8 = (FULL / 40) as i8;

/// The strongest point of one speck or reflection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mark {
    /// In the pixels of the grid.
    pub(super) at: [u16; 2],
    pub(super) contrast: i8,
}

impl Mark {
    pub(super) fn is_visible_speck(&self) -> bool {
        self.contrast <= -VISIBLE
    }
}

/// What is always darker than its surroundings, or always brighter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub(super) struct Marks {
    pub(super) width: usize,
    /// For each pixel of the grid, in parts of [`FULL`]. It is 0 wherever there is no mark.
    pub(super) contrasts: Vec<i8>,
    pub(super) list: Vec<Mark>,
    /// Of the contrasts, so that naming a profile takes no time.
    pub(super) hash: blake3::Hash,
}

impl Marks {
    pub(super) fn new(width: usize, contrasts: Vec<i8>, list: Vec<Mark>) -> Self {
        Self {
            width,
            hash: blake3::hash(bytemuck::cast_slice(&contrasts)),
            contrasts,
            list,
        }
    }

    pub(super) fn size(&self) -> [usize; 2] {
        [self.width, self.contrasts.len() / self.width]
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    list: Vec<Mark>,
    /// A grey PNG in base 64, whose levels are the contrasts plus 128.
    picture: String,
}

impl From<Marks> for Stored {
    fn from(marks: Marks) -> Self {
        let levels = Vec::from_iter(marks.contrasts.iter().map(|&at| at as u8 ^ 0x80));
        let ([width, height], mut png) = (marks.size().map(|side| side as u32), Vec::new());
        (PngEncoder::new(&mut png).write_image(&levels, width, height, ColorType::L8.into()))
            .expect("writing to memory cannot fail");
        Self {
            list: marks.list,
            picture: BASE64_STANDARD.encode(png),
        }
    }
}

impl TryFrom<Stored> for Marks {
    type Error = Box<dyn std::error::Error>;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        let png = PngDecoder::new(Cursor::new(BASE64_STANDARD.decode(stored.picture)?))?;
        let (width, bytes) = (png.dimensions().0 as usize, png.total_bytes());
        let is_sound = png.color_type() == ColorType::L8 && bytes <= MOST_PIXELS as u64;
        (is_sound && stored.list.len() <= MOST_MARKS).ok_or("its marks are out of range")?;
        let mut levels = vec![0; bytes as usize];
        png.read_image(&mut levels)?;
        let contrasts = levels.into_iter().map(|level| (level ^ 0x80) as i8);
        Ok(Self::new(width, contrasts.collect(), stored.list))
    }
}
