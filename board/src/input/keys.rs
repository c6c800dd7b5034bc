//! One device's events to button presses and lines of text.

use std::collections::HashMap;
use std::time::Instant;

use evdev::KeyCode;

use super::events::Event;
use super::modifiers::Modifiers;
use super::typing::{Line, Typing};

/// What the user did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input<B> {
    /// Pressed a button.
    Button(B),
    /// Typed or scanned a line of text.
    Line(String),
    /// Typed or scanned a line that lost some keys, or that went to another console and may be a
    /// password.
    Illegible,
}

pub(super) struct Keys<'a, B> {
    buttons: &'a HashMap<KeyCode, B>,
    modifiers: Modifiers,
    typing: Typing,
}

impl<'a, B: Copy> Keys<'a, B> {
    pub(super) fn new(buttons: &'a HashMap<KeyCode, B>) -> Self {
        Self {
            buttons,
            modifiers: Modifiers::default(),
            typing: Typing::default(),
        }
    }

    /// `is_elsewhere` says that the key is meant for another console.
    pub(super) fn take(&mut self, event: Event, is_elsewhere: bool) -> Option<Input<B>> {
        match event {
            Event::Pressed(key) => return self.press(key, is_elsewhere),
            Event::Released(key) => {
                self.modifiers.release(key);
                self.typing.release(&self.modifiers);
            }
            Event::CapsLight(is_on) => self.modifiers.set_caps_light(is_on),
            Event::Dropped => {
                // If Alt's release was lost, no button would work again.
                self.modifiers.release_all();
                self.typing.spoil();
            }
        }
        None
    }

    fn press(&mut self, key: KeyCode, is_elsewhere: bool) -> Option<Input<B>> {
        // Alt+F1 asks for a console, and not for what F1 does.
        if let Some(&button) = self.buttons.get(&key)
            && !self.modifiers.any_held()
        {
            return (!is_elsewhere).then_some(Input::Button(button));
        }
        if self.modifiers.press(key) {
            return None;
        }
        // Each console has a Caps Lock of its own.
        if key == KeyCode::KEY_CAPSLOCK && !is_elsewhere {
            self.modifiers.toggle_caps_lock();
        }
        let ended = self.typing.press(key, &self.modifiers, Instant::now());
        if is_elsewhere && !self.typing.is_empty() {
            self.typing.spoil();
        }
        Some(match ended? {
            Line::Whole(text) if !is_elsewhere => Input::Line(text),
            _ => Input::Illegible,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays keys by their kernel names, with `+` between those that are held together.
    fn play(script: &str) -> String {
        let buttons = HashMap::from([
            (KeyCode::KEY_F1, "next"),
            (KeyCode::KEY_F2, "ok"),
            (KeyCode::KEY_UP, "up"),
        ]);
        let key = |name: &str| format!("KEY_{name}").parse().unwrap();
        let (mut keys, mut is_elsewhere, mut inputs) = (Keys::new(&buttons), false, Vec::new());
        for word in script.split(' ') {
            let events = match word {
                "tty1" | "tty2" => {
                    is_elsewhere = word == "tty2";
                    continue;
                }
                "lit" | "unlit" => vec![Event::CapsLight(word == "lit")],
                "dropped" => vec![Event::Dropped],
                _ if let Some(name) = word.strip_prefix('v') => vec![Event::Pressed(key(name))],
                _ if let Some(name) = word.strip_prefix('^') => vec![Event::Released(key(name))],
                _ => (word.split('+').map(key).map(Event::Pressed))
                    .chain(word.rsplit('+').map(key).map(Event::Released))
                    .collect(),
            };
            for event in events {
                inputs.extend(keys.take(event, is_elsewhere).map(|input| match input {
                    Input::Button(name) => format!("[{name}]"),
                    Input::Line(text) => text,
                    Input::Illegible => "?".into(),
                }));
            }
        }
        inputs.join(" ")
    }

    #[test]
    fn buttons_and_scanned_lines_share_a_device() {
        assert_eq!(play("LEFTSHIFT+A F1 B ENTER ENTER"), "[next] Ab");
    }

    #[test]
    fn a_shortcut_presses_no_button() {
        assert_eq!(play("LEFTALT+F2 LEFTALT+F1 F2"), "[ok]");
        assert_eq!(play("LEFTCTRL+RIGHTALT+F1 RIGHTCTRL+UP LEFTMETA+F1"), "");
        assert_eq!(play("LEFTSHIFT+F1 vLEFTALT RIGHTALT F1"), "");
        assert_eq!(play("vLEFTALT dropped F1"), "[next]");
    }

    #[test]
    fn nothing_typed_on_another_console_is_taken() {
        assert_eq!(play("tty2 UP F1 ENTER tty1 UP"), "[up]");
        assert_eq!(play("tty2 P ENTER tty1 7 ENTER"), "? 7");
        assert_eq!(play("tty2 P tty1 7 ENTER"), "?");
        assert_eq!(play("tty2 CAPSLOCK tty1 A ENTER"), "a");
    }

    #[test]
    fn caps_lock_changes_only_letters_and_shift_undoes_it() {
        let script = "CAPSLOCK A 1 MINUS LEFTSHIFT+B ENTER C CAPSLOCK D ENTER";
        assert_eq!(play(script), "A1-b Cd");
        assert_eq!(play("vLEFTSHIFT RIGHTSHIFT A ^LEFTSHIFT B TAB"), "Ab");
    }

    #[test]
    fn a_scanner_keeps_its_case_when_a_keyboard_locks_capitals() {
        assert_eq!(play("lit LEFTSHIFT+A B ENTER"), "Ab");
        let unlocks = "lit CAPSLOCK unlit LEFTSHIFT+A B ENTER CAPSLOCK lit";
        assert_eq!(play(&[unlocks; 2].join(" ")), "Ab Ab");
    }

    #[test]
    fn a_scanners_control_characters_and_alt_codes_are_understood() {
        assert_eq!(play("LEFTCTRL+B 4 7 LEFTCTRL+M LEFTCTRL+J"), "47");
        assert_eq!(play("4 LEFTCTRL+J 7 LEFTCTRL+I"), "4 7");
        assert_eq!(play("vLEFTALT KP0 KP6 KP5 ^LEFTALT 7 ENTER"), "A7");
    }

    #[test]
    fn a_line_with_a_hole_is_reported_but_not_given() {
        assert_eq!(play("4 dropped 7 ENTER 8 ENTER"), "? 8");
        assert_eq!(play("4 RIGHTALT+Q 7 ENTER"), "?");
        assert_eq!(play("4 vLEFTALT KP2 KP3 KP3 ^LEFTALT ENTER"), "?");
    }
}
