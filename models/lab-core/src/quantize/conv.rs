//! Quantizes one convolution against the int8 inputs that it will really get.

use fovea_int8::{Filter, Rescale};
use rayon::prelude::*;
use tract_core::ndarray::s;

use super::encoding::Encoding;
use super::inputs::Inputs;
use super::operator::FloatFilter;
use super::rounding::{MAX_CORRELATED, Metric, finest_step};

/// A depthwise channel has so few weights that some steps happen to suit it far better.
const DEPTHWISE_STEPS: usize = 24;

/// Depthwise windows larger than this are averages, whose equal weights round alike.
const MAX_CORRELATED_TAPS: usize = 49;

/// The smallest gain from sum to byte, at which the bias still fits 32 bits with room to spare.
const LEAST_GAIN: f64 = 1.0 / (1 << 20) as f64;

/// The first [`Rescale`] whose gain is at least `gain`, which is under 1, and that exact gain.
///
/// A multiplier of nine bits leaves six or more fractional bits in the 16-bit value it scales.
fn rescale_from(gain: f64) -> (Rescale, f64) {
    let gain = gain.max(LEAST_GAIN);
    let shift = (-7.0 - gain.log2().floor()).max(0.0);
    let unit = (-15.0 - shift).exp2();
    let multiplier = (gain / unit).ceil() as i16;
    (
        Rescale {
            shift: shift as u8,
            multiplier,
        },
        f64::from(multiplier) * unit,
    )
}

struct Channel {
    weights: Vec<i8>,
    bias: i32,
    rescale: Option<Rescale>,
    encoding: Encoding,
}

/// One output channel's float side.
struct Target<'a> {
    filter: &'a FloatFilter,
    /// For inputs counted in bytes.
    weights: Vec<f64>,
    input_means: Vec<f64>,
    /// What the float filter makes of the mean input.
    mean: f64,
}

impl Target<'_> {
    /// The constant at which rounded weights give the mean that the float ones do. It takes in
    /// the trained bias and the inputs' zero points.
    fn constant(&self, weights: &[i8], step: f64) -> f64 {
        let products = weights
            .iter()
            .zip(&self.input_means)
            .map(|(&weight, mean)| f64::from(weight) * mean);
        self.mean - step * products.sum::<f64>()
    }

    fn to_sums(&self, metric: &Metric) -> Channel {
        let step = finest_step(self.filter, &self.weights).max(f32::MIN_POSITIVE.into());
        let (weights, _) = metric.round(self.filter, &self.weights, step);
        let encoding = Encoding {
            scale: step,
            offset: self.constant(&weights, step),
        };
        Channel {
            weights,
            bias: 0,
            rescale: None,
            encoding,
        }
    }

    fn to_bytes(&self, metric: &Metric, encoding: Encoding) -> Channel {
        let finest = finest_step(self.filter, &self.weights);
        let encoding = encoding.at_least(2.0 * finest);
        let tries = if self.filter.depthwise {
            DEPTHWISE_STEPS
        } else {
            1
        };
        let attempt = |index: usize| {
            let (rescale, gain) =
                rescale_from(finest / encoding.scale * (1.0 + 0.012 * index as f64));
            let (weights, loss) = metric.round(self.filter, &self.weights, gain * encoding.scale);
            (loss, weights, rescale, gain * encoding.scale)
        };
        let best = (0..tries).map(attempt).min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, weights, rescale, step) = best.expect("at least one step is tried");
        // The shift rounds down, by this much on average.
        let lost = f64::from((1u32 << rescale.shift) - 1) / 2.0;
        let bias = ((self.constant(&weights, step) - encoding.offset) / step + lost).round();
        let bias = bias.clamp(-f64::from(1 << 30), f64::from(1 << 30)) as i32;
        Channel {
            weights,
            bias,
            rescale: Some(rescale),
            encoding,
        }
    }
}

/// The int8 filter and the meaning of what it gives: bytes in about the `wanted` encodings, or
/// without those, 32-bit sums.
pub(super) fn quantize(
    filter: &FloatFilter,
    inputs: &Inputs,
    encodings: &[Encoding],

    wanted: Option<Vec<Encoding>>,
) -> (Filter, Vec<Encoding>) {
    let means = inputs.means();

    let limit = if filter.depthwise {
        MAX_CORRELATED_TAPS
    } else {
        MAX_CORRELATED
    };
    let windows = (filter.rows[0].len() <= limit).then(|| inputs.sample());
    let metric_of = |first: usize, step: usize| {
        windows.as_ref().map_or(Metric::Plain, |windows| {
            Metric::of(windows.slice(s![.., first..;step]))
        })
    };
    let shared = (!filter.depthwise).then(|| metric_of(0, 1));

    let quantize_channel = |(channel, row): (usize, &Vec<f32>)| {
        // Which columns of a window this channel reads.
        let (first, step) = if filter.depthwise {
            (channel, encodings.len())
        } else {
            (0, 1)
        };
        let input_means: Vec<f64> = means[first..].iter().copied().step_by(step).collect();
        let reads = encodings.iter().cycle().skip(first).step_by(step);
        let terms = row.iter().map(|&weight| f64::from(weight)).zip(reads);
        let products = terms
            .clone()
            .zip(&input_means)
            .map(|((weight, input), &mean)| weight * input.value(mean));
        let target = Target {
            filter,
            mean: f64::from(filter.bias[channel]) + products.sum::<f64>(),
            weights: terms.map(|(weight, input)| weight * input.scale).collect(),
            input_means,
        };
        let metric = match &shared {
            Some(metric) => metric,
            None => &metric_of(first, step),
        };
        match &wanted {
            Some(wanted) => target.to_bytes(metric, wanted[channel]),
            None => target.to_sums(metric),
        }
    };
    let channels: Vec<Channel> = filter
        .rows
        .par_iter()
        .enumerate()
        .map(quantize_channel)
        .collect();
    let quantized = Filter {
        depthwise: filter.depthwise,
        window: filter.window,
        weights: channels
            .iter()
            .flat_map(|channel| channel.weights.iter().copied())
            .collect(),
        bias: channels.iter().map(|channel| channel.bias).collect(),
        rescale: channels
            .iter()
            .filter_map(|channel| channel.rescale)
            .collect(),
        padding: inputs.padding.to_vec(),
    };
    (
        quantized,
        channels.iter().map(|channel| channel.encoding).collect(),
    )
}
