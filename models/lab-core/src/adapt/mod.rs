//! Refits a pack's heads and thresholds to a programme's own camera, without touching its backbone.

mod acceptance;
mod cache;
mod fit;
mod head;
mod refit;
mod thresholds;

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use anyhow::{Result, anyhow, ensure};
use fovea_screening::Screener;
use fovea_screening::camera::Profiles;
use fovea_screening::model::Pack;
use serde::Serialize;

use crate::evaluate::{Comparison, Measure, Outcome, Pairing, Sampling};
use crate::labels::{self, Photograph};
use crate::table::plain;
use crate::tune::FEWEST_CASES;
use cache::FeatureCache;
use fit::{Fit, adaptable, has_cases};

/// Each photograph's features are held in memory, about 1 MB of them for two networks at 448 pixels.
pub const MOST_PHOTOGRAPHS: usize = 2000;
/// A finding with fewer held-out cases of either kind cannot be checked, so it is not refitted.
const FEWEST_HELD_OUT: usize = 5;

/// What the new thresholds aim at.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// The share of eyes with none of the refitted findings in which none is reported.
    pub specificity: f64,
    /// No finding's sensitivity is lowered to under this, whatever that costs in specificity.
    pub sensitivity: f64,
}

/// An adapted pack, and how it did on photographs that had no part in it.
#[derive(Debug, Serialize)]
pub struct Adaptation {
    /// How many photographs it was fitted to.
    pub fitted_on: usize,
    /// The outputs that have changed.
    pub refitted: Vec<String>,
    /// Those that had too few labels, and are as they were.
    pub unchanged: Vec<String>,
    /// Before and after, through the device's own code.
    pub held_out: Comparison,
    /// Each way in which it is worse.
    #[serde(rename = "objections")]
    pub failed_checks: Vec<String>,
    #[serde(skip)]
    pack: Vec<u8>,
}

impl Adaptation {
    /// Fits to some photographs and measures on others, which must be of other patients.
    pub fn new(
        pack: &Pack,
        profiles: &Profiles,
        fitting: &[&Photograph],
        held_out: &[&Photograph],
        goal: Goal,
    ) -> Result<Self> {
        check_sampling(&[fitting, held_out].concat())?;
        let sampling = Sampling::of(held_out.iter().copied());
        sampling.check("the held-out patients")?;
        Sampling::of(fitting.iter().copied()).check(fit::FITTED)?;
        let has_enough = |class: &String| {
            has_cases(fitting, class, FEWEST_CASES) && has_cases(held_out, class, FEWEST_HELD_OUT)
        };
        let (refitted, unchanged): (Vec<_>, Vec<_>) =
            adaptable(&pack.manifest).into_iter().partition(has_enough);
        ensure!(
            !refitted.is_empty(),
            "nothing can be refitted: one of {} needs {FEWEST_CASES} photographs with it and \
             {FEWEST_CASES} without to fit to, and {FEWEST_HELD_OUT} of each to hold out",
            unchanged.join(", ")
        );
        let bytes = {
            let cache = FeatureCache::new(pack, profiles, fitting)?;
            Fit::new(&cache, &Vec::from_iter(&cache.samples), &refitted, goal)?.write()?
        };

        let adapted = Pack::from_bytes("(adapted)", bytes.clone().into())?;
        let models = [pack.id(), adapted.id()];
        let screen = |pack| {
            let screener = Screener::new(pack)?.with_profiles(profiles.clone());
            anyhow::Ok(Outcome::screen(&screener, held_out))
        };
        let (before, after) = (screen(pack.clone())?, screen(adapted)?);
        let pairs: Vec<_> = before.iter().zip(&after).map(Into::into).collect();
        let pairing = Pairing::new("held out".into(), &adaptable(&pack.manifest), &pairs);
        Ok(Self {
            fitted_on: fitting.len(),
            failed_checks: acceptance::failed_checks(&pairing, &refitted, &pairs, &sampling, goal),
            held_out: Comparison {
                models,
                weighted: sampling.is_weighted(),
                groups: vec![pairing],
            },
            refitted,
            unchanged,
            pack: bytes,
        })
    }

