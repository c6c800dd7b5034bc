//! A network's loss over its training.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

/// More points than this are averaged in runs, which a chart could not show apart.
const MOST_POINTS: usize = 300;

/// One training run.
#[derive(Debug)]
pub struct Curve {
    /// The file's name, or its folder's if that is the usual `curve.csv`.
    pub name: String,
    /// Epochs and losses, in order of epoch.
    pub points: Vec<[f64; 2]>,
}

#[derive(Deserialize)]
struct Row {
    epoch: f64,
    loss: f64,
}

impl Curve {
    /// The file that the trainer keeps in a network's folder.
    pub const FILE: &str = "curve.csv";

    /// Reads a CSV file with the columns `epoch` and `loss`.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || -> csv::Result<Vec<Row>> {
            let mut reader = csv::ReaderBuilder::new()
                .trim(csv::Trim::All)
                .from_path(path)?;
            reader.deserialize().collect()
        };
        let mut rows =
            read().with_context(|| format!("cannot read the training curve {}", path.display()))?;
        rows.retain(|row| row.epoch.is_finite() && row.loss.is_finite());
        // A resumed run repeats the steps since its checkpoint.
        rows.sort_by(|a, b| a.epoch.total_cmp(&b.epoch));
        let mean = |run: &[Row]| {
            let sums = run.iter().fold([0.0; 2], |[epoch, loss], row| {
                [epoch + row.epoch, loss + row.loss]
            });
            sums.map(|sum| sum / run.len() as f64)
        };
        let folder = path.parent().filter(|_| path.ends_with(Self::FILE));
        let name = folder.and_then(Path::file_name).or(path.file_name());
        Ok(Self {
            name: name.unwrap_or_default().to_string_lossy().into_owned(),
            points: rows
                .chunks(rows.len().div_ceil(MOST_POINTS).max(1))
                .map(mean)
                .collect(),
        })
    }
}
