//! From a recipe to trained float networks.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::labels::{Photograph, Split};
use crate::recipe::Recipe;
use crate::trainer::{Trainer, is_trained};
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
pub fn networks(
    recipe: &Recipe,
    training: &[&Photograph],
    work: &Path,
    python: Option<&Path>,
) -> Result<Vec<PathBuf>> {
    let rows: Vec<_> = training
        .iter()
        .map(|row| (&row.source, row.path.file_name(), &row.labels))
        .collect();
    let data = &recipe.data;
    let settings = (
        &recipe.preprocess,
        &data.ignore_eye_of,
        data.spoiled_share,
        data.drawn_share,
    );
    let pictures = work::folder(work, "pictures", &(settings, rows))?;

    let trainer = Trainer {
        recipe,
        work,
        pictures: &pictures,
        python,
    };
    let teacher = recipe
        .teacher
        .as_ref()
        .map(|teacher| trainer.plan(teacher, None))
        .transpose()?;
    let folders = recipe
        .networks
        .iter()
        .map(|network| trainer.plan(network, teacher.as_deref()));
    let folders = folders.collect::<Result<Vec<_>>>()?;
    if !folders.iter().all(|folder| is_trained(folder)) {
        prepare::write(recipe, training, &pictures)?;
        for folder in teacher
            .iter()
            .chain(&folders)
            .filter(|folder| !is_trained(folder))
        {
            trainer.run(folder)?;
        }
    }
    Ok(folders)
}
