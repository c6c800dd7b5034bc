//! The visits of a programme whose doctor grades only a sample of them.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::Photograph;
use super::sheet::{Row, Sheet};

/// They mean this only in a table that has `sampled_as`. In another, `weight` may be the body's.
pub(super) const COLUMNS: [&str; 3] = ["visit", "sampled_as", "weight"];
const MOST_WEIGHT: f64 = 1e6;

/// What the station said of a visit, which set its chance of being graded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum SampledAs {
    /// It referred the patient.
    Referred,
    /// It gave no result.
    Incomplete,
    /// It sent the patient home.
    Cleared,
}

/// One graded visit.
#[derive(Clone, Debug, PartialEq)]
pub struct Visit {
    /// Which of its source's visits it is.
    pub key: String,
    /// Why it was graded.
    pub sampled_as: SampledAs,
    /// How many of the programme's visits it stands for.
    pub weight: f64,
}

impl Visit {
    /// Its cells, under [`COLUMNS`].
    pub(super) fn cells(&self) -> [String; 3] {
        let sampled_as = format!("{:?}", self.sampled_as).to_lowercase();
        [self.key.clone(), sampled_as, self.weight.to_string()]
    }

    fn read(row: &Row) -> Result<Self> {
        let sampled_as = row.parse("sampled_as", "referred, incomplete or cleared", |cell| {
            SampledAs::from_str(cell, true).ok()
        })?;
        let weight = row.parse("weight", "a number of visits from 1 to a million", |cell| {
            let weight = cell.replace(',', ".").parse().ok();
            weight.filter(|weight| (1.0..=MOST_WEIGHT).contains(weight))
        })?;
        Ok(Self {
            key: row.id("visit")?.into(),
            sampled_as: sampled_as.context("it has no sampled_as")?,
            weight: weight.context("it has no weight")?,
        })
    }
}

/// Whether a table says how its visits were sampled.
pub(super) fn is_sampled(sheet: &Sheet) -> bool {
    sheet.has("sampled_as")
}

/// Gives each row's photograph its visit, and refuses a visit whose rows disagree.
pub(super) fn read(sheet: &Sheet, photographs: &mut [Photograph]) -> Result<()> {
    let (mut photographs, mut firsts) = (photographs.iter_mut(), HashMap::new());
    sheet.each(|row| {
        let photograph = photographs.next().expect("each row is a photograph");
        let visit = Visit::read(row)?;
        let own = (photograph.patient.clone(), visit.clone());
        let first = firsts.entry((photograph.source.clone(), visit.key.clone()));
        ensure!(
            *first.or_insert_with(|| own.clone()) == own,
            "visit {:?} has another patient, sampled_as or weight on an earlier line",
            visit.key
        );
        photograph.visit = Some(visit);
        Ok(())
    })?;
    Ok(())
}
