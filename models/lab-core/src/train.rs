//! From a recipe to trained float networks.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::labels::{Photograph, Split};
use crate::recipe::{Network, Recipe};
use crate::trainer::{Python, Trainer, is_trained};
use crate::{prepare, work};

/// The photographs of one split that a recipe may use.
pub fn usable<'a>(
    recipe: &Recipe,
    photographs: &'a [Photograph],
    split: Split,
) -> Result<Vec<&'a Photograph>> {
    let is_usable = |photograph: &&Photograph| {
        photograph.split == split && !recipe.data.leave_out.contains(&photograph.source)
    };
    let usable: Vec<_> = photographs.iter().filter(is_usable).collect();
    ensure!(
        !usable.is_empty(),
        "labels.csv has no {split} photograph that the recipe may use"
    );
    Ok(usable)
}

/// Does whatever is still undone, and returns the folder of each of the pack's networks.
pub fn networks(recipe: &Recipe, training: &[&Photograph], python: Python) -> Result<Vec<PathBuf>> {
    let rows: Vec<_> = training
        .iter()
        .map(|row| (&row.source, row.path.file_name(), &row.labels))
        .collect();
    let data = &recipe.data;
    let settings = (
        &recipe.preprocess,
        &data.ignore_eye_of,
        &data.same_cameras,
        &data.rare_in,
        [
            data.perturbed_share,
            data.degraded_share,
            data.synthetic_share,
        ],
    );
    let pictures = work::folder(python.work, "pictures", &(settings, rows))?;

    let trainer = Trainer {
        recipe,
        work: python.work,
        pictures: &pictures,
    };
    let teacher_rounds = match &recipe.teacher {
        Some(teacher) => trainer.plan(teacher, None)?,
        None => Vec::new(),
    };
    let plan = |network| trainer.plan(network, teacher_rounds.last());
    let rounds = recipe.networks.iter().map(plan);
    let rounds = rounds.collect::<Result<Vec<_>>>()?;
    let finished: Vec<_> = rounds
        .iter()
        .filter_map(|own| own.last().cloned())
        .collect();
    if !finished.iter().all(|folder| is_trained(folder)) {
        let mut networks = recipe.teacher.iter().chain(&recipe.networks);
        if networks.any(Network::learns) {
            prepare::write(recipe, training, &pictures)?;
        }
        let in_order = teacher_rounds.iter().chain(rounds.iter().flatten());
        let untrained: Vec<_> = in_order.filter(|folder| !is_trained(folder)).collect();
        python.run("fovea_train", &untrained)?;
    }
    Ok(finished)
}
