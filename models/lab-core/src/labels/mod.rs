//! A data set: photographs with a label table, or in a folder for each class.

mod audit;
mod diagnosis;
mod duplicates;
mod files;
mod folders;
mod odir;
mod own;
mod patients;
mod rfmid;
mod sheet;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use fovea_screening::triage::Finding;

pub use audit::Audit;
pub use diagnosis::class_name;
pub use duplicates::Survey;
use files::Files;
pub use own::write;
pub use patients::{deal, resplit};
use sheet::{Layout, Sheet};

/// What is known of a photograph, by output name. A missing label is unknown, not false.
pub type Labels = BTreeMap<&'static str, bool>;

/// What a photograph may be used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    /// Fitting weights and calibrating int8.
    Train,
    /// Choosing recipes and thresholds.
    Val,
    /// Reporting, on other patients of the same cameras.
    Test,
    /// Reporting, on other cameras.
    External,
    /// The data names no splits.
    Unsplit,
}

impl std::fmt::Display for Split {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A grader's opinion of a photograph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Grade {
    /// Clear throughout.
    Good,
    /// Flawed but readable.
    Usable,
    /// Unreadable.
    Reject,
}

/// One labelled photograph.
#[derive(Clone, Debug)]
pub struct Photograph {
    /// Where the file is.
    pub path: PathBuf,
    /// The data set that it came from.
    pub source: String,
    /// What it may be used for.
    pub split: Split,
    /// Who it is of.
    pub patient: String,
    /// The graded quality.
    pub quality: Option<Grade>,
    /// The patient's age in years.
    pub age: Option<f32>,
    /// The patient's sex, in lower case.
    pub sex: Option<String>,
    /// What is known of it.
    pub labels: Labels,
}

impl Photograph {
    /// A photograph of which only its place in `files` is known.
    fn found(files: &Files, path: PathBuf) -> Self {
        Self {
            source: files.name(),
            split: Split::Unsplit,
            patient: patients::named_by(files.relative(&path)),
            path,
            quality: None,
            age: None,
            sex: None,
            labels: Labels::new(),
        }
    }

    /// The label for an output, if it is known.
    pub fn label(&self, output: &str) -> Option<bool> {
        self.labels.get(output).copied()
    }

    /// The place among `classes` of the one that it shows, if it is known to show exactly one.
    pub fn only_class(&self, classes: &[String]) -> Option<usize> {
        let mut shown =
            (0..classes.len()).filter(|&index| self.label(&classes[index]) == Some(true));
        shown.next().filter(|_| shown.next().is_none())
    }

    /// Whether it is known to show a finding that refers.
    pub fn needs_referral(&self) -> bool {
        Finding::REFERABLE
            .iter()
            .any(|finding| self.label(finding.name()) == Some(true))
    }

    /// Whether it was graded free of disease.
    pub fn is_healthy(&self) -> bool {
        self.label("normal") == Some(true)
    }
}

/// Reads a data set from its folder or its label file, and refuses a patient who is in two splits.
pub fn read(data: &Path) -> Result<Vec<Photograph>> {
    let photographs = read_unchecked(data)?;
    if let Some(split_leaks) = patients::split_leaks(&photographs).first() {
        bail!(
            "cannot use {}: {split_leaks}; `fovea-lab data` lists every such patient, and can split anew",
            data.display()
        );
    }
    Ok(photographs)
}

/// As [`read`], whatever the splits are like.
pub fn read_unchecked(data: &Path) -> Result<Vec<Photograph>> {
    let kind = data
        .metadata()
        .with_context(|| format!("cannot read {}", data.display()))?;
    let (files, sheets) = if kind.is_dir() {
        let files = Files::under(data);
        let sheets = sheets_in(&files)?;
        (files, sheets)
    } else {
        (
            Files::under(data.parent().unwrap_or(data)),
            vec![Sheet::open(data)?],
        )
    };
    let mut photographs = Vec::new();
    for sheet in &sheets {
        let read = match sheet.layout {
            Layout::Own => own::read,
            Layout::Odir => odir::read,
            Layout::Rfmid => rfmid::read,
        };
        let rows = read(sheet, &files);
        photographs.extend(rows.with_context(|| format!("cannot read {}", sheet.path.display()))?);
    }
    if sheets.is_empty() {
        photographs = folders::read(&files)?;
    }
    ensure!(
        !photographs.is_empty(),
        "{} has no photographs",
        data.display()
    );
    Ok(photographs)
}

/// The folder's `labels.csv`, or else its one label table, or RFMiD's table for each split.
fn sheets_in(files: &Files) -> Result<Vec<Sheet>> {
    let usual = files.root.join("labels.csv");
    if usual.exists() {
        return Ok(vec![Sheet::open(&usual)?]);
    }
    let (mut sheets, mut unread) = (Vec::new(), Vec::new());
    for path in files.tables()? {
        match Sheet::open(path) {
            Ok(sheet) => sheets.push(sheet),
            Err(error) => unread.push(error),
        }
    }
    // Going on by folder would silently drop the labels that the table was meant to give.
    if sheets.is_empty() && !unread.is_empty() && folders::classes(files)?.len() < 2 {
        return Err(unread.remove(0));
    }
    for error in unread {
        log::warn!("passed over a table: {error:#}");
    }
    let mut by_split = BTreeMap::new();
    for sheet in &sheets {
        let other = by_split.insert(rfmid::split_of(sheet, files), sheet);
        let unlike = (sheet.layout, sheets[0].layout) != (Layout::Rfmid, Layout::Rfmid);
        if let Some(other) =
            other.or((unlike && sheet.path != sheets[0].path).then_some(&sheets[0]))
        {
            bail!(
                "{} and {} are both label tables: give the one to use instead of its folder",
                other.path.display(),
                sheet.path.display()
            );
        }
    }
    Ok(sheets)
}

/// The words of a heading or a name, in lower case and joined by underscores.
fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("_").to_lowercase()
}

/// One lasting copy of a class's name, which thousands of photographs then share.
fn interned(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().expect("nothing panics under the lock");
    let known = names.get(name).copied();
    let name = known.unwrap_or_else(|| name.to_owned().leak());
    names.insert(name);
    name
}
