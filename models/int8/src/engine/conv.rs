//! Convolution as a matrix product over lists of pixel addresses, so nothing is rearranged first.

#![expect(unsafe_code)]

use std::ptr::copy_nonoverlapping;

use anyhow::{Result, ensure};

use super::aligned::Aligned;
use super::geometry::{Geometry, pitch};
use super::job::{Indirection, Job};
use super::params::ChannelParams;
use crate::cpu::{CHANNEL_BLOCK, DEPTH_BLOCK, Isa, MIN_PANEL, Panel};
use crate::layer::{CheckedFilter, Element, MAX_ELEMENTS};
use crate::{Cpu, Window};

/// No instruction set's tile has more pixels.
const MAX_TILE: usize = 8;

/// A filter packed for one instruction set.
pub(super) struct Conv {
    /// By panel, group of inputs, output channel, and input within the group.
    weights: Aligned,
    params: ChannelParams,
    /// Bytes read from each row under the window.
    depth: usize,
    geometry: Geometry,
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
    /// Packs a filter that is not depthwise.
    pub fn new(cpu: Cpu, filter: &CheckedFilter) -> Result<Self> {
        ensure!(!filter.depthwise, "the filter is depthwise");
        let mut geometry = Geometry::of(filter);
        if Self::needs_im2col(filter) {
            let channels = filter.window.taps() * geometry.input.channels;
            geometry.input = geometry.output.with_channels(channels);
            geometry.window = Window::POINT;
        }
        let (size, inputs, layout) = (geometry.window.size, geometry.input.channels, cpu.layout());
        let pitch = pitch(Element::Activation, inputs);
        let depth = (size[1] - 1) * pitch + inputs.next_multiple_of(DEPTH_BLOCK);
        // Padding multiplies the weights, which could overflow a 32-bit `usize`.
        let most_channels = filter.bias.len().next_multiple_of(CHANNEL_BLOCK);
        ensure!(
            most_channels as u64 * size[0] as u64 * depth as u64 <= MAX_ELEMENTS,
            "the packed weights are too large"
        );
        let channels = filter
            .bias
            .len()
            .next_multiple_of(layout.lanes.max(MIN_PANEL));
        let mut spread = vec![0; size[0] * depth];
        let mut weights = Aligned::zeroed(channels * spread.len());
        let mut rows = filter.rows();
        for (first, vectors) in panels(channels, layout.lanes, layout.max_panel_vectors) {
            let width = vectors * layout.lanes;
            let panel = &mut weights[first * spread.len()..][..width * spread.len()];
            for (channel, row) in rows.by_ref().take(width).enumerate() {
                for (tap, row) in row.chunks_exact(inputs).enumerate() {
                    let at = tap / size[1] * depth + tap % size[1] * pitch;
                    spread[at..][..inputs].copy_from_slice(bytemuck::cast_slice(row));
                }
                match layout.depth_group {
                    2 => interleave::<2>(&spread, panel, channel, width),
                    4 => interleave::<4>(&spread, panel, channel, width),
                    _ => interleave::<DEPTH_BLOCK>(&spread, panel, channel, width),
                }
            }
        }
        let params = ChannelParams::new(cpu, filter, 0..channels);
        Ok(Self {
            weights,
            params,
            depth,
            geometry,
            outputs_sums: filter.rescale.is_empty(),
        })
    }

    /// Whether the input's channels do not fill whole blocks, so that each window must first be
    /// laid out as one pixel. Such pixels are then the input of [`Self::geometry`].
    pub fn needs_im2col(filter: &CheckedFilter) -> bool {
        filter.window.taps() > 1 && !filter.shapes().0.channels.is_multiple_of(DEPTH_BLOCK)
    }

    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    pub fn outputs_sums(&self) -> bool {
        self.outputs_sums
    }

    /// # Safety
    ///
    /// The CPU has `I`, the filter was packed for it, and `job` is valid for [`Self::geometry`].
    /// Under a window of several pixels, the input has exactly the least [`pitch`].
    pub unsafe fn run<I: Isa>(&self, job: &mut Job) {
        let (window, width) = (&self.geometry.window, self.geometry.output.width);
        let Indirection { inputs, outputs } = &mut *job.indirection;
        inputs.clear();
        outputs.clear();
        // SAFETY: the caller's CPU has `I`.
        unsafe {
            I::with_features(
                #[inline(always)]
                || {
                    for tap in 0..window.size[0] {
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
            )
        };
        for (first, vectors) in panels(self.params.lanes(), I::LANES, I::MAX_PANEL_VECTORS) {
            // SAFETY: the weights were packed into these panels for `I`, and the addresses are
            // those of a valid job.
            unsafe {
                I::run_panel(&ConvPanel {
                    vectors,
                    first,
                    conv: self,
                    inputs,
                    outputs,
                })
            };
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
///
/// Only [`Conv::run`] makes one, from a valid job, and it ends with that call.
struct ConvPanel<'a> {
    vectors: usize,
    first: usize,
    conv: &'a Conv,
    /// For each row of the window, a list as long as `outputs`.
    inputs: &'a [*const u8],
    /// Each pixel's address, then [`MAX_TILE`] repeats of the last.
    outputs: &'a [*mut u8],
}

// SAFETY: `panels` gives only such widths, as the channels are a multiple of `MIN_PANEL`.
unsafe impl Panel for ConvPanel<'_> {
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
        // SAFETY: the caller's promise, and each range ends within `pixels`.
        unsafe {
            if self.conv.outputs_sums {
                return self.tiles::<I, P, V, true>(0, pixels);
            }
            self.tiles::<I, P, V, false>(0, whole);
            if whole < pixels {
                self.tiles::<I, REST, V, false>(whole, pixels);
            }
        }
    }
}

impl ConvPanel<'_> {
    /// # Safety
    ///
    /// As for [`Panel::run`]. `end` is at most the job's pixels, and `SUMS` is whether the
    /// convolution outputs sums.
    #[inline(always)]
    unsafe fn tiles<I: Isa, const P: usize, const V: usize, const SUMS: bool>(
        &self,
        start: usize,
        end: usize,
    ) {
        const { assert!(P <= MAX_TILE && (P * V).is_multiple_of(4)) };
        // SAFETY: a tile starts before `end` and overshoots by less than `MAX_TILE`, so it stays
        // within the lists. Each address there has `depth` bytes to read or the panel's channels to
        // write, and the weights and parameters were packed for the panel.
        unsafe {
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
                    let (depth, window_rows) = (conv.depth, conv.geometry.window.size[0]);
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
}

/// Requantizes four vectors at a time, which belong to several pixels when a panel is narrow.
///
/// # Safety
///
/// The CPU has `I`. `outputs` lists `P` pixels, each with room for `V * LANES` bytes from `first`.
#[inline(always)]
unsafe fn store_requantized<I: Isa, const P: usize, const V: usize>(
    sums: &[[I::Vector; V]; P],
    rescale: &I::Rescale,
    outputs: *const *mut u8,
    first: usize,
) {
    // SAFETY: the parts lie within one vector, and go to the `P` pixels that the caller gives.
    unsafe {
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
}
