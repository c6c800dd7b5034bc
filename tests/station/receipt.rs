//! A receipt printer on a pseudo-terminal, which decodes ESC/POS as the command manuals give it.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use image::GrayImage;

use crate::harness::wait_for;
use crate::wire::terminal;

const ESC: u8 = 0x1B;
const GS: u8 = 0x1D;
const DLE: u8 = 0x10;

/// Each piece of paper that has been cut off. Text, or any command but these few, is a fault.
pub fn decode(mut bytes: &[u8]) -> Vec<GrayImage> {
    let (mut pieces, mut shades, mut width) = (Vec::new(), Vec::new(), 0);
    loop {
        bytes = match *bytes {
            [0, ref rest @ ..]
            | [ESC, b'@', ref rest @ ..]
            | [ESC, b'd', _, ref rest @ ..]
            | [DLE, 4, 1..=4, ref rest @ ..] => rest,
            [GS, b'v', b'0', 0 | 48, xl, xh, yl, yh @ ..=8, ref rest @ ..] => {
                let [x, y] = [[xl, xh], [yl, yh]].map(|size| usize::from(u16::from_le_bytes(size)));
                let Some((dots, rest)) = rest.split_at_checked(x * y) else {
                    return pieces;
                };
                let is_command = |pair: &[u8]| matches!(pair, [DLE, 4 | 5 | 20]);
                assert!(
                    !dots.windows(2).any(is_command),
                    "a real-time command is in the picture"
                );
                let shades_of = |&byte: &u8| {
                    (0..8)
                        .rev()
                        .map(move |bit| if byte >> bit & 1 == 1 { 0 } else { 255 })
                };
                shades.extend(dots.iter().flat_map(shades_of));
                width = width.max(8 * x as u32);
                rest
            }
            [GS, b'V', 65 | 66, _, ref rest @ ..] => {
                let height = shades.len() as u32 / width.max(1);
                pieces.extend(GrayImage::from_raw(
                    width,
                    height,
                    std::mem::take(&mut shades),
                ));
                rest
            }
            // A command that has not all come yet.
            _ if bytes.len() < 8 => return pieces,
            _ => panic!("not a known command: {:02X?}", &bytes[..8]),
        };
    }
}

#[derive(Default)]
pub struct State {
    pub bytes: Vec<u8>,
    pub is_out_of_paper: bool,
    /// It then takes nothing.
    pub is_jammed: bool,
}

pub struct Receipts {
    state: Arc<Mutex<State>>,
    _near: File,
}

impl Receipts {
    pub fn plug(path: &Path) -> Self {
        let (mut far, near) = terminal(path);
        let state = Arc::new(Mutex::new(State::default()));
        let shared = Arc::downgrade(&state);
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = far.read(&mut bytes)
                && let Some(state) = shared.upgrade()
            {
                while state.lock().unwrap().is_jammed && Arc::strong_count(&state) > 1 {
                    std::thread::sleep(Duration::from_millis(5));
                }
                let mut state = state.lock().unwrap();
                state.bytes.extend(&bytes[..count]);
                if state.bytes.ends_with(&[DLE, 4, 2]) {
                    let _ = far.write_all(&[0x12 | u8::from(state.is_out_of_paper) << 5]);
                }
            }
        });
        Self { state, _near: near }
    }

    pub fn with<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        change(&mut self.state.lock().unwrap())
    }

    /// Waits until exactly this many pieces have been cut off.
    #[track_caller]
    pub fn pieces(&self, count: usize) -> Vec<GrayImage> {
        let pieces = || decode(&self.with(|state| state.bytes.clone()));
        wait_for(
            || pieces().len() >= count,
            || format!("only {} pieces", pieces().len()),
        );
        assert_eq!(pieces().len(), count);
        pieces()
    }
}
