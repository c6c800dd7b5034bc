//! Messidor-2's table of each patient's two photographs, which nothing in their names links.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use fovea_common::spreadsheet::Table;

use super::files::Files;
use super::sheet::texts;
use super::slug;

/// The patient of each photograph in such a table.
pub(super) struct Pairs(HashMap<String, String>);

impl Pairs {
    pub fn under(files: &Files) -> Result<Self> {
        let mut patients = HashMap::new();
        for names in files
            .tables()?
            .iter()
            .filter_map(|path| rows(path))
            .flatten()
        {
            patients.extend(names.iter().map(|name| (name.clone(), names[0].clone())));
        }
        Ok(Self(patients))
    }

    pub fn patient(&self, photograph: &Path) -> Option<String> {
        self.0.get(&key(photograph)).cloned()
    }
}

pub(super) fn is_table(path: &Path) -> bool {
    rows(path).is_some()
}

/// The photographs in each row, if the headings are `left` and `right`.
fn rows(path: &Path) -> Option<Vec<Vec<String>>> {
    let is_header = |row: &csv::StringRecord| {
        let headings = row.iter().map(slug).filter(|heading| !heading.is_empty());
        headings.eq(["left", "right"]).then_some(())
    };
    let names = |row: csv::StringRecord| {
        let cells = row.iter().filter(|cell| !cell.is_empty());
        cells.map(|cell| key(cell.as_ref())).collect()
    };
    let read = |text: &String| {
        Some(
            Table::find(text, is_header)?
                .rows
                .flatten()
                .map(names)
                .collect(),
        )
    };
    texts(path).ok()?.iter().find_map(read)
}

/// Copies of the data set differ in the extension and in letter case.
fn key(photograph: &Path) -> String {
    let stem = photograph.file_stem().unwrap_or_default();
    stem.to_string_lossy().to_lowercase()
}
