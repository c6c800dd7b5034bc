//! A folder for each class, perhaps within a folder for each split.

use std::collections::BTreeSet;

use anyhow::Result;

use super::diagnosis::Classes;
use super::files::{Files, split_called};
use super::{Photograph, Split};

/// A photograph outside every class's folder has no labels.
pub(super) fn read(files: &Files) -> Result<Vec<Photograph>> {
    let places = places(files)?;
    let classes = Classes::new(places.iter().filter_map(|(_, class)| class.as_deref()));
    let photograph = |(path, (split, class)): (&_, &(Split, Option<String>))| Photograph {
        split: *split,
        labels: class
            .as_ref()
            .map(|class| classes.labels(class))
            .unwrap_or_default(),
        ..Photograph::found(files, Clone::clone(path))
    };
    Ok(files
        .photographs()?
        .iter()
        .zip(&places)
        .map(photograph)
        .collect())
}

/// The names of the classes' folders.
pub(super) fn classes(files: &Files) -> Result<BTreeSet<String>> {
    Ok(places(files)?
        .into_iter()
        .filter_map(|(_, class)| class)
        .collect())
}

/// Each photograph's split and class. The class is its first folder that names no split and is
/// more than a wrapper around all the others, such as `dataset`.
fn places(files: &Files) -> Result<Vec<(Split, Option<String>)>> {
    let place = |path| {
        let folders = files.relative(path).parent().into_iter().flatten();
        let mut folders: Vec<_> = folders
            .map(|name| name.to_string_lossy().into_owned())
            .collect();
        let split = folders.iter().rev().find_map(|name| split_called(name));
        folders.retain(|name| split_called(name).is_none());
        (split.unwrap_or(Split::Unsplit), folders)
    };
    let places: Vec<_> = files
        .photographs()?
        .iter()
        .map(|path| place(path))
        .collect();
    let is_wrapper = |depth: &usize| {
        let deep_enough = places.iter().filter(|(_, folders)| folders.len() > *depth);
        let names: BTreeSet<_> = deep_enough
            .clone()
            .map(|(_, folders)| &folders[*depth])
            .collect();
        names.len() == 1 && { deep_enough }.any(|(_, folders)| folders.len() > depth + 1)
    };
    let depth = (0..).take_while(is_wrapper).count();
    let class = |(split, folders): &(Split, Vec<String>)| (*split, folders.get(depth).cloned());
    Ok(places.iter().map(class).collect())
}
