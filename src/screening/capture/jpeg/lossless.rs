//! Lossless JPEG (ITU-T T.81 annex H), a row at a time.
//!
//! mozjpeg lacks it. Of the crates that have it, jpeg-decoder keeps 18 bytes for every pixel, and
//! j2k-jpeg would add 2 MB to the binary.

use super::markers::{END_OF_IMAGE, Header, RESTART_INTERVAL, START_OF_SCAN, next_segment};
use super::scans::{Scans, check_is_at_marker, corrupt, unsupported};
use crate::capture::{Capture, CaptureError, Format};

const HUFFMAN_TABLES: u8 = 0xC4;

/// A Huffman table: how many codes have each length, and what they stand for in order.
#[derive(Clone, Copy, Default)]
struct Table<'a> {
    counts: [u8; 16],
    values: &'a [u8],
}

pub(super) fn decode(
    mut stream: &[u8],
    header: &Header,
    min_side: u32,
) -> Result<Capture, CaptureError> {
    let (mut scans, [width, height]) = (
        Scans::new(header, min_side)?,
        header.frame.map(|side| side as usize),
    );
    let (mut tables, mut interval) = ([Table::default(); 4], 0);
    loop {
        let (selected, predictor, shift) =
            match next_segment(&mut stream).ok_or(CaptureError::Truncated(Format::Jpeg))? {
                (END_OF_IMAGE, _) => return scans.finish(),
                (START_OF_SCAN, &[_, ref selected @ .., predictor @ 1..=7, _, shift @ ..8]) => {
                    (selected.as_chunks().0, predictor, shift)
                }
                (START_OF_SCAN, _) => return Err(corrupt()),
                (HUFFMAN_TABLES, content) => {
                    read_tables(content, &mut tables).ok_or_else(corrupt)?;
                    continue;
                }
                (RESTART_INTERVAL, &[high, low]) => {
                    interval = usize::from(u16::from_be_bytes([high, low]));
                    continue;
                }
                _ => continue,
            };
        if !interval.is_multiple_of(width) {
            return Err(unsupported("restarts within a row"));
        }
        scans.begin(selected)?;
        let own = Vec::from_iter(
            selected
                .iter()
                .map(|&[_, table]| tables[usize::from(table >> 4) % 4]),
        );
        let (count, mut bits) = (own.len(), Bits::new(stream));
        let (mut above, mut row) = (vec![0u16; width * count], vec![0u16; width * count]);
        for y in 0..height {
            let is_first = y.is_multiple_of(interval / width);
            if is_first && y > 0 {
                check_is_at_marker(bits.rest)?;
                next_segment(&mut bits.rest)
                    .filter(|(marker, _)| matches!(marker, 0xD0..=0xD7))
                    .ok_or_else(corrupt)?;
                bits = Bits::new(bits.rest);
            }
            for (at, table) in (0..row.len()).zip(own.iter().cycle()) {
                let predicted = match (is_first, at.checked_sub(count)) {
                    (true, None) => 1 << (header.bits - shift - 1),
                    (true, Some(left)) => row[left].into(),
                    (false, None) => above[at].into(),
                    (false, Some(left)) => predict(
                        predictor,
                        [row[left], above[at], above[left]].map(i32::from),
                    ),
                };
                row[at] = (predicted + bits.difference(table).ok_or_else(corrupt)?) as u16;
            }
            scans.add(y, row.iter().map(|sample| sample << shift));
            std::mem::swap(&mut above, &mut row);
        }
        stream = bits.rest;
        check_is_at_marker(stream)?;
    }
}

fn read_tables<'a>(mut content: &'a [u8], tables: &mut [Table<'a>; 4]) -> Option<()> {
    while let Some(&class_and_id) = content.split_off_first() {
        let counts: [u8; 16] = content.split_off(..16)?.try_into().ok()?;
        let values = content.split_off(..counts.iter().map(|&count| usize::from(count)).sum())?;
        // The tables of the other class are for lossy streams.
        if let Some(table) = tables.get_mut(usize::from(class_and_id)) {
            *table = Table { counts, values };
        }
    }
    Some(())
}

/// Table H.1.
fn predict(predictor: u8, [left, up, corner]: [i32; 3]) -> i32 {
    match predictor {
        1 => left,
        2 => up,
        3 => corner,
        4 => left + up - corner,
        5 => left + ((up - corner) >> 1),
        6 => up + ((left - corner) >> 1),
        _ => (left + up) >> 1,
    }
}

/// `None` from any method means that the scan's data is cut short or corrupt.
struct Bits<'a> {
    rest: &'a [u8],
    /// The low `count` bits are still to be read.
    held: u32,
    count: u8,
}

impl<'a> Bits<'a> {
    fn new(rest: &'a [u8]) -> Self {
        Self {
            rest,
            held: 0,
            count: 0,
        }
    }

    fn take(&mut self, count: u8) -> Option<i32> {
        while self.count < count {
            let byte;
            (byte, self.rest) = match self.rest {
                [0xFF, 0, rest @ ..] => (0xFF, rest),
                [] | [0xFF, ..] => return None,
                [byte, rest @ ..] => (*byte, rest),
            };
            (self.held, self.count) = (self.held << 8 | u32::from(byte), self.count + 8);
        }
        self.count -= count;
        Some((self.held >> self.count & ((1 << count) - 1)) as i32)
    }

    /// A code gives the difference's size in bits, and those bits follow it (H.1.2.2).
    fn difference(&mut self, table: &Table) -> Option<i32> {
        let (mut code, mut shorter) = (0, 0);
        let mut counts = table.counts.iter().map(|&count| usize::from(count));
        let size = loop {
            code = 2 * code + self.take(1)? as usize;
            match counts.next()? {
                count if code < count => break table.values[shorter + code],
                count => (code, shorter) = (code - count, shorter + count),
            }
        };
        match size {
            0 => Some(0),
            1..16 => self.take(size).map(|bits| {
                if bits >> (size - 1) == 0 {
                    bits + 1 - (1 << size)
                } else {
                    bits
                }
            }),
            16 => Some(1 << 15),
            _ => None,
        }
    }
}
