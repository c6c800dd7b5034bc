//! Tells systemd that the service is alive.

use std::os::unix::net::UnixDatagram;

/// Restarts systemd's watchdog timer. Does nothing outside a systemd service.
pub fn feed() {
    let Some(path) = std::env::var_os("NOTIFY_SOCKET") else {
        return;
    };
    let sent = UnixDatagram::unbound().and_then(|socket| {
        socket.set_nonblocking(true)?;
        socket.send_to(b"WATCHDOG=1", path)
    });
    if let Err(error) = sent {
        log::debug!("watchdog: {error}");
    }
}
