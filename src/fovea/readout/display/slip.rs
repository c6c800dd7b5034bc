//! A patient's slip as a picture, for a receipt printer.

use embedded_graphics::geometry::AnchorPoint;
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use fovea_board::display::{Frame, Shape};
use fovea_records::{Part, Slip, SlipLine};

use super::Language;
use super::join::join;
use super::text::{Align, Wording, draw_phrase, height_of};

// The heights of letters, in dots. Eight make a millimetre.
const SMALL: u32 = 15;
const PLAIN: u32 = 21;
const LARGE: u32 = 32;
const MARGIN: u32 = 4;
/// A longer ID goes on to another line, since one that is cut short or tiny is no use.
const ID_LINE: usize = 24;

struct Row {
    wording: Wording,
    /// The space above it.
    gap: u32,
    size: Size,
    /// Whether it is white on black.
    is_reversed: bool,
}

/// Draws a slip on paper that is `width` dots wide, and as long as it needs.
pub fn draw_slip(slip: &Slip, language: &Language, width: u32) -> Frame {
    let room = width - 2 * MARGIN;
    let (mut rows, mut is_labelled) = (Vec::new(), false);
    for line in slip.lines(&language.referral()) {
        let (parts, letters) = match line {
            SlipLine::Label(word) => (vec![Part::Word(word)], SMALL),
            SlipLine::Plain(parts) => (parts, PLAIN),
            SlipLine::Large(parts) => (parts, LARGE),
        };
        // A referral can then be told from the other slips by someone who cannot read.
        let is_reversed = matches!(parts[..], [Part::Result(Some(_))]);
        let wording = match &parts[..] {
            [Part::Patient(label)] => broken(label).into(),
            parts => join(parts.iter().map(|part| language.part(part)).collect()),
        };
        let gap = match (is_reversed, is_labelled) {
            (true, _) => 32,
            (_, true) => 8,
            _ if rows.last().is_some_and(|row: &Row| row.is_reversed) => 30,
            _ => 20,
        };
        is_labelled = letters == SMALL;
        let size = size_for(&wording, room, letters);
        rows.push(Row {
            wording,
            gap,
            size,
            is_reversed,
        });
    }
    let length = MARGIN
        + rows
            .iter()
            .map(|row| row.gap + row.size.height)
            .sum::<u32>();
    let mut frame = Frame::new(Shape {
        size: Size::new(width, length),
        has_colour: false,
    });
    frame.image.fill(255);
    let mut top = 0;
    for row in rows {
        let corner = Point::new(MARGIN as i32, (top + row.gap) as i32);
        let area = Rectangle::new(corner, Size::new(room, row.size.height));
        let mut ink = Rgb888::BLACK;
        if row.is_reversed {
            let Ok(()) = frame.fill_solid(&area.offset(12), ink);
            ink = Rgb888::WHITE;
        }
        let area = area.resized(row.size, AnchorPoint::Center);
        draw_phrase(&mut frame, &row.wording, area, Align::Centre, ink);
        top += row.gap + row.size.height;
    }
    frame
}

fn size_for(wording: &Wording, room: u32, letters: u32) -> Size {
    if let Some(ink) = &wording.ink {
        // A picture keeps its size within reason, since it may hold several lines.
        let height = ink.height().clamp(letters * 3 / 2, letters * 8);
        return Size::new(room, height.min(ink.height() * room / ink.width()).max(1));
    }
    let height_at = |width| height_of(&wording.text, width, letters);
    let height = height_at(room);
    // The narrowest box of that height has lines of even length, and no lone last word.
    let narrower = (room / 2..room).rev().step_by(16);
    let width = narrower
        .take_while(|&width| height.is_some() && height_at(width) == height)
        .last();
    Size::new(width.unwrap_or(room), height.unwrap_or(2 * letters))
}

fn broken(label: &str) -> String {
    let words = Vec::from_iter(label.split(' ').map(|word| Vec::from_iter(word.chars())));
    let pieces = words.iter().flat_map(|word| word.chunks(ID_LINE));
    Vec::from_iter(pieces.map(String::from_iter)).join(" ")
}
