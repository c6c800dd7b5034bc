//! The kernels that move or compare bytes, and the residual sum.

#![expect(unsafe_code)]

use std::ptr::copy_nonoverlapping;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use super::geometry::Geometry;
use super::job::Job;
use crate::Add;
use crate::cpu::{CHANNEL_BLOCK, Isa};

/// Calls `work` with each output pixel's address in the input, the second input and the output.
#[inline(always)]
fn each_pixel(geometry: &Geometry, job: &Job, mut work: impl FnMut(*const u8, *const u8, *mut u8)) {
    let Job {
        input,
        second,
        output,
        ..
    } = *job;
    for y in job.rows.clone() {
        let rows = (input.row(y), second.row(y), output.row(y));
        for x in 0..geometry.output.width {
            work(
                rows.0.wrapping_add(x * input.pitch),
                rows.1.wrapping_add(x * second.pitch),
                rows.2.wrapping_add(x * output.pitch),
            );
        }
    }
}

/// Copies, XORing with `sign_flip`. Pixels need no room beyond their channels.
///
/// # Safety
///
/// `job` is valid for `geometry`, whose input and output have one shape.
#[inline(always)]
pub(super) unsafe fn copy(geometry: &Geometry, job: &Job, sign_flip: u8) {
    let run = |from: *const u8, to: *mut u8, bytes: usize| {
        // SAFETY: both calls below give a pixel or a gapless row of the job, whose output is apart
        // from its input.
        let (to, from) = unsafe { (from_raw_parts_mut(to, bytes), from_raw_parts(from, bytes)) };
        for (to, from) in to.iter_mut().zip(from) {
            *to = from ^ sign_flip;
        }
    };
    let channels = geometry.output.channels;
    if job.input.pitch == channels && job.output.pitch == channels {
        for y in job.rows.clone() {
            run(
                job.input.row(y),
                job.output.row(y),
                geometry.output.width * channels,
            );
        }
    } else {
        each_pixel(
            geometry,
            job,
            #[inline(always)]
            |from, _, to| run(from, to, channels),
        );
    }
}

/// Lays each window out as one pixel, for inputs with too few channels to fill a vector.
///
/// # Safety
///
/// `job` is valid for `geometry`, whose output pixel holds a whole window. Input pixels need no
/// room beyond their channels, but whole blocks are copied: each input row and each output pixel
/// must have a [`CHANNEL_BLOCK`] to spare.
#[inline(always)]
pub(super) unsafe fn im2col(geometry: &Geometry, job: &Job) {
    let (window, channels, pitch) = (&geometry.window, geometry.input.channels, job.input.pitch);
    let together = if pitch == channels { window.size[1] } else { 1 };
    let (step, width) = (window.stride[1] * pitch, geometry.output.width);
    let (bytes, out_pitch) = (together * channels, job.output.pitch);
    for y in job.rows.clone() {
        let output = job.output.row(y);
        for tap in (0..window.taps()).step_by(together) {
            let row = job.input.row_under(window, y, tap / window.size[1]);
            // SAFETY: each block starts within a window and within an output pixel, and the caller
            // gives room for its end.
            unsafe {
                for done in (0..bytes).step_by(CHANNEL_BLOCK) {
                    let from = row.add(tap % window.size[1] * pitch + done);
                    let to = output.add(tap * channels + done);
                    for x in 0..width {
                        copy_nonoverlapping(
                            from.add(x * step),
                            to.add(x * out_pitch),
                            CHANNEL_BLOCK,
                        );
                    }
                }
            }
        }
    }
}

/// # Safety
///
/// The CPU has `I`, and `job` is valid for `geometry`, whose input and output have one shape. `low`
/// and `high` hold its channels, rounded up to a block.
#[inline(always)]
pub(super) unsafe fn clamp<I: Isa>(geometry: &Geometry, job: &Job, low: &[u8], high: &[u8]) {
    let (width, input, output) = (geometry.output.width, job.input, job.output);
    for y in job.rows.clone() {
        let (from, to) = (input.row(y), output.row(y));
        // SAFETY: the `bytes` from `first` are whole blocks within the bounds and within each
        // pixel.
        unsafe {
            for first in (0..low.len()).step_by(I::BYTES) {
                let bytes = I::BYTES.min(low.len() - first);
                let low = I::load_part(low.as_ptr().add(first), bytes);
                let high = I::load_part(high.as_ptr().add(first), bytes);
                for x in 0..width {
                    let value = I::load_part(from.add(x * input.pitch + first), bytes);
                    I::store_part(
                        to.add(x * output.pitch + first),
                        bytes,
                        I::min(I::max(value, low), high),
                    );
                }
            }
        }
    }
}

