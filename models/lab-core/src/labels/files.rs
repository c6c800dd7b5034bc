//! The files under a data set's folder.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use walkdir::{DirEntry, WalkDir};

use super::{Split, slug};

const PHOTOGRAPHS: [&str; 11] = [
    "jpg", "jpeg", "png", "tif", "tiff", "bmp", "dcm", "dicom", "webp", "jp2", "j2k",
];
const TABLES: [&str; 5] = ["csv", "tsv", "xlsx", "xls", "ods"];

/// A folder, which is searched only if a table does not say exactly where its photographs are.
pub(super) struct Files {
    pub root: PathBuf,
    listing: OnceCell<Listing>,
}

#[derive(Default)]
struct Listing {
    photographs: Vec<PathBuf>,
    tables: Vec<PathBuf>,
    /// By lower-case name, with and without its extension.
    named: HashMap<String, Vec<PathBuf>>,
}

impl Files {
    pub fn under(root: &Path) -> Self {
        Self {
            root: if root.is_empty() {
                ".".into()
            } else {
                root.into()
            },
            listing: OnceCell::new(),
        }
    }

    /// The folder's name, which stands for the source where nothing else names one.
    pub fn name(&self) -> String {
        let folder = std::path::absolute(&self.root).unwrap_or_default();
        let name = folder.file_name().unwrap_or("data".as_ref());
        name.to_string_lossy().to_lowercase()
    }

    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// The split that a table's path names.
    pub fn split_of(&self, table: &Path) -> Split {
        split_named_in(self.relative(table))
    }

    pub fn photographs(&self) -> Result<&[PathBuf]> {
        Ok(&self.listing()?.photographs)
    }

    pub fn tables(&self) -> Result<&[PathBuf]> {
        Ok(&self.listing()?.tables)
    }

    /// The photograph that a cell of `table` names. A bare name may be in any folder that is not
    /// another split's, and may lack its extension. If there is none, where it should have been.
    pub fn find(&self, table: &Path, cell: &str, split: Split) -> Result<PathBuf> {
        let name = cell.replace('\\', "/");
        let stated = table.with_file_name(&name);
        if name.contains('/') || stated.is_file() {
            return Ok(stated);
        }
        let is_possible = |path: &&PathBuf| {
            let folders = self.relative(path).parent().unwrap_or(path);
            split == Split::Unsplit || [split, Split::Unsplit].contains(&split_named_in(folders))
        };
        let namesakes = self.listing()?.named.get(&name.to_lowercase());
        let mut found = namesakes.into_iter().flatten().filter(is_possible);
        match (found.next(), found.next()) {
            (Some(one), Some(other)) => bail!(
                "{cell} could be {} or {}: put the table in the folder of its own photographs",
                one.display(),
                other.display()
            ),
            (one, _) => Ok(one.cloned().unwrap_or(stated)),
        }
    }

    fn listing(&self) -> Result<&Listing> {
        if let Some(listing) = self.listing.get() {
            return Ok(listing);
        }
        // What macOS and Excel leave behind.
        let is_visible = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with(['.', '~']) || name == "__MACOSX")
        };
        let mut listing = Listing::default();
        let walk = WalkDir::new(&self.root)
            .follow_links(true)
            .sort_by_file_name();
        for entry in walk.into_iter().filter_entry(is_visible) {
            let entry = entry.with_context(|| format!("cannot search {}", self.root.display()))?;
            let path = entry.into_path();
            let lower = |part: Option<&std::ffi::OsStr>| {
                part.unwrap_or_default().to_string_lossy().to_lowercase()
            };
            let extension = lower(path.extension());
            if TABLES.contains(&&*extension) {
                listing.tables.push(path);
            } else if PHOTOGRAPHS.contains(&&*extension)
                && !fovea_screening::explain::is_explanation(&path)
            {
                for name in [path.file_name(), path.file_stem()].map(lower) {
                    listing.named.entry(name).or_default().push(path.clone());
                }
                listing.photographs.push(path);
            }
        }
        Ok(self.listing.get_or_init(|| listing))
    }
}

/// The split that a cell or a folder's whole name stands for, such as `Training_Set`.
pub(super) fn split_called(name: &str) -> Option<Split> {
    let name = slug(name);
    let bare = ["_set", "_data", "_images"].map(|ending| name.strip_suffix(ending));
    match bare.into_iter().flatten().next().unwrap_or(&name) {
        "train" | "training" => Some(Split::Train),
        "val" | "valid" | "validation" | "evaluation" => Some(Split::Val),
        "test" | "testing" => Some(Split::Test),
        "external" => Some(Split::External),
        _ => None,
    }
}

/// The split of the last word in a path that names one.
fn split_named_in(path: &Path) -> Split {
    let words = slug(&path.to_string_lossy());
    words
        .rsplit('_')
        .find_map(split_called)
        .unwrap_or(Split::Unsplit)
}
