//! What lossless JPEG and JPEG-LS share: each component comes once, alone or with all the others.

use super::markers::Header;
use crate::capture::canvas::{At, Canvas, Samples};
use crate::capture::{Capture, CaptureError, Format};

pub(super) struct Scans<'a> {
    components: &'a [[u8; 3]],
    unread: Vec<usize>,
    /// The component of the current scan, unless it has them all.
    plane: Option<usize>,
    canvas: Canvas,
}

pub(super) fn corrupt() -> CaptureError {
    CaptureError::damaged(Format::Jpeg, "its picture data is corrupt or cut short")
}

pub(super) fn unsupported(feature: &str) -> CaptureError {
    CaptureError::unsupported(Format::Jpeg, format!("a lossless stream with {feature}"))
}

impl<'a> Scans<'a> {
    pub fn new(header: &Header<'a>, min_side: u32) -> Result<Self, CaptureError> {
        let (components, count) = (header.components, header.components.len());
        let is_plain = count == 1 || components.iter().all(|component| component[1] == 0x11);
        if !is_plain || !matches!((count, header.bits), (1 | 3, 8..=16)) {
            return Err(unsupported(
                "subsampling, under 8 bits, or neither one component nor three",
            ));
        }
        let canvas = Canvas::new(
            header.frame,
            Samples::plain(count, header.bits.into()),
            min_side,
        )?;
        Ok(Self {
            components,
            unread: (0..count).collect(),
            plane: None,
            canvas,
        })
    }

    /// Begins a scan, given the ID and table of each of its components.
    pub fn begin(&mut self, selected: &[[u8; 2]]) -> Result<(), CaptureError> {
        let take = |&[id, _]: &[u8; 2]| {
            let place = self
                .unread
                .iter()
                .position(|&plane| self.components[plane][0] == id)?;
            Some(self.unread.remove(place))
        };
        let planes: Option<Vec<_>> = selected.iter().map(take).collect();
        self.plane = match planes.ok_or_else(corrupt)?[..] {
            [plane] => Some(plane),
            [0, 1, 2] => None,
            _ => return Err(unsupported("its components in another order")),
        };
        Ok(())
    }

    pub fn add(&mut self, y: usize, row: impl ExactSizeIterator<Item = u16>) {
        self.canvas.add(
            At {
                x: 0,
                y,
                plane: self.plane,
            },
            row,
        );
    }

    pub fn finish(self) -> Result<Capture, CaptureError> {
        (self.unread.is_empty())
            .then(|| self.canvas.finish())
            .ok_or_else(corrupt)
    }
}

/// Anything but padding between a scan and the next marker means that the decoder lost its place.
pub(super) fn check_is_at_marker(rest: &[u8]) -> Result<(), CaptureError> {
    const MOST_PADDING: usize = 8;
    let at = rest.iter().take(MOST_PADDING).position(|&byte| byte != 0);
    at.is_some_and(|at| matches!(rest[at..], [0xFF, 0xC0..=0xFF, ..]))
        .ok_or_else(corrupt)
}
