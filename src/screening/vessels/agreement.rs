//! How many landmarks of two photographs look alike and lie alike.

use super::landmark::{Landmark, MOST};

/// A way of laying one picture on the other is tried for each two of this many surest pairs.
const TRIED: usize = 12;
/// Two landmarks closer than this give no sure angle.
const SHORTEST: f32 = 14.0;
/// A landmark may be this many pixels out, and more the farther off it is, since the retina is curved.
const SLACK: f32 = 3.5;
const SLACK_A_PIXEL: f32 = 0.03;
/// Dirt and reflections stay in place from one eye to the next, so a landmark that has moved no
/// further than this counts for only a share. A copy of a photograph has enough to spare.
const UNMOVED: u8 = 2;
const UNMOVED_SHARE: f32 = 0.25;

/// A landmark and the one that looks most like it in the other picture.
struct Pair {
    from: [f32; 2],
    to: [f32; 2],
    /// From 0, where the next best looks as alike, to 1.
    sureness: f32,
}

/// Roughly the number of landmarks that agree under the best shift, turn and zoom.
pub(super) fn agreement(one: &[Landmark], other: &[Landmark]) -> f32 {
    let pairs = pairs(one, other);
    let surest = &pairs[..pairs.len().min(TRIED)];
    let tries = (surest.iter().enumerate())
        .flat_map(|(index, first)| surest[..index].iter().map(move |second| (first, second)));
    tries
        .filter_map(|(first, second)| support(first, second, &pairs))
        .fold(0.0, f32::max)
}

/// The surest first. No landmark is in two.
fn pairs(one: &[Landmark], other: &[Landmark]) -> Vec<Pair> {
    if other.len() < 2 {
        return Vec::new();
    }
    let mut closest_suitor = [u32::MAX; MOST];
    let mut choices = Vec::with_capacity(one.len());
    for landmark in one {
        // The index rides in the low byte, so that the loop needs no branch.
        let (mut best, mut next) = (u32::MAX, u32::MAX);
        for (candidate, index) in other.iter().zip(0..) {
            let keyed = landmark.distance(candidate) << 8 | index;
            (best, next) = (best.min(keyed), next.min(best.max(keyed)));
        }
        let (index, best, next) = (usize::from(best as u8), best >> 8, next >> 8);
        closest_suitor[index] = closest_suitor[index].min(best);
        choices.push((landmark, index, best, next));
    }
    let mut pairs: Vec<_> = (choices.into_iter())
        .filter(|&(_, index, best, _)| closest_suitor[index] == best)
        .map(|(landmark, index, best, next)| {
            let (from, to) = (landmark.place, other[index].place);
            let is_unmoved = (0..2).all(|axis| from[axis].abs_diff(to[axis]) <= UNMOVED);
            let share = if is_unmoved { UNMOVED_SHARE } else { 1.0 };
            Pair {
                from: from.map(f32::from),
                to: to.map(f32::from),
                sureness: share * (next - best) as f32 / (next + 1) as f32,
            }
        })
        .collect();
    pairs.sort_by(|one, other| other.sureness.total_cmp(&one.sureness));
    pairs
}

/// How well all the pairs fit the movement that two of them give, if a camera could have made it.
fn support(first: &Pair, second: &Pair, pairs: &[Pair]) -> Option<f32> {
    let from_first = |pair: &Pair| {
        [(pair.from, first.from), (pair.to, first.to)].map(|(a, b)| (a[0] - b[0], a[1] - b[1]))
    };
    let [(x, y), (u, v)] = from_first(second);
    let square = x * x + y * y;
    let (cosine, sine) = ((x * u + y * v) / square, (x * v - y * u) / square);
    if square < SHORTEST * SHORTEST || !(0.8..1.25).contains(&cosine) || sine.abs() > 0.4 {
        return None;
    }
    let fit = |pair: &Pair| {
        let [(x, y), (u, v)] = from_first(pair);
        let (dx, dy) = (cosine * x - sine * y - u, sine * x + cosine * y - v);
        let slack = SLACK * SLACK + SLACK_A_PIXEL * SLACK_A_PIXEL * (x * x + y * y);
        (1.0 - (dx * dx + dy * dy) / slack).max(0.0) * pair.sureness
    };
    // A typical pair is a fifth sure.
    Some(5.0 * pairs.iter().map(fit).sum::<f32>())
}
