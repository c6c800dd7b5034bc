//! What int8 costs against the float networks, under the same calibration and thresholds.

use fovea_screening::Opinion;
use fovea_screening::model::Manifest;
use fovea_screening::triage::Finding;

use crate::metrics::{self, Estimate};
use crate::scored::Scored;

/// Int8 beside float on the same photographs.
#[derive(Debug)]
pub struct Fidelity {
    /// The share of photographs that get the same decision.
    pub same_decision: Option<Estimate>,
    /// Each finding that has cases of both classes.
    pub findings: Vec<FindingFidelity>,
}

/// Int8 beside float for one finding.
#[derive(Debug)]
pub struct FindingFidelity {
    /// The finding.
    pub finding: Finding,
    /// AUROC in float.
    pub float_auroc: f64,
    /// AUROC in int8.
    pub int8_auroc: f64,
    /// The most that one photograph's probability moved.
    pub largest_shift: f32,
}

impl Fidelity {
    /// Compares two scorings of the same photographs.
    pub fn new(manifest: &Manifest, float: &[Scored], int8: &[Scored]) -> Self {
        let compare = |finding: Finding| {
            let cases = |scoring: &[Scored]| -> Vec<_> {
                let case = |scored: &Scored| {
                    let score = scored
                        .prediction(manifest, Opinion::WhenUnsure)
                        .finding(finding)?;
                    Some((score.probability, scored.photograph.label(finding.name())?))
                };
                scoring.iter().filter_map(case).collect()
            };
            let (float, int8) = (cases(float), cases(int8));
            let largest_shift = float
                .iter()
                .zip(&int8)
                .map(|(a, b)| (a.0 - b.0).abs())
                .fold(0.0, f32::max);
            Some(FindingFidelity {
                finding,
                float_auroc: metrics::auroc(&metrics::evenly(&float))?,
                int8_auroc: metrics::auroc(&metrics::evenly(&int8))?,
                largest_shift,
            })
        };
        let agree = float
            .iter()
            .zip(int8)
            .map(|(a, b)| a.verdict(manifest).decision == b.verdict(manifest).decision);
        Self {
            same_decision: metrics::share(agree),
            findings: Finding::ALL.into_iter().filter_map(compare).collect(),
        }
    }
}
