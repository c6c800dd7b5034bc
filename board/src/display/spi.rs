//! ST7789 and ILI9341 colour panels on SPI.

use std::convert::Infallible;
use std::io;
use std::thread::sleep;
use std::time::{Duration, Instant};

use embedded_graphics::pixelcolor::{Rgb565, Rgb888};
use embedded_graphics::prelude::*;
use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{ErrorType, OutputPin};
use linux_embedded_hal::gpio_cdev::{Chip, LineRequestFlags};
use linux_embedded_hal::spidev::{SpiModeFlags, SpidevOptions};
use linux_embedded_hal::{CdevPin, Delay, SpidevDevice};
use mipidsi::Builder;
use mipidsi::interface::{Interface, SpiInterface};
use mipidsi::models::{ILI9341Rgb565, Model, ST7789};
use mipidsi::options::{ColorInversion, ColorOrder, Orientation, Rotation};

use super::reset::reset;
use super::{Frame, Kind, Panel, Settings, Shape, driver_error, gpio};

/// The most that spidev takes in one transfer, as the kernel comes.
const TRANSFER_BYTES: usize = 4096;
/// These panels never answer, so one that lost power is only brought back by sending everything again.
const RESEND_EVERY: Duration = Duration::from_secs(10);

struct SpiPanel {
    bus: SpidevDevice,
    dc: CdevPin,
    /// The reset and backlight lines stay high only while they are held.
    _held: [CdevPin; 2],
    settings: Settings,
    shown: Instant,
}

pub(super) fn open(settings: &Settings) -> io::Result<Box<dyn Panel>> {
    let mut bus = SpidevDevice::open(settings.device()).map_err(io::Error::other)?;
    // Mode 3 also suits the ST7789 modules that have no chip-select pin.
    let mode = if settings.kind == Kind::St7789 {
        SpiModeFlags::SPI_MODE_3
    } else {
        SpiModeFlags::SPI_MODE_0
    };
    bus.configure(
        &SpidevOptions::new()
            .max_speed_hz(settings.spi_hz)
            .mode(mode)
            .build(),
    )?;
    let mut chip =
        Chip::new(gpio::chip(settings.gpio_chip.as_deref())?).map_err(io::Error::other)?;
    let mut output = |pin, level| {
        chip.get_line(pin)
            .and_then(|line| line.request(LineRequestFlags::OUTPUT, level, "fovea"))
            .and_then(CdevPin::new)
            .map_err(io::Error::other)
    };
    let dc = output(settings.dc_pin, 0)?;
    let mut reset_line = output(settings.reset_pin, 1)?;
    reset(&mut bus, &mut reset_line, &mut Delay)?;
    let held = [reset_line, output(settings.backlight_pin, 1)?];
    Ok(Box::new(SpiPanel {
        bus,
        dc,
        _held: held,
        settings: settings.clone(),
        shown: Instant::now(),
    }))
}

impl Panel for SpiPanel {
    fn shape(&self) -> Shape {
        Glass::of(&self.settings).shape()
    }

    fn show(&mut self, frame: &Frame) -> io::Result<()> {
        self.shown = Instant::now();
        let mut buffer = [0; TRANSFER_BYTES];
        let interface = SpiInterface::new(&mut self.bus, &mut self.dc, &mut buffer);
        let glass = Glass::of(&self.settings);
        match self.settings.kind {
            Kind::St7789 => glass.send(ST7789, interface, frame),
            _ => glass.send(ILI9341Rgb565, interface, frame),
        }
    }

    fn check(&mut self, frame: &Frame) -> io::Result<()> {
        if self.shown.elapsed() < RESEND_EVERY {
            Ok(())
        } else {
            self.show(frame)
        }
    }
}

/// How the glass is joined to its controller.
struct Glass {
    size: (u16, u16),
    offset: (u16, u16),
    orientation: Orientation,
    inversion: ColorInversion,
    order: ColorOrder,
}

impl Glass {
    fn of(settings: &Settings) -> Self {
        let is_ili = settings.kind == Kind::Ili9341;
        let degrees = settings.rotation.unwrap_or(if is_ili { 90 } else { 0 });
        let rotation = Rotation::try_from_degree(degrees.into()).unwrap_or(Rotation::Deg0);
        Self {
            size: settings
                .size
                .unwrap_or((240, if is_ili { 320 } else { 240 })),
            offset: settings.offset,
            orientation: Orientation {
                rotation,
                mirrored: settings.mirror.unwrap_or(is_ili),
            },
            inversion: if settings.invert.unwrap_or(!is_ili) {
                ColorInversion::Inverted
            } else {
                ColorInversion::Normal
            },
            order: if settings.bgr.unwrap_or(is_ili) {
                ColorOrder::Bgr
            } else {
                ColorOrder::Rgb
            },
        }
    }

