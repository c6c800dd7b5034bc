//! Whether each button that the worker needs can be pressed.

use fovea_board::input::{devices, has_key};
use rustix::fs::{Access, access};

use super::Health;
use crate::station::{Button, Config};

pub(super) fn examine(config: &Config) -> Health {
    let devices = devices(&config.buttons.devices);
    for device in &devices {
        if let Err(error) = access(device, Access::READ_OK) {
            let cause = format!("{}: {error}", device.display());
            return Health::failed(cause, "The user needs the group input.");
        }
    }
    let mut needed = vec![
        (Button::Next, "NEXT"),
        (Button::Select, "OK"),
        (Button::Up, "▲"),
        (Button::Down, "▼"),
    ];
    if !config.capture_command.is_empty() {
        needed.push((Button::Capture, "CAPTURE"));
    }
    for (key, button) in config.buttons.by_key().unwrap_or_default() {
        if devices.iter().any(|device| has_key(device, key)) {
            needed.retain(|&(missing, _)| missing != button);
        }
    }
    let missing: Vec<_> = needed.into_iter().map(|(_, label)| label).collect();
    if missing.is_empty() {
        return Health::Good("each has a key that is connected".into());
    }
    Health::warning(
        format!("no key is connected for {}", missing.join(", ")),
        "Plug in a keyboard, or add a gpio-key line to config.txt for each button.",
    )
}
