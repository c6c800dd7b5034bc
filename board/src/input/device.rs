//! What keys an input device has, as sysfs tells.

use std::ffi::c_ulong;
use std::fs;
use std::path::Path;

use evdev::{BusType, KeyCode};

pub(super) const SYSFS: &str = "/sys/class/input";

#[derive(Default)]
pub(super) struct Device {
    /// A bit for each key. Unknown for a named pipe, which can send any.
    keys: Option<Vec<c_ulong>>,
    is_hdmi: bool,
}

impl Device {
    /// Looks up a device file, or a link to one.
    pub(super) fn at(file: &Path, sysfs: &Path) -> Self {
        let read = |attribute| {
            let folder = sysfs.join(file.canonicalize().ok()?.file_name()?);
            fs::read_to_string(folder.join("device").join(attribute)).ok()
        };
        let keys = read("capabilities/key").and_then(|bitmap| {
            (bitmap.split_whitespace().rev())
                .map(|word| c_ulong::from_str_radix(word, 16).ok())
                .collect()
        });
        let bus = read("id/bustype").and_then(|bus| u16::from_str_radix(bus.trim(), 16).ok());
        Self {
            keys,
            is_hdmi: bus == Some(BusType::BUS_CEC.0),
        }
    }

    /// Whether someone could press `key` on it.
    pub(super) fn has(&self, key: KeyCode) -> bool {
        let (word, bit) = (
            usize::from(key.0) / c_ulong::BITS as usize,
            u32::from(key.0) % c_ulong::BITS,
        );
        let is_set = |keys: &Vec<_>| keys.get(word).is_some_and(|word| word >> bit & 1 == 1);
        // Each HDMI port claims the keys of a television's remote control, even with nothing in it.
        !self.is_hdmi && self.keys.as_ref().is_none_or(is_set)
    }

    /// Whether someone could use a shell with it, which they cannot with a panel of buttons.
    pub(super) fn is_keyboard(&self) -> bool {
        self.has(KeyCode::KEY_A)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn device(bus: &str, keys: &[KeyCode]) -> Device {
        let root = tempfile::tempdir().unwrap();
        let put = |path: &str, text: &str| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        };
        let bits = keys.iter().fold(0u128, |bits, key| bits | 1 << key.0);
        let words: Vec<_> = (0..u128::BITS / c_ulong::BITS)
            .rev()
            .map(|word| format!("{:x}", (bits >> (word * c_ulong::BITS)) as c_ulong))
            .skip_while(|word| word == "0")
            .collect();
        put("sys/event3/device/capabilities/key", &words.join(" "));
        put("sys/event3/device/id/bustype", bus);
        put("event3", "");
        let link = root.path().join("link");
        std::os::unix::fs::symlink("event3", &link).unwrap();
        Device::at(&link, &root.path().join("sys"))
    }

    #[test]
    fn hdmi_and_the_power_button_are_not_the_stations_buttons() {
        let wanted = [KeyCode::KEY_F1, KeyCode::KEY_F5, KeyCode::KEY_UP];
        let found = |device: Device| (wanted.map(|key| device.has(key)), device.is_keyboard());
        let hdmi = device("001e", &wanted[1..]);
        assert_eq!(found(hdmi), ([false; 3], false));
        let power = device("0019", &[KeyCode::KEY_POWER]);
        assert_eq!(found(power), ([false; 3], false));
        let next = device("0019", &wanted[..1]);
        assert_eq!(found(next), ([true, false, false], false));
        let keyboard = device("0003", &[&wanted[..], &[KeyCode::KEY_A]].concat());
        assert_eq!(found(keyboard), ([true; 3], true));
        let pipe = Device::at("/dev/null".as_ref(), SYSFS.as_ref());
        assert_eq!(found(pipe), ([true; 3], true));
    }
}
