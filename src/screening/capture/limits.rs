//! Keeps reading and decoding within a 512 MB board.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{CaptureError, MAX_BYTES};

/// Reads a whole file, refusing one over [`MAX_BYTES`].
pub fn read_file(path: &Path) -> Result<Vec<u8>, CaptureError> {
    let file = File::open(path)?;
    let stated = file.metadata()?.len();
    if stated > MAX_BYTES {
        return Err(CaptureError::FileTooLarge);
    }
    // Pipes and growing files state less than they hold.
    let mut bytes = Vec::with_capacity(stated as usize);
    if file.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(CaptureError::FileTooLarge);
    }
    Ok(bytes)
}

/// Refuses a picture from its header, before its pixels are allocated. Gives its size in bytes.
pub(super) fn check_size(width: u32, height: u32, pixel_bytes: u32) -> Result<u64, CaptureError> {
    // Grey pictures are widened to RGB.
    let bytes = (u64::from(width) * u64::from(height)).saturating_mul(pixel_bytes.max(3).into());
    if bytes > MAX_BYTES {
        return Err(CaptureError::PictureTooLarge { width, height });
    }
    Ok(bytes)
}

/// Makes threads take turns at large work, since four of the largest would not fit at once.
#[doc(hidden)]
pub struct MemoryLock(Mutex<()>);

/// Held by whoever decodes a large picture at full size.
pub(super) static DECODING: MemoryLock = MemoryLock::new();

impl MemoryLock {
    const LARGE_BYTES: u64 = 16 << 20;

    /// A lock that nobody holds.
    #[expect(clippy::new_without_default, reason = "only useful in a static")]
    pub const fn new() -> Self {
        Self(Mutex::new(()))
    }

    /// Waits for the turn if `bytes` is large, and keeps it until the result is dropped.
    pub fn enter(&self, bytes: u64) -> Option<MutexGuard<'_, ()>> {
        (bytes > Self::LARGE_BYTES).then(|| self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
