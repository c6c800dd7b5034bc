//! Finds the vessels in a field, and the way that each runs.

use super::plane::{Plane, SIDE};

/// Upright, level and the two diagonals.
pub(super) const DIRECTIONS: usize = 4;
/// A pixel with no channel above this is the border.
const BLACK: u8 = 8;
/// The step from retina to border would read as a vessel this far in.
const RIM: usize = 5;
/// Contrast is measured against its mean over this radius, so that a dim part counts as a bright one.
const SURROUNDINGS: usize = 10;

/// For each direction, how much of a vessel runs that way at each pixel.
pub(super) fn trace(pixels: &[[u8; 3]]) -> [Plane; DIRECTIONS] {
    let lit = Plane::from_fn(|at| f32::from(pixels[at].iter().any(|&level| level > BLACK)));
    let lines = dark_lines(pixels, &lit.averaged(RIM));
    // Along a vessel the neighbours agree on its direction. Around noise or a speck they cancel.
    let [cosine, sine] =
        [1, 2].map(|part| Plane::from_fn(|at| lines[at][0] * lines[at][part]).averaged(1));
    let contrast =
        Plane::from_fn(|at| (cosine.0[at] * lines[at][1] + sine.0[at] * lines[at][2]).max(0.0));
    let usual = contrast.blurred(SURROUNDINGS);
    let mean = contrast.0.iter().sum::<f32>() / lit.0.iter().sum::<f32>().max(1.0);
    let vessels = Plane::from_fn(|at| {
        let excess = (contrast.0[at] / (usual.0[at] + mean + 1e-6) - 1.0).max(0.0);
        excess / (1.0 + excess / 10.0)
    });
    [(1, 1.0), (2, 1.0), (1, -1.0), (2, -1.0)]
        .map(|(part, sign)| Plane::from_fn(|at| vessels.0[at] * (sign * lines[at][part]).max(0.0)))
}

/// From the Hessian of the green: a dark line's strength, and the cosine and sine of twice its angle.
fn dark_lines(pixels: &[[u8; 3]], lit_around: &Plane) -> Vec<[f32; 3]> {
    let logarithms: [f32; 256] = std::array::from_fn(|level| (level as f32 + 8.0).ln());
    let level = Plane::from_fn(|at| logarithms[usize::from(pixels[at][1])]);
    let level = level.blurred(1).0;
    let mut lines = vec![[0.0; 3]; SIDE * SIDE];
    for at in (SIDE + 1..SIDE * SIDE - SIDE - 1).filter(|&at| lit_around.0[at] > 0.995) {
        let (above, below) = (at - SIDE, at + SIDE);
        let xx = level[at - 1] + level[at + 1] - 2.0 * level[at];
        let yy = level[above] + level[below] - 2.0 * level[at];
        let xy = (level[above - 1] + level[below + 1] - level[above + 1] - level[below - 1]) / 2.0;
        let spread = ((xx - yy) * (xx - yy) + xy * xy).sqrt().max(1e-9);
        lines[at] = [
            spread.min(xx + yy).max(0.0),
            (xx - yy) / spread,
            xy / spread,
        ];
    }
    lines
}
