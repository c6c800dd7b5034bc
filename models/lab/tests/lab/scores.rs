//! Made-up labels and scores, for what follows from them without a network.

use fovea_lab_core::evaluate::Outcome;
use fovea_lab_core::labels::{Photograph, SampledAs, Split, Visit};
use fovea_lab_core::scored::Scored;
use fovea_screening::model::{Manifest, Signal};
use fovea_screening::quality::Quality;
use fovea_screening::triage::Finding;
use serde_json::json;

/// A logit that no threshold reaches, or with its sign turned, that every one does.
pub const NO: f32 = -30.0;

fn outputs() -> Vec<&'static str> {
    let signals = [
        Signal::SevereDr,
        Signal::Unclear,
        Signal::Disc,
        Signal::Macula,
    ];
    [
        &Finding::ALL.map(Finding::name)[..],
        &signals.map(Signal::name),
    ]
    .concat()
}

/// A screening pack's manifest, with every threshold at a logit of 0.
pub fn manifest() -> Manifest {
    let output = |name| json!({ "name": name, "scale": 1, "shift": 0 });
    let thresholds = outputs().into_iter().map(|name| (name.into(), json!(0.5)));
    let manifest = json!({
        "format": 5, "kind": "clinical", "name": "test", "preprocess": [{ "step": "crop_field", "size": 64 }], "trained_on": [],
        "networks": [{ "name": "only", "outputs": Vec::from_iter(outputs().into_iter().map(output)) }],
        "thresholds": serde_json::Map::from_iter(thresholds), "second_opinion_margin": 0,
    });
    serde_json::from_value(manifest).unwrap()
}

/// A photograph and its logits.
pub struct Row {
    pub photograph: Photograph,
    logits: Vec<f32>,
}

impl Row {
    /// Any output that `logits` leaves out is that of a good photograph of a healthy eye.
    pub fn new(
        (source, patient): (&str, usize),
        labels: &[(&'static str, bool)],
        logits: &[(&str, f32)],
    ) -> Self {
        let logit = |name| match logits.iter().find(|given| given.0 == name) {
            Some(given) => given.1,
            None if ["disc", "macula"].contains(&name) => -NO,
            None => NO,
        };
        Self {
            photograph: Photograph {
                path: "unused".into(),
                source: source.into(),
                split: Split::Val,
                patient: patient.to_string(),
                visit: None,
                quality: None,
                age: None,
                sex: None,
                labels: labels.iter().copied().collect(),
            },
            logits: outputs().into_iter().map(logit).collect(),
        }
    }

    /// The same, as a visit that was sampled for grading.
    pub fn sampled(mut self, visit: usize, sampled_as: SampledAs, weight: f64) -> Self {
        let key = visit.to_string();
        self.photograph.visit = Some(Visit {
            key,
            sampled_as,
            weight,
        });
        self
    }

    pub fn scored(&self) -> Scored<'_> {
        Scored {
            photograph: &self.photograph,
            quality: Quality::Good,
            logits: vec![self.logits.clone()],
        }
    }
}

pub fn answers<'a>(rows: &'a [Row], manifest: &Manifest) -> Vec<Outcome<'a>> {
    let answer = |row: &'a Row| Outcome::from_logits(&row.scored(), manifest);
    rows.iter().map(answer).collect()
}
