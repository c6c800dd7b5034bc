//! Convolution as a matrix product over lists of pixel addresses, so nothing is rearranged first.

use std::ptr::copy_nonoverlapping;

use super::aligned::Aligned;
use super::geometry::Geometry;
use super::job::{Indirection, Job};
use crate::cpu::{DEPTH_BLOCK, Isa, MIN_PANEL, Panel};
use crate::{Cpu, Filter};

/// No instruction set's tile has more pixels.
const MAX_TILE: usize = 8;

/// Per-channel constants, one to a 32-bit lane.
pub(super) struct ChannelParams {
    pub bias: Vec<i32>,
    pub shifts: Vec<i32>,
    pub multipliers: Vec<i32>,
}

impl ChannelParams {
    /// `channels` gives the channel of each lane; lanes beyond the filter's channels get zeros.
    pub fn new(cpu: Cpu, filter: &Filter, channels: impl Iterator<Item = usize> + Clone) -> Self {
        // Flipped activations are 128 too large, which the bias takes back.
        let excess = |row: &[i8]| match cpu.layout().sign_flip {
            0 => 0,
            _ => row
                .iter()
                .fold(0i32, |sum, &w| sum.wrapping_add(w.into()))
                .wrapping_mul(128),
        };
        let bias: Vec<i32> = filter
            .rows()
            .zip(&filter.bias)
            .map(|(row, b)| b.wrapping_sub(excess(row)))
            .collect();
        let rescale = channels
            .clone()
            .map(|c| filter.rescale.get(c).copied().unwrap_or_default());
        Self {
            bias: channels
                .map(|c| bias.get(c).copied().unwrap_or_default())
                .collect(),
            shifts: rescale
                .clone()
                .map(|rescale| rescale.shift.into())
                .collect(),
            multipliers: rescale.map(|rescale| rescale.multiplier.into()).collect(),
        }
    }

    /// The constants of the `V` vectors from lane `first`, repeated to fill four.
    #[inline(always)]
    pub unsafe fn load<I: Isa, const V: usize>(
        &self,
        first: usize,
    ) -> ([I::Vector; 4], I::Rescale) {
        let four = |lanes: &[i32]| {
            let at = |vector: usize| I::load(lanes.as_ptr().add(first + vector % V * I::LANES));
            [at(0), at(1), at(2), at(3)]
        };
        (
            four(&self.bias),
            I::rescale(four(&self.shifts), four(&self.multipliers)),
        )
    }
}

/// A filter packed for one instruction set.
pub(super) struct Conv {
    /// By panel, group of inputs, output channel, and input within the group.
    weights: Aligned,
    params: ChannelParams,
    /// Bytes read from each row under the window.
    depth: usize,
    /// Rows under the window.
    window_rows: usize,
    outputs_sums: bool,
}

/// The first channel and the number of vectors of each panel.
fn panels(
    channels: usize,
    lanes: usize,
    max_panel_vectors: usize,
) -> impl Iterator<Item = (usize, usize)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let vectors = [4, 2, 1]
            .into_iter()
            .find(|&vectors| vectors <= max_panel_vectors && next + vectors * lanes <= channels)?;
        next += vectors * lanes;
        Some((next - vectors * lanes, vectors))
    })
}

impl Conv {
    /// Packs `filter` for a window of `size` over pixels that are `pitch` bytes apart.
    pub fn new(cpu: Cpu, filter: &Filter, size: [usize; 2], pitch: usize) -> Self {
        let inputs = filter.rows().next().map_or(0, <[i8]>::len) / (size[0] * size[1]);
        let depth = (size[1] - 1) * pitch + inputs.next_multiple_of(DEPTH_BLOCK);
        let channels = filter
            .bias
            .len()
            .next_multiple_of(cpu.layout().lanes.max(MIN_PANEL));
        let mut spread = vec![0; size[0] * depth];
        let mut weights = Aligned::zeroed(channels * spread.len());
        let mut rows = filter.rows();
        for (first, vectors) in panels(channels, cpu.layout().lanes, cpu.layout().max_panel_vectors)
        {
            let width = vectors * cpu.layout().lanes;
            let panel = &mut weights[first * spread.len()..][..width * spread.len()];
            for (channel, row) in rows.by_ref().take(width).enumerate() {
                for (tap, row) in row.chunks_exact(inputs).enumerate() {
                    let at = tap / size[1] * depth + tap % size[1] * pitch;
                    spread[at..][..inputs].copy_from_slice(bytemuck::cast_slice(row));
                }
                match cpu.layout().depth_group {
                    2 => interleave::<2>(&spread, panel, channel, width),
                    4 => interleave::<4>(&spread, panel, channel, width),
                    _ => interleave::<DEPTH_BLOCK>(&spread, panel, channel, width),
                }
            }
        }
        let params = ChannelParams::new(cpu, filter, 0..channels);
        Self {
            weights,
            params,
            depth,
            window_rows: size[0],
            outputs_sums: filter.rescale.is_empty(),
        }
    }

