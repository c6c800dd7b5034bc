//! Takes marks out of one photograph, as strongly as that photograph shows them.
//!
//! Nothing is painted over. A speck is divided out and a reflection subtracted, so a lesion under
//! either keeps its contrast.

use image::RgbImage;

use super::detail::on_grid;
use super::marks::{FULL, Marks};

/// Marks that show less strongly than this, taken together, have been wiped off.
const FAINTEST: f32 = 0.35;
/// A photograph may show them this much more strongly than they were learnt.
const STRONGEST: f32 = 1.6;
/// A place whose squared contrasts sum to this has as much say in its own strength as the rest do.
const OWN_SAY: f32 = 0.05;
/// How far one channel's strength may fall short by chance.
const NOISE: f32 = 0.15;
/// The specks, taken together, may be this much stronger in green than in red.
const MOST_TINT: f32 = 2.5;
/// Lesions could lie under most of this many marks, so their tint is trusted less.
const FEW: usize = 24;
const MOST_TINT_OF_FEW: f32 = 1.6;
const BLOOD_TINT: f32 = 2.0;
/// The mean square of green's contrast in a tile of ordinary retina.
const USUAL_ROUGHNESS: f32 = 0.03 * 0.03;
/// A channel outside these levels shows no mark.
const LEVELS: std::ops::Range<f32> = 10.0..250.0;
/// The strength is measured in squares of this side.
const TILE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Speck,
    Reflection,
}

impl Kind {
    fn strongest(self, shared: f32) -> f32 {
        match self {
            // Where a speck shows more strongly than the rest and than it was learnt, a lesion may lie under it.
            Self::Speck => shared.max(1.0),
            // Taking out too much would leave a dark spot, which looks like blood.
            Self::Reflection => shared.min(1.1),
        }
    }

    fn part_of(self, contrast: i8) -> i32 {
        i32::from(match self {
            Self::Speck => contrast.min(0),
            Self::Reflection => contrast.max(0),
        })
    }
}

/// One tile's marks of one kind, as one photograph shows them.
#[derive(Clone, Copy)]
struct Fit {
    /// The sum of their squared contrasts, times how smooth the retina is there.
    weight: f32,
    /// The mean of red and green around them.
    brightness: f32,
    /// In two channels, of which a lesion changes one far more than the other and a mark both alike.
    strengths: [f32; 2],
}

/// Says whether the specks were there, if any could be looked for.
pub(super) fn correct(picture: &mut RgbImage, marks: &Marks) -> Option<bool> {
    let [columns, rows] = marks.size().map(|side| side / TILE);
    let corner = |tile: usize| [tile % columns * TILE, tile / columns * TILE];
    let [has_specks, _] = [Kind::Speck, Kind::Reflection].map(|kind| {
        (marks.list.iter()).find(|mark| kind.part_of(mark.contrast) != 0)?;
        let fits = {
            let seen = on_grid(picture, marks.size());
            Vec::from_iter(
                (0..columns * rows).map(|tile| Fit::of(kind, corner(tile), marks, &seen)),
            )
        };
        let channels = pooled(fits.iter().flatten(), |fit| say(fit.weight))?.0;
        if blend(channels) < FAINTEST {
            return Some(false);
        }
        // JPEG and a camera's tone curve leave a speck weaker in red than in green.
        let tint = channels[1] / channels[0];
        let tint = match (kind, marks.list.len()) {
            (Kind::Reflection, _) => 1.0,
            // That is blood where a speck was, or under the only one.
            (_, ..=FEW) if tint > BLOOD_TINT => return None,
            (_, ..=FEW) => tint.clamp(1.0, MOST_TINT_OF_FEW),
            _ => tint.clamp(1.0, MOST_TINT),
        };
        let shares = [2.0 / (1.0 + tint), 2.0 * tint / (1.0 + tint)];
        let untinted = |strengths: [f32; 2]| blend([0, 1].map(|c| strengths[c] / shares[c]));
        let shared = untinted(channels).min(STRONGEST);
        for (tile, fit) in fits.iter().enumerate() {
            let Some(fit) = fit else { continue };
            // A mark may lie across tiles, which must then agree on it.
            let bands = [tile.wrapping_sub(columns), tile, tile + columns].into_iter();
            let near = bands.flat_map(|tile| [tile.wrapping_sub(1), tile, tile.wrapping_add(1)]);
            let near = near.filter_map(|tile| fits.get(tile)?.as_ref());
            let (own, weight) = pooled(near, |fit| fit.weight).unwrap_or_default();
            let strength = (shared + (untinted(own) - shared) * say(weight))
                .clamp(0.0, kind.strongest(shared));
            let strengths = [0, 1, 1].map(|channel| strength * shares[channel]);
            take_out(
                kind,
                corner(tile),
                marks,
                picture,
                strengths,
                fit.brightness,
            );
        }
        Some(true)
    });
    has_specks
}

/// How far a strength is believed, from 0 to 1.
fn say(weight: f32) -> f32 {
    weight / (weight + OWN_SAY)
}

