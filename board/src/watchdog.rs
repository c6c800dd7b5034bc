//! Tells systemd that the service is alive.

/// Restarts systemd's watchdog timer. Does nothing outside a systemd service.
pub fn feed() {
    if let Err(error) = sd_notify::notify(&[sd_notify::NotifyState::Watchdog]) {
        log::debug!("watchdog: {error}");
    }
}
