//! Finds the GPIO controller of the 40-pin header.

use std::io;
use std::path::{Path, PathBuf};

use linux_embedded_hal::gpio_cdev::chips;

/// The header's controller on a Pi 5, a Pi 4, and the boards before them.
const HEADERS: [&str; 3] = ["pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835"];
/// A Pi 5's other controllers, whose lines run the board itself.
const INTERNAL: &str = "gpio-brcmstb";

/// The configured controller, or else the header's. Its number on a Pi 5 depends on the kernel.
pub(super) fn chip(configured: Option<&Path>) -> io::Result<PathBuf> {
    if let Some(path) = configured {
        return Ok(path.into());
    }
    let chips = chips().map_err(io::Error::other)?.flatten();
    header(chips.map(|chip| (chip.path().into(), chip.label().into())))
}

fn header(labelled: impl Iterator<Item = (PathBuf, String)>) -> io::Result<PathBuf> {
    let mut is_pi_5 = false;
    for (path, label) in labelled {
        if HEADERS.contains(&label.as_str()) {
            return Ok(path);
        }
        is_pi_5 |= label.starts_with(INTERNAL);
    }
    if is_pi_5 {
        return Err(io::Error::other("cannot open the header's GPIO controller"));
    }
    Ok("/dev/gpiochip0".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_is_found_whatever_its_number() {
        let found = |labels: &[&str]| {
            let paths = (0..).map(|number| format!("/dev/gpiochip{number}").into());
            let path = header(paths.zip(labels.iter().map(|&label| label.into())));
            path.map(|path| path.display().to_string()).ok()
        };
        let soc = "gpio-brcmstb@107d508500";
        for (labels, expected) in [
            (&[soc, soc, soc, soc, "pinctrl-rp1"][..], "/dev/gpiochip4"),
            (&["pinctrl-rp1", soc], "/dev/gpiochip0"),
            (&["ftdi-cbus", "pinctrl-bcm2711"], "/dev/gpiochip1"),
            (&["another board's"], "/dev/gpiochip0"),
        ] {
            assert_eq!(found(labels).as_deref(), Some(expected));
        }
        assert_eq!(found(&[soc]), None);
    }
}
