//! What people have written in follow-up sheets.

use std::collections::HashMap;

use anyhow::Result;
use fovea_common::word;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::office::Office;

/// Reasons that end the calls. The first three mean that the patient will not be screened again.
pub const ENDINGS: [&str; 5] = [
    "died",
    "moved away",
    "declined",
    "not needed",
    "already in care",
];
const NO_TREATMENT: [&str; 11] = [
    "",
    "none",
    "no",
    "nil",
    "na",
    "n/a",
    "nothing",
    "not needed",
    "no treatment",
    "pending",
    "declined",
];

/// What a patient is called about. One visit can give rise to each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Referral,
    Recall,
    Yearly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Contacted,
    Attended,
    Diagnosis,
    Treatment,
    WhyNot,
}

impl Field {
    pub const ALL: [Self; 5] = [
        Self::Contacted,
        Self::Attended,
        Self::Diagnosis,
        Self::Treatment,
        Self::WhyNot,
    ];
}

#[derive(Clone)]
pub struct Cell {
    /// Counts up over all entries.
    pub number: i64,
    pub field: Field,
    pub value: String,
    pub entered: Date,
}

/// Every cell that was entered for one case, the oldest first.
#[derive(Clone, Default)]
pub struct Entry(pub Vec<Cell>);

impl Entry {
    pub fn cell(&self, field: Field) -> Option<&Cell> {
        self.0.iter().rfind(|cell| cell.field == field)
    }

    pub fn get(&self, field: Field) -> &str {
        self.cell(field).map_or("", |cell| &cell.value)
    }

    pub fn is_treated(&self) -> bool {
        !NO_TREATMENT.contains(&&*self.get(Field::Treatment).to_lowercase())
    }

    /// The place among [`ENDINGS`] of the reason that was given.
    pub fn ending(&self) -> Option<usize> {
        let why = self.get(Field::WhyNot).trim_end_matches('.');
        ENDINGS
            .iter()
            .position(|ending| ending.eq_ignore_ascii_case(why))
    }
}

pub fn from_word<T: serde::de::DeserializeOwned>(word: &str) -> Result<T> {
    Ok(serde_json::from_value(word.into())?)
}

impl Office {
    pub fn entries(&self) -> Result<HashMap<(Uuid, Topic), Entry>> {
        let mut entries = HashMap::<_, Entry>::new();
        let sql = "SELECT number, visit, topic, field, value, entered FROM entries ORDER BY number";
        for row in self.rows::<(i64, String, String, String, String, String)>(sql, [])? {
            let (number, visit, topic, field, value, entered) = row;
            let (field, entered) = (from_word(&field)?, entered.parse()?);
            let entry = entries.entry((visit.parse()?, from_word(&topic)?));
            entry.or_default().0.push(Cell {
                number,
                field,
                value,
                entered,
            });
        }
        Ok(entries)
    }

    pub fn enter(&self, visit: Uuid, topic: Topic, field: Field, value: &str) -> Result<()> {
        let sql =
            "INSERT INTO entries (visit, topic, field, value, entered) VALUES (?1, ?2, ?3, ?4, ?5)";
        let values = [
            visit.to_string(),
            word(topic),
            word(field),
            value.into(),
            self.today.to_string(),
        ];
        self.db.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }
}
