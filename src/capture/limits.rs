//! Keeps reading and decoding within a 512 MB board.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::CaptureError;

/// The most bytes in a file, and in its picture at full size: 44 megapixels at 8 bits, 22 at 16.
///
/// The worst case holds three such buffers: the file, the decoder's own and the picture.
pub const MAX_BYTES: u64 = 128 << 20;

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
pub(super) fn check_size(width: u32, height: u32, pixel_bytes: u32) -> Result<(), CaptureError> {
    // Grey pictures are widened to RGB.
    let bytes = u128::from(width) * u128::from(height) * u128::from(pixel_bytes.max(3));
    if bytes > u128::from(MAX_BYTES) {
        return Err(CaptureError::PictureTooLarge { width, height });
    }
    Ok(())
}
