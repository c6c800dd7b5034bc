//! A data set: photographs with a label table, or in a folder for each class.

mod audit;
mod diagnosis;
mod duplicates;
mod files;
mod folders;
mod odir;
mod own;
mod pairs;
mod patients;
mod public;
mod rfmid;
mod sheet;
mod tables;
mod visit;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use fovea_screening::model::Signal;
use fovea_screening::triage::Finding;

pub use audit::Audit;
pub use diagnosis::class_name;
pub use duplicates::Survey;
use files::Files;
pub use own::write;
pub use patients::{deal, resplit};
use public::DataSet;
use sheet::Layout;
pub use visit::{SampledAs, Visit};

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
    /// When it was taken, if the data is a sample of a programme's visits.
    pub visit: Option<Visit>,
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
            visit: None,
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

    /// How many of the programme's photographs it stands for.
    pub fn weight(&self) -> f64 {
        self.visit.as_ref().map_or(1.0, |visit| visit.weight)
    }

    /// Whether it is from the sample of the visits that a station cleared.
    pub fn was_cleared(&self) -> bool {
        let sampled_as = self.visit.as_ref().map(|visit| visit.sampled_as);
        sampled_as == Some(SampledAs::Cleared)
    }

    /// The names of its labels that speak of disease, and not of the photograph.
    pub fn graded_for(&self) -> impl Iterator<Item = &'static str> {
        let others = [Signal::RightEye, Signal::Unclear].map(Signal::name);
        let names = self.labels.keys().copied();
        names.filter(move |name| !others.contains(name))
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
        let sheets = tables::in_folder(&files)?;
        (files, sheets)
    } else {
        (
            Files::under(data.parent().unwrap_or(data)),
            vec![tables::open(data)?],
        )
    };
    let mut photographs = Vec::new();
    for sheet in &sheets {
        let rows = match (sheet.layout, DataSet::of(sheet)) {
            (Layout::Own, Some(data_set)) => data_set.read(sheet, &files),
            (Layout::Own, None) => own::read(sheet, &files),
            (Layout::Odir, _) => odir::read(sheet, &files),
            (Layout::Rfmid, _) => rfmid::read(sheet, &files),
        };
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
