//! The station's own idea of the time. It needs no privilege, since the system's is left alone.

use fovea_board::clock::{boot_id, is_kept, since_boot};
use fovea_records::{Store, StoreError};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::config::Trust;
use super::machine::EARLIEST_YEAR;
use super::{Config, Now};

pub(super) struct Clock {
    trust: Trust,
    zone: TimeZone,
    /// When the power came on, by the time that the worker set.
    boot_time: Option<Timestamp>,
}

impl Clock {
    pub(super) fn new(config: &Config) -> Self {
        Self {
            trust: config.clock,
            zone: config.time_zone.clone().unwrap_or_else(TimeZone::system),
            boot_time: None,
        }
    }

    /// With the time that the worker set, if the power has stayed on since.
    pub(super) fn resume(config: &Config, store: &Store) -> Result<Self, StoreError> {
        let stored = boot_id()
            .map(|boot| store.boot_time(&boot))
            .transpose()?
            .flatten();
        let boot_time =
            stored.and_then(|milliseconds| Timestamp::from_millisecond(milliseconds).ok());
        Ok(Self {
            boot_time,
            ..Self::new(config)
        })
    }

    pub(super) fn now(&mut self) -> Now {
        let uptime = since_boot();
        let set = self
            .boot_time
            .and_then(|boot_time| boot_time.checked_add(uptime).ok());
        let time = set
            .unwrap_or_else(Timestamp::now)
            .to_zoned_datetime(self.zone.clone());
        // Once is enough: asking a real-time clock every second would keep its bus busy.
        if self.trust == Trust::Auto && is_kept() {
            self.trust = Trust::Always;
        }
        let clock_set =
            set.is_some() || self.trust == Trust::Always && time.year() >= EARLIEST_YEAR;
        Now {
            uptime,
            time,
            clock_set,
        }
    }

    pub(super) fn set(&mut self, time: Timestamp, store: &Store) {
        let boot_time = time - SignedDuration::try_from(since_boot()).unwrap_or_default();
        self.boot_time = Some(boot_time);
        if let Some(Err(error)) =
            boot_id().map(|boot| store.set_boot_time(&boot, boot_time.as_millisecond()))
        {
            log::warn!("the time will have to be set again after a restart: {error}");
        }
    }
}
