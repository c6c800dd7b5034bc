//! Fits a method's parts in turn, and joins them into one graph.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use fovea_lab_core::evaluate::Curve;
use fovea_lab_core::labels::{self, Photograph, Split};
use fovea_lab_core::trainer::Python;
use fovea_lab_core::{metrics, pack, work};
use fovea_screening::model::Pack;
use serde::{Deserialize, Serialize};

use super::classifier::Cases;
use super::networks::{self, Networks, Rows};
use super::projection::{self, matrix};
use super::stage::{Stage, Wire};
use super::{Extractor, Method, Sample, wavelets};

/// A method that has been trained.
#[derive(Deserialize, Serialize)]
pub struct Fitted {
    /// Its pack, in the work folder.
    pub pack: PathBuf,
    /// The training curve of each of its networks.
    pub curves: Vec<PathBuf>,
    /// The mean sensitivity in each fold, if it was cross-validated.
    pub folds: Vec<f64>,
}

impl Fitted {
    /// Does whatever is still undone.
    pub fn new(method: &Method, photographs: &[Photograph], python: Python) -> Result<Self> {
        let train = Sample::of(method, photographs, Split::Train)?;
        let val = Sample::of(method, photographs, Split::Val)?;
        let folder = work::folder(python.work, &method.name, &(method, &train, &val))?;
        let record = work::cached(&folder.join("fitted.json"), || {
            log::info!("fitting {}", method.name);
            let mut networks = Networks {
                method,
                python,
                trained: Vec::new(),
            };
            let (stage, features) = whole(&mut networks, &train, &val)?;
            let mut originals = train.photographs();
            originals.sort_by_key(|photograph| &photograph.path);
            originals.dedup_by_key(|photograph| &photograph.path);
            let mut manifest =
                pack::research(&method.name, &method.preprocess, &method.class_names());
            manifest.trained_on = pack::sources(&originals);
            let graph = fovea_int8::write(&stage.0)?;
            fovea_int8::Network::load(&graph).context("the joined graph does not load")?;
            let bytes = Pack::write(&manifest, &[&graph])?;
            let pack = folder.join(&method.name).with_added_extension("fovea");
            work::write(&pack, &bytes)?;

            let relative = |path: PathBuf| Ok(path.strip_prefix(python.work)?.to_owned());
            let curves = networks
                .trained
                .iter()
                .map(|folder| relative(folder.join(Curve::FILE)));
            Ok(serde_json::to_vec(&Self {
                pack: relative(pack)?,
                curves: curves.collect::<Result<_>>()?,
                folds: features.cross_validate(&mut networks, &train)?,
            })?)
        })?;
        let mut fitted: Self = serde_json::from_slice(&record)?;
        for path in fitted.curves.iter_mut().chain([&mut fitted.pack]) {
            *path = python.work.join(&path);
        }
        Ok(fitted)
    }
}

/// The stage from a picture to each class's log-odds.
fn whole(networks: &mut Networks, train: &Sample, val: &Sample) -> Result<(Stage, Features)> {
    let method = networks.method;
    let size = method.preprocess.size();
    let mut features = Features {
        train: vec![Vec::new(); train.examples.len()],
        val: vec![Vec::new(); val.examples.len()],
        val_classes: val.classes(),
        columns: Vec::new(),
    };
    let mut readers = Vec::new();
    for reader in &method.readers {
        let (graph, output) = match reader {
            Extractor::Trained { layers } => (networks.train_reader(layers, train, val)?, 1),
            Extractor::Frozen { layers, .. } => (networks.frozen_reader(layers, train)?, 0),
            Extractor::Wavelets {} => (fovea_int8::write(&wavelets::haar(size).0)?, 0),
        };
        if method.is_end_to_end() {
            let logits = networks::stage(&graph, 0)?;
            let stage =
                Stage::of_picture(size, |pixels| pixels.through(&logits).softmax().log_odds());
            return Ok((stage, features));
        }
        // From the int8 graph, so that what follows is fitted to what the device will feed it.
        let start = features.train[0].len();
        for (rows, sample) in [(&mut features.train, train), (&mut features.val, val)] {
            let more = networks.outputs(&graph, output, sample)?;
            rows.iter_mut()
                .zip(more)
                .for_each(|(row, more)| row.extend(more));
        }
        features.columns.push(start..features.train[0].len());
        readers.push(networks::stage(&graph, output)?);
    }
    let rest = features.fit(networks, train, |_| true)?;
    let stage = Stage::of_picture(size, |pixels| {
        let read: Vec<_> = readers
            .iter()
            .map(|reader| pixels.through(reader))
            .collect();
        Wire::joined(&read).through(&rest).log_odds()
    });
    Ok((stage, features))
}

