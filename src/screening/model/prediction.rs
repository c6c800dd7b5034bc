//! What the networks make of one photograph, and how two opinions become one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Manifest, NetworkEntry};
use crate::finding::{Finding, Score, Signal};

/// When the second network is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opinion {
    /// When the first is near a threshold that could change the decision or its urgency.
    WhenUnsure,
    /// For this photograph, whatever the first says.
    Always,
}

/// A score for each output that has a threshold.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The scores, by output name.
    pub scores: BTreeMap<String, Score>,
    /// Whether the second network had a say.
    pub second_opinion: bool,
}

type LogOdds<'a> = BTreeMap<&'a str, f32>;

impl Prediction {
    /// Calibrates and combines raw logits. `logits_of` is asked for the first network's, and for
    /// the second's only if they are needed.
    #[doc(hidden)]
    pub fn new<E>(
        manifest: &Manifest,
        opinion: Opinion,
        mut logits_of: impl FnMut(usize) -> Result<Vec<f32>, E>,
    ) -> Result<Self, E> {
        let mut odds = calibrate(&manifest.networks[0], &logits_of(0)?);
        let share = second_share(manifest, opinion, &odds);
        let second = manifest.networks.get(1).filter(|_| share > 0.0);
        if let Some(network) = second {
            for (name, other) in calibrate(network, &logits_of(1)?) {
                odds.entry(name)
                    .and_modify(|own| *own += share * (other - *own));
            }
        }
        let score = |(name, &threshold): (&String, &f32)| {
            let probability = probability(odds[name.as_str()]);
            (
                name.clone(),
                Score {
                    probability,
                    positive: probability >= threshold,
                },
            )
        };
        Ok(Self {
            scores: manifest.thresholds.iter().map(score).collect(),
            second_opinion: second.is_some(),
        })
    }

    /// A finding's score, if the pack covers it.
    pub fn finding(&self, finding: Finding) -> Option<Score> {
        self.scores.get(finding.name()).copied()
    }

    /// A signal's score, if the pack has it.
    pub fn signal(&self, signal: Signal) -> Option<Score> {
        self.scores.get(signal.name()).copied()
    }
}

/// The logistic function.
#[doc(hidden)]
pub fn probability(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The inverse of [`probability`].
#[doc(hidden)]
pub fn log_odds(probability: f32) -> f32 {
    (probability / (1.0 - probability)).ln()
}

pub(super) fn calibrate<'a>(network: &'a NetworkEntry, logits: &[f32]) -> LogOdds<'a> {
    let outputs = network.outputs.iter().zip(logits);
    outputs
        .map(|(output, logit)| (output.name.as_str(), output.calibrate(*logit)))
        .collect()
}

/// The second network's weight in the mean of the two, given the first one's log-odds.
pub(super) fn second_share(manifest: &Manifest, opinion: Opinion, odds: &LogOdds) -> f32 {
    match opinion {
        Opinion::Always => 0.5,
        Opinion::WhenUnsure => 0.5 * doubt(manifest, odds),
    }
}

/// How much the second opinion counts: fully within half the margin, and fading to nothing at
/// its edge, so that no probability jumps between two copies of a photograph.
fn doubt(manifest: &Manifest, odds: &LogOdds) -> f32 {
    let excess = |name: &str| Some(odds.get(name)? - log_odds(*manifest.thresholds.get(name)?));
    // The finding furthest over its threshold decides; once one is clear, the others cannot matter.
    let deciding = Finding::REFERABLE
        .into_iter()
        .filter_map(|finding| excess(finding.name()))
        .fold(f32::NEG_INFINITY, f32::max);
    // A sure referral may still be unsure of its urgency.
    let nearest = excess(Signal::SevereDr.name())
        .map_or(deciding.abs(), |urgency| urgency.abs().min(deciding.abs()));
    match manifest.second_opinion_margin {
        margin if margin > 0.0 => (2.0 - 2.0 * nearest / margin).clamp(0.0, 1.0),
        _ => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(opinion: Opinion, first: [f32; 2]) -> (f32, bool) {
        read_beside("glaucoma", opinion, first)
    }

    fn read_beside(other: &str, opinion: Opinion, first: [f32; 2]) -> (f32, bool) {
        let outputs =
            ["amd", other].map(|name| serde_json::json!({"name": name, "scale": 1, "shift": 0}));
        let manifest = serde_json::json!({
            "format": 5, "kind": "research", "name": "test", "preprocess": [{"step": "crop_field", "size": 64}], "trained_on": [],
            "networks": [{"name": "first", "outputs": outputs}, {"name": "second", "outputs": outputs}],
            "thresholds": {"amd": 0.5, other: 0.5}, "second_opinion_margin": 2,
        });
        let logits = |network: usize| Ok::<_, ()>([first, [4.0, -9.0]][network].to_vec());
        let prediction =
            Prediction::new(&serde_json::from_value(manifest).unwrap(), opinion, logits).unwrap();
        (
            log_odds(prediction.scores["amd"].probability),
            prediction.second_opinion,
        )
    }

    #[test]
    fn the_second_network_is_asked_only_when_it_could_matter_or_is_wanted() {
        let near = |(odds, asked): (f32, bool), expected: (f32, bool)| {
            (odds - expected.0).abs() < 1e-3 && asked == expected.1
        };
        assert!(near(read(Opinion::WhenUnsure, [-0.5, -9.0]), (1.75, true)));
        assert!(near(read(Opinion::WhenUnsure, [-3.0, -9.0]), (-3.0, false)));
        assert!(near(read(Opinion::WhenUnsure, [-0.5, 5.0]), (-0.5, false)));
        assert!(near(read(Opinion::Always, [-3.0, -9.0]), (0.5, true)));
    }

    #[test]
    fn a_sure_referral_gets_a_second_opinion_only_if_its_urgency_is_unsure() {
        let is_asked = |severe| read_beside("severe_dr", Opinion::WhenUnsure, [6.0, severe]).1;
        assert_eq!([-5.0, 0.5, 5.0].map(is_asked), [false, true, false]);
    }

    #[test]
    fn no_score_jumps_at_the_edge_of_the_margin() {
        let [inside, outside] =
            [-1.99, -2.01].map(|logit| read(Opinion::WhenUnsure, [logit, -9.0]));
        assert!(inside.1 && !outside.1 && (inside.0 - outside.0).abs() < 0.1);
    }
}
