//! The serial protocol: a numbered, checksummed line for each event, and plain commands back.
//!
//! ```text
//! $3 PATIENT visit=1 patient=CAMP-0042*563C
//! ```

mod line;
mod request;

use std::collections::VecDeque;

use crc::{CRC_16_XMODEM, Crc, NoTable};
use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};

pub use line::Line;
pub use request::Request;

/// How many lines are kept for `RESEND`.
const KEPT_LINES: usize = 256;

/// Numbers and frames the lines that are sent, and keeps the last of them.
#[derive(Debug, Default)]
pub struct Transcript {
    kept: VecDeque<(u32, String)>,
    last_number: u32,
    last_result: u32,
}

impl Transcript {
    /// The line as it goes on the wire, without its ending.
    pub fn frame(&mut self, line: &Line) -> String {
        self.last_number = self.last_number.wrapping_add(1);
        let body = format!("{} {line}", self.last_number);
        let framed = format!("${body}*{:04X}", checksum(body.as_bytes()));
        if line.is_about_a_photo() {
            self.last_result = self.last_number;
        }
        if self.kept.len() == KEPT_LINES {
            self.kept.pop_front();
        }
        self.kept.push_back((self.last_number, framed.clone()));
        framed
    }

    /// The kept lines from a number on, or from the last photograph's result.
    pub fn since(&self, first: Option<u32>) -> impl Iterator<Item = &str> {
        let first = first.unwrap_or(self.last_result);
        self.kept
            .iter()
            .filter(move |(number, _)| *number >= first)
            .map(|(_, line)| line.as_str())
    }
}

/// CRC-16/XMODEM.
pub fn checksum(bytes: &[u8]) -> u16 {
    const { Crc::<u16, NoTable>::new(&CRC_16_XMODEM) }.checksum(bytes)
}

/// Percent-encodes all that could be taken for a part of the frame, or for "no value".
fn escape(text: &str) -> String {
    const FRAMING: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'$').add(b'*').add(b'=');
    let escaped = if text == "-" {
        NON_ALPHANUMERIC
    } else {
        FRAMING
    };
    utf8_percent_encode(text, escaped).collect()
}

/// A stray `%` is refused, since the ID that was meant cannot be known.
fn unescape(text: &str) -> Option<String> {
    let mut escapes = text.split('%').skip(1);
    let is_sound = escapes.all(|escape| escape.get(..2).and_then(hexadecimal).is_some());
    let decoded = percent_decode_str(text).decode_utf8().ok();
    decoded.filter(|_| is_sound).map(String::from)
}

fn hexadecimal(digits: &str) -> Option<u16> {
    u16::from_str_radix(digits, 16)
        .ok()
        .filter(|_| !digits.starts_with('+'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::command::Command;

    #[test]
    fn the_checksum_is_xmodem() {
        assert_eq!(checksum(b"123456789"), 0x31c3);
    }

    #[test]
    fn resending_repeats_lines_with_their_numbers() {
        let mut transcript = Transcript::default();
        let sent: Vec<_> = (0..KEPT_LINES + 10)
            .map(|_| transcript.frame(&Line::working()))
            .collect();
        assert_eq!(transcript.since(Some(265)).collect::<Vec<_>>(), sent[264..]);
        assert_eq!(transcript.since(Some(1)).count(), KEPT_LINES);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_id_survives_the_wire(id in ".{1,20}") {
            let escaped = escape(&id);
            prop_assert!(escaped.bytes().all(|byte| byte.is_ascii_graphic() && !b"$*=".contains(&byte)));
            let request = Request::parse(format!("ID {escaped}").as_bytes());
            prop_assert_eq!(request, Ok(Request::Command("ID".into(), Command::Id(id))));
        }

        #[test]
        fn one_wrong_byte_never_gives_another_command(at in 0..19usize, byte: u8) {
            let body = "ID CAMP-00042";
            let mut line = format!("${body}*{:04X}", checksum(body.as_bytes())).into_bytes();
            let intended = Request::parse(&line);
            prop_assert!(matches!(intended, Ok(Request::Command(..))));
            line[at] = byte;
            let parsed = Request::parse(&line);
            prop_assert!(parsed == intended || !matches!(parsed, Ok(Request::Command(..))));
        }
    }
}
