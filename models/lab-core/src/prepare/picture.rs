//! One training picture and what is known of it.

use std::collections::BTreeMap;

use anyhow::Result;
use fastrand::Rng;
use fovea_screening::capture::encode_jpeg;
use fovea_screening::model::Signal;
use fovea_screening::preprocess::{Fundus, Preprocessing};
use fovea_screening::triage::Finding;
use serde::Serialize;

use super::landmarks::{self, Landmarks};
use super::{degrade, perturb, read_fundus, synthetic};
use crate::labels::{Grade, Photograph};
use crate::recipe::{Data, Recipe};

/// Where a training picture comes from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Real(&'a Photograph),
    Perturbed(&'a Photograph),
    Degraded(&'a Photograph),
    Synthetic,
}

/// What the trainer knows of one picture.
#[derive(Default, Serialize)]
pub(super) struct Row<'a> {
    /// The data set, if the picture keeps its graders' labels.
    source: Option<&'a str>,
    labels: BTreeMap<&'a str, bool>,
    landmarks: Option<Landmarks>,
}

impl Row<'_> {
    fn set(&mut self, signal: Signal, holds: bool) {
        self.labels.insert(signal.name(), holds);
    }
}

/// The picture's pixels, as RGB and the field's mask, and its row.
pub(super) fn picture<'a>(
    recipe: &'a Recipe,
    origin: Origin<'a>,
    rng: &mut Rng,
) -> Result<(Vec<u8>, Row<'a>)> {
    let (data, size) = (&recipe.data, recipe.preprocess.size());
    // Made-up pictures take the whole path too, so that the field's edge is found as on the device.
    let through_camera =
        |picture, rng: &mut Rng| Fundus::read(&encode_jpeg(&picture, rng.u8(70..=97)), size);
    let mut row = Row::default();
    let fundus = match origin {
        Origin::Real(photograph) => {
            let fundus = read_fundus(photograph, size)?;
            row = graded(data, photograph, &fundus);
            fundus
        }
        Origin::Perturbed(photograph) => {
            let (perturbed, is_readable) =
                perturb::perturb(&read_fundus(photograph, size)?.photograph, rng);
            let fundus = through_camera(perturbed, rng)?;
            row = graded(data, photograph, &fundus);
            if !is_readable && photograph.quality != Some(Grade::Reject) {
                row.labels.remove(Signal::Unclear.name());
            }
            fundus
        }
        Origin::Degraded(photograph) => {
            let fundus = read_fundus(photograph, size)?;
            let found = landmarks::find(&fundus, right_eye(data, photograph));
            let (degraded, (signal, holds)) = degrade::degrade(&fundus.photograph, found, rng);
            // Degrading can hide a disease but cannot give one.
            let names = Finding::ALL.map(Finding::name).into_iter();
            let absent = names.filter(|name| photograph.label(name) == Some(false));
            row.labels.extend(absent.map(|name| (name, false)));
            row.set(signal, holds);
            through_camera(degraded, rng)?
        }
        Origin::Synthetic => {
            row.set(Signal::Unclear, true);
            row.set(Signal::Disc, false);
            row.set(Signal::Macula, false);
            through_camera(synthetic::draw(size, rng), rng)?
        }
    };
    row.set(Signal::NotRetina, matches!(origin, Origin::Synthetic));
    Ok((with_mask(&recipe.preprocess, &fundus), row))
}

fn right_eye(data: &Data, photograph: &Photograph) -> Option<bool> {
    let is_trusted = !data.ignore_eye_of.contains(&photograph.source);
    photograph
        .label(Signal::RightEye.name())
        .filter(|_| is_trusted)
}

fn graded<'a>(data: &'a Data, photograph: &'a Photograph, fundus: &Fundus) -> Row<'a> {
    let (source, right_eye) = (&photograph.source, right_eye(data, photograph));
    let mut row = Row {
        source: Some(data.same_cameras.get(source).unwrap_or(source)),
        labels: photograph.labels.clone(),
        landmarks: landmarks::find(fundus, right_eye),
    };
    if right_eye.is_none() {
        row.labels.remove(Signal::RightEye.name());
    }
    // A grader who could clear the eye, or name a disease in it, could read the photograph.
    // That includes a cataract, which is referred rather than retaken.
    let was_read = photograph.is_healthy() || photograph.needs_referral();
    if was_read && photograph.quality.is_none() {
        row.set(Signal::Unclear, false);
    }
    let is_reject = photograph.quality == Some(Grade::Reject);
    let fovea = row.landmarks.and_then(|found| found.fovea);
    let is_lit = fovea.and_then(|fovea| landmarks::macula_is_lit(fundus, fovea));
    if let Some(is_lit) = is_lit.filter(|&is_lit| !(is_lit && is_reject)) {
        row.set(Signal::Macula, is_lit);
    }
    // A few wrong labels do less harm than a camera on which a finding is never ruled out.
    let rare = data.rare_in.get(source).filter(|_| !is_reject);
    for name in rare.into_iter().flatten() {
        row.labels.entry(name).or_insert(false);
    }
    row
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
