//! Whether the system's time can be believed.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::time::{ClockId, clock_gettime};

/// Whether something keeps the system's time while the power is off.
///
/// A board without a real-time clock starts from the time of its last shutdown, which looks
/// plausible and is wrong.
pub fn is_kept() -> bool {
    is_kept_under(Path::new("/"), SystemTime::now())
}

fn is_kept_under(root: &Path, now: SystemTime) -> bool {
    let is_board = root.join("proc/device-tree/model").exists();
    let is_synchronised = || root.join("run/systemd/timesync/synchronized").exists();
    // A Pi 5 with no battery has a real-time clock too, but one that starts at 1970.
    let agrees_with_rtc = || {
        let rtc = fs::read_to_string(root.join("sys/class/rtc/rtc0/since_epoch")).ok()?;
        let now = now.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs();
        Some(rtc.trim().parse::<u64>().ok()?.abs_diff(now) < 300)
    };
    !is_board || is_synchronised() || agrees_with_rtc() == Some(true)
}

/// The time since power-on, which no setting of the clock changes.
pub fn since_boot() -> Duration {
    clock_gettime(ClockId::Boottime)
        .try_into()
        .unwrap_or_default()
}

/// A name that changes at every power-on.
pub fn boot_id() -> Option<String> {
    Some(
        fs::read_to_string("/proc/sys/kernel/random/boot_id")
            .ok()?
            .trim()
            .to_owned(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_board_is_believed_only_with_a_running_rtc_or_a_time_server() {
        let root = tempfile::tempdir().unwrap();
        let put = |path: &str, text: &str| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        let is_kept = || {
            is_kept_under(
                root.path(),
                SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000),
            )
        };
        assert!(is_kept(), "a PC");
        put("proc/device-tree/model", "Raspberry Pi");
        assert!(!is_kept(), "no RTC");
        put("sys/class/rtc/rtc0/since_epoch", "1800000002\n");
        assert!(is_kept(), "an RTC with a battery");
        put("sys/class/rtc/rtc0/since_epoch", "31\n");
        assert!(!is_kept(), "an RTC without one");
        put("run/systemd/timesync/synchronized", "");
        assert!(is_kept(), "a time server");
    }
}
