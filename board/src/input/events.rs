//! The kernel's `struct input_event`.

use std::ffi::c_long;
use std::io::{self, Read};

use evdev::{EventType, KeyCode, LedCode, SynchronizationCode};

/// An event is a time in two longs, then the type, code and value.
const TIME_BYTES: usize = 2 * size_of::<c_long>();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Event {
    Pressed(KeyCode),
    Released(KeyCode),
    CapsLight(bool),
    /// The kernel lost some events.
    Dropped,
}

/// Waits for the next event that matters.
pub(super) fn read(device: &mut impl Read) -> io::Result<Event> {
    loop {
        let mut bytes = [0; TIME_BYTES + 8];
        device.read_exact(&mut bytes)?;
        let [.., t0, t1, c0, c1, v0, v1, v2, v3] = bytes;
        let kind = EventType(u16::from_ne_bytes([t0, t1]));
        let code = u16::from_ne_bytes([c0, c1]);
        return Ok(match (kind, i32::from_ne_bytes([v0, v1, v2, v3])) {
            (EventType::KEY, 0) => Event::Released(KeyCode(code)),
            // A held key repeats with the value 2, which must not issue a row of patient numbers.
            (EventType::KEY, 1) => Event::Pressed(KeyCode(code)),
            (EventType::LED, value) if code == LedCode::LED_CAPSL.0 => Event::CapsLight(value != 0),
            (EventType::SYNCHRONIZATION, _) if code == SynchronizationCode::SYN_DROPPED.0 => {
                Event::Dropped
            }
            _ => continue,
        });
    }
}

/// The bytes that a device gives when `key` goes down or up, for driving a station from a named pipe.
pub fn key_event(key: KeyCode, is_down: bool) -> Vec<u8> {
    encode(EventType::KEY, key.0, is_down.into())
}

fn encode(kind: EventType, code: u16, value: i32) -> Vec<u8> {
    [
        &[0; TIME_BYTES][..],
        &kind.0.to_ne_bytes(),
        &code.to_ne_bytes(),
        &value.to_ne_bytes(),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_and_other_lights_are_passed_over() {
        let key = KeyCode::KEY_F1;
        let bytes = [
            key_event(key, true),
            encode(EventType::SYNCHRONIZATION, 0, 0),
            encode(EventType::KEY, key.0, 2),
            key_event(key, false),
            encode(EventType::LED, LedCode::LED_NUML.0, 0),
            encode(EventType::LED, LedCode::LED_CAPSL.0, 1),
            encode(EventType::SYNCHRONIZATION, 3, 0),
        ]
        .concat();
        let mut device = &bytes[..];
        let events: Vec<_> = std::iter::from_fn(|| read(&mut device).ok()).collect();
        let expected = [
            Event::Pressed(key),
            Event::Released(key),
            Event::CapsLight(true),
            Event::Dropped,
        ];
        assert_eq!(events, expected);
    }
}
