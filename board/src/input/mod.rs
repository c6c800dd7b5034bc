//! Buttons and barcode scanners, as Linux input events.

mod device;
mod events;
mod keys;
mod modifiers;
mod typing;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use device::{Device, SYSFS};
pub use evdev::KeyCode;
pub use events::key_event;
pub use keys::Input;
use keys::Keys;

use crate::outage::Outage;

/// Reads every device that is, or later appears, among `places`: device files or folders of them.
///
/// Keyboards and scanners are not obeyed while `is_at_another_console`. Wired buttons always are.
pub fn spawn<B: Copy + Send + 'static>(
    places: Vec<PathBuf>,
    buttons: HashMap<KeyCode, B>,
    is_at_another_console: fn() -> bool,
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
                    thread::spawn(move || follow(&device, &buttons, is_at_another_console, receive))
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

/// Whether someone could press `key` on `device`. A power button and an HDMI port are devices too.
pub fn has_key(device: &Path, key: KeyCode) -> bool {
    Device::at(device, SYSFS.as_ref()).has(key)
}

fn devices_at(place: &Path) -> Vec<PathBuf> {
    match fs::read_dir(place) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => Vec::from_iter(place.exists().then(|| place.to_owned())),
    }
}

/// Reads one device for as long as its file exists.
fn follow<B: Copy>(
    device: &Path,
    buttons: &HashMap<KeyCode, B>,
    is_at_another_console: fn() -> bool,
    receive: impl Fn(Input<B>),
) {
    let mut outage = Outage::of(format!("input device {}", device.display()));
    while device.exists() {
        let opened = File::open(device).inspect(|_| outage.end());
        let is_keyboard = Device::at(device, SYSFS.as_ref()).is_keyboard();
        let is_elsewhere = || is_keyboard && is_at_another_console();
        if let Err(error) = opened.and_then(|file| read(file, buttons, is_elsewhere, &receive)) {
            outage.begin(error);
        }
        thread::sleep(Duration::from_secs(1));
    }
}

fn read<B: Copy>(
    device: impl Read,
    buttons: &HashMap<KeyCode, B>,
    is_elsewhere: impl Fn() -> bool,
    receive: impl Fn(Input<B>),
) -> io::Result<()> {
    let (mut device, mut keys) = (BufReader::new(device), Keys::new(buttons));
    loop {
        let event = events::read(&mut device)?;
        if let Some(input) = keys.take(event, is_elsewhere()) {
            receive(input);
        }
    }
}
