//! Words, as large as their box allows.

use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use fovea_board::display::Frame;
use image::GrayImage;
use image::imageops::{FilterType, resize};
use u8g2_fonts::types::{FontColor, VerticalPosition};
use u8g2_fonts::{FontRenderer, fonts};

/// Heavy letters for Latin-1, largest first.
static HEAVY: [FontRenderer; 7] = [
    FontRenderer::new::<fonts::u8g2_font_fub42_tf>(),
    FontRenderer::new::<fonts::u8g2_font_fub30_tf>(),
    FontRenderer::new::<fonts::u8g2_font_fub25_tf>(),
    FontRenderer::new::<fonts::u8g2_font_fub20_tf>(),
    FontRenderer::new::<fonts::u8g2_font_fub17_tf>(),
    FontRenderer::new::<fonts::u8g2_font_fub14_tf>(),
    FontRenderer::new::<fonts::u8g2_font_fub11_tf>(),
];
/// For all Latin letters, largest first. The last is the smallest that can be read.
static EXTENDED: [FontRenderer; 4] = [
    FontRenderer::new::<fonts::u8g2_font_helvB24_te>(),
    FontRenderer::new::<fonts::u8g2_font_helvB14_te>(),
    FontRenderer::new::<fonts::u8g2_font_helvB10_te>(),
    FontRenderer::new::<fonts::u8g2_font_helvB08_te>(),
];

/// A phrase in one language.
#[derive(Clone, Debug, Default)]
pub(super) struct Wording {
    pub(super) text: String,
    /// The ink of a ready-made picture of it: 255 where it is darkest.
    pub(super) ink: Option<GrayImage>,
}

impl From<String> for Wording {
    fn from(text: String) -> Self {
        Self { text, ink: None }
    }
}

/// Where text sits in a box that is wider than it.
#[derive(Clone, Copy)]
pub(super) enum Align {
    Left = 0,
    Centre = 1,
    Right = 2,
}

impl Align {
    fn left_edge(self, area: Rectangle, width: u32) -> i32 {
        area.top_left.x + (area.size.width.saturating_sub(width) * self as u32 / 2) as i32
    }
}

pub(super) fn has_glyph(letter: char) -> bool {
    !letter.is_control() && measure(&letter.to_string(), &EXTENDED[EXTENDED.len() - 1]).is_some()
}

fn legible(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .map(|letter| if has_glyph(letter) { letter } else { '?' })
}

/// How tall a text is, when wrapped in letters of at most this height. A word may be too wide.
pub(super) fn height_of(text: &str, width: u32, letters: u32) -> Option<u32> {
    let text = String::from_iter(legible(text));
    let block = (fonts_for(&text).filter(|font| font.get_ascent() as u32 <= letters))
        .find_map(|font| Block::wrap(&text, font, Size::new(width, u32::MAX)))?;
    Some(block.height.max(block.font.get_ascent() as u32 + 2))
}

/// The fonts that may have all of a text's letters, the largest first.
fn fonts_for(text: &str) -> impl Iterator<Item = &'static FontRenderer> + use<> {
    let heavy = if measure(text, &HEAVY[0]).is_some() {
        &HEAVY[..]
    } else {
        &[]
    };
    heavy.iter().chain(&EXTENDED)
}

pub(super) fn fits(text: &str, size: Size) -> bool {
    Block::of(text, size).is_some()
}

/// The text's width and how far it hangs below the line, if the font has all of its letters.
fn measure(text: &str, font: &FontRenderer) -> Option<(u32, u32)> {
    let drawn = font
        .get_rendered_dimensions(text, Point::zero(), VerticalPosition::Baseline)
        .ok()?;
    let bottom = drawn
        .bounding_box
        .map_or(0, |ink| ink.top_left.y + ink.size.height as i32);
    Some((drawn.advance.x as u32, bottom.max(0) as u32))
}

/// Text wrapped in one font.
struct Block {
    font: &'static FontRenderer,
    /// Each with its width.
    lines: Vec<(String, u32)>,
    /// From one baseline to the next.
    pitch: u32,
    height: u32,
}

