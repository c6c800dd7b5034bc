//! Photographs held in memory while the card cannot take them, since a camera may write each one
//! over the last.

use std::collections::VecDeque;
use std::path::PathBuf;

use fovea_records::Digest;

use super::source::Source;
use crate::station::Arrival;

/// What the smallest board can spare.
const CAPACITY: usize = 64 << 20;

/// A whole file as it was when it arrived.
pub(super) struct Copy {
    pub(super) path: PathBuf,
    pub(super) relative: PathBuf,
    pub(super) sample: Digest,
    pub(super) arrival: Option<Arrival>,
    pub(super) written: Option<i64>,
    pub(super) bytes: Vec<u8>,
}

impl Copy {
    pub(super) fn source(&self) -> Source<'_> {
        Source {
            arrival: self.arrival,
            written: self.written,
            ..Source::whole(&self.path, &self.relative, self.sample)
        }
    }
}

#[derive(Default)]
pub(super) struct Spool(pub(super) VecDeque<Copy>);

impl Spool {
    pub(super) fn has_room(&self) -> bool {
        self.0.iter().map(|copy| copy.bytes.len()).sum::<usize>() < CAPACITY
    }

    pub(super) fn add(&mut self, source: &Source, bytes: Vec<u8>) {
        self.0.push_back(Copy {
            path: source.path.into(),
            relative: source.relative.into(),
            sample: source.sample,
            arrival: source.arrival,
            written: source.written,
            bytes,
        });
    }
}
