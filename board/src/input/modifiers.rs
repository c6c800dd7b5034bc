//! Shift, Ctrl, Alt and Caps Lock on one device.

use evdev::KeyCode;

const SHIFT: [KeyCode; 2] = [KeyCode::KEY_LEFTSHIFT, KeyCode::KEY_RIGHTSHIFT];
const CTRL: [KeyCode; 2] = [KeyCode::KEY_LEFTCTRL, KeyCode::KEY_RIGHTCTRL];
/// The logo keys make shortcuts as Alt does.
const ALT: [KeyCode; 4] = [
    KeyCode::KEY_LEFTALT,
    KeyCode::KEY_RIGHTALT,
    KeyCode::KEY_LEFTMETA,
    KeyCode::KEY_RIGHTMETA,
];

#[derive(Default)]
pub(super) struct Modifiers {
    held: Vec<KeyCode>,
    is_locked: bool,
    /// Most scanners never press Caps Lock, and type as if it were off. A keyboard's must not
    /// change the case of their IDs.
    uses_lock: bool,
}

impl Modifiers {
    /// Takes a key, and says whether it is one to be held.
    pub(super) fn press(&mut self, key: KeyCode) -> bool {
        let is_modifier = SHIFT.contains(&key) || CTRL.contains(&key) || ALT.contains(&key);
        if is_modifier && !self.held.contains(&key) {
            self.held.push(key);
        }
        is_modifier
    }

    pub(super) fn release(&mut self, key: KeyCode) {
        self.held.retain(|&held| held != key);
    }

    pub(super) fn release_all(&mut self) {
        self.held.clear();
    }

    pub(super) fn toggle_caps_lock(&mut self) {
        (self.is_locked, self.uses_lock) = (!self.is_locked, true);
    }

    /// Follows the light, which the kernel keeps the same on every device. A scanner that sees it
    /// on may press Caps Lock to turn it off.
    pub(super) fn set_caps_light(&mut self, is_on: bool) {
        self.is_locked = is_on;
    }

    pub(super) fn caps_lock(&self) -> bool {
        self.is_locked && self.uses_lock
    }

    pub(super) fn any_held(&self) -> bool {
        !self.held.is_empty()
    }

    pub(super) fn shift(&self) -> bool {
        self.holds(&SHIFT)
    }

    pub(super) fn ctrl(&self) -> bool {
        self.holds(&CTRL)
    }

    pub(super) fn alt(&self) -> bool {
        self.holds(&ALT)
    }

    fn holds(&self, keys: &[KeyCode]) -> bool {
        self.held.iter().any(|held| keys.contains(held))
    }
}
