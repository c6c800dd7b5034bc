//! Anyone's ONNX classifier as a research pack, and what int8 changed.

use std::fmt::{self, Display, Formatter};

use anyhow::{Result, bail, ensure};
use fovea_int8::Network;
use fovea_screening::Screener;
use fovea_screening::model::{Manifest, Pack};
use fovea_screening::preprocess::{Fundus, Step};
use fovea_screening::quality::{Measures, Quality};
use serde::Serialize;
use tract_core::prelude::Tensor;

use crate::evaluate::{self, Comparison, Outcome};
use crate::labels::Photograph;
use crate::metrics::{self, Estimate};
use crate::prepare::read_fundus;
use crate::quantize::FloatNetwork;
use crate::scored::{self, Scored};
use crate::table::{Table, percent};
use crate::{pack, work};

const TIMED_RUNS: usize = 9;

/// A quantized classifier, beside its float self on photographs that did not calibrate it.
#[derive(Debug, Serialize)]
pub struct Import {
    /// The pack's bytes.
    #[serde(skip)]
    pub pack: Vec<u8>,
    /// Of the photographs that got a score, the share that keep their likeliest class and calls.
    same_answer: Option<Estimate>,
    /// The most that one probability moved.
    largest_shift: f32,
    /// The median time of the network alone on one thread: in tract's `f32`, and in int8.
    milliseconds: [f64; 2],
    /// Where there are labels.
    accuracy: Comparison,
}

/// The manifest of a research pack for a network with these classes, or why it can have none.
pub fn manifest(float: &FloatNetwork, name: &str, classes: &[String]) -> Result<Manifest> {
    let [height, width, channels] = float.input_shape();
    let crop = vec![Step::CropField { size: width as u32 }];
    let Some(preprocess) = crop.try_into().ok().filter(|_| height == width) else {
        bail!("the network takes {width}×{height} pixels, and a pack needs a square of 64 to 1024");
    };
    float.check()?;
    let scores = float.run(&vec![0; height * width * channels])?[0].len();
    ensure!(
        scores == classes.len(),
        "the network gives {scores} scores, but {} classes are named",
        classes.len()
    );
    for (index, class) in classes.iter().enumerate() {
        ensure!(
            !class.is_empty() && !classes[..index].contains(class),
            "each class needs a name of its own, unlike {class:?}"
        );
    }
    Ok(pack::research(name, &preprocess, classes))
}

impl Import {
    /// Quantizes on `calibration` and compares on `measured`.
    pub fn new(
        float: &FloatNetwork,
        manifest: &Manifest,
        calibration: &[&Photograph],
        measured: &[&Photograph],
    ) -> Result<Self> {
        let preprocess = &manifest.preprocess;
        let graph = pack::quantize(float, preprocess, calibration)?;
        let bytes = Pack::write(manifest, &[&graph])?;
        let pack = Pack::from_bytes("(quantized)", bytes.clone().into())?;

        let look = |fundus: &Fundus| {
            let logits = manifest.networks[0]
                .infer(&preprocess.apply(fundus), |view| float.run(view))?
                .logits;
            Ok((Quality::of(&Measures::of(fundus)), logits))
        };
        let looks = scored::each(measured, preprocess, "running the float network", look)?;
        let answer = |(&photograph, (quality, logits))| {
            Outcome::from_logits(
                &Scored {
                    photograph,
                    quality,
                    logits: vec![logits],
                },
                manifest,
            )
        };
        let exact: Vec<_> = measured.iter().zip(looks).map(answer).collect();
        let rounded = Outcome::screen(&Screener::new(pack)?, measured);

        let classes = evaluate::classes(manifest);
        let pairs = exact
            .iter()
            .zip(&rounded)
            .filter(|(exact, _)| !exact.scores.is_empty());
        let is_same = |(exact, rounded): (&Outcome, &Outcome)| {
            exact.likeliest(&classes) == rounded.likeliest(&classes)
                && classes
                    .iter()
                    .all(|class| exact.call(class) == rounded.call(class))
        };
        let scores = pairs
            .clone()
            .flat_map(|(exact, rounded)| exact.scores.values().zip(rounded.scores.values()));
        let input = preprocess.apply(&read_fundus(calibration[0], preprocess.size())?);
        let int8 = Network::load(&graph)?;
        Ok(Self {
            pack: bytes,
            same_answer: metrics::share(pairs.map(is_same)),
            largest_shift: scores
                .map(|(exact, rounded)| (exact.probability - rounded.probability).abs())
                .fold(0.0, f32::max),
            milliseconds: [
                median_time(|| float.run(&input))?,
                median_time(|| int8.run(&input))?,
            ],
            accuracy: Comparison::by_source(
                ["float".into(), "int8".into()],
                &classes,
                [&exact, &rounded],
            ),
        })
    }
}

fn median_time(run: impl Fn() -> Result<Vec<Tensor>> + Sync) -> Result<f64> {
    Ok(work::median_milliseconds([&run; TIMED_RUNS])?.expect("there are runs"))
}

impl Display for Import {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [float, int8] = self.milliseconds;
        let mut table = Table::new(["int8 against float", ""]);
        table.push(["same answer, %".into(), percent(self.same_answer)]);
        table.push([
            "largest change in a probability".into(),
            format!("{:.3}", self.largest_shift),
        ]);
        table.push([
            "ms on one thread here".into(),
            format!(
                "{int8:.2} against {float:.2}: {:.1} times as fast",
                float / int8
            ),
        ]);
        table.push([
            "pack, MB".into(),
            format!("{:.1}", self.pack.len() as f64 / 1e6),
        ]);
        if self
            .accuracy
            .groups
            .iter()
            .all(|group| group.shares.is_empty() && group.withheld.is_none())
        {
            write!(
                f,
                "No photograph is labelled with these classes, so accuracy was not measured.\n{table}"
            )
        } else {
            write!(f, "{}{table}", self.accuracy)
        }
    }
}
