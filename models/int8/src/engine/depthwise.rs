//! Depthwise convolution: a fast 3×3, and a plain one for every other window.

#![expect(unsafe_code)]

use super::geometry::Geometry;
use super::job::Job;
use super::params::ChannelParams;
use crate::cpu::{CHANNEL_BLOCK, Isa};
use crate::layer::CheckedFilter;
use crate::{Cpu, Rescale, Window};

/// The filter's weights by tap and then channel, in a window of `size`.
fn by_tap(filter: &CheckedFilter, size: [usize; 2], channels: usize) -> Vec<i8> {
    let columns = filter.window.size[1];
    let mut taps = vec![0; size[0] * size[1] * channels];
    for (channel, row) in filter.rows().enumerate() {
        for (tap, &weight) in row.iter().enumerate() {
            taps[(tap / columns * size[1] + tap % columns) * channels + channel] = weight;
        }
    }
    taps
}

/// A window of at most 3×3 that moves one or two pixels at a time.
pub(super) struct Depthwise3x3 {
    geometry: Geometry,
    taps: Vec<i8>,
    params: ChannelParams,
}

impl Depthwise3x3 {
    /// Packs `filter`, if it suits this kernel.
    pub fn new(cpu: Cpu, filter: &CheckedFilter) -> Option<Self> {
        let Window {
            size,
            stride,
            after,
            ..
        } = filter.window;
        if !filter.depthwise || size[0].max(size[1]) > 3 || stride[1] > 2 {
            return None;
        }
        let lanes = cpu.layout().lanes;
        let bytes = 4 * lanes;
        let channels = filter.bias.len().next_multiple_of(bytes);
        // The order that `Isa::requantize` undoes.
        let order = (0..channels).map(|at| {
            let (vector, lane) = (at % bytes / lanes, at % lanes);
            at / bytes * bytes + lane / 4 * 16 + vector * 4 + lane % 4
        });
        let mut geometry = Geometry::of(filter);
        geometry.window.size = [3, 3];
        geometry.window.after = [after[0] + 3 - size[0], after[1] + 3 - size[1]];
        Some(Self {
            geometry,
            taps: by_tap(filter, [3, 3], channels),
            params: ChannelParams::new(cpu, filter, order),
        })
    }

    /// The filter's, with its window grown to 3×3.
    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// # Safety
    ///
    /// The CPU has `I`, the filter was packed for it, and `job` is valid for [`Self::geometry`].
    pub unsafe fn run<I: Isa>(&self, job: &Job) {
        let channels = self
            .geometry
            .output
            .channels
            .next_multiple_of(CHANNEL_BLOCK);
        for first in (0..channels).step_by(I::BYTES) {
            let bytes = I::BYTES.min(channels - first);
            // SAFETY: the caller's promise. `new` allows only these strides, and both `first` and
            // `channels` are whole blocks.
            unsafe {
                match self.geometry.window.stride[1] {
                    1 => I::with_features(
                        #[inline(always)]
                        || self.slide::<I, 1>(job, first, bytes),
                    ),
                    _ => I::with_features(
                        #[inline(always)]
                        || self.slide::<I, 2>(job, first, bytes),
                    ),
                }
            }
        }
    }

