//! Bytes that start on a cache line, so that no vector load straddles two.

/// Bytes in a cache line.
pub(super) const LINE: usize = 64;

#[derive(Default)]
pub(super) struct Aligned {
    bytes: Vec<u8>,
    start: usize,
}

impl Aligned {
    pub fn zeroed(len: usize) -> Self {
        let mut bytes = vec![0u8; len + LINE];
        let start = bytes.as_ptr().addr().wrapping_neg() % LINE;
        bytes.truncate(start + len);
        Self { bytes, start }
    }

    /// Makes room for `len` bytes, not keeping the contents.
    pub fn grow_to(&mut self, len: usize) {
        if self.len() < len {
            *self = Self::zeroed(len);
        }
    }
}

impl std::ops::Deref for Aligned {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

impl std::ops::DerefMut for Aligned {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[self.start..]
    }
}