/// # Safety
///
/// The CPU has `I`, and `job` is valid for `geometry`, which keeps the channels.
#[inline(always)]
pub(super) unsafe fn max_pool<I: Isa>(geometry: &Geometry, job: &Job) {
    let (window, input, output) = (geometry.window, job.input, job.output);
    let channels = geometry.output.channels.next_multiple_of(CHANNEL_BLOCK);
    for y in job.rows.clone() {
        for tap in 0..window.size[0] {
            let (row, out_row) = (input.row_under(&window, y, tap), output.row(y));
            for first in (0..channels).step_by(I::BYTES) {
                let bytes = I::BYTES.min(channels - first);
                // SAFETY: a valid job holds these pixels, and the `bytes` from `first` are whole
                // blocks within each.
                unsafe {
                    for x in 0..geometry.output.width {
                        let from = row.add(x * window.stride[1] * input.pitch + first);
                        let to = out_row.add(x * output.pitch + first);
                        let mut largest = I::load_part(if tap == 0 { from } else { to }, bytes);
                        for column in 0..window.size[1] {
                            largest = I::max(
                                largest,
                                I::load_part(from.add(column * input.pitch), bytes),
                            );
                        }
                        I::store_part(to, bytes, largest);
                    }
                }
            }
        }
    }
}

/// # Safety
///
/// `job` is valid for `geometry`, whose output has the channels of both inputs.
#[inline(always)]
pub(super) unsafe fn concat(geometry: &Geometry, job: &Job) {
    let (kept, added) = (
        geometry.input.channels,
        geometry.output.channels - geometry.input.channels,
    );
    each_pixel(geometry, job, |first, second, to| {
        // SAFETY: the output pixel has room for both inputs' channels, and is apart from them.
        unsafe {
            copy_nonoverlapping(first, to, kept);
            copy_nonoverlapping(second, to.add(kept), added);
        }
    });
}

/// The terms of one block of channels, laid out for the compiler to vectorise.
#[derive(Clone, Copy, Default)]
pub(super) struct AddBlock {
    first: [i16; CHANNEL_BLOCK],
    second: [i16; CHANNEL_BLOCK],
    bias: [i32; CHANNEL_BLOCK],
}

impl AddBlock {
    pub fn new(terms: &[Add]) -> Self {
        let mut block = Self::default();
        for (lane, term) in terms.iter().enumerate() {
            [block.first[lane], block.second[lane]] = term.multipliers;
            block.bias[lane] = term.bias;
        }
        block
    }
}

/// # Safety
///
/// `job` is valid for `geometry`, whose tensors all have one shape. `blocks` hold its channels,
/// rounded up to a block.
#[inline(always)]
pub(super) unsafe fn add<I: Isa>(geometry: &Geometry, job: &Job, blocks: &[AddBlock]) {
    type Bytes = [u8; CHANNEL_BLOCK];
    for (index, &block) in blocks.iter().enumerate() {
        each_pixel(
            geometry,
            job,
            #[inline(always)]
            |first, second, to| {
                // SAFETY: each pixel has room for every block.
                let (first, second) = unsafe {
                    (
                        first.cast::<Bytes>().add(index).read(),
                        second.cast::<Bytes>().add(index).read(),
                    )
                };
                let mut sums = [0; CHANNEL_BLOCK];
                for lane in 0..CHANNEL_BLOCK {
                    let term = Add {
                        multipliers: [block.first[lane], block.second[lane]],
                        bias: block.bias[lane],
                    };
                    let sum = term.apply(
                        (first[lane] ^ I::SIGN_FLIP) as i8,
                        (second[lane] ^ I::SIGN_FLIP) as i8,
                    );
                    sums[lane] = sum as u8 ^ I::SIGN_FLIP;
                }
                // SAFETY: as above, and the output is this job's alone.
                unsafe { to.cast::<Bytes>().add(index).write(sums) };
            },
        );
    }
}
