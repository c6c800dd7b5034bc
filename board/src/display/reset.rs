//! Resets an SPI panel so that it counts its bits from the right one.

use std::io;

use embedded_hal::delay::DelayNs;
use embedded_hal::digital::OutputPin;
use embedded_hal::spi::SpiDevice;

use super::driver_error;

const NOP: u8 = 0;

/// The data/command line must be low, for a command.
pub(super) fn reset(
    bus: &mut impl SpiDevice,
    line: &mut impl OutputPin,
    delay: &mut impl DelayNs,
) -> io::Result<()> {
    // The kernel raises the clock to its idle level only at the first transfer. After the reset, a
    // panel with no chip-select would take that edge for a bit, and misread every byte.
    bus.write(&[NOP]).map_err(driver_error)?;
    line.set_low().map_err(driver_error)?;
    delay.delay_ms(10);
    line.set_high().map_err(driver_error)?;
    delay.delay_ms(150);
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::convert::Infallible;

    use embedded_hal::{digital, spi};

    use super::*;

    struct Recorder<'a>(&'a RefCell<Vec<String>>);

    impl Recorder<'_> {
        fn note(&self, what: String) -> Result<(), Infallible> {
            self.0.borrow_mut().push(what);
            Ok(())
        }
    }

    impl spi::ErrorType for Recorder<'_> {
        type Error = Infallible;
    }

    impl SpiDevice for Recorder<'_> {
        fn transaction(&mut self, parts: &mut [spi::Operation<'_, u8>]) -> Result<(), Infallible> {
            self.note(format!("{parts:?}"))
        }
    }

    impl digital::ErrorType for Recorder<'_> {
        type Error = Infallible;
    }

    impl OutputPin for Recorder<'_> {
        fn set_low(&mut self) -> Result<(), Infallible> {
            self.note("low".into())
        }

        fn set_high(&mut self) -> Result<(), Infallible> {
            self.note("high".into())
        }
    }

    impl DelayNs for Recorder<'_> {
        fn delay_ns(&mut self, ns: u32) {
            let Ok(()) = self.note(format!("{} ms", ns / 1_000_000));
        }
    }

    #[test]
    fn the_first_transfer_comes_before_the_reset() {
        let wire = RefCell::default();
        let [mut bus, mut line, mut delay] = [&wire; 3].map(Recorder);
        reset(&mut bus, &mut line, &mut delay).unwrap();
        let expected = ["[Write([0])]", "low", "10 ms", "high", "150 ms"];
        assert_eq!(wire.into_inner(), expected);
    }
}
