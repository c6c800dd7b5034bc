//! From trained float networks to a pack: quantize, calibrate, choose thresholds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fovea_screening::model::{FORMAT, Kind, Manifest, NetworkEntry, Output, Pack, Signal, Source};
use fovea_screening::preprocess::Preprocessing;
use fovea_screening::triage::Finding;

use crate::labels::Photograph;
use crate::quantize::{FloatNetwork, PixelScaling};
use crate::recipe::{Network, Recipe};
use crate::scored::{self, Scored, Scoring};
use crate::trainer::{ONNX, PIXEL_MEAN, PIXEL_STD};
use crate::{tune, work};

/// The bytes of the pack for the networks trained in `folders`.
pub fn build(
    recipe: &Recipe,
    folders: &[PathBuf],
    training: &[&Photograph],
    val: &[&Photograph],
) -> Result<Vec<u8>> {
    let graphs = folders
        .iter()
        .map(|folder| quantized(recipe, folder, training))
        .collect::<Result<Vec<_>>>()?;
    let graphs: Vec<_> = graphs.iter().map(Vec::as_slice).collect();
    let mut manifest = untuned(recipe, training);
    tune::tune(
        &mut manifest,
        &recipe.decision,
        &score_int8(recipe, folders, &graphs, val)?,
    )?;
    Ok(Pack::write(&manifest, &graphs)?)
}

/// Scores photographs with each of the int8 `graphs`.
pub fn score_int8<'a>(
    recipe: &'a Recipe,
    folders: &[PathBuf],
    graphs: &[&[u8]],
    photographs: &[&'a Photograph],
) -> Result<Vec<Scored<'a>>> {
    let mut scoring = Scoring::new(photographs, &recipe.preprocess)?;
    for ((entry, folder), graph) in entries(recipe).iter().zip(folders).zip(graphs) {
        let network = fovea_int8::Network::load(graph)?;
        scoring.add(entry, folder, graph, |pixels| network.run(pixels))?;
    }
    Ok(scoring.scored)
}

/// Scores photographs with the float network in each folder.
pub fn score_float<'a>(
    recipe: &'a Recipe,
    folders: &[PathBuf],
    photographs: &[&'a Photograph],
) -> Result<Vec<Scored<'a>>> {
    let mut scoring = Scoring::new(photographs, &recipe.preprocess)?;
    for (entry, folder) in entries(recipe).iter().zip(folders) {
        let network = float_network(folder)?;
        scoring.add(
            entry,
            folder,
            &std::fs::read(folder.join(ONNX))?,
            |pixels| network.run(pixels),
        )?;
    }
    Ok(scoring.scored)
}

fn float_network(folder: &Path) -> Result<FloatNetwork> {
    FloatNetwork::load(
        &folder.join(ONNX),
        PixelScaling {
            mean: [PIXEL_MEAN; 3],
            std: [PIXEL_STD; 3],
        },
    )
}

fn quantized(recipe: &Recipe, folder: &Path, training: &[&Photograph]) -> Result<Vec<u8>> {
    let count = recipe.data.calibration_photographs;
    work::cached(&folder.join(format!("int8-{count}.nnef.tar")), || {
        quantize(
            &float_network(folder)?,
            &recipe.preprocess,
            &varied(training, count),
        )
    })
}

/// The int8 graph of a float network, with its ranges set by the `calibration` photographs.
pub(crate) fn quantize(
    float: &FloatNetwork,
    preprocess: &Preprocessing,
    calibration: &[&Photograph],
) -> Result<Vec<u8>> {
    let inputs = scored::each(calibration, preprocess, "calibrating int8", |fundus| {
        Ok(preprocess.apply(fundus))
    })?;
    let inputs: Vec<&[u8]> = inputs.iter().map(|input| input.as_ref()).collect();
    float.quantize(&inputs, &work::progress("quantizing".into(), inputs.len()))
}

/// Takes photographs from each source and set of findings in turn. A rare disease drives
/// channels that nothing else does, and their range must not be clipped.
fn varied<'a>(photographs: &[&'a Photograph], count: usize) -> Vec<&'a Photograph> {
    let mut shuffled = photographs.to_vec();
    fastrand::Rng::with_seed(0).shuffle(&mut shuffled);
    let mut taken = BTreeMap::new();
    shuffled.sort_by_cached_key(|photograph| {
        let first_finding = Finding::REFERABLE
            .iter()
            .position(|finding| photograph.label(finding.name()) == Some(true));
        *taken
            .entry((&photograph.source, first_finding))
            .and_modify(|turn| *turn += 1)
            .or_insert(0)
    });
    shuffled.truncate(count);
    shuffled
}

fn entries(recipe: &Recipe) -> Vec<NetworkEntry> {
    let outputs: Vec<_> = recipe.outputs.keys().map(uncalibrated).collect();
    let entry = |network: &Network| NetworkEntry {
        name: network.name.clone(),
        outputs: outputs.clone(),
        mirrored: network.mirrored,
        close_look: network.close_look,
    };
    recipe.networks.iter().map(entry).collect()
}

fn untuned(recipe: &Recipe, training: &[&Photograph]) -> Manifest {
    let lacking = Kind::clinical_lacks(|name| recipe.outputs.contains_key(name));
    if let Some(name) = lacking {
        log::warn!("the recipe has no output {name}, so its pack is only for research");
    }
    Manifest {
        format: FORMAT,
        kind: lacking.map_or(Kind::Clinical, |_| Kind::Research),
        name: recipe.name.clone(),
        preprocess: recipe.preprocess.clone(),
        networks: entries(recipe),
        thresholds: BTreeMap::new(),
        second_opinion_margin: recipe.decision.second_opinion_margin,
        trained_on: sources(training),
        expected: None,
    }
}

/// The manifest of a research pack, whose one network gives each class's log-odds.
pub fn research(name: &str, preprocess: &Preprocessing, classes: &[String]) -> Manifest {
    // No threshold here was chosen for patients, so no signal gets one.
    let reported = classes.iter().filter(|class| !Signal::is_named(class));
    Manifest {
        format: FORMAT,
        kind: Kind::Research,
        name: name.into(),
        preprocess: preprocess.clone(),
        networks: vec![NetworkEntry {
            name: "network".into(),
            outputs: classes.iter().map(uncalibrated).collect(),
            mirrored: false,
            close_look: false,
        }],
        thresholds: reported.map(|class| (class.clone(), 0.5)).collect(),
        second_opinion_margin: 0.0,
        trained_on: Vec::new(),
        expected: None,
    }
}

/// How many of the photographs each source gave.
pub fn sources(photographs: &[&Photograph]) -> Vec<Source> {
    let mut names: Vec<_> = photographs.iter().map(|row| &row.source).collect();
    names.sort();
    let source = |same: &[&String]| Source {
        name: same[0].clone(),
        photographs: same.len(),
    };
    names.chunk_by(|a, b| a == b).map(source).collect()
}

fn uncalibrated(name: impl Into<String>) -> Output {
    Output {
        name: name.into(),
        scale: 1.0,
        shift: 0.0,
    }
}