impl Block {
    /// In the largest font that fits the box.
    fn of(text: &str, size: Size) -> Option<Self> {
        fonts_for(text).find_map(|font| Self::wrap(text, font, size))
    }

    fn wrap(text: &str, font: &'static FontRenderer, size: Size) -> Option<Self> {
        let fitting = |line: String| {
            Some((measure(&line, font)?.0, line))
                .filter(|(width, _)| *width <= size.width)
                .map(|(width, line)| (line, width))
        };
        let mut lines: Vec<(String, u32)> = Vec::new();
        for word in text.split(' ') {
            match lines
                .last()
                .and_then(|(line, _)| fitting(format!("{line} {word}")))
            {
                Some(longer) => *lines.last_mut()? = longer,
                None => lines.push(fitting(word.into())?),
            }
        }
        let ascent = font.get_ascent() as u32;
        let ink = ascent + measure(text, font)?.1;
        let pitch = ink + ascent / 4;
        let height = ink + pitch * (lines.len() as u32 - 1);
        // A capital that touches both edges of its box runs into its neighbours.
        (height.max(ascent + 2) <= size.height).then_some(Self {
            font,
            lines,
            pitch,
            height,
        })
    }
}

/// Draws any text, such as an ID. What cannot fit is cut from the middle, since IDs differ at their ends.
pub(super) fn draw_text(
    frame: &mut Frame,
    text: &str,
    area: Rectangle,
    align: Align,
    colour: Rgb888,
) {
    frame.captions.push(text.into());
    let letters: Vec<_> = legible(text).collect();
    let shortened = |kept: usize| {
        let (start, end) = (
            &letters[..kept.div_ceil(2)],
            &letters[letters.len() - kept / 2..],
        );
        start
            .iter()
            .chain(if kept < letters.len() {
                &['.', '.'][..]
            } else {
                &[]
            })
            .chain(end)
            .collect::<String>()
    };
    let fitted = [letters.len()]
        .into_iter()
        .chain((0..letters.len().min(81)).rev())
        .find_map(|kept| Block::of(&shortened(kept), area.size));
    let Some(Block {
        font,
        lines,
        pitch,
        height,
    }) = fitted
    else {
        return;
    };
    let first = area.top_left.y
        + (area.size.height - height).div_ceil(2) as i32
        + i32::from(font.get_ascent());
    for ((line, width), row) in lines.iter().zip(0..) {
        let origin = Point::new(align.left_edge(area, *width), first + row * pitch as i32);
        // Every glyph has been looked up, and a frame cannot fail.
        let _ = font.render(
            line.as_str(),
            origin,
            VerticalPosition::Baseline,
            FontColor::Transparent(colour),
            frame,
        );
    }
}

pub(super) fn draw_phrase(
    frame: &mut Frame,
    wording: &Wording,
    area: Rectangle,
    align: Align,
    colour: Rgb888,
) {
    match &wording.ink {
        None => draw_text(frame, &wording.text, area, align, colour),
        Some(ink) => {
            frame.captions.push(wording.text.clone());
            draw_ink(frame, ink, area, align, colour);
        }
    }
}

fn draw_ink(frame: &mut Frame, ink: &GrayImage, area: Rectangle, align: Align, colour: Rgb888) {
    let scale = (area.size.width as f32 / ink.width() as f32)
        .min(area.size.height as f32 / ink.height() as f32);
    let [width, height] =
        [ink.width(), ink.height()].map(|side| ((side as f32 * scale) as u32).max(1));
    let origin = Point::new(
        align.left_edge(area, width),
        area.top_left.y + (area.size.height.saturating_sub(height) / 2) as i32,
    );
    let fitted = resize(ink, width, height, FilterType::Triangle);
    // Below the middle grey, so that thin strokes survive being reduced.
    let inked = fitted
        .enumerate_pixels()
        .filter(|(.., level)| level[0] >= 96);
    let Ok(()) = frame.draw_iter(inked.map(|(x, y, _)| Pixel(origin + Size::new(x, y), colour)));
}
