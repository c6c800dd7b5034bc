//! Random layers and tensors, with odd sizes and a taste for extremes.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::oracle::Values;
use crate::layer::{Element, Operand};
use crate::{Add, Filter, HEADROOM, Layer, Rescale, Shape, Window};

pub struct Random {
    rng: Rng,
    /// One value in this many is at an end of its range.
    extreme_odds: u8,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            extreme_odds: [1, 4, 40, 40][rng.usize(..4)],
            rng,
        }
    }

    pub fn size(&mut self, range: RangeInclusive<usize>) -> usize {
        self.rng.usize(range)
    }

    fn value(&mut self, usual: RangeInclusive<i32>, ends: [i32; 2]) -> i32 {
        if self.rng.u8(..self.extreme_odds) == 0 {
            ends[self.size(0..=1)]
        } else {
            self.rng.i32(usual)
        }
    }

    fn byte(&mut self) -> i8 {
        self.value(-128..=127, [-128, 127]) as i8
    }

    fn each<T>(&mut self, count: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|_| make(self)).collect()
    }

    pub fn channels(&mut self) -> usize {
        [self.size(1..=20), self.size(1..=150), 8 * self.size(1..=12)][self.size(0..=2)]
    }

    pub fn values(&mut self, operand: Operand) -> Values {
        let shift = if operand.0 == Element::Pixel { 128 } else { 0 };
        let values = self.each(operand.1.pixels() * operand.1.channels, |random| {
            i32::from(random.byte()) + shift
        });
        Values { operand, values }
    }

    /// A window that fits `input`; half of them are the usual 3×3.
    pub fn window(&mut self, input: Shape) -> Window {
        loop {
            let size = if self.rng.bool() {
                [3, 3]
            } else {
                [self.size(1..=4), self.size(1..=4)]
            };
            let stride = [0, 1].map(|_| [1, 1, 2, 3][self.size(0..=3)]);
            let [before, after] = [0, 1].map(|_| size.map(|size| self.size(0..=size - 1)));
            let window = Window {
                size,
                stride,
                before,
                after,
            };
            if window.slide(input).is_ok() {
                return window;
            }
        }
    }

    /// A convolution to `outputs` channels, or without those a depthwise one.
    pub fn filter(&mut self, inputs: usize, outputs: Option<usize>, window: Window) -> Filter {
        let depthwise = outputs.is_none();
        let (outputs, depth) = outputs.map_or((inputs, window.taps()), |outputs| {
            (outputs, inputs * window.taps())
        });
        let weights = self.each(outputs, |random| {
            let mut room = vec![HEADROOM as i32; depth + 1];
            let weight = |index| {
                let weight = random.value(-80..=80, [-128, 127]);
                let Some(sum) = Filter::partial_sum(depthwise, &window, index) else {
                    return weight as i8;
                };
                let weight = weight.clamp(-room[sum], room[sum]);
                room[sum] -= weight.abs();
                weight as i8
            };
            (0..depth).map(weight).collect::<Vec<_>>()
        });
        // About what brings a typical sum into range.
        let shift = depth.ilog2() as i32 / 2;
        // Extreme parameters give constant channels, which would hide a wrong sum.
        let extreme_odds = std::mem::replace(&mut self.extreme_odds, 30);
        let bias = self.each(outputs, |random| {
            random.value(-4000..=4000, [i32::MIN, i32::MAX])
        });
        let rescale = self.each(outputs, |random| Rescale {
            shift: random.value(shift..=shift + 1, [0, 31]) as u8,
            multiplier: random.value(128..=511, [0, i16::MAX.into()]) as i16,
        });
        self.extreme_odds = extreme_odds;
        let padding = self.each(if window.is_padded() { inputs } else { 0 }, Self::byte);
        Filter {
            depthwise,
            window,
            weights: weights.concat(),
            bias,
            rescale,
            padding,
        }
    }

    pub fn clamp(&mut self, channels: usize) -> Layer {
        Layer::Clamp(self.each(channels, |random| {
            [random.byte().min(-20), random.byte().max(-20)]
        }))
    }

    pub fn add(&mut self, channels: usize) -> Layer {
        Layer::Add(self.each(channels, |random| {
            Add {
                multipliers: [0, 1]
                    .map(|_| random.value(-4096..=4096, [i16::MIN.into(), i16::MAX.into()]) as i16),
                bias: random.value(-100_000..=100_000, [i32::MIN, i32::MAX]),
            }
        }))
    }

    /// Any layer of one input, from activations to activations.
    pub fn layer(&mut self, input: Shape) -> Layer {
        let (window, outputs) = (self.window(input), self.channels());
        match self.size(0..=7) {
            0 | 1 => Layer::Conv(self.filter(input.channels, Some(outputs), Window::POINT)),
            2 | 3 => Layer::Conv(self.filter(input.channels, Some(outputs.min(40)), window)),
            4 | 5 => Layer::Conv(self.filter(input.channels, None, window)),
            6 => Layer::MaxPool(window),
            _ => self.clamp(input.channels),
        }
    }
}