    /// The adapted pack's bytes, unless it is worse.
    pub fn pack(&self) -> Result<&[u8]> {
        ensure!(
            self.failed_checks.is_empty(),
            "the adapted pack is worse on the held-out photographs, and was not written: {}",
            self.failed_checks.join("; ")
        );
        Ok(&self.pack)
    }
}

/// Refuses a sample that lacks graded cleared visits, in the whole or in any source.
fn check_sampling(photographs: &[&Photograph]) -> Result<()> {
    Sampling::of(photographs.iter().copied()).check("this data")?;
    for source in BTreeSet::from_iter(photographs.iter().map(|row| &row.source)) {
        let own = photographs.iter().filter(|row| row.source == *source);
        Sampling::of(own.copied())
            .check(source)
            .map_err(|error| anyhow!("{error}, or choose the other sources with --source"))?;
    }
    Ok(())
}

impl Display for Adaptation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Refitted to {} photographs: {}.",
            self.fitted_on,
            plain(&self.refitted.join(", "))
        )?;
        if !self.unchanged.is_empty() {
            writeln!(
                f,
                "Unchanged, for want of labels: {}.",
                plain(&self.unchanged.join(", "))
            )?;
        }
        self.held_out.fmt(f)?;
        let shares = self.held_out.groups.iter().flat_map(|group| &group.shares);
        let fallen = shares.filter(|row| {
            row.measure == Measure::Sensitivity && row.values[1].value < row.values[0].value
        });
        let fallen: Vec<_> = fallen.map(|row| plain(&row.finding)).collect();
        if !fallen.is_empty() {
            write!(
                f,
                "\nB misses more cases than A for: {}. A higher --sensitivity gives up fewer.",
                fallen.join("; ")
            )?;
        }
        Ok(())
    }
}

/// Each photograph's answer from a pack as it is, and from that pack adapted to the other folds.
pub struct CrossValidation<'a> {
    /// The outputs that were refitted.
    pub classes: Vec<String>,
    /// Each photograph's fold. It depends only on the photographs, so two packs' folds agree.
    pub folds: Vec<usize>,
    /// From the pack as it is.
    pub before: Vec<Outcome<'a>>,
    /// From the fit that left the photograph's patient out.
    pub after: Vec<Outcome<'a>>,
}

impl<'a> CrossValidation<'a> {
    /// Adapts the pack once for each of `count` folds of patients.
    pub fn new(
        pack: &'a Pack,
        photographs: &[&'a Photograph],
        count: usize,
        goal: Goal,
    ) -> Result<Self> {
        check_sampling(photographs)?;
        let folds = labels::deal(photographs, &vec![1.0; count]);
        ensure!(
            (0..count).all(|fold| folds.contains(&fold)),
            "there are fewer patients than folds"
        );
        let outside = |fold| {
            (0..folds.len())
                .filter(|&index| folds[index] != fold)
                .collect::<Vec<_>>()
        };
        let mut classes = adaptable(&pack.manifest);
        for fold in 0..count {
            let fitting: Vec<_> = outside(fold)
                .iter()
                .map(|&index| photographs[index])
                .collect();
            classes.retain(|class| has_cases(&fitting, class, FEWEST_CASES));
        }
        ensure!(
            !classes.is_empty(),
            "nothing can be refitted: a finding needs {FEWEST_CASES} photographs with it and {FEWEST_CASES} without outside each fold"
        );

        let cache = FeatureCache::new(pack, &Profiles::default(), photographs)?;
        let before = cache
            .samples
            .iter()
            .map(|sample| Outcome::from_logits(&sample.scored, &pack.manifest));
        let before: Vec<_> = before.collect();
        let mut after = before.clone();
        for fold in 0..count {
            log::info!("fitting without fold {} of {count}", fold + 1);
            let fitting: Vec<_> = outside(fold)
                .iter()
                .map(|&index| &cache.samples[index])
                .collect();
            let fit = Fit::new(&cache, &fitting, &classes, goal)?;
            for index in (0..folds.len()).filter(|&index| folds[index] == fold) {
                after[index] =
                    Outcome::from_logits(&fit.score(&cache.samples[index]), &fit.manifest);
            }
        }
        Ok(Self {
            classes,
            folds,
            before,
            after,
        })
    }
}
