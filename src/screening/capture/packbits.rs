//! PackBits, the run-length coding of both TIFF and DICOM.

use std::io::{self, Read};

pub(super) struct PackBits<'a> {
    packed: &'a [u8],
    /// How much is left of the current run, and the byte that it repeats unless it is literal.
    run: (usize, Option<u8>),
}

impl<'a> PackBits<'a> {
    pub fn new(packed: &'a [u8]) -> Self {
        Self {
            packed,
            run: (0, None),
        }
    }
}

impl Read for PackBits<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.run.0 == 0 {
            self.run = match self.packed.split_off_first() {
                None => return Ok(0),
                Some(&code @ ..128) => (usize::from(code) + 1, None),
                Some(128) => (0, None),
                Some(&code) => (
                    257 - usize::from(code),
                    self.packed.split_off_first().copied(),
                ),
            };
        }
        let count = buffer.len().min(self.run.0);
        match self.run.1 {
            Some(byte) => buffer[..count].fill(byte),
            None => self.packed.read_exact(&mut buffer[..count])?,
        }
        self.run.0 -= count;
        Ok(count)
    }
}
