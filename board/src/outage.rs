//! Logs a device's loss and return once each, however often it is retried.

use std::fmt::Display;

pub(crate) struct Outage {
    device: String,
    is_out: bool,
}

impl Outage {
    pub(crate) fn of(device: String) -> Self {
        Self {
            device,
            is_out: false,
        }
    }

    pub(crate) fn begin(&mut self, cause: impl Display) {
        if !std::mem::replace(&mut self.is_out, true) {
            log::warn!(
                "{}: {cause}; going on without it until it returns",
                self.device
            );
        }
    }

    pub(crate) fn end(&mut self) {
        if std::mem::take(&mut self.is_out) {
            log::info!("{} is back", self.device);
        }
    }
}
