//! Explains a pack's score by its own maps and by LIME, and checks both by masking.

mod lime;
mod summary;
mod tiles;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use fovea_screening::Opinion;
use fovea_screening::capture::read_file;
use fovea_screening::explain::{Explanation, by_interest};
use fovea_screening::model::{Model, Pack, log_odds};
use fovea_screening::preprocess::Fundus;
use fovea_screening::quality::{Measures, Quality};
use serde::Serialize;

use crate::evaluate::classes;
pub use summary::Summary;
use tiles::Tiles;

/// How many tiles the masking check hides, of about fifty.
const HIDDEN: usize = 4;
const RANDOM_DRAWS: usize = 8;
/// A probability in `f32` tells no greater log-odds apart.
const MOST_ODDS: f32 = 16.0;

/// A way of saying where the evidence is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The networks' own maps, which the device shows.
    Map,
    /// LIME.
    Lime,
}

impl Method {
    const ALL: [Self; 2] = [Self::Map, Self::Lime];

    fn name(self) -> &'static str {
        match self {
            Self::Map => "map",
            Self::Lime => "lime",
        }
    }
}

/// One finding in one photograph.
#[derive(Debug, Serialize)]
pub struct Explained {
    file: String,
    finding: String,
    probability: f32,
    /// The mean fall in log-odds from hiding tiles at random.
    random_fall: f32,
    methods: BTreeMap<Method, Masked>,
}

#[derive(Debug, Serialize)]
struct Masked {
    /// The fall in log-odds from hiding the hottest tiles.
    fall: f32,
    /// The marked picture, if one was written.
    picture: Option<String>,
}

/// Explains photographs with one pack.
pub struct Explainer<'a> {
    model: Model,
    /// Those among which the likeliest is explained.
    classes: Vec<String>,
    samples: usize,
    folder: Option<&'a Path>,
}

impl<'a> Explainer<'a> {
    /// Explains `finding`, or else each photograph's likeliest. LIME scores `samples` copies, and
    /// is skipped for none. Pictures go into `folder`.
    pub fn new(
        pack: Pack,
        finding: Option<&str>,
        samples: usize,
        folder: Option<&'a Path>,
    ) -> Result<Self> {
        let reported = &pack.manifest.thresholds;
        let classes = match finding {
            Some(name) if reported.contains_key(name) => vec![name.into()],
            Some(name) => bail!(
                "the pack has no {name}, only {}",
                Vec::from_iter(reported.keys().cloned()).join(", ")
            ),
            None => classes(&pack.manifest),
        };
        if let Some(folder) = folder {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }
        Ok(Self {
            model: Model::load(pack)?,
            classes,
            samples,
            folder,
        })
    }

    /// Explains one photograph, and masks what each method points at.
    pub fn explain(&self, path: &Path) -> Result<Explained> {
        let preprocess = &self.model.pack().manifest.preprocess;
        let bytes = read_file(path)?;
        let fundus = Fundus::read(&bytes, preprocess.size())?;
        if let Quality::Unusable(defect) = Quality::of(&Measures::of(&fundus)) {
            bail!("{}", defect.advice());
        }
        let input = preprocess.apply(&fundus);
        let (prediction, mut evidence) = self.model.predict(&input, Opinion::WhenUnsure)?;
        let scores = self
            .classes
            .iter()
            .map(|class| (class, prediction.scores[class]));
        let (finding, score) = scores
            .max_by(|a, b| by_interest(a.1, b.1))
            .context("the pack reports no finding")?;

        let tiles = Tiles::new(&input, &fundus.outline);
        let odds = |hidden: &[usize]| {
            let (prediction, _) = self
                .model
                .predict(&tiles.hiding(hidden), Opinion::WhenUnsure)?;
            Ok(log_odds(prediction.scores[finding].probability).clamp(-MOST_ODDS, MOST_ODDS))
        };
        let whole = odds(&[])?;
        let mut heats = Vec::from_iter(
            evidence
                .remove(finding)
                .map(|map| (Method::Map, tiles.means(&map), map)),
        );
        if self.samples > 0 {
            let weights = lime::weights(tiles.count(), self.samples, odds)?;
            let map = tiles.map(&weights);
            heats.push((Method::Lime, weights, map));
        }
        ensure!(
            !heats.is_empty(),
            "the pack gives no maps, so only LIME can explain it"
        );

        let mut methods = BTreeMap::new();
        for (method, heat, map) in heats {
            let mut hottest: Vec<_> = (0..tiles.count()).collect();
            hottest.sort_by(|&a, &b| heat[b].total_cmp(&heat[a]));
            hottest.truncate(HIDDEN);
            let write = |folder| {
                let name = format!("{finding}.{}", method.name());
                Explanation::new(&name, score.positive, &fundus.photograph, &map)
                    .write(folder, path, &bytes)
            };
            let picture = self.folder.map(write).transpose()?;
            let picture = picture.map(|path| path.to_string_lossy().into_owned());
            methods.insert(
                method,
                Masked {
                    fall: whole - odds(&hottest)?,
                    picture,
                },
            );
        }
        let mut rng = fastrand::Rng::with_seed(bytes.len() as u64);
        let at_random =
            (0..RANDOM_DRAWS).map(|_| odds(&rng.choose_multiple(0..tiles.count(), HIDDEN)));
        Ok(Explained {
            file: path.to_string_lossy().into_owned(),
            finding: finding.clone(),
            probability: score.probability,
            random_fall: whole - at_random.sum::<Result<f32>>()? / RANDOM_DRAWS as f32,
            methods,
        })
    }
}
