//! Writes the trainer's input with the device's own preprocessing.

mod degrade;
pub mod landmarks;
pub mod paint;
mod perturb;
mod picture;
mod synthetic;

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use fastrand::Rng;
use fovea_screening::camera::Profiles;
use fovea_screening::capture::read_file;
use fovea_screening::preprocess::Fundus;
use rayon::prelude::*;

use crate::labels::Photograph;
use crate::recipe::Recipe;
use crate::work;
use picture::{Origin, picture};

const PIXELS: &str = "pixels.rgba";
const TABLE: &str = "table.json";
/// Pictures held in memory between writes.
const BATCH: usize = 256;

/// Reads a labelled photograph and crops its field.
pub fn read_fundus(photograph: &Photograph, size: u32) -> Result<Fundus> {
    read_corrected(photograph, size, &Profiles::default())
}

/// As [`read_fundus`], with its camera's marks taken out.
pub fn read_corrected(photograph: &Photograph, size: u32, profiles: &Profiles) -> Result<Fundus> {
    let correct = |capture: &mut _| _ = profiles.correct(capture);
    let read = || Fundus::read_with(&read_file(&photograph.path)?, size, correct);
    read().with_context(|| photograph.path.display().to_string())
}

/// Writes each picture as RGB plus the field's mask into `pixels.rgba`, and a row for it into
/// `table.json`. Does nothing if an earlier run has.
pub fn write(recipe: &Recipe, photographs: &[&Photograph], folder: &Path) -> Result<()> {
    work::cached(&folder.join(TABLE), || {
        let origins = origins(recipe, photographs);
        let progress = work::progress(
            format!("preparing {} pictures", origins.len()),
            origins.len(),
        );
        let mut file = File::create(folder.join(PIXELS))?;
        let mut rows = Vec::new();
        for batch in origins.chunks(BATCH) {
            let first = rows.len();
            let make = |(index, origin): (usize, &_)| {
                picture(recipe, *origin, &mut Rng::with_seed((first + index) as u64))
            };
            for (pixels, row) in batch
                .par_iter()
                .enumerate()
                .map(make)
                .collect::<Result<Vec<_>>>()?
            {
                file.write_all(&pixels)
                    .with_context(|| format!("cannot write into {}", folder.display()))?;
                rows.push(row);
            }
            progress.inc(batch.len() as u64);
        }
        file.sync_all()?;
        Ok(serde_json::to_vec(&rows)?)
    })?;
    Ok(())
}

fn origins<'a>(recipe: &Recipe, photographs: &[&'a Photograph]) -> Vec<Origin<'a>> {
    let count = |share: f32| (share * photographs.len() as f32) as usize;
    let mut shuffled = photographs.to_vec();
    Rng::with_seed(0).shuffle(&mut shuffled);
    let degraded = shuffled.iter().take(count(recipe.data.degraded_share));
    let perturbed = shuffled
        .iter()
        .rev()
        .take(count(recipe.data.perturbed_share));
    let synthetic = std::iter::repeat_n(Origin::Synthetic, count(recipe.data.synthetic_share));
    let real = photographs.iter().copied().map(Origin::Real);
    real.chain(degraded.copied().map(Origin::Degraded))
        .chain(perturbed.copied().map(Origin::Perturbed))
        .chain(synthetic)
        .collect()
}
