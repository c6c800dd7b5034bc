//! Key presses to lines of text, on the US layout that barcode scanners use as they come.

use std::time::{Duration, Instant};

use evdev::KeyCode;

use super::modifiers::Modifiers;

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

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Line {
    Whole(String),
    Spoilt,
}

#[derive(Default)]
pub(super) struct Typing {
    line: String,
    /// Some scanners give each character as its number, typed on the keypad while Alt is held.
    alt_code: Option<u8>,
    is_spoilt: bool,
    last_press: Option<Instant>,
}

impl Typing {
    /// Takes a key, and gives the line if that ends it.
    pub(super) fn press(&mut self, key: KeyCode, held: &Modifiers, now: Instant) -> Option<Line> {
        if self
            .last_press
            .replace(now)
            .is_some_and(|last| now - last > PAUSE)
        {
            self.take();
        }
        match key {
            _ if held.alt() => self.press_with_alt(key),
            KeyCode::KEY_ENTER | KeyCode::KEY_KPENTER | KeyCode::KEY_TAB => return self.take(),
            // Tab, line feed and carriage return, as scanners send control characters.
            KeyCode::KEY_I | KeyCode::KEY_J | KeyCode::KEY_M if held.ctrl() => return self.take(),
            _ if held.ctrl() => {}
            KeyCode::KEY_ESC => drop(self.take()),
            KeyCode::KEY_BACKSPACE => drop(self.line.pop()),
            _ => {
                let is_letter = character(key, false).is_some_and(|plain| plain.is_alphabetic());
                let is_shifted = held.shift() != (is_letter && held.caps_lock());
                if let Some(typed) = character(key, is_shifted) {
                    self.push(typed);
                }
            }
        }
        None
    }

    /// Takes note that a key has come up, leaving these held.
    pub(super) fn release(&mut self, held: &Modifiers) {
        match self.alt_code.take_if(|_| !held.alt()) {
            Some(code @ b' '..=b'~') => self.push(code.into()),
            Some(_) => self.spoil(),
            None => {}
        }
    }

    /// Drops the line being typed: a part of one could be someone else's ID.
    pub(super) fn spoil(&mut self) {
        self.is_spoilt = true;
    }

    pub(super) fn is_empty(&self) -> bool {
        self.line.is_empty()
    }

    fn press_with_alt(&mut self, key: KeyCode) {
        let Some(plain) = character(key, false) else {
            return;
        };
        match plain.to_digit(10) {
            Some(digit) if (KeyCode::KEY_KP7.0..=KeyCode::KEY_KP0.0).contains(&key.0) => {
                let tens = self.alt_code.unwrap_or(0).saturating_mul(10);
                self.alt_code = Some(tens.saturating_add(digit as u8));
            }
            // AltGr gives a character of some other layout.
            _ => self.spoil(),
        }
    }

    fn push(&mut self, typed: char) {
        if self.line.len() == MAX_LINE {
            self.spoil();
        } else {
            self.line.push(typed);
        }
    }

    fn take(&mut self) -> Option<Line> {
        let line = std::mem::take(&mut self.line);
        if std::mem::take(&mut self.is_spoilt) {
            return Some(Line::Spoilt);
        }
        (!line.is_empty()).then_some(Line::Whole(line))
    }
}

fn character(key: KeyCode, is_shifted: bool) -> Option<char> {
    ROWS.iter().find_map(|(first, plain, shifted)| {
        let row = if is_shifted { shifted } else { plain };
        row.chars().nth(key.0.checked_sub(first.0)?.into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_letter_and_digit_matches_its_kernel_name() {
        for expected in ('a'..='z').chain('0'..='9') {
            let key = format!("KEY_{}", expected.to_ascii_uppercase())
                .parse()
                .unwrap();
            assert_eq!(character(key, false), Some(expected));
        }
        for digit in '0'..='9' {
            assert_eq!(
                character(format!("KEY_KP{digit}").parse().unwrap(), false),
                Some(digit)
            );
        }
        assert_eq!(character(KeyCode::KEY_MINUS, false), Some('-'));
        assert_eq!(character(KeyCode::KEY_F1, false), None);
    }

    #[test]
    fn a_stray_key_or_an_overlong_scan_never_becomes_an_id() {
        let mut typing = Typing::default();
        let mut press = |key, time| typing.press(key, &Modifiers::default(), time);
        let start = Instant::now();
        let later = start + 2 * PAUSE;
        press(KeyCode::KEY_9, start);
        press(KeyCode::KEY_1, later);
        assert_eq!(
            press(KeyCode::KEY_ENTER, later),
            Some(Line::Whole("1".into()))
        );
        for _ in 0..=MAX_LINE {
            press(KeyCode::KEY_1, later);
        }
        assert_eq!(press(KeyCode::KEY_ENTER, later), Some(Line::Spoilt));
    }
}
