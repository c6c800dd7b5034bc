//! JPEG-LS (ITU-T T.87), a row at a time.
//!
//! No crate in Rust reads colour in all three of its interleavings, and CharLS needs C++, CMake and
//! the whole picture in memory. The tests hold this decoder to CharLS's results.

mod bits;
mod scan;

use super::markers::{END_OF_IMAGE, Header, RESTART_INTERVAL, START_OF_SCAN, next_segment};
use super::scans::{Scans, check_is_at_marker, corrupt, unsupported};
use crate::capture::{Capture, CaptureError, Format};
use scan::{Lines, Scan};

const PRESETS: u8 = 0xF8;
const APP8: u8 = 0xE8;
const BY_SAMPLE: u8 = 2;

pub(super) fn decode(
    mut stream: &[u8],
    header: &Header,
    min_side: u32,
) -> Result<Capture, CaptureError> {
    let (mut scans, [width, height]) = (
        Scans::new(header, min_side)?,
        header.frame.map(|side| side as usize),
    );
    let mut presets = [0; 5];
    loop {
        let (selected, near, interleaving) =
            match next_segment(&mut stream).ok_or(CaptureError::Truncated(Format::Jpeg))? {
                (END_OF_IMAGE, _) => return scans.finish(),
                (START_OF_SCAN, &[_, ref selected @ .., near, interleaving, 0]) => {
                    (selected.as_chunks().0, near, interleaving)
                }
                (PRESETS, [1, values @ ..]) => {
                    let values = values
                        .as_chunks()
                        .0
                        .iter()
                        .map(|&value| u16::from_be_bytes(value));
                    presets
                        .iter_mut()
                        .zip(values)
                        .for_each(|(preset, value)| *preset = value.into());
                    continue;
                }
                (PRESETS | START_OF_SCAN, _) => {
                    return Err(unsupported("a mapping table or a point transform"));
                }
                (RESTART_INTERVAL, interval) if interval.iter().any(|&byte| byte > 0) => {
                    return Err(unsupported("JPEG-LS restarts"));
                }
                (APP8, [b'm', b'r', b'f', b'x', 1..=255]) => {
                    return Err(unsupported("a colour transform"));
                }
                _ => continue,
            };
        scans.begin(selected)?;
        let (mut scan, count) = (
            Scan::new(stream, header.bits, near.into(), presets),
            selected.len(),
        );
        let (mut lines, together) = (
            vec![Lines::new(width); count],
            if interleaving == BY_SAMPLE { count } else { 1 },
        );
        let mut row = vec![0; width * count];
        for y in 0..height {
            (lines.chunks_mut(together))
                .try_for_each(|lines| scan.read_line(lines))
                .ok_or_else(corrupt)?;
            for (x, pixel) in row.chunks_exact_mut(count).enumerate() {
                pixel
                    .iter_mut()
                    .zip(&lines)
                    .for_each(|(sample, lines)| *sample = lines.sample(x));
            }
            scans.add(y, row.iter().copied());
        }
        stream = scan.bits.rest;
        check_is_at_marker(stream)?;
    }
}
