//! Buttons and barcode scanners, as Linux input events.

mod typing;

use std::collections::HashMap;
use std::ffi::c_long;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use evdev::EventType;
pub use evdev::KeyCode;
use typing::Typing;

use crate::outage::Outage;

/// `struct input_event` is a time in two longs, then the type, code and value.
const TIME_BYTES: usize = 2 * size_of::<c_long>();
const RELEASED: i32 = 0;
const PRESSED: i32 = 1;

/// What the user did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input<B> {
    /// Pressed a button.
    Button(B),
    /// Typed or scanned a line of text.
    Line(String),
}

/// Reads every device that is, or later appears, among `places`: device files or folders of them.
pub fn spawn<B: Copy + Send + 'static>(
    places: Vec<PathBuf>,
    buttons: HashMap<KeyCode, B>,
    receive: impl Fn(Input<B>) + Clone + Send + 'static,
) {
    thread::spawn(move || {
        let mut readers: HashMap<PathBuf, JoinHandle<()>> = HashMap::new();
        loop {
            readers.retain(|_, reader| !reader.is_finished());
            for device in devices(&places) {
                readers.entry(device).or_insert_with_key(|device| {
                    let (device, buttons, receive) =
                        (device.clone(), buttons.clone(), receive.clone());
                    thread::spawn(move || follow(&device, &buttons, receive))
                });
            }
            thread::sleep(Duration::from_secs(1));
        }
    });
}

/// The devices that are now among `places`.
pub fn devices(places: &[PathBuf]) -> Vec<PathBuf> {
    places.iter().flat_map(|place| devices_at(place)).collect()
}

fn devices_at(place: &Path) -> Vec<PathBuf> {
    match fs::read_dir(place) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => Vec::from_iter(place.exists().then(|| place.to_owned())),
    }
}

/// Reads one device for as long as its file exists.
fn follow<B: Copy>(device: &Path, buttons: &HashMap<KeyCode, B>, receive: impl Fn(Input<B>)) {
    let mut outage = Outage::of(format!("input device {}", device.display()));
    while device.exists() {
        let opened = File::open(device).inspect(|_| outage.end());
        if let Err(error) = opened.and_then(|file| read_events(file, buttons, &receive)) {
            outage.begin(error);
        }
        thread::sleep(Duration::from_secs(1));
    }
}

fn read_events<B: Copy>(
    device: impl Read,
    buttons: &HashMap<KeyCode, B>,
    receive: impl Fn(Input<B>),
) -> io::Result<()> {
    let mut device = BufReader::new(device);
    let mut typing = Typing::default();
    loop {
        let mut event = [0; TIME_BYTES + 8];
        device.read_exact(&mut event)?;
        let [.., t0, t1, c0, c1, v0, v1, v2, v3] = event;
        let (kind, key) = (
            EventType(u16::from_ne_bytes([t0, t1])),
            KeyCode(u16::from_ne_bytes([c0, c1])),
        );
        // A held key repeats with the value 2, which must not issue a row of patient numbers.
        let input = match (
            kind,
            i32::from_ne_bytes([v0, v1, v2, v3]),
            buttons.get(&key),
        ) {
            (EventType::KEY, PRESSED, Some(&button)) => Some(Input::Button(button)),
            (EventType::KEY, PRESSED, None) => typing.press(key, Instant::now()).map(Input::Line),
            (EventType::KEY, RELEASED, _) => {
                typing.release(key);
                None
            }
            // SYN_DROPPED: the kernel lost some keys, so the line has a hole in it.
            (EventType::SYNCHRONIZATION, ..)
                if key.0 == evdev::SynchronizationCode::SYN_DROPPED.0 =>
            {
                typing.spoil();
                None
            }
            _ => None,
        };
        input.into_iter().for_each(&receive);
    }
}

/// The bytes that a device gives when `key` goes down or up, for driving a station from a named pipe.
pub fn key_event(key: KeyCode, is_down: bool) -> Vec<u8> {
    let value = if is_down { PRESSED } else { RELEASED };
    [
        &[0; TIME_BYTES][..],
        &EventType::KEY.0.to_ne_bytes(),
        &key.0.to_ne_bytes(),
        &value.to_ne_bytes(),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn buttons_and_scanned_lines_share_a_device() {
        let tap = |key| [key_event(key, true), key_event(key, false)].concat();
        let mut repeat = key_event(KeyCode::KEY_F1, true);
        repeat[TIME_BYTES + 4..].copy_from_slice(&2i32.to_ne_bytes());
        let events = [
            key_event(KeyCode::KEY_LEFTSHIFT, true),
            tap(KeyCode::KEY_A),
            key_event(KeyCode::KEY_LEFTSHIFT, false),
            tap(KeyCode::KEY_F1),
            repeat,
            tap(KeyCode::KEY_B),
            tap(KeyCode::KEY_ENTER),
        ];
        let inputs = RefCell::new(Vec::new());
        let buttons = HashMap::from([(KeyCode::KEY_F1, "next")]);
        read_events(&events.concat()[..], &buttons, |input| {
            inputs.borrow_mut().push(input)
        })
        .unwrap_err();
        assert_eq!(
            inputs.into_inner(),
            [Input::Button("next"), Input::Line("Ab".into())]
        );
    }
}
