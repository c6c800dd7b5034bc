//! A 128×64 SSD1306 on I²C.

use std::io;

use embedded_hal::i2c::I2c;
use linux_embedded_hal::I2cdev;
use ssd1306::mode::BufferedGraphicsMode;
use ssd1306::prelude::*;
use ssd1306::{I2CDisplayInterface, Ssd1306};

use super::{Frame, Panel, Settings, Shape, driver_error};

struct Oled<Bus>(
    Ssd1306<I2CInterface<Bus>, DisplaySize128x64, BufferedGraphicsMode<DisplaySize128x64>>,
);

pub(super) fn open(settings: &Settings) -> io::Result<Box<dyn Panel>> {
    Ok(Box::new(Oled::new(
        I2cdev::new(settings.device())?,
        settings,
    )?))
}

/// Sends the command that does nothing, which only a panel acknowledges.
pub(super) fn probe(settings: &Settings) -> io::Result<()> {
    const NO_OPERATION: [u8; 2] = [0x00, 0xe3];
    I2cdev::new(settings.device())?
        .write(settings.i2c_address, &NO_OPERATION)
        .map_err(driver_error)
}

impl<Bus: I2c> Oled<Bus> {
    fn new(bus: Bus, settings: &Settings) -> io::Result<Self> {
        let interface = I2CDisplayInterface::new_custom_address(bus, settings.i2c_address);
        let rotation = if settings.rotation == Some(180) {
            DisplayRotation::Rotate180
        } else {
            DisplayRotation::Rotate0
        };
        let mut panel =
            Ssd1306::new(interface, DisplaySize128x64, rotation).into_buffered_graphics_mode();
        panel
            .init()
            .and_then(|()| panel.set_brightness(Brightness::BRIGHTEST))
            .map_err(driver_error)?;
        Ok(Self(panel))
    }
}

impl<Bus: I2c> Panel for Oled<Bus> {
    fn shape(&self) -> Shape {
        Shape::OLED
    }

    fn show(&mut self, frame: &Frame) -> io::Result<()> {
        frame
            .image
            .enumerate_pixels()
            .for_each(|(x, y, _)| self.0.set_pixel(x, y, frame.is_lit(x, y)));
        self.0.flush().map_err(driver_error)
    }

    /// An unplugged panel does not acknowledge.
    fn check(&mut self, _: &Frame) -> io::Result<()> {
        self.0.set_display_on(true).map_err(driver_error)
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use embedded_hal::i2c::{ErrorType, Operation};

    use super::*;

    /// Keeps the bytes that follow the control byte for display data.
    struct Memory(Vec<u8>);

    impl ErrorType for Memory {
        type Error = Infallible;
    }

    impl I2c for Memory {
        fn transaction(
            &mut self,
            address: u8,
            operations: &mut [Operation<'_>],
        ) -> Result<(), Infallible> {
            assert_eq!(address, 0x3c);
            if let [Operation::Write([0x40, data @ ..])] = operations {
                self.0.extend(data);
            }
            Ok(())
        }
    }

    #[test]
    fn pixels_reach_the_controller_in_pages_of_eight_rows() {
        let mut memory = Memory(Vec::new());
        let mut frame = Frame::new(Shape::OLED);
        frame.image.put_pixel(5, 10, [255; 3].into());
        Oled::new(&mut memory, &Settings::default())
            .unwrap()
            .show(&frame)
            .unwrap();
        let mut expected = [0; 1024];
        expected[128 + 5] = 1 << 2;
        assert_eq!(memory.0, expected);
    }
}
