//! Key presses to lines of text, on the US layout that barcode scanners use as they come.

use std::time::{Duration, Instant};

use evdev::KeyCode;

/// Keys pressed longer ago than this were stray, and must not become the start of the next line.
const PAUSE: Duration = Duration::from_secs(10);
const MAX_LINE: usize = 256;

/// Runs of consecutive key codes: the first key, then the characters without and with Shift.
const ROWS: [(KeyCode, &str, &str); 9] = [
    (KeyCode::KEY_1, "1234567890-=", "!@#$%^&*()_+"),
    (KeyCode::KEY_Q, "qwertyuiop[]", "QWERTYUIOP{}"),
    (KeyCode::KEY_A, "asdfghjkl;'`", "ASDFGHJKL:\"~"),
    (KeyCode::KEY_BACKSLASH, "\\zxcvbnm,./", "|ZXCVBNM<>?"),
    (KeyCode::KEY_KP7, "789-456+1230.", "789-456+1230."),
    (KeyCode::KEY_KPASTERISK, "*", "*"),
    (KeyCode::KEY_KPSLASH, "/", "/"),
    (KeyCode::KEY_SPACE, " ", " "),
    (KeyCode::KEY_102ND, "\\", "|"),
];

#[derive(Default)]
pub(super) struct Typing {
    line: String,
    is_shifted: bool,
    is_spoilt: bool,
    last_press: Option<Instant>,
}

impl Typing {
    /// Takes a key, and gives the line if that ends it.
    pub(super) fn press(&mut self, key: KeyCode, now: Instant) -> Option<String> {
        if self
            .last_press
            .replace(now)
            .is_some_and(|last| now - last > PAUSE)
        {
            self.take();
        }
        match key {
            KeyCode::KEY_ENTER | KeyCode::KEY_KPENTER | KeyCode::KEY_TAB => return self.take(),
            KeyCode::KEY_ESC => drop(self.take()),
            KeyCode::KEY_BACKSPACE => drop(self.line.pop()),
            _ if is_shift(key) => self.is_shifted = true,
            _ if self.line.len() == MAX_LINE => self.spoil(),
            _ => self.line.extend(self.character(key)),
        }
        None
    }

    pub(super) fn release(&mut self, key: KeyCode) {
        self.is_shifted &= !is_shift(key);
    }

    /// Drops the line being typed: a part of one could be someone else's ID.
    pub(super) fn spoil(&mut self) {
        self.is_spoilt = true;
    }

    fn take(&mut self) -> Option<String> {
        let (line, is_spoilt) = (
            std::mem::take(&mut self.line),
            std::mem::take(&mut self.is_spoilt),
        );
        (!is_spoilt && !line.is_empty()).then_some(line)
    }

    fn character(&self, key: KeyCode) -> Option<char> {
        ROWS.iter().find_map(|(first, plain, shifted)| {
            let row = if self.is_shifted { shifted } else { plain };
            row.chars().nth(key.0.checked_sub(first.0)?.into())
        })
    }
}

fn is_shift(key: KeyCode) -> bool {
    matches!(key, KeyCode::KEY_LEFTSHIFT | KeyCode::KEY_RIGHTSHIFT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_letter_and_digit_matches_its_kernel_name() {
        let typing = Typing::default();
        for expected in ('a'..='z').chain('0'..='9') {
            let key = format!("KEY_{}", expected.to_ascii_uppercase())
                .parse()
                .unwrap();
            assert_eq!(typing.character(key), Some(expected));
        }
        for digit in '0'..='9' {
            assert_eq!(
                typing.character(format!("KEY_KP{digit}").parse().unwrap()),
                Some(digit)
            );
        }
        assert_eq!(typing.character(KeyCode::KEY_MINUS), Some('-'));
        assert_eq!(typing.character(KeyCode::KEY_F1), None);
    }

    #[test]
    fn a_stray_key_or_an_overlong_scan_never_becomes_an_id() {
        let mut typing = Typing::default();
        let start = Instant::now();
        let later = start + 2 * PAUSE;
        typing.press(KeyCode::KEY_9, start);
        typing.press(KeyCode::KEY_1, later);
        assert_eq!(
            typing.press(KeyCode::KEY_ENTER, later).as_deref(),
            Some("1")
        );
        for _ in 0..=MAX_LINE {
            typing.press(KeyCode::KEY_1, later);
        }
        assert_eq!(typing.press(KeyCode::KEY_ENTER, later), None);
    }
}