/// What the readers made of each picture, end to end.
struct Features {
    train: Vec<Vec<f32>>,
    val: Vec<Vec<f32>>,
    val_classes: Vec<usize>,
    /// Which are each reader's.
    columns: Vec<Range<usize>>,
}

impl Features {
    /// The stage from features to probabilities, fitted to some of the training pictures.
    fn fit(
        &self,
        networks: &mut Networks,
        train: &Sample,
        is_seen: impl Fn(usize) -> bool,
    ) -> Result<Stage> {
        let method = networks.method;
        let (seen, classes): (Vec<&[f32]>, Vec<usize>) = (0..self.train.len())
            .filter(|&index| is_seen(index))
            .map(|index| (&self.train[index][..], train.examples[index].class))
            .unzip();
        ensure!(
            (0..method.classes.len()).all(|class| classes.contains(&class)),
            "a class has too few patients for {} folds",
            method.folds
        );
        let reduce = self.reduction(method, &seen)?;
        let reduced = reduce.run(&seen)?;
        let classify = match (&method.head, method.classifier) {
            (Some(layers), _) => {
                let val = reduce.run(&self.val)?;
                let [train, val] = [(&reduced, classes), (&val, self.val_classes.clone())].map(
                    |(rows, classes)| Rows {
                        features: rows.iter().map(Vec::as_slice).collect(),
                        classes,
                    },
                );
                networks.train_head(layers, train, val)?
            }
            (_, classifier) => classifier
                .expect("a checked recipe has a head or a classifier")
                .fit(Cases {
                    features: matrix(&reduced).as_ref(),
                    classes: &classes,
                })?,
        };
        Ok(Stage::of_row(seen[0].len(), |row| {
            row.through(&reduce).through(&classify)
        }))
    }

    /// Each reader's own reduction, and then any fusion.
    fn reduction(&self, method: &Method, seen: &[&[f32]]) -> Result<Stage> {
        let mut parts = Vec::new();
        for (reader, columns) in method.readers.iter().zip(&self.columns) {
            let own = || {
                matrix(
                    &seen
                        .iter()
                        .map(|row| &row[columns.clone()])
                        .collect::<Vec<_>>(),
                )
            };
            let (stage, width) = match *reader {
                Extractor::Frozen {
                    components: Some(count),
                    ..
                } => (projection::pca(own().as_ref(), count)?, count),
                Extractor::Wavelets {} => (projection::standardise(own().as_ref()), columns.len()),
                _ => (Stage::of_row(columns.len(), |row| row), columns.len()),
            };
            parts.push((columns, stage, width));
        }
        let width = seen[0].len();
        let reduce = Stage::of_row(width, |row| {
            let each = parts
                .iter()
                .map(|(columns, stage, _)| row.columns((*columns).clone()).through(stage));
            Wire::joined(&each.collect::<Vec<_>>())
        });
        let Some(ridge) = method.cca else {
            return Ok(reduce);
        };
        let fuse = projection::cca(matrix(&reduce.run(seen)?).as_ref(), parts[0].2, ridge)?;
        Ok(Stage::of_row(width, |row| {
            row.through(&reduce).through(&fuse)
        }))
    }

    /// A copy stays with its patient, and only photographs are scored.
    fn cross_validate(&self, networks: &mut Networks, train: &Sample) -> Result<Vec<f64>> {
        let count = networks.method.folds;
        let folds = labels::deal(&train.photographs(), &vec![1.0; count.max(1)]);
        let score = |fold| {
            let stage = self.fit(networks, train, |index| folds[index] != fold)?;
            let (rows, classes): (Vec<_>, Vec<_>) =
                (self.train.iter().zip(&train.examples).zip(&folds))
                    .filter(|((_, example), own)| **own == fold && example.copy == 0)
                    .map(|((row, example), _)| (row, example.class))
                    .unzip();
            let given = stage
                .run(&rows)?
                .into_iter()
                .map(|scores| metrics::likeliest(&scores));
            let cases: Vec<_> = classes.into_iter().zip(given).map(Into::into).collect();
            Ok(metrics::mean_sensitivity(&cases))
        };
        let scores = (0..count).map(score).collect::<Result<Vec<_>>>()?;
        Ok(scores.into_iter().flatten().collect())
    }
}
