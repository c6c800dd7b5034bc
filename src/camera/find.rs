//! Picks the marks out of a pattern, and leaves the noise and the anatomy.

use super::Mark;
use super::detail::box_sums;
use super::pattern::{Pattern, UNSEEN, WHOLE};

/// A speck stands this many times the noise clear of its surroundings.
const SURE: i32 = 6;
/// Chance gives a few of those, so none is believed unless one of its kind stands out by this much.
const BEYOND_DOUBT: i32 = 12;
/// No fainter mark is worth correcting.
const FAINTEST: i32 = WHOLE * 6 / 1000;
/// A reflection may be blunt if it is this bright, and brighter than it varies.
const FAINTEST_BLUNT: i32 = WHOLE / 40;
/// The noise is measured in squares of this side, since some parts of a retina vary more.
const SQUARE: usize = 48;
/// How far a mark reaches from its strongest pixel, if it is sharp and if it is blunt.
const SHARP_REACH: usize = 11;
const BLUNT_REACH: usize = 30;
pub(super) const LONGEST: usize = 2 * BLUNT_REACH + 1;
/// How far from a mark it shifts the level that other pixels are measured from.
const HALO: usize = 14;
/// More marks than this are one eye's vessels, photographed again and again.
pub(super) const MOST_MARKS: usize = 600;
/// So are marks on more than one part in this many of the frame.
const MOST_COVERED: usize = 20;

/// A pixel that belongs to a mark.
struct Seed {
    at: usize,
    noise: i32,
    is_blunt: bool,
}

struct Search<'a> {
    pattern: &'a Pattern,
    /// The mean of 3×3 pixels.
    smooth: Vec<i16>,
    /// That less its surroundings. Anatomy never falls twice on the same pixels, and so is blunt.
    sharp: Vec<i16>,
    is_taken: Vec<bool>,
}

pub(super) fn marks(pattern: &Pattern) -> Vec<Mark> {
    let mut search = Search::new(pattern);
    // Of reflections, and of specks.
    let (mut marks, mut are_believed) = (Vec::<Mark>::new(), [false; 2]);
    for seed in search.seeds() {
        let is_spoken_for = search.is_taken[seed.at]
            || marks.len() > MOST_MARKS
            || marks.iter().any(|mark| search.is_halo(seed.at, mark));
        if !is_spoken_for && let Some(mark) = search.grow(&seed) {
            let sharpness = i32::from(search.sharp[seed.at].abs());
            are_believed[usize::from(mark.is_speck())] |=
                seed.is_blunt || sharpness >= (BEYOND_DOUBT * seed.noise).max(2 * FAINTEST);
            marks.push(mark);
        }
    }
    marks.retain(|mark| are_believed[usize::from(mark.is_speck())]);
    let covered = marks.iter().flat_map(Mark::pixels).count();
    if marks.len() > MOST_MARKS || covered * MOST_COVERED > pattern.mean.len() {
        marks.clear();
    }
    marks.sort_by_key(|mark| mark.corner);
    marks
}

impl<'a> Search<'a> {
    fn new(pattern: &'a Pattern) -> Self {
        // Divided first, so that the sums fit.
        let averaged = |radius: usize, shift: u32| {
            let parts: Vec<_> = pattern.mean.iter().map(|mean| mean >> shift).collect();
            let mut sums = box_sums(&parts, pattern.width, radius);
            let weight = (1 << (14 + shift)) / (2 * radius as i32 + 1).pow(2);
            let lost = (1 << shift) / 2;
            (sums.iter_mut())
                .for_each(|sum| *sum = ((i32::from(*sum) * weight) >> 14) as i16 + lost);
            sums
        };
        let (smooth, mut sharp) = (averaged(1, 2), averaged(5, 5));
        (sharp.iter_mut().zip(&smooth)).for_each(|(sharp, smooth)| *sharp = smooth - *sharp);
        Self {
            pattern,
            is_taken: vec![false; smooth.len()],
            smooth,
            sharp,
        }
    }

    /// The strongest first.
    fn seeds(&self) -> Vec<Seed> {
        let (width, mut seeds) = (self.pattern.width, Vec::new());
        let height = self.sharp.len() / width;
        let corners = (0..height).step_by(SQUARE);
        for (top, left) in
            corners.flat_map(|top| (0..width).step_by(SQUARE).map(move |left| (top, left)))
        {
            let rows = (top..height.min(top + SQUARE))
                .map(|y| y * width + left..y * width + width.min(left + SQUARE));
            let Some(noise) = self.noise(rows.clone().step_by(3).flat_map(|row| row.step_by(3)))
            else {
                continue;
            };
            let sure = (SURE * noise).max(FAINTEST);
            let most =
                |of: &[i16]| i32::from(of.iter().fold(0, |most, value| value.abs().max(most)));
            let has_any = |row: &std::ops::Range<usize>| {
                most(&self.sharp[row.clone()]) >= sure
                    || most(&self.smooth[row.clone()]) >= FAINTEST_BLUNT
            };
            for at in rows.filter(has_any).flatten() {
                let [sharp, smooth] = [self.sharp[at], self.smooth[at]].map(i32::from);
                let is_sharp = sharp.abs() >= sure.max(smooth.abs() / 3)
                    && 2 * smooth * sharp.signum() >= sure;
                // Only a bright patch can be, since the fovea is a dark one.
                let is_blunt = !is_sharp
                    && smooth
                        >= (BEYOND_DOUBT * noise)
                            .max(FAINTEST_BLUNT)
                            .max(self.pattern.spread[at].into());
                seeds.extend((is_sharp || is_blunt).then_some(Seed {
                    at,
                    noise,
                    is_blunt,
                }));
            }
        }
        seeds.sort_by_key(|seed| -self.smooth[seed.at].abs());
        seeds
    }

