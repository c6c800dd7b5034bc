//! Writes the trainer's input with the device's own preprocessing.

mod disc;
mod drawn;
mod spoil;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use fastrand::Rng;
use fovea::capture::{encode_jpeg, read_file};
use fovea::model::Signal;
use fovea::preprocess::{Fundus, Preprocessing};
use fovea::triage::Finding;
use rayon::prelude::*;
use serde::Serialize;

use crate::labels::Photograph;
use crate::recipe::Recipe;
use crate::work;

const PIXELS: &str = "pixels.rgba";
const TABLE: &str = "table.json";
/// Pictures held in memory between writes.
const BATCH: usize = 64;

/// Where a training picture comes from.
#[derive(Clone, Copy)]
enum Origin<'a> {
    Real(&'a Photograph),
    Spoiled(&'a Photograph),
    Drawn,
}

/// What the trainer knows of one picture.
#[derive(Serialize)]
struct Row<'a> {
    /// The data set of a real photograph.
    source: Option<&'a str>,
    labels: BTreeMap<&'static str, bool>,
    /// The optic disc's centre, as shares of the side, where it was found with confidence.
    disc: Option<[f32; 2]>,
}

/// Reads a labelled photograph and crops its field.
pub fn read_fundus(photograph: &Photograph, size: u32) -> Result<Fundus> {
    let read = || Fundus::read(&read_file(&photograph.path)?, size);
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
    let real = photographs.iter().copied().map(Origin::Real);
    let spoiled = shuffled
        .into_iter()
        .take(count(recipe.data.spoiled_share))
        .map(Origin::Spoiled);
    real.chain(spoiled)
        .chain(std::iter::repeat_n(
            Origin::Drawn,
            count(recipe.data.drawn_share),
        ))
        .collect()
}

fn picture<'a>(recipe: &Recipe, origin: Origin<'a>, rng: &mut Rng) -> Result<(Vec<u8>, Row<'a>)> {
    let size = recipe.preprocess.size();
    // Made-up pictures take the whole path too, so that the field's edge is found as on the device.
    let through_camera =
        |picture, rng: &mut Rng| Fundus::read(&encode_jpeg(&picture, rng.u8(70..=97)), size);
    let (fundus, mut row) = match origin {
        Origin::Real(photograph) => {
            let fundus = read_fundus(photograph, size)?;
            let row = Row {
                source: Some(&photograph.source),
                labels: real_labels(recipe, photograph),
                disc: disc::find(&fundus),
            };
            (fundus, row)
        }
        Origin::Spoiled(photograph) => {
            let spoiled = spoil::spoil(&read_fundus(photograph, size)?.photograph, rng);
            // Spoiling can hide a disease but cannot give one.
            let absent = Finding::ALL
                .map(Finding::name)
                .into_iter()
                .filter(|name| photograph.label(name) == Some(false));
            let labels = absent
                .map(|name| (name, false))
                .chain([(Signal::Unclear.name(), true)])
                .collect();
            (
                through_camera(spoiled, rng)?,
                Row {
                    source: None,
                    labels,
                    disc: None,
                },
            )
        }
        Origin::Drawn => {
            let labels = [(Signal::Unclear.name(), true), (Signal::Disc.name(), false)].into();
            (
                through_camera(drawn::draw(size, rng), rng)?,
                Row {
                    source: None,
                    labels,
                    disc: None,
                },
            )
        }
    };
    row.labels
        .insert(Signal::NotRetina.name(), matches!(origin, Origin::Drawn));
    Ok((with_mask(&recipe.preprocess, &fundus), row))
}

fn real_labels(recipe: &Recipe, photograph: &Photograph) -> BTreeMap<&'static str, bool> {
    let mut labels = photograph.labels.clone();
    if recipe.data.ignore_eye_of.contains(&photograph.source) {
        labels.remove(Signal::RightEye.name());
    }
    // A grader who could clear the eye, or name a disease in it, could read the photograph.
    // That includes a cataract, which is referred rather than retaken.
    let was_read = photograph.is_healthy() || photograph.needs_referral();
    if was_read && photograph.quality.is_none() {
        labels.insert(Signal::Unclear.name(), false);
    }
    labels
}

fn with_mask(preprocess: &Preprocessing, fundus: &Fundus) -> Vec<u8> {
    let spans = fundus.outline.spans(preprocess.size());
    let input = preprocess.apply(fundus);
    let with_mask = |(x, y, pixel): (u32, u32, &image::Rgb<u8>)| {
        let [red, green, blue] = pixel.0;
        [
            red,
            green,
            blue,
            if spans[y as usize].contains(&(x as usize)) {
                u8::MAX
            } else {
                0
            },
        ]
    };
    input.enumerate_pixels().flat_map(with_mask).collect()
}
