//! Picks the marks out of a pattern, and leaves the noise and the anatomy.

use super::detail::box_sums;
use super::marks::{FULL, MOST_MARKS, Mark, Marks};
use super::pattern::{Pattern, UNSEEN, WHOLE};

/// A mark stands this many times the noise clear of the level around it.
const SURE: i32 = 4;
/// Chance gives a few of those, so none is believed unless one of its kind stands out by this much.
const BEYOND_DOUBT: i32 = 10;
/// No fainter mark is worth correcting, and none is beyond doubt under three times this.
const FAINTEST: i32 = WHOLE * 7 / 1000;
/// Dirt lowers the level that a photograph is measured from, by up to this much.
const BRIGHTEST_LEVEL: i16 = (WHOLE / 60) as i16;
/// The noise is measured in squares of this side, since some parts of a retina vary more.
const SQUARE: usize = 48;
/// How far a speck and a reflection reach from their strongest pixel.
const SPECK_REACH: usize = 12;
const REFLECTION_REACH: usize = 30;
/// How far from its middle a strong mark casts a halo of the other kind.
const HALO: usize = 40;
/// Where this much darkness covers a fortieth of the frame, it is one eye's vessels and not dirt.
const DARK: i8 = -(FULL / 20) as i8;

/// A pixel that belongs to a mark.
struct Seed {
    at: usize,
    /// How far it stands from the level around it.
    height: i32,
    noise: i32,
}

struct Search<'a> {
    pattern: &'a Pattern,
    /// The mean of 3×3 pixels.
    smooth: Vec<i16>,
    /// The level of what is clean around each pixel.
    level: Vec<i16>,
    contrasts: Vec<i8>,
}

pub(super) fn marks(pattern: &Pattern) -> Option<Marks> {
    let mut search = Search::new(pattern);
    let mut seeds = search.seeds();
    seeds.sort_by_key(|seed| -seed.height.abs());
    // Of specks, and of reflections.
    let (mut list, mut are_believed) = (Vec::new(), [false; 2]);
    for seed in &seeds {
        if search.contrasts[seed.at] != 0 || list.len() == MOST_MARKS {
            continue;
        }
        let at = [seed.at % pattern.width, seed.at / pattern.width].map(|along| along as u16);
        let contrast = contrast(seed.height);
        let is_halo_of = |mark: &Mark| {
            let is_near = |axis: usize| usize::from(mark.at[axis].abs_diff(at[axis])) < HALO;
            is_near(0) && is_near(1) && i32::from(mark.contrast) / i32::from(contrast) <= -2
        };
        // The halves are often right eyes and left eyes, whose anatomy lies on opposite sides.
        if 2 * search.disagreement(seed.at) > seed.height.abs() {
            continue;
        }
        let ring = search.ring(seed);
        // A speck stands out from most of its ring. The fovea does not, as it never falls twice
        // on the same pixels. At the rim only one side may be dark, since a shadow there has two.
        let depth = match (contrast, ring.len()) {
            (0.., 8) => seed.height,
            (..0, 8) => ring[3] - seed.height,
            (..0, 4..) => ring[1] - seed.height,
            _ => 0,
        };
        let depth = depth.min(seed.height.abs());
        let least = (SURE * seed.noise)
            .max(FAINTEST)
            .max(seed.height.abs() * 2 / 3);
        if depth >= least && !list.iter().any(is_halo_of) {
            let is_beyond_doubt =
                ring.len() == 8 && depth >= (BEYOND_DOUBT * seed.noise).max(3 * FAINTEST);
            are_believed[usize::from(contrast > 0)] |= is_beyond_doubt;
            search.grow(seed);
            list.push(Mark { at, contrast });
        }
    }
    let is_believed = |contrast: i8| are_believed[usize::from(contrast > 0)];
    list.retain(|mark| is_believed(mark.contrast));
    (search.contrasts.iter_mut()).for_each(|at| *at *= i8::from(is_believed(*at)));
    let dark = search.contrasts.iter().filter(|&&at| at <= DARK).count();
    (!list.is_empty() && 40 * dark < search.contrasts.len())
        .then(|| Marks::new(pattern.width, search.contrasts, list))
}

/// Never 0, so that it shows the pixel to be taken.
fn contrast(height: i32) -> i8 {
    let steps = (height.abs() * FULL + WHOLE / 2) / WHOLE;
    (steps.clamp(1, 127) * if height < 0 { -1 } else { 1 }) as i8
}

