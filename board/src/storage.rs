//! Cards, sticks and docked cameras.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub use crate::stick::Stick;

/// The bytes that an ordinary user may still write on the file system that holds `path`.
pub fn free_bytes(path: &Path) -> io::Result<u64> {
    let stats = rustix::fs::statvfs(path)?;
    Ok(stats.f_bavail.saturating_mul(stats.f_frsize))
}

/// Notices file systems being mounted and unmounted, which inotify does not report.
pub struct Mounts(File);

impl Mounts {
    /// Starts watching.
    pub fn watch() -> io::Result<Self> {
        File::open("/proc/self/mountinfo").map(Self)
    }

    /// Whether anything was mounted or unmounted since the last call.
    pub fn changed(&self) -> bool {
        let mut table = [PollFd::new(&self.0, PollFlags::PRI)];
        poll(&mut table, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
    }
}
