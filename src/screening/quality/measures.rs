//! Plain measurements of a cropped field.

use serde::Serialize;

use crate::preprocess::{Fundus, resize};

/// Measured at one size whatever the pack's, so that one set of limits serves every pack.
const SIZE: usize = 256;
/// The outer part of a field is often dim or glaring in a readable photograph.
const CENTRE: f32 = 0.85;
/// Half the width of a large vessel at [`SIZE`].
const REACH: usize = 2;

/// What the quality checks look at. Levels run from 0 to 255.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Measures {
    /// The field's diameter in the camera's pixels.
    pub diameter: u32,
    /// The lit share of a circle of that diameter.
    pub coverage: f32,
    /// The median level of the brightest channel.
    pub brightness: u8,
    /// The share of the field in which green, which carries the detail, is saturated.
    pub washed_out: f32,
    /// The share that is no redder than it is blue. A retina is, so this is glare or haze.
    pub veiled: f32,
    /// The share with under half the red of the well-lit parts.
    pub shadowed: f32,
    /// The level by which the most colourful twentieth of the field differs from grey.
    pub chroma: u8,
    /// The field's red over the greater of its green and blue.
    pub redness: f32,
    /// The curvature of green across the strongest twentieth of the field, mostly vessels,
    /// as a share of the mean green.
    pub detail: f32,
    /// The median curvature of green, in levels: small on a retina, which is smooth between vessels.
    pub roughness: u8,
    /// The levels between the darkest and brightest hundredth of green.
    pub range: u8,
}

impl Measures {
    /// Measures the centre of a field.
    pub fn of(fundus: &Fundus) -> Self {
        let small = resize(&fundus.photograph, SIZE as u32, SIZE as u32);
        let (pixels, _) = small.as_chunks::<3>();
        let [
            mut brightest,
            mut chroma,
            mut reds,
            mut greens,
            mut curvature,
        ] = [Histogram([0; 256]); 5];
        let mut veiled = 0;
        let mut sums = [0_u32; 3];
        for (y, span) in fundus
            .outline
            .shrunk(CENTRE)
            .spans(SIZE as u32)
            .into_iter()
            .enumerate()
        {
            for at in span.map(|x| y * SIZE + x) {
                let [red, green, blue] = pixels[at];
                let across = |step: usize| {
                    let sides = i32::from(pixels[at - step][1]) + i32::from(pixels[at + step][1]);
                    (sides - 2 * i32::from(green)).unsigned_abs().min(255) as u8
                };
                let most = red.max(green).max(blue);
                brightest.add(most);
                chroma.add(most - red.min(green).min(blue));
                reds.add(red);
                greens.add(green);
                veiled += u32::from(blue >= red);
                curvature.add(across(REACH).max(across(REACH * SIZE)));
                sums =
                    std::array::from_fn(|channel| sums[channel] + u32::from(pixels[at][channel]));
            }
        }
        let [red, green, blue] = sums.map(|sum| sum.max(1) as f32);
        let count = greens.count_from(0).max(1.0);
        Self {
            diameter: fundus.diameter,
            coverage: fundus.coverage,
            brightness: brightest.quantile(0.5),
            washed_out: greens.count_from(245) / count,
            veiled: veiled as f32 / count,
            shadowed: 1.0 - reds.count_from(reds.quantile(0.75) / 2) / count,
            chroma: chroma.quantile(0.95),
            redness: red / green.max(blue),
            detail: curvature.mean_of_top(0.05) / (green / count),
            roughness: curvature.quantile(0.5),
            range: greens.quantile(0.99) - greens.quantile(0.01),
        }
    }
}

#[derive(Clone, Copy)]
struct Histogram([u32; 256]);

impl Histogram {
    fn add(&mut self, level: u8) {
        self.0[usize::from(level)] += 1;
    }

    fn count_from(&self, level: u8) -> f32 {
        self.0[level.into()..].iter().sum::<u32>() as f32
    }

    fn quantile(&self, share: f32) -> u8 {
        let above = self.count_from(0) * (1.0 - share);
        (0..=u8::MAX)
            .take_while(|&level| self.count_from(level) > above)
            .last()
            .unwrap_or(0)
    }

    fn mean_of_top(&self, share: f32) -> f32 {
        let wanted = (self.count_from(0) * share).max(1.0);
        (1..=u8::MAX)
            .map(|level| self.count_from(level).min(wanted))
            .sum::<f32>()
            / wanted
    }
}
