//! One phrase of a file, loaded and checked against the room that it has.

use std::path::{Path, PathBuf};

use embedded_graphics::prelude::Size;
use image::{GrayImage, Luma};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::phrase::Room;
use super::text::Wording;
use super::{layout, text};

pub(super) const TOO_LONG: &str = "is too long for a 128×64 panel";
/// A phrase's picture is never shown larger than a panel.
const MAX_BITMAP_SIDE: u32 = 2048;

/// Words as a file gives them.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(
    untagged,
    expecting = "expected \"text\" or { text = \"text\", bitmap = \"file.png\" }"
)]
pub enum Entry {
    /// For the fonts to draw.
    Text(String),
    /// In a script that the fonts lack.
    Bitmap {
        /// For wherever text can be shown.
        text: String,
        /// A picture of it.
        bitmap: PathBuf,
    },
}

pub(super) fn wording(entry: Entry, room: Room, folder: &Path) -> Result<Wording, String> {
    match entry {
        Entry::Bitmap { text, bitmap } => {
            let ink = ink_of(&folder.join(&bitmap))
                .map_err(|cause| format!("has a bad bitmap {}: {cause}", bitmap.display()))?;
            Ok(Wording {
                text,
                ink: Some(ink),
            })
        }
        Entry::Text(text) if text.trim().is_empty() => Err("is empty".into()),
        Entry::Text(text) => {
            // Some keyboards type a letter and its accent apart, and the fonts have only the pair.
            let text: String = text.nfc().collect();
            if let Some(letter) = text.chars().find(|&letter| !text::has_glyph(letter)) {
                return Err(format!(
                    "has {letter:?}, for which the fonts have no glyph: give the phrase a bitmap"
                ));
            }
            if fits(&text, room) {
                Ok(Wording { text, ink: None })
            } else {
                Err(TOO_LONG.into())
            }
        }
    }
}

pub(super) fn fits(text: &str, room: Room) -> bool {
    let fits = |size: Size| text::fits(text, size);
    layout::least_room(room).into_iter().all(fits)
}

fn ink_of(path: &Path) -> Result<GrayImage, Box<dyn std::error::Error>> {
    let mut reader = image::ImageReader::open(path)?;
    let mut limits = image::Limits::default();
    (limits.max_image_width, limits.max_image_height) =
        (Some(MAX_BITMAP_SIDE), Some(MAX_BITMAP_SIDE));
    reader.limits(limits);
    let picture = reader.decode()?.into_luma_alpha8();
    let ink = GrayImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [light, opacity] = picture.get_pixel(x, y).0;
        Luma([(u16::from(!light) * u16::from(opacity) / 255) as u8])
    });
    if ink.iter().any(|&level| level >= 128) {
        Ok(ink)
    } else {
        Err("nothing in it is dark".into())
    }
}