    pub unsafe fn run<I: Isa>(&self, geometry: &Geometry, job: &mut Job) {
        let (window, width) = (&geometry.window, geometry.output.width);
        let Indirection { inputs, outputs } = &mut *job.indirection;
        inputs.clear();
        outputs.clear();
        I::with_features(
            #[inline(always)]
            || {
                for tap in 0..self.window_rows {
                    let rows = job
                        .rows
                        .clone()
                        .map(|y| job.input.row_under(window, y, tap));
                    push_addresses(
                        inputs,
                        rows,
                        width,
                        job.input.pitch * window.stride[1],
                        <*const u8>::wrapping_add,
                    );
                }
                let rows = job.rows.clone().map(|y| job.output.row(y));
                push_addresses(
                    outputs,
                    rows,
                    width,
                    job.output.pitch,
                    <*mut u8>::wrapping_add,
                );
            },
        );
        for (first, vectors) in panels(self.params.bias.len(), I::LANES, I::MAX_PANEL_VECTORS) {
            I::run_panel(&ConvPanel {
                vectors,
                first,
                conv: self,
                inputs,
                outputs,
            });
        }
    }
}

fn interleave<const DEPTH_GROUP: usize>(
    row: &[u8],
    panel: &mut [u8],
    channel: usize,
    width: usize,
) {
    let slots = panel
        .as_chunks_mut::<DEPTH_GROUP>()
        .0
        .chunks_exact_mut(width);
    for (slots, group) in slots.zip(row.as_chunks().0) {
        slots[channel] = *group;
    }
}

/// Appends the address of every pixel, then repeats the last so that a tile may overshoot.
#[inline(always)]
fn push_addresses<T: Copy>(
    addresses: &mut Vec<T>,
    rows: impl Iterator<Item = T>,
    width: usize,
    step: usize,
    add: impl Fn(T, usize) -> T,
) {
    for row in rows {
        addresses.extend((0..width).map(|x| add(row, x * step)));
    }
    addresses.extend([addresses[addresses.len() - 1]; MAX_TILE]);
}

/// A few vectors of output channels for every pixel of a job. Its weights stay in the cache.
struct ConvPanel<'a> {
    vectors: usize,
    first: usize,
    conv: &'a Conv,
    inputs: &'a [*const u8],
    outputs: &'a [*mut u8],
}

impl Panel for ConvPanel<'_> {
    #[inline(always)]
    fn vectors(&self) -> usize {
        self.vectors
    }

    #[inline(always)]
    unsafe fn run<I: Isa, const P: usize, const REST: usize, const V: usize>(&self) {
        let pixels = self.outputs.len() - MAX_TILE;
        // The split that overshoots least.
        let splits = (0..=pixels / P).rev().take(REST).map(|tiles| tiles * P);
        let overshoot = |whole: &usize| (REST - (pixels - whole) % REST) % REST;
        let whole = if P == REST {
            pixels
        } else {
            splits.min_by_key(overshoot).unwrap_or(0)
        };
        if self.conv.outputs_sums {
            return self.tiles::<I, P, V, true>(0, pixels);
        }
        self.tiles::<I, P, V, false>(0, whole);
        if whole < pixels {
            self.tiles::<I, REST, V, false>(whole, pixels);
        }
    }
}

impl ConvPanel<'_> {
    #[inline(always)]
    unsafe fn tiles<I: Isa, const P: usize, const V: usize, const SUMS: bool>(
        &self,
        start: usize,
        end: usize,
    ) {
        const { assert!(P <= MAX_TILE && (P * V).is_multiple_of(4)) };
        I::with_features(
            #[inline(always)]
            move || {
                let Self {
                    first,
                    conv,
                    inputs,
                    outputs,
                    ..
                } = *self;
                let Conv {
                    depth, window_rows, ..
                } = *conv;
                let panel = conv
                    .weights
                    .as_ptr()
                    .add(first * window_rows * depth)
                    .cast::<i8>();
                let (bias, rescale) = conv.params.load::<I, V>(first);
                let mut pixel = start;
                while pixel < end {
                    let mut sums = [std::array::from_fn::<_, V, _>(|vector| bias[vector]); P];
                    let (mut rows, mut weights) = (inputs.as_ptr().add(pixel), panel);
                    let mut left = window_rows;
                    loop {
                        I::accumulate(&mut sums, rows.cast::<[_; P]>().read(), weights, depth);
                        left -= 1;
                        if left == 0 {
                            break;
                        }
                        (rows, weights) =
                            (rows.add(outputs.len()), weights.add(depth * V * I::LANES));
                    }
                    let to = outputs.as_ptr().add(pixel);
                    if SUMS {
                        for (index, sums) in sums.into_iter().enumerate() {
                            (*to.add(index))
                                .add(4 * first)
                                .cast::<[_; V]>()
                                .write_unaligned(sums);
                        }
                    } else {
                        store_requantized::<I, P, V>(&sums, &rescale, to, first);
                    }
                    pixel += P;
                }
            },
        );
    }
}

/// Requantizes four vectors at a time, which belong to several pixels when a panel is narrow.
#[inline(always)]
unsafe fn store_requantized<I: Isa, const P: usize, const V: usize>(
    sums: &[[I::Vector; V]; P],
    rescale: &I::Rescale,
    outputs: *const *mut u8,
    first: usize,
) {
    let (pixels, bytes) = (4 / V, V * I::LANES);
    for (index, four) in sums.as_flattened().as_chunks().0.iter().enumerate() {
        let requantized = I::deinterleave(I::requantize(*four, rescale));
        for part in 0..pixels {
            let from = (&raw const requantized).cast::<u8>().add(part * bytes);
            copy_nonoverlapping(
                from,
                (*outputs.add(index * pixels + part)).add(first),
                bytes,
            );
        }
    }
}
