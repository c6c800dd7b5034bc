//! LIME (Ribeiro, Singh and Guestrin, 2016): a linear model of the score, fitted to copies of one
//! picture with some tiles hidden. It needs nothing of a pack but its scores.

use anyhow::Result;
use faer::{Col, Mat};
use rayon::prelude::*;

use crate::regression;

/// Of the kernel by which a copy counts less the more of it is hidden.
const KERNEL_WIDTH: f64 = 0.25;
const PENALTY: f64 = 1.0;

/// What showing each of `tiles` adds to the `score`, which is given the tiles to hide.
pub(super) fn weights(
    tiles: usize,
    samples: usize,
    score: impl Fn(&[usize]) -> Result<f32> + Sync,
) -> Result<Vec<f32>> {
    let mut rng = fastrand::Rng::with_seed(0);
    // The first copy is the picture itself.
    let shown = Mat::from_fn(samples, tiles, |sample, _| {
        f64::from(sample == 0 || rng.bool())
    });
    let score = |sample| {
        let hidden: Vec<_> = (0..tiles)
            .filter(|&tile| shown[(sample, tile)] == 0.0)
            .collect();
        score(&hidden).map(f64::from)
    };
    let scores: Vec<_> = (0..samples)
        .into_par_iter()
        .map(score)
        .collect::<Result<_>>()?;
    let nearness = Col::from_fn(samples, |sample| {
        let cosine_distance = 1.0 - (shown.row(sample).sum() / tiles as f64).sqrt();
        (-0.5 * (cosine_distance / KERNEL_WIDTH).powi(2)).exp()
    });
    let weights = regression::ridge(&shown, &Col::from_iter(scores), &nearness, PENALTY);
    Ok(weights.iter().map(|&weight| weight as f32).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn recovers_what_each_tile_adds() {
        let adds = [0.0, 3.0, -2.0, 0.0, 1.0];
        let score = |hidden: &[usize]| Ok(5.0 - hidden.iter().map(|&tile| adds[tile]).sum::<f32>());
        let weights = super::weights(adds.len(), 600, score).unwrap();
        assert!(
            weights
                .iter()
                .zip(adds)
                .all(|(weight, adds)| (weight - adds).abs() < 0.1),
            "{weights:?}"
        );
    }
}
