//! From some of the cached photographs to a pack's new heads, calibration and thresholds.

use anyhow::{Result, ensure};
use fovea_screening::model::{Manifest, Pack, Signal};
use fovea_screening::quality::Quality;

use super::cache::{FeatureCache, Sample};
use super::head::Row;
use super::refit::Task;
use super::{Goal, thresholds};
use crate::evaluate::{Sampling, classes};
use crate::labels::{self, Photograph};
use crate::pack;
use crate::scored::Scored;
use crate::tune::FEWEST_CASES;

const FOLDS: usize = 5;
/// What an error calls them.
pub(super) const FITTED: &str = "the patients who are fitted to";

/// An adapted pack, before it is written.
pub(super) struct Fit<'a> {
    cache: &'a FeatureCache<'a>,
    pub manifest: Manifest,
    /// Each new row, after its network and its output.
    rows: Vec<(usize, usize, Row)>,
}

/// What a pack reports, with the grade that makes a referral urgent.
pub(super) fn adaptable(manifest: &Manifest) -> Vec<String> {
    let urgent = Signal::SevereDr.name();
    let mut names = classes(manifest);
    names.extend(
        manifest
            .thresholds
            .contains_key(urgent)
            .then(|| urgent.into()),
    );
    names
}

/// Whether at least `fewest` photographs have the class, and as many lack it.
pub(super) fn has_cases(photographs: &[&Photograph], class: &str, fewest: usize) -> bool {
    let count = |label| {
        photographs
            .iter()
            .filter(|row| row.label(class) == Some(label))
            .count()
    };
    count(true).min(count(false)) >= fewest
}

impl<'a> Fit<'a> {
    /// Refits `classes`. Every other output keeps its weights, calibration and threshold.
    pub fn new(
        cache: &'a FeatureCache<'a>,
        samples: &[&Sample],
        classes: &[String],
        goal: Goal,
    ) -> Result<Self> {
        // The device never runs a network on these.
        let is_usable = |sample: &&Sample| !matches!(sample.scored.quality, Quality::Unusable(_));
        let samples: Vec<_> = samples.iter().copied().filter(is_usable).collect();
        let photographs: Vec<_> = samples
            .iter()
            .map(|sample| sample.scored.photograph)
            .collect();
        Sampling::of(photographs.iter().copied()).check(FITTED)?;
        let folds = labels::deal(&photographs, &[1.0; FOLDS]);
        let original = &cache.pack.manifest;
        let mut fit = Self {
            cache,
            manifest: original.clone(),
            rows: Vec::new(),
        };
        let before: Vec<Scored> = samples.iter().map(|sample| sample.scored.clone()).collect();
        let mut after = before.clone();

        for class in classes {
            ensure!(
                has_cases(&photographs, class, FEWEST_CASES / 2),
                "too few of the photographs labelled for {class} pass the quality checks"
            );
            for (network, entry) in fit.manifest.networks.iter_mut().enumerate() {
                let output = entry
                    .position(class)
                    .expect("a threshold's name is an output of every network");
                let head = cache.heads[network].as_ref();
                let refit = Task {
                    class,
                    network,
                    output,
                    head,
                    samples: &samples,
                    folds: &folds,
                }
                .run();
                let [scale, shift] = refit.line.map(|term| term as f32);
                ensure!(
                    scale > 0.0,
                    "{} does not score the photographs labelled {class} higher than the others: check the labels",
                    entry.name
                );
                (entry.outputs[output].scale, entry.outputs[output].shift) = (scale, shift);
                for (scored, logit) in after.iter_mut().zip(refit.unseen) {
                    scored.logits[network][output] = logit;
                }
                fit.rows.extend(refit.row.map(|row| (network, output, row)));
            }
        }
        thresholds::choose(
            &mut fit.manifest,
            classes,
            goal,
            (original, &before),
            &after,
        );

        fit.manifest.name += "-adapted";
        // It was measured with the old thresholds.
        fit.manifest.expected = None;
        for mut source in pack::sources(&photographs) {
            source.name += " (adapted to)";
            fit.manifest.trained_on.push(source);
        }
        Ok(fit)
    }

    /// The logits that the adapted pack would give a sample.
    pub fn score<'b>(&self, sample: &Sample<'b>) -> Scored<'b> {
        let mut scored = sample.scored.clone();
        for (network, output, row) in &self.rows {
            let head = self.cache.heads[*network]
                .as_ref()
                .expect("a row has a head");
            scored.logits[*network][*output] = head.logit(row, &sample.features[*network]);
        }
        scored
    }

    /// The adapted pack's bytes.
    pub fn write(&self) -> Result<Vec<u8>> {
        let mut graphs = Vec::new();
        for (index, head) in self.cache.heads.iter().enumerate() {
            graphs.push(match head {
                Some(head) => {
                    let mut rows = head.rows.clone();
                    for (_, output, row) in self.rows.iter().filter(|row| row.0 == index) {
                        rows[*output] = row.clone();
                    }
                    head.write(&rows)?
                }
                None => self.cache.pack.graph(index).into(),
            });
        }
        Ok(Pack::write(
            &self.manifest,
            &graphs.iter().map(Vec::as_slice).collect::<Vec<_>>(),
        )?)
    }
}
