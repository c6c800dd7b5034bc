//! Takes marks out of one photograph, as strongly as that photograph shows them.
//!
//! Nothing is painted over. A speck is divided out and a reflection subtracted, so a lesion under
//! either keeps its contrast.

use image::RgbImage;

use super::Mark;

/// Marks that show less strongly than this, taken together, have been wiped off.
const FAINTEST: f32 = 0.3;
/// A photograph may show them this much more strongly than they were learnt.
const STRONGEST: f32 = 1.6;
/// One mark may be this much stronger than the rest. Any more is a lesion under it.
const UNEVEN: f32 = 1.4;
/// A mark whose squared contrasts sum to this has as much say in its own strength as the rest do.
const OWN_SAY: f32 = 0.03;
/// How far one channel's strength may fall short by chance.
const NOISE: f32 = 0.15;
/// The surroundings reach this far from a mark, in pixels of the grid.
const MARGIN: f32 = 2.0;
/// A channel outside these levels shows no mark.
const LEVELS: std::ops::Range<f32> = 10.0..250.0;

/// One mark as one photograph shows it.
struct Fit {
    /// Each of its pixels in the photograph, and its contrast there.
    pixels: Vec<(usize, f32)>,
    /// The sum of its squared contrasts.
    weight: f32,
    /// The mean of red and green around it.
    brightness: f32,
    /// In two channels, of which a lesion changes one far more than the other and a mark both alike.
    strengths: [f32; 2],
}

/// Says whether the specks were there, if any could be looked for.
pub(super) fn correct(picture: &mut RgbImage, marks: &[Mark], grid: [usize; 2]) -> Option<bool> {
    let [has_specks, _] = [true, false].map(|are_specks| {
        let marks = marks.iter().filter(|mark| mark.is_speck() == are_specks);
        let fits: Vec<_> = marks
            .filter_map(|mark| Fit::of(mark, picture, grid))
            .collect();
        let shared = shared_strength(&fits)?;
        let pixels = picture.as_chunks_mut::<3>().0;
        for fit in fits.iter().filter(|_| shared >= FAINTEST) {
            let (own, say) = (blend(fit.strengths), fit.say());
            let strength = (shared + (own - shared) * say).clamp(0.0, UNEVEN * shared);
            for &(at, contrast) in &fit.pixels {
                let (gain, glow) = match are_specks {
                    true => (1.0 / (1.0 + strength * contrast).max(0.4), 0.0),
                    false => (1.0, strength * contrast * fit.brightness),
                };
                pixels[at] = pixels[at].map(|level| (f32::from(level) * gain - glow + 0.5) as u8);
            }
        }
        Some(shared >= FAINTEST)
    });
    has_specks
}

fn shared_strength(fits: &[Fit]) -> Option<f32> {
    let whole: f32 = fits.iter().map(Fit::say).sum();
    let strengths = [0, 1].map(|channel| {
        // A vessel or a lesion under one mark must not speak for them all.
        let vote = |fit: &Fit| fit.say() * fit.strengths[channel].clamp(-1.0, 3.0);
        fits.iter().map(vote).sum::<f32>() / whole
    });
    (whole > 0.0).then(|| blend(strengths).min(STRONGEST))
}

/// Two channels that differ by more than noise show a lesion, which the weaker has less of.
fn blend([one, other]: [f32; 2]) -> f32 {
    one.midpoint(other).min(one.min(other) + NOISE)
}

impl Fit {
    /// The least-squares line through each channel's levels, against the mark's contrast.
    fn of(mark: &Mark, picture: &RgbImage, grid: [usize; 2]) -> Option<Self> {
        let sides = [picture.width(), picture.height()].map(|side| side as usize);
        let scales = [0, 1].map(|axis| sides[axis] as f32 / grid[axis] as f32);
        let [columns, rows] = [0, 1].map(|axis| {
            let start = mark.corner[axis] as f32;
            let [start, end] = [start - MARGIN, start + mark.size()[axis] as f32 + MARGIN]
                .map(|edge| ((edge * scales[axis]) as usize).min(sides[axis]));
            let in_grid = move |at: usize| (at, (at as f32 + 0.5) / scales[axis] - 0.5);
            (start..end).map(in_grid)
        });
        let levels = picture.as_chunks::<3>().0;
        let (mut pixels, mut count, mut sum, mut squares) = (Vec::new(), 0.0, 0.0, 0.0);
        let (mut totals, mut products) = ([0.0; 3], [0.0; 3]);
        for (row, y) in rows {
            for (column, x) in columns.clone() {
                let (at, contrast) = (row * sides[0] + column, mark.at([x, y]));
                pixels.extend((contrast != 0.0).then_some((at, contrast)));
                (count, sum, squares) =
                    (count + 1.0, sum + contrast, squares + contrast * contrast);
                for (channel, level) in levels[at].map(f32::from).into_iter().enumerate() {
                    totals[channel] += level;
                    products[channel] += level * contrast;
                }
            }
        }
        let variance = Some(squares - sum * sum / count).filter(|&variance| variance > 0.0)?;
        let slopes = [0, 1, 2].map(|c| (products[c] - totals[c] * sum / count) / variance);
        let around = [0, 1, 2].map(|c| (totals[c] - slopes[c] * sum) / count);
        let brightness = (around[0] + around[1]) / 2.0;
        // Blood hardly darkens red, and an exudate hardly brightens blue.
        let strengths = match mark.is_speck() {
            true => [0, 1].map(|c| LEVELS.contains(&around[c]).then(|| slopes[c] / around[c])),
            false => [1, 2].map(|c| LEVELS.contains(&brightness).then(|| slopes[c] / brightness)),
        };
        Some(Self {
            pixels,
            weight: variance / (scales[0] * scales[1]),
            brightness,
            strengths: [
                strengths[0].or(strengths[1])?,
                strengths[1].or(strengths[0])?,
            ],
        })
    }

    /// How far its own strength is believed, from 0 to 1.
    fn say(&self) -> f32 {
        self.weight / (self.weight + OWN_SAY)
    }
}
