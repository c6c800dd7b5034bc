//! What the bytes of each channel stand for.
//!
//! Every channel has its own scale. That costs nothing when the network runs, because the next
//! layer's weights absorb it.

use super::statistics::Observed;

/// How far a range reaches beyond each end of what calibration saw, as a share of that span.
/// Clipping costs far more than a slightly coarser step, and what it clips is the lesions.
const MARGIN: f32 = 0.05;

/// Divided by the number of values seen and added to the margin, for layers after global pooling.
const MARGIN_FOR_FEW: f32 = 4.0;

/// No channel's range is under this share of its layer's median. A channel that calibration
/// barely woke may be the one that sees a rare disease.
const LEAST_RANGE: f32 = 0.5;

/// The value of a byte is `scale * byte + offset`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Encoding {
    pub scale: f64,
    pub offset: f64,
}

impl Encoding {
    /// An encoding for each channel of a layer whose activation holds it within `bounds`.
    pub fn choose(channels: &[Observed], [floor, ceiling]: [f32; 2]) -> Vec<Self> {
        let bounded = |value: f32| value.max(floor).min(ceiling);
        let mut spans: Vec<f32> = channels
            .iter()
            .map(|c| bounded(c.highest) - bounded(c.lowest))
            .collect();
        spans.sort_by(f32::total_cmp);
        let least = (spans[spans.len() / 2] * LEAST_RANGE)
            .max(spans[spans.len() - 1] * 1e-3)
            .max(1e-6);

        let encode = |channel: &Observed| {
            let margin = MARGIN + MARGIN_FOR_FEW / channel.count as f32;
            let spare = margin * (channel.highest - channel.lowest);
            // Zero stays in range, for padding.
            let low = bounded((channel.lowest - spare).min(0.0));
            let high = bounded((channel.highest + spare).max(0.0).max(low + least));
            Self::spanning(low.into(), high.max(low + 1e-6).into(), [floor, ceiling])
        };
        channels.iter().map(encode).collect()
    }

    fn spanning(low: f64, high: f64, [floor, ceiling]: [f32; 2]) -> Self {
        let scale = (high - low) / 255.0;
        // Saturation is the activation, so an end that is a bound must not move.
        let is_bound = low - scale < floor.into() || high + scale > ceiling.into();
        let low = if is_bound {
            low
        } else {
            (low / scale).round() * scale
        };
        Self {
            scale,
            offset: low + 128.0 * scale,
        }
    }

    /// A coarser encoding whose lowest byte means the same, if this one is finer than `scale`.
    pub fn at_least(self, scale: f64) -> Self {
        let scale = self.scale.max(scale);
        Self {
            scale,
            offset: self.value(-128.0) + 128.0 * scale,
        }
    }

    pub fn value(self, byte: f64) -> f64 {
        self.scale * byte + self.offset
    }

    /// The byte whose value is nearest.
    pub fn byte(self, value: f64) -> i8 {
        ((value - self.offset) / self.scale).round() as i8
    }

    /// The same bytes after `scale * value + offset`.
    pub fn through(self, [scale, offset]: [f32; 2]) -> Self {
        let scale = f64::from(scale);
        Self {
            scale: self.scale * scale,
            offset: self.offset * scale + f64::from(offset),
        }
    }

    /// The bytes to clamp to so that values stay within `bounds`, and what bytes then mean.
    ///
    /// A bound falls between two bytes, so the offset moves until that errs as much up as down
    /// over a `sample` of the channel's bytes.
    pub fn bounded(
        self,
        bounds: [f32; 2],
        sample: impl ExactSizeIterator<Item = i8>,
    ) -> ([i8; 2], Self) {
        let [floor, ceiling] = bounds.map(f64::from);
        let (a, b) = (self.byte(floor), self.byte(ceiling));
        let (low, high) = (a.min(b), a.max(b));
        let line = Self {
            scale: if low == high { 0.0 } else { self.scale },
            ..self
        };
        let error = |byte: i8| {
            self.value(byte.into()).max(floor).min(ceiling)
                - line.value(byte.clamp(low, high).into())
        };
        let count = sample.len() as f64;
        let offset = line.offset + sample.map(error).sum::<f64>() / count;
        ([low, high], Self { offset, ..line })
    }
}
