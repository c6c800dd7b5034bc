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
    let agrees = |rtc: fs::DirEntry| {
        let rtc = fs::read_to_string(rtc.path().join("since_epoch")).ok()?;
        let now = now.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs();
        Some(rtc.trim().parse::<u64>().ok()?.abs_diff(now) < 300)
    };
    // A Pi 5's rtc0 is built in, and starts at 1970 if it has no battery. An added clock is rtc1.
    let agrees_with_an_rtc = || {
        fs::read_dir(root.join("sys/class/rtc"))
            .is_ok_and(|rtcs| rtcs.flatten().any(|rtc| agrees(rtc) == Some(true)))
    };
    !is_board || is_synchronised() || agrees_with_an_rtc()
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
        put("sys/class/rtc/rtc1/since_epoch", "1800000002\n");
        assert!(is_kept(), "a Pi 5 with an added RTC");
        put("sys/class/rtc/rtc1/since_epoch", "1800050000\n");
        assert!(!is_kept(), "one that has not yet set the system's time");
        put("run/systemd/timesync/synchronized", "");
        assert!(is_kept(), "a time server");
    }
}
