//! Which panel is fitted and how it is wired.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

/// The kinds of panel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The terminal if standard output is one, else the framebuffer.
    #[default]
    Auto,
    /// No display.
    None,
    /// A Linux framebuffer: HDMI, DSI, or a panel with a kernel driver.
    #[serde(alias = "fb")]
    Framebuffer,
    /// An ST7789 colour panel on SPI.
    St7789,
    /// An ILI9341 colour panel on SPI.
    Ili9341,
    /// A 128×64 SSD1306 on I²C.
    Ssd1306,
    /// Standard output.
    Terminal,
    /// `screen.png` and `screen.txt` in a folder.
    Png,
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::deserialize(StrDeserializer::new(&name.to_ascii_lowercase()))
    }
}

/// A panel and its wiring. What is left out follows the commonest module of that kind.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The kind of panel.
    pub kind: Kind,
    /// The framebuffer, SPI or I²C device, or the folder for PNG files.
    pub device: Option<PathBuf>,
    /// Width and height in pixels, before any rotation.
    pub size: Option<(u16, u16)>,
    /// Where the glass begins in the controller's memory.
    pub offset: (u16, u16),
    /// Degrees clockwise.
    pub rotation: Option<u16>,
    /// Whether the panel shows a negative unless told otherwise.
    pub invert: Option<bool>,
    /// Whether the panel has red and blue swapped.
    pub bgr: Option<bool>,
    /// Whether the panel is mirrored.
    pub mirror: Option<bool>,
    /// Whether PNG files are drawn as for a colour panel.
    pub colour: bool,
    /// The SPI clock.
    pub spi_hz: u32,
    /// The GPIO controller, if not that of a Pi's header.
    pub gpio_chip: Option<PathBuf>,
    /// The GPIO line to the data/command pin.
    pub dc_pin: u32,
    /// The GPIO line to the reset pin.
    pub reset_pin: u32,
    /// The GPIO line that turns the backlight on.
    pub backlight_pin: u32,
    /// The I²C address.
    pub i2c_address: u8,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            kind: Kind::Auto,
            device: None,
            size: None,
            offset: (0, 0),
            rotation: None,
            invert: None,
            bgr: None,
            mirror: None,
            colour: true,
            spi_hz: 32_000_000,
            gpio_chip: None,
            dc_pin: 25,
            reset_pin: 27,
            backlight_pin: 18,
            i2c_address: 0x3c,
        }
    }
}

impl Settings {
    /// Says what is wrong, if no panel could have these settings.
    pub fn check(&self) -> Result<(), &'static str> {
        let (width, height) = self.size.unwrap_or((128, 64));
        match self.rotation.unwrap_or(0) {
            _ if !(128..=2048).contains(&width) || !(64..=2048).contains(&height) => {
                Err("size must be from [128, 64] to [2048, 2048]")
            }
            90 | 270 if self.kind == Kind::Ssd1306 => {
                Err("rotation must be 0 or 180 on an ssd1306")
            }
            0 | 90 | 180 | 270 => Ok(()),
            _ => Err("rotation must be 0, 90, 180 or 270"),
        }
    }

    /// The configured device, or the usual one for this kind of panel.
    pub(super) fn device(&self) -> &Path {
        let usual = match self.kind {
            Kind::Auto | Kind::Framebuffer => "/dev/fb0",
            Kind::St7789 | Kind::Ili9341 => "/dev/spidev0.0",
            Kind::Ssd1306 => "/dev/i2c-1",
            Kind::Png | Kind::Terminal | Kind::None => ".",
        };
        self.device.as_deref().unwrap_or(Path::new(usual))
    }
}
