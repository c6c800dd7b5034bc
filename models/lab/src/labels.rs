//! A data set: a folder of photographs with a `labels.csv`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fovea::Eye;
use fovea::model::Signal;
use fovea::spreadsheet::Table;
use fovea::triage::Finding;

/// Columns that hold 0, 1 or nothing, besides one for each finding.
const OTHER_FLAGS: [&str; 3] = ["cupping", "haze", "normal"];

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

/// One row of the label table.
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
    /// What is known, by output name. A missing label is unknown, not false.
    pub labels: BTreeMap<&'static str, bool>,
}

impl Photograph {
    /// The label for an output, if it is known.
    pub fn label(&self, output: &str) -> Option<bool> {
        self.labels.get(output).copied()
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

/// Reads `labels.csv` in a folder, and refuses a patient who is in two splits.
pub fn read(folder: &Path) -> Result<Vec<Photograph>> {
    let path = folder.join("labels.csv");
    let read = || -> Result<_> {
        let text = std::fs::read_to_string(&path)?;
        let read_header = |row: &csv::StringRecord| {
            let columns: Vec<_> = row
                .iter()
                .map(|name| name.to_lowercase().replace([' ', '-'], "_"))
                .collect();
            ["file", "source", "split", "patient"]
                .iter()
                .all(|name| columns.contains(&name.to_string()))
                .then_some(columns)
        };
        let Table {
            header: columns,
            rows,
            ..
        } = Table::find(&text, read_header)
            .context("no row has the headings file, source, split and patient")?;
        let is_repeated = |name: &&String| {
            !name.is_empty() && columns.iter().filter(|other| other == name).count() > 1
        };
        if let Some(name) = columns.iter().find(is_repeated) {
            bail!("two columns are named {name}");
        }
        let mut photographs = Vec::new();
        for record in rows {
            let record = record?;
            let line = record.position().map_or(0, csv::Position::line);
            let is_too_long = record
                .iter()
                .skip(columns.len())
                .any(|cell| !cell.is_empty());
            ensure!(
                !is_too_long,
                "line {line} has more cells than there are headings"
            );
            let cells: HashMap<_, _> = columns
                .iter()
                .map(String::as_str)
                .zip(&record)
                .filter(|(_, cell)| !cell.is_empty())
                .collect();
            if !cells.is_empty() {
                photographs
                    .push(photograph(folder, &cells).with_context(|| format!("line {line}"))?);
            }
        }
        let mut splits = HashMap::new();
        for Photograph {
            source,
            patient,
            split,
            ..
        } in &photographs
        {
            let first = *splits.entry((source, patient)).or_insert(split);
            ensure!(
                first == split,
                "patient {patient} is in both {first} and {split}"
            );
        }
        Ok(photographs)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn photograph(folder: &Path, cells: &HashMap<&str, &str>) -> Result<Photograph> {
    fn choice<T: clap::ValueEnum>(cell: &str) -> Option<T> {
        T::from_str(cell, true).ok()
    }
    fn parse<T>(
        cells: &HashMap<&str, &str>,
        column: &str,
        allowed: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let read = |cell: &&str| {
            read(cell).with_context(|| format!("{column} is {cell:?}, not {allowed}"))
        };
        cells.get(column).map(read).transpose()
    }
    let whole = |most: u8| {
        move |cell: &str| (0..=most).find(|&number| cell.parse() == Ok(f32::from(number)))
    };
    let required = |column| {
        cells
            .get(column)
            .map(|cell| cell.to_string())
            .with_context(|| format!("it has no {column}"))
    };

    let mut labels = BTreeMap::new();
    for column in Finding::ALL
        .map(Finding::name)
        .into_iter()
        .chain(OTHER_FLAGS)
    {
        labels.extend(
            parse(cells, column, "0, 1 or empty", whole(1))?.map(|flag| (column, flag == 1)),
        );
    }
    if let Some(grade) = parse(cells, "dr_grade", "0 to 4", whole(4))? {
        labels.extend([
            (Signal::SevereDr.name(), grade >= 3),
            ("proliferative_dr", grade == 4),
        ]);
    }
    let eye = parse(cells, "eye", "left or right", Eye::from_word)?;
    labels.extend(eye.map(|eye| (Signal::RightEye.name(), eye == Eye::Right)));
    let quality = parse(cells, "quality", "good, usable or reject", choice)?;
    labels.extend(quality.map(|grade| (Signal::Unclear.name(), grade == Grade::Reject)));
    Ok(Photograph {
        path: folder.join(required("file")?),
        source: required("source")?.to_lowercase(),
        split: parse(cells, "split", "train, val, test or external", choice)?
            .context("it has no split")?,
        patient: required("patient")?,
        quality,
        age: parse(cells, "age", "a number", |cell| cell.parse().ok())?,
        sex: cells.get("sex").map(|sex| sex.to_lowercase()),
        labels,
    })
}