impl<'a> Search<'a> {
    fn new(pattern: &'a Pattern) -> Self {
        let [odd, even] = &pattern.halves;
        // Divided first, so that the sums fit.
        let parts = odd
            .iter()
            .zip(even)
            .map(|(odd, even)| (odd + even + 4) >> 3);
        let mut smooth = box_sums(&Vec::from_iter(parts), pattern.width, 1);
        (smooth.iter_mut()).for_each(|sum| *sum = (i32::from(*sum) * 4 / 9) as i16);
        let is_clean = |smooth: i16| i16::from(i32::from(smooth) > -FAINTEST / 2);
        let clean = |&smooth: &i16| is_clean(smooth) * ((smooth.min(BRIGHTEST_LEVEL) + 4) >> 3);
        let mut level = box_sums(
            &Vec::from_iter(smooth.iter().map(clean)),
            pattern.width,
            SPECK_REACH,
        );
        let counts = Vec::from_iter(smooth.iter().copied().map(is_clean));
        for (level, count) in level
            .iter_mut()
            .zip(box_sums(&counts, pattern.width, SPECK_REACH))
        {
            // Where few pixels are clean, it tends to 0.
            *level = (8.0 * f32::from(*level) / f32::from(count + 20)) as i16;
        }
        Self {
            pattern,
            level,
            contrasts: vec![0; smooth.len()],
            smooth,
        }
    }

    fn height(&self, at: usize) -> i32 {
        i32::from(self.smooth[at] - self.level[at])
    }

    /// Whether most photographs show a pixel. The pattern has a step where they stop.
    fn is_seen(&self, at: usize) -> bool {
        self.pattern.spread[at] < UNSEEN / 2
    }

    /// The pixels that stand out further than the four beside them, and than the noise.
    fn seeds(&self) -> Vec<Seed> {
        let (width, mut seeds) = (self.pattern.width, Vec::new());
        let [right, bottom] = [width, self.smooth.len() / width].map(|side| side - 1);
        for top in (1..bottom).step_by(SQUARE) {
            for left in (1..right).step_by(SQUARE) {
                let rows = (top..bottom.min(top + SQUARE))
                    .map(|y| y * width + left..y * width + right.min(left + SQUARE));
                let sample = rows.clone().step_by(4).flat_map(|row| row.step_by(4));
                let Some(noise) = self.noise(sample) else {
                    continue;
                };
                let least = (SURE * noise).max(FAINTEST);
                for at in rows.flatten().filter(|&at| self.height(at).abs() >= least) {
                    let height = self.height(at);
                    let is_lower =
                        |near: usize| (height - self.height(near)) * height.signum() >= 0;
                    // The optic disc is bright in the same place too, but varies more than that.
                    let is_steady = height < 0 || height >= self.pattern.spread[at].into();
                    if is_steady && self.is_seen(at) && beside(at, width).into_iter().all(is_lower)
                    {
                        seeds.push(Seed { at, height, noise });
                    }
                }
            }
        }
        seeds
    }

    /// How far each half is from `smooth`.
    fn disagreement(&self, at: usize) -> i32 {
        let (width, [odd, even]) = (self.pattern.width, &self.pattern.halves);
        let square = [at - width, at, at + width]
            .into_iter()
            .flat_map(|at| at - 1..=at + 1);
        square
            .map(|at| i32::from(odd[at] - even[at]))
            .sum::<i32>()
            .abs()
            / 18
    }

    /// The standard deviation of `smooth`, from a median.
    fn noise(&self, sample: impl Iterator<Item = usize>) -> Option<i32> {
        let seen = sample.filter(|&at| self.is_seen(at));
        let mut sample = Vec::from_iter(seen.map(|at| self.disagreement(at)));
        let middle = sample.len() / 2;
        (middle >= 12).then(|| (*sample.select_nth_unstable(middle).1 * 3 / 2).max(1))
    }

    /// The heights of up to eight pixels at the end of a speck's reach, from dark to bright.
    fn ring(&self, seed: &Seed) -> Vec<i32> {
        let (width, far) = (self.pattern.width as isize, SPECK_REACH as isize);
        let steps = [
            far,
            far * width,
            far * 7 / 10 * (width + 1),
            far * 7 / 10 * (width - 1),
        ];
        let around = steps.into_iter().flat_map(|step| [step, -step]);
        let around = around.filter_map(|step| seed.at.checked_add_signed(step));
        let seen = around.filter(|&at| at < self.smooth.len() && self.is_seen(at));
        let mut heights = Vec::from_iter(seen.map(|at| self.height(at)));
        heights.sort();
        heights
    }

    /// Takes the pixels that are joined to a seed and stand out as it does.
    fn grow(&mut self, seed: &Seed) {
        let (width, sign) = (self.pattern.width, seed.height.signum());
        let (reach, least) = match sign {
            ..0 => (SPECK_REACH, seed.noise),
            _ => (REFLECTION_REACH, seed.noise.max(seed.height / 8)),
        };
        let [odd, even] = &self.pattern.halves;
        let mut waiting = vec![seed.at];
        while let Some(at) = waiting.pop() {
            let [x, y] = [
                (at % width).abs_diff(seed.at % width),
                (at / width).abs_diff(seed.at / width),
            ];
            let is_free = self.contrasts.get(at) == Some(&0) && x * x + y * y <= reach * reach;
            if is_free && self.height(at) * sign >= least {
                let own = i32::from(odd[at] + even[at]) / 2 - i32::from(self.level[at]);
                self.contrasts[at] = contrast((own * sign).max(1) * sign);
                waiting.extend(beside(at, width));
            }
        }
    }
}

fn beside(at: usize, width: usize) -> [usize; 4] {
    [
        at.wrapping_sub(1),
        at + 1,
        at.wrapping_sub(width),
        at + width,
    ]
}
