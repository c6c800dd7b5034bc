//! Which of a folder's tables hold its labels.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::files::Files;
use super::public::DataSet;
use super::sheet::{Layout, Sheet};
use super::{folders, pairs, slug};

/// How the names begin of tables that come with a public data set and look like its labels. A
/// competition's sample entry gives every photograph grade 0.
const LOOKALIKES: [&str; 5] = [
    "samplesubmission",
    "sample_submission",
    "challenge1_upload",
    "challenge2_",
    "regular_fundus_source",
];

pub(super) fn open(path: &Path) -> Result<Sheet> {
    let name = slug(&path.file_name().unwrap_or_default().to_string_lossy());
    ensure!(
        !LOOKALIKES.iter().any(|start| name.starts_with(start)),
        "{} is named like a table that holds no true grades: rename it if it does",
        path.display()
    );
    Sheet::open(path)
}

/// The folder's `labels.csv`, or else its one label table, or a public data set's table for each split.
pub(super) fn in_folder(files: &Files) -> Result<Vec<Sheet>> {
    let usual = files.root.join("labels.csv");
    if usual.exists() {
        return Ok(vec![Sheet::open(&usual)?]);
    }
    let (mut sheets, mut unread) = (Vec::new(), Vec::new());
    for path in files.tables()? {
        match open(path) {
            Ok(sheet) => sheets.push(sheet),
            Err(error) => unread.push((path, error)),
        }
    }
    // Going on by folder would silently drop the labels that the table was meant to give.
    if sheets.is_empty() && !unread.is_empty() && folders::classes(files)?.len() < 2 {
        return Err(unread.remove(0).1);
    }
    for (_, error) in unread.iter().filter(|(path, _)| !pairs::is_table(path)) {
        log::warn!("passed over a table: {error:#}");
    }
    let mut by_split = BTreeMap::new();
    for sheet in &sheets {
        let first = &sheets[0];
        let named = files.split_of(&sheet.path);
        let split = DataSet::of(sheet)
            .and_then(DataSet::fixed_split)
            .unwrap_or(named);
        let is_rival = sheet.path != first.path && !are_of_one_data_set(first, sheet);
        if let Some(other) = by_split.insert(split, sheet).or(is_rival.then_some(first)) {
            bail!(
                "{} and {} are both label tables: give the one to use instead of its folder",
                other.path.display(),
                sheet.path.display()
            );
        }
    }
    Ok(sheets)
}

fn are_of_one_data_set(one: &Sheet, other: &Sheet) -> bool {
    let name = |sheet: &Sheet| match sheet.layout {
        Layout::Own => DataSet::of(sheet).map(DataSet::name),
        Layout::Rfmid => Some("RFMiD"),
        Layout::Odir => None,
    };
    name(one).is_some() && name(one) == name(other)
}