    /// The standard deviation of `sharp`, from a median so that marks do not count.
    fn noise(&self, sample: impl Iterator<Item = usize>) -> Option<i32> {
        let seen = sample.filter(|&at| self.is_seen(at));
        median(seen.map(|at| self.sharp[at].abs()).collect()).map(|median| (median * 3 / 2).max(1))
    }

    /// Whether most photographs show a pixel. The pattern has a step where they stop.
    fn is_seen(&self, at: usize) -> bool {
        self.pattern.spread[at] < UNSEEN / 2
    }

    fn is_halo(&self, at: usize, of: &Mark) -> bool {
        let place = [at % self.pattern.width, at / self.pattern.width];
        let is_near = |axis: usize| {
            let start = of.corner[axis];
            (start.saturating_sub(HALO)..start + of.size()[axis] + HALO).contains(&place[axis])
        };
        is_near(0) && is_near(1) && of.peak() * WHOLE as f32 / f32::from(self.smooth[at]) < -2.0
    }

    /// The mark around a seed: the pixels down its sides, measured from the level beyond them.
    fn grow(&mut self, seed: &Seed) -> Option<Mark> {
        let Pattern { width, mean, .. } = self.pattern;
        let reach = if seed.is_blunt {
            BLUNT_REACH
        } else {
            SHARP_REACH
        };
        let (x, y) = (seed.at % width, seed.at / width);
        let (left, top) = (x.checked_sub(reach)?, y.checked_sub(reach)?);
        let (right, bottom) = (x + reach, y + reach);
        (right < *width && bottom < mean.len() / width).then_some(())?;
        let along = (left..=right).flat_map(|x| [top, bottom].map(|y| y * width + x));
        let across = (top..=bottom).flat_map(|y| [left, right].map(|x| y * width + x));
        let ring: Vec<_> = along
            .chain(across)
            .filter(|&at| self.is_seen(at))
            .map(|at| mean[at])
            .collect();
        let is_inside = self.is_seen(seed.at) && ring.len() > 5 * reach;
        let level = median(ring).filter(|_| is_inside)?;

        let sign = i32::from(self.smooth[seed.at].signum());
        let height = |at: usize| (i32::from(self.smooth[at]) - level) * sign;
        let (least, bump) = match seed.is_blunt {
            true => (height(seed.at) / 8, WHOLE),
            false => ((height(seed.at) / 16).max(seed.noise), 0),
        };
        (height(seed.at) >= FAINTEST).then_some(())?;
        let (mut pixels, mut next) = (vec![seed.at], 0);
        self.is_taken[seed.at] = true;
        while let Some(&at) = pixels.get(next) {
            for near in [at - 1, at + 1, at - width, at + width] {
                let is_in_reach =
                    (near % width).abs_diff(x).max((near / width).abs_diff(y)) < reach;
                if is_in_reach
                    && !self.is_taken[near]
                    && (least..=height(at) + bump).contains(&height(near))
                {
                    self.is_taken[near] = true;
                    pixels.push(near);
                }
            }
            next += 1;
        }

        let [columns, rows] = [|at, width| at % width, |at, width| at / width].map(
            |along: fn(usize, usize) -> usize| {
                let places = pixels.iter().map(|&at| along(at, *width));
                places.clone().min().unwrap_or(0)..places.max().unwrap_or(0) + 1
            },
        );
        let mut contrasts = vec![vec![0; columns.len()]; rows.len()];
        for at in pixels {
            let contrast = ((i32::from(mean[at]) - level) * sign * 1000 / WHOLE).clamp(0, 500);
            contrasts[at / width - rows.start][at % width - columns.start] =
                (contrast * sign) as i16;
        }
        Some(Mark {
            corner: [columns.start, rows.start],
            rows: contrasts,
        })
    }
}

/// `None` if there are too few to tell.
fn median(mut values: Vec<i16>) -> Option<i32> {
    let middle = values.len() / 2;
    (middle >= 16).then(|| (*values.select_nth_unstable(middle).1).into())
}
