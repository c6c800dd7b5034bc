//! The layers, one value at a time.

use crate::layer::Operand;
use crate::{Filter, Layer};

/// A dense tensor of any element.
#[derive(Clone, Debug, PartialEq)]
pub struct Values {
    pub operand: Operand,
    pub values: Vec<i32>,
}

impl Values {
    fn at(&self, pixel: usize, channel: usize) -> i32 {
        self.values[pixel * self.operand.1.channels + channel]
    }

    /// `layer` of `inputs`. Dequantizing is left to the caller.
    pub fn of(layer: &Layer, inputs: &[&Values]) -> Self {
        let operands: Vec<_> = inputs.iter().map(|input| input.operand).collect();
        let operand = layer.output(&operands).unwrap();
        let (first, from, to) = (inputs[0], operands[0].1, operand.1);
        let value = |index: usize| {
            let (pixel, channel) = (index / to.channels, index % to.channels);
            let under = |tap| {
                layer
                    .window()
                    .source(from, [pixel / to.width, pixel % to.width], tap)
            };
            match layer {
                Layer::Center => first.at(pixel, channel) - 128,
                Layer::Conv(filter) => convolve(filter, first, channel, under),
                Layer::Clamp(bounds) => first
                    .at(pixel, channel)
                    .clamp(bounds[channel][0].into(), bounds[channel][1].into()),
                Layer::MaxPool(window) => (0..window.taps())
                    .filter_map(under)
                    .map(|pixel| first.at(pixel, channel))
                    .max()
                    .unwrap(),
                Layer::Add(terms) => terms[channel]
                    .apply(
                        first.at(pixel, channel) as i8,
                        inputs[1].at(pixel, channel) as i8,
                    )
                    .into(),
                Layer::Concat if channel < from.channels => first.at(pixel, channel),
                Layer::Concat => inputs[1].at(pixel, channel - from.channels),
                Layer::Dequantize(_) => first.at(pixel, channel),
            }
        };
        Self {
            operand,
            values: (0..to.pixels() * to.channels).map(value).collect(),
        }
    }
}

fn convolve(
    filter: &Filter,
    input: &Values,
    output: usize,
    under: impl Fn(usize) -> Option<usize>,
) -> i32 {
    let channels = if filter.depthwise {
        output..output + 1
    } else {
        0..input.operand.1.channels
    };
    let mut weights = filter.rows().nth(output).unwrap().iter();
    let mut sum = filter.bias[output];
    for pixel in (0..filter.window.taps()).map(under) {
        for channel in channels.clone() {
            let value = pixel.map_or_else(
                || filter.padding[channel].into(),
                |pixel| input.at(pixel, channel),
            );
            sum = sum.wrapping_add(value * i32::from(*weights.next().unwrap()));
        }
    }
    filter
        .rescale
        .get(output)
        .map_or(sum, |rescale| rescale.apply(sum).into())
}