/// The mean strength of some tiles, and their weight.
fn pooled<'a>(
    fits: impl Iterator<Item = &'a Fit>,
    weigh: impl Fn(&Fit) -> f32,
) -> Option<([f32; 2], f32)> {
    let (mut sums, mut whole) = ([0.0; 2], 0.0);
    for fit in fits {
        // A vessel or a lesion under one mark must not speak for them all.
        let votes = fit.strengths.map(|strength| strength.clamp(-2.0, 4.0));
        sums = [0, 1].map(|channel| sums[channel] + weigh(fit) * votes[channel]);
        whole += weigh(fit);
    }
    (whole > 0.0).then(|| (sums.map(|sum| sum / whole), whole))
}

/// Two channels that differ by more than noise show a lesion, which the weaker has less of.
fn blend([one, other]: [f32; 2]) -> f32 {
    one.midpoint(other).min(one.min(other) + NOISE)
}

impl Fit {
    /// The least-squares line through each channel's levels, against the marks' contrast.
    fn of(kind: Kind, [left, top]: [usize; 2], marks: &Marks, picture: &RgbImage) -> Option<Self> {
        let starts = (top..top + TILE).map(|y| y * marks.width + left);
        let (mut sum, mut squares) = (0, 0);
        for start in starts.clone() {
            for contrast in marks.contrasts[start..][..TILE]
                .iter()
                .map(|&at| kind.part_of(at))
            {
                (sum, squares) = (sum + contrast, squares + contrast * contrast);
            }
        }
        let count = (TILE * TILE) as f32;
        let (sum, full) = (sum as f32, FULL as f32);
        let variance =
            Some(squares as f32 - sum * sum / count).filter(|&variance| variance > 0.5)?;
        let (mut totals, mut products, mut darkest) = ([0; 3], [0; 3], u8::MAX);
        let mut green_squares = 0;
        for start in starts {
            let pixels = &picture.as_chunks::<3>().0[start..][..TILE];
            for (pixel, &contrast) in pixels.iter().zip(&marks.contrasts[start..][..TILE]) {
                darkest = darkest.min(pixel[0]);
                green_squares += u32::from(pixel[1]).pow(2);
                for (channel, level) in pixel.map(i32::from).into_iter().enumerate() {
                    totals[channel] += level;
                    products[channel] += level * kind.part_of(contrast);
                }
            }
        }
        let [totals, products] = [totals, products].map(|sums| sums.map(|sum| sum as f32));
        let slopes = [0, 1, 2].map(|c| (products[c] - totals[c] * sum / count) / variance);
        let around = [0, 1, 2].map(|c| (totals[c] - slopes[c] * sum) / count);
        let brightness = around[0].midpoint(around[1]);
        let scatter =
            green_squares as f32 - totals[1] * totals[1] / count - slopes[1] * slopes[1] * variance;
        let roughness = scatter.max(0.0) / count / around[1].max(1.0).powi(2);
        // Vessels and lesions make a tile rough, and its strengths unsure.
        let trust = USUAL_ROUGHNESS / (roughness + USUAL_ROUGHNESS / 4.0);
        // The step at the rim would swamp any mark.
        let is_in_field = 3.0 * f32::from(darkest) > totals[0] / count;
        let over = |c: usize, level: f32| LEVELS.contains(&level).then(|| full * slopes[c] / level);
        // Blood hardly darkens red, and an exudate hardly brightens blue.
        let [one, other] = match kind {
            Kind::Speck => [0, 1].map(|c| over(c, around[c])),
            Kind::Reflection => [1, 2].map(|c| over(c, brightness)),
        };
        Some(Self {
            weight: f32::from(is_in_field) * trust * variance / (full * full),
            brightness,
            strengths: [one.or(other)?, other.or(one)?],
        })
    }
}

fn take_out(
    kind: Kind,
    [left, top]: [usize; 2],
    marks: &Marks,
    picture: &mut RgbImage,
    strengths: [f32; 3],
    brightness: f32,
) {
    const ONE: i32 = 1 << 12;
    let ([width, height], grid) = (
        [picture.width(), picture.height()].map(|side| side as usize),
        marks.size(),
    );
    // The picture may be finer or coarser than the grid.
    let edges: [usize; TILE + 1] = std::array::from_fn(|x| (left + x) * width / grid[0]);
    let steps = strengths.map(|strength| strength * ONE as f32 / FULL as f32);
    let pixels = picture.as_chunks_mut::<3>().0;
    for y in top..top + TILE {
        let contrasts = &marks.contrasts[y * marks.width + left..][..TILE];
        for row in y * height / grid[1]..(y + 1) * height / grid[1] {
            let row = &mut pixels[row * width..][..width];
            for (&contrast, &[start, end]) in contrasts.iter().zip(edges.array_windows()) {
                let changes = match kind.part_of(contrast) {
                    0 => continue,
                    contrast => steps.map(|step| contrast as f32 * step),
                };
                let terms = changes.map(|change| match kind {
                    Kind::Speck => (
                        ((ONE * ONE) as f32 / (ONE as f32 + change).max(ONE as f32 / 2.0)) as i32,
                        0,
                    ),
                    Kind::Reflection => (ONE, (change * brightness) as i32),
                });
                for pixel in &mut row[start..end] {
                    for (level, (gain, glow)) in pixel.iter_mut().zip(terms) {
                        *level =
                            ((i32::from(*level) * gain - glow + ONE / 2) >> 12).clamp(0, 255) as u8;
                    }
                }
            }
        }
    }
}
