//! Keeps reading and decoding within a 512 MB board.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{CaptureError, MAX_BYTES};

/// The most that a decoded picture keeps: a phone's 12 megapixels, if they come straight from JPEG.
const KEPT_BYTES: u64 = 36 << 20;
/// As in JPEG. It bounds the buffers for one row.
const MOST_SIDE: u32 = 65_535;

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

/// Refuses a picture from its header, before its pixels are allocated.
pub(super) fn check_size([width, height]: [u32; 2], pixel_bytes: u32) -> Result<(), CaptureError> {
    // Grey pictures are widened to RGB.
    let bytes = (u64::from(width) * u64::from(height)).saturating_mul(pixel_bytes.max(3).into());
    match bytes {
        0 => Err(CaptureError::NoPixels),
        ..=MAX_BYTES if width.max(height) <= MOST_SIDE => Ok(()),
        _ => Err(CaptureError::PictureTooLarge { width, height }),
    }
}

/// Refuses data that would not fit beside a copy of itself.
pub(super) fn check_copy(bytes: usize) -> Result<(), CaptureError> {
    (2 * bytes as u64 <= MAX_BYTES).ok_or(CaptureError::FileTooLarge)
}

/// Refuses a picture whose file and decoder need too many `bytes`, or else waits for its turn.
pub(super) fn reserve(
    [width, height]: [u32; 2],
    bytes: u64,
) -> Result<Option<MutexGuard<'static, ()>>, CaptureError> {
    static DECODING: MemoryLock = MemoryLock::new();
    (bytes <= MAX_BYTES).ok_or(CaptureError::PictureTooLarge { width, height })?;
    Ok(DECODING.enter(bytes))
}

/// The largest factor that leaves `min_side` pixels, or a larger one if the picture would not fit.
pub(super) fn reduction([width, height]: [u32; 2], min_side: u32, pixel_bytes: u32) -> u32 {
    let fits = |factor: u32| {
        u64::from(width / factor) * u64::from(height / factor) * u64::from(pixel_bytes)
            <= KEPT_BYTES
    };
    let is_needed = |&factor: &u32| width.min(height) / factor >= min_side || !fits(factor / 2);
    [8, 4, 2].into_iter().find(is_needed).unwrap_or(1)
}

/// Makes threads take turns at large work, since four of the largest would not fit at once.
#[doc(hidden)]
pub struct MemoryLock(Mutex<()>);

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
