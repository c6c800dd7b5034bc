//! The bits of a JPEG-LS scan.

/// `None` from any method means that the scan's data is cut short or corrupt.
pub(super) struct Bits<'a> {
    /// The bytes that have not been taken yet.
    pub rest: &'a [u8],
    /// The low `count` bits are still to be read.
    held: u64,
    count: u32,
    /// After a byte of ones, the next has only seven bits of data.
    is_stuffed: bool,
}

impl<'a> Bits<'a> {
    pub fn new(rest: &'a [u8]) -> Self {
        Self {
            rest,
            held: 0,
            count: 0,
            is_stuffed: false,
        }
    }

    pub fn take(&mut self, count: u32) -> Option<i32> {
        while self.count < count {
            if let [0xFF, 0x80..=0xFF, ..] = self.rest {
                return None;
            }
            let (byte, width) = (
                *self.rest.split_off_first()?,
                8 - u32::from(self.is_stuffed),
            );
            self.held = self.held << width | u64::from(byte);
            (self.count, self.is_stuffed) = (self.count + width, byte == 0xFF);
        }
        self.count -= count;
        Some((self.held >> self.count & ((1 << count) - 1)) as i32)
    }

    /// How many zeros come before the next one, if there are at most `most`.
    pub fn zeros(&mut self, most: u32) -> Option<u32> {
        for zeros in 0..=most {
            if self.take(1)? == 1 {
                return Some(zeros);
            }
        }
        None
    }
}
