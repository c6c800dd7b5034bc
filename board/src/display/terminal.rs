//! The monochrome screen in braille dots, which fits an 80×24 terminal, with its words below.

use std::io::{self, IsTerminal, Write};

use super::{Frame, Panel, Shape};

/// Where each bit of a braille character's code point is in its cell of 2×4 dots.
const DOTS: [(u32, u32); 8] = [
    (0, 0),
    (0, 1),
    (0, 2),
    (1, 0),
    (1, 1),
    (1, 2),
    (0, 3),
    (1, 3),
];
const HOME_AND_CLEAR: &str = "\x1b[H\x1b[2J";

pub(super) struct Terminal;

impl Panel for Terminal {
    fn shape(&self) -> Shape {
        Shape::OLED
    }

    fn show(&mut self, frame: &Frame) -> io::Result<()> {
        let mut out = io::stdout().lock();
        let clear = if out.is_terminal() {
            HOME_AND_CLEAR
        } else {
            ""
        };
        out.write_all(format!("{clear}{}", to_text(frame)).as_bytes())?;
        out.flush()
    }
}

fn to_text(frame: &Frame) -> String {
    let mut text = String::new();
    for y in (0..frame.image.height()).step_by(4) {
        for x in (0..frame.image.width()).step_by(2) {
            let bits = DOTS.iter().rev().fold(0, |bits, (dx, dy)| {
                bits << 1 | u32::from(frame.is_lit(x + dx, y + dy))
            });
            text.extend(char::from_u32(0x2800 + bits));
        }
        text.push('\n');
    }
    // Captions can hold a scanned ID, which must not be able to steer the terminal.
    text.extend(
        frame
            .captions
            .join(" | ")
            .chars()
            .filter(|character| !character.is_control()),
    );
    text + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_keep_their_places_and_captions_lose_their_escapes() {
        let mut frame = Frame::new(Shape::colour(4, 4));
        for (x, y) in [(0, 0), (1, 3), (2, 0), (2, 1), (2, 2), (2, 3)] {
            frame.image.put_pixel(x, y, [255; 3].into());
        }
        frame.captions = vec!["a\x1b[2J".into(), "b".into()];
        assert_eq!(to_text(&frame), "⢁⡇\na[2J | b\n");
    }
}
