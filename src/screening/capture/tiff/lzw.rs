//! A TIFF's LZW strip as a stream.

use std::io::{self, Read};

use weezl::decode::Decoder;
use weezl::{BitOrder, LzwStatus};

pub(super) struct Lzw<'a>(Decoder, &'a [u8]);

impl<'a> Lzw<'a> {
    pub fn new(strip: &'a [u8]) -> Self {
        Self(Decoder::with_tiff_size_switch(BitOrder::Msb, 8), strip)
    }
}

impl Read for Lzw<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let step = self.0.decode_bytes(self.1, buffer);
            self.1 = &self.1[step.consumed_in..];
            match (step.consumed_out, step.status) {
                (0, Ok(LzwStatus::Ok)) => {}
                (0, Err(error)) => return Err(io::Error::other(error)),
                (count, _) => return Ok(count),
            }
        }
    }
}