    /// One vector of channels. Columns stay in registers as the window moves, so each is read once.
    ///
    /// # Safety
    ///
    /// As for [`Self::run`]. `STRIDE` is the window's, `first` is a multiple of a vector, and the
    /// `bytes` from there are at most a vector of the pixel's whole blocks.
    #[inline(always)]
    unsafe fn slide<I: Isa, const STRIDE: usize>(&self, job: &Job, first: usize, bytes: usize) {
        // SAFETY: the taps and parameters were padded to whole vectors. Each row reads only the
        // columns under the window, and stops after the output's width.
        unsafe {
            let (bias, rescale) = self.params.load::<I, 4>(first);
            let tap =
                |index: usize| I::load(self.taps.as_ptr().add(index * self.params.lanes() + first));
            let taps = [
                I::column([tap(0), tap(3), tap(6)]),
                I::column([tap(1), tap(4), tap(7)]),
                I::column([tap(2), tap(5), tap(8)]),
            ];
            let (input, output) = (job.input.skip(first), job.output.skip(first));
            for y in job.rows.clone() {
                let row = |tap| input.row_under(&self.geometry.window, y, tap);
                let rows = [row(0), row(1), row(2)];
                let (mut from, mut to, mut left) = (0, output.row(y), self.geometry.output.width);
                // Macros, because a closure would not inherit the instruction set.
                macro_rules! next_column {
                    () => {{
                        let column = I::column([
                            I::load_part(rows[0].add(from), bytes),
                            I::load_part(rows[1].add(from), bytes),
                            I::load_part(rows[2].add(from), bytes),
                        ]);
                        from += input.pitch;
                        column
                    }};
                }
                macro_rules! emit {
                    ($a:ident, $b:ident, $c:ident) => {
                        let mut sums = bias;
                        I::add_window(&mut sums, [&$a, &$b, &$c], &taps);
                        I::store_part(to, bytes, I::requantize(sums, &rescale));
                        left -= 1;
                        if left == 0 {
                            break;
                        }
                        to = to.add(output.pitch);
                    };
                }
                // Unrolled until the columns are back in the registers they started in.
                let mut a = next_column!();
                if STRIDE == 1 {
                    let mut b = next_column!();
                    loop {
                        let c = next_column!();
                        emit!(a, b, c);
                        a = next_column!();
                        emit!(b, c, a);
                        b = next_column!();
                        emit!(c, a, b);
                    }
                } else {
                    loop {
                        let (b, c) = (next_column!(), next_column!());
                        emit!(a, b, c);
                        let b = next_column!();
                        a = next_column!();
                        emit!(c, b, a);
                    }
                }
            }
        }
    }
}

/// Any window. In the networks that matter this is only the final average.
pub(super) struct Depthwise {
    taps: Vec<i8>,
    bias: Vec<i32>,
    rescale: Vec<Rescale>,
}

impl Depthwise {
    /// Packs `filter`, if it is depthwise.
    pub fn new(filter: &CheckedFilter) -> Option<Self> {
        filter.depthwise.then(|| Self {
            taps: by_tap(filter, filter.window.size, filter.bias.len()),
            bias: filter.bias.clone(),
            rescale: filter.rescale.clone(),
        })
    }

    /// # Safety
    ///
    /// `geometry` is that of the filter, and `job` is valid for it.
    #[inline(always)]
    pub unsafe fn run<I: Isa>(&self, geometry: &Geometry, job: &Job) {
        let (window, channels) = (&geometry.window, self.bias.len());
        let mut sums = self.bias.clone();
        for y in job.rows.clone() {
            for x in 0..geometry.output.width {
                sums.copy_from_slice(&self.bias);
                for (tap, weights) in self.taps.chunks_exact(channels).enumerate() {
                    let row = job.input.row_under(window, y, tap / window.size[1]);
                    let column = x * window.stride[1] + tap % window.size[1];
                    // SAFETY: a valid job holds each pixel under the window.
                    let inputs = unsafe {
                        std::slice::from_raw_parts(row.add(column * job.input.pitch), channels)
                    };
                    for ((sum, &input), &weight) in sums.iter_mut().zip(inputs).zip(weights) {
                        let product = i16::from((input ^ I::SIGN_FLIP) as i8) * i16::from(weight);
                        *sum = sum.wrapping_add(product.into());
                    }
                }
                // SAFETY: the pixel is within a row of a valid job.
                let to = unsafe { job.output.row(y).add(x * job.output.pitch) };
                for (channel, (&sum, rescale)) in sums.iter().zip(&self.rescale).enumerate() {
                    // SAFETY: the pixel has room for its channels, and is this job's alone.
                    unsafe { *to.add(channel) = rescale.apply(sum) as u8 ^ I::SIGN_FLIP };
                }
            }
        }
    }
}
