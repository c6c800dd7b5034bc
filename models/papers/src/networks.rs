//! Has the trainer fit a method's networks, and reads them back as stages.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fovea_lab_core::quantize::{FloatNetwork, PixelScaling};
use fovea_lab_core::trainer::{ONNX, Python, is_trained};
use fovea_lab_core::work;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;
use tract_onnx::prelude::*;

use super::Method;
use super::sample::Sample;
use super::stage::{Stage, values};

const CALIBRATION_PICTURES: usize = 64;
/// The trainer's networks scale their own input.
const AS_LEVELS: PixelScaling = PixelScaling {
    mean: [0.0; 3],
    std: [1.0; 3],
};

/// Rows of features, and their classes.
#[derive(Default)]
pub struct Rows<'a> {
    /// One for each picture.
    pub features: Vec<&'a [f32]>,
    /// One for each picture.
    pub classes: Vec<usize>,
}

/// Makes the networks of one method.
pub(super) struct Networks<'a> {
    pub method: &'a Method,
    pub python: Python<'a>,
    /// The folder of each network that has been trained, now or earlier.
    pub trained: Vec<PathBuf>,
}

impl Networks<'_> {
    /// An int8 network from a picture to its logits, and then to its features.
    pub fn train_reader(
        &mut self,
        layers: &[String],
        train: &Sample,
        val: &Sample,
    ) -> Result<Vec<u8>> {
        let job = self.job(
            layers,
            &self.picture_shape(),
            [train.classes(), val.classes()],
        )?;
        let folder = self.run("network", &job, &(train, val), |file| {
            let mut pictures = train.pictures()?.iter().chain(val.pictures()?);
            Ok(pictures.try_for_each(|picture| file.write_all(picture))?)
        })?;
        self.trained.push(folder.clone());
        quantized(&folder, train)
    }

    /// An int8 network from a picture to its features, with ranges that suit `train`.
    pub fn frozen_reader(&self, layers: &[String], train: &Sample) -> Result<Vec<u8>> {
        let job = json!({ "layers": layers, "shape": self.picture_shape(), "classes": 0 });
        quantized(&self.run("frozen", &job, &(), |_| Ok(()))?, train)
    }

    /// A float network from a row of features to each class's probability.
    pub fn train_head(&mut self, layers: &[String], train: Rows, val: Rows) -> Result<Stage> {
        let width = train.features[0].len();
        let rows = train.features.iter().chain(&val.features);
        let rows: Vec<&[u8]> = rows.map(|row| bytemuck::cast_slice(row)).collect();
        let digests: Vec<_> = rows
            .par_iter()
            .map(|row| blake3::hash(row).to_string())
            .collect();
        let job = self.job(layers, &[width], [train.classes, val.classes])?;
        let write =
            |file: &mut dyn Write| Ok(rows.iter().try_for_each(|row| file.write_all(row))?);
        let folder = self.run("head", &job, &digests, write)?;
        let network = tract_onnx::onnx().model_for_path(folder.join(ONNX))?;
        let logits = Stage(network.into_typed()?.into_decluttered()?);
        self.trained.push(folder);
        Ok(Stage::of_row(width, |row| row.through(&logits).softmax()))
    }

    /// One output of an int8 network for each picture of a sample.
    pub fn outputs(&self, graph: &[u8], output: usize, sample: &Sample) -> Result<Vec<Vec<f32>>> {
        let key = (blake3::hash(graph).to_string(), output, sample);
        let file = work::folder(self.python.work, "features", &key)?.join("features.bin");
        let bytes = work::cached(&file, || {
            let (network, pictures) = (fovea_int8::Network::load(graph)?, sample.pictures()?);
            let progress = work::progress(
                format!("reading {} pictures", pictures.len()),
                pictures.len(),
            );
            let read = |picture: &image::RgbImage| {
                values(&network.run(picture)?[output]).inspect(|_| progress.inc(1))
            };
            let rows = pictures.par_iter().map(read).collect::<Result<Vec<_>>>()?;
            Ok(rows
                .into_iter()
                .flatten()
                .flat_map(f32::to_le_bytes)
                .collect())
        })?;
        let rows = bytes.chunks((bytes.len() / sample.examples.len().max(1)).max(1));
        let numbers = |row: &[u8]| {
            row.as_chunks()
                .0
                .iter()
                .copied()
                .map(f32::from_le_bytes)
                .collect()
        };
        Ok(rows.map(numbers).collect())
    }

    fn picture_shape(&self) -> [usize; 3] {
        let size = self.method.preprocess.size() as usize;
        [3, size, size]
    }

    fn job(
        &self,
        layers: &[String],
        shape: &[usize],
        [train, val]: [Vec<usize>; 2],
    ) -> Result<serde_json::Value> {
        let Method {
            training, classes, ..
        } = self.method;
        ensure!(
            !val.is_empty() || !training.contains_key("patience"),
            "patience needs val photographs of the recipe's classes"
        );
        Ok(json!({
            "layers": layers, "shape": shape, "classes": classes.len(), "training": training,
            "train": train, "val": val,
        }))
    }

    /// The folder of a finished job. Its inputs are large, and are kept only while it runs.
    fn run(
        &self,
        name: &str,
        job: &serde_json::Value,
        inputs: &impl Serialize,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<PathBuf> {
        let folder = work::folder(self.python.work, name, &(job, inputs))?;
        if !is_trained(&folder) {
            work::write(&folder.join("job.json"), &serde_json::to_vec(job)?)?;
            let path = folder.join("inputs.bin");
            let mut file = BufWriter::new(File::create(&path)?);
            write(&mut file)
                .and_then(|()| Ok(file.flush()?))
                .with_context(|| format!("cannot write {}", path.display()))?;
            self.python.run("fovea_train.classify", &[&folder])?;
            std::fs::remove_file(path)?;
        }
        Ok(folder)
    }
}

fn quantized(folder: &Path, train: &Sample) -> Result<Vec<u8>> {
    work::cached(
        &work::folder(folder, "int8", train)?.join("graph.nnef.tar"),
        || {
            let pictures = train.pictures()?.iter().take(CALIBRATION_PICTURES);
            let pictures: Vec<&[u8]> = pictures.map(|picture| picture.as_ref()).collect();
            let progress = work::progress(
                format!("quantizing in {}", folder.display()),
                pictures.len(),
            );
            FloatNetwork::load(&folder.join(ONNX), AS_LEVELS)?.quantize(&pictures, &progress)
        },
    )
}

/// A stored graph as the stage that gives one of its outputs.
pub(super) fn stage(graph: &[u8], output: usize) -> Result<Stage> {
    let mut model = fovea_int8::read(graph)?;
    model.outputs = vec![model.outputs[output]];
    // tract reads a max pooling with a second output, which it cannot write again. This drops it.
    Ok(Stage(model.into_decluttered()?))
}