    fn shape(&self) -> Shape {
        let (width, height) = (self.size.0.into(), self.size.1.into());
        if self.orientation.rotation.is_vertical() {
            Shape::colour(height, width)
        } else {
            Shape::colour(width, height)
        }
    }

    /// Sends the set-up, which an awake panel takes without a flicker, and then the pixels.
    fn send(
        &self,
        model: impl Model<ColorFormat = Rgb565>,
        interface: impl Interface<Word = u8>,
        frame: &Frame,
    ) -> io::Result<()> {
        let mut panel = Builder::new(model, interface)
            .reset_pin(NoReset)
            .display_size(self.size.0, self.size.1)
            .display_offset(self.offset.0, self.offset.1)
            .orientation(self.orientation)
            .invert_colors(self.inversion)
            .color_order(self.order)
            .init(&mut ShortDelay)
            .map_err(driver_error)?;
        let colours = frame
            .image
            .pixels()
            .map(|pixel| Rgb888::new(pixel[0], pixel[1], pixel[2]).into());
        panel
            .fill_contiguous(&frame.bounding_box(), colours)
            .map_err(driver_error)
    }
}

/// Given no reset pin, the driver would reset the panel by command and blank it.
struct NoReset;

impl ErrorType for NoReset {
    type Error = Infallible;
}

impl OutputPin for NoReset {
    fn set_low(&mut self) -> Result<(), Infallible> {
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

/// The driver's long waits are for a panel just out of reset; between commands 5 ms is enough.
struct ShortDelay;

impl DelayNs for ShortDelay {
    fn delay_ns(&mut self, ns: u32) {
        sleep(Duration::from_nanos(ns.min(5_000_000).into()));
    }
}

#[cfg(test)]
mod tests {
    use mipidsi::interface::InterfaceKind;

    use super::*;

    /// Each command with its arguments or pixels.
    #[derive(Default)]
    struct Wire(Vec<(u8, Vec<u8>)>);

    impl Interface for Wire {
        type Word = u8;
        type Error = Infallible;
        const KIND: InterfaceKind = InterfaceKind::Serial4Line;

        fn send_command(&mut self, command: u8, arguments: &[u8]) -> Result<(), Infallible> {
            self.0.push((command, arguments.into()));
            Ok(())
        }

        fn send_pixels<const N: usize>(
            &mut self,
            pixels: impl IntoIterator<Item = [u8; N]>,
        ) -> Result<(), Infallible> {
            self.0
                .last_mut()
                .unwrap()
                .1
                .extend(pixels.into_iter().flatten());
            Ok(())
        }

        fn send_repeated_pixel<const N: usize>(
            &mut self,
            pixel: [u8; N],
            count: u32,
        ) -> Result<(), Infallible> {
            self.send_pixels((0..count).map(|_| pixel))
        }
    }

    fn check_wire(model: impl Model<ColorFormat = Rgb565>, kind: Kind, width: u16) {
        let glass = Glass::of(&Settings {
            kind,
            ..Settings::default()
        });
        assert_eq!(glass.shape(), Shape::colour(width.into(), 240));
        let mut frame = Frame::new(glass.shape());
        frame.image.put_pixel(1, 0, [255, 0, 0].into());
        let mut wire = Wire::default();
        glass.send(model, &mut wire, &frame).unwrap();
        let sent = |command| {
            wire.0
                .iter()
                .find(|sent| sent.0 == command)
                .map(|sent| &sent.1[..])
        };
        let [soft_reset, wake, columns, memory] = [0x01, 0x11, 0x2a, 0x2c].map(sent);
        assert!(soft_reset.is_none() && wake.is_some());
        assert_eq!(
            columns.unwrap(),
            [[0, 0], (width - 1).to_be_bytes()].concat()
        );
        assert_eq!(memory.unwrap().len(), usize::from(width) * 240 * 2);
        assert_eq!(memory.unwrap()[..4], [0, 0, 0xf8, 0]);
    }

    #[test]
    fn each_frame_wakes_the_panel_without_a_reset_and_fills_it() {
        check_wire(ST7789, Kind::St7789, 240);
        check_wire(ILI9341Rgb565, Kind::Ili9341, 320);
    }
}
