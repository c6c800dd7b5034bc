//! What people have written in follow-up sheets.

use std::collections::HashMap;

use anyhow::Result;
use fovea_common::word;
use fovea_screening::triage::Urgency;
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

pub const DIED: usize = 0;
/// What the sheet offers under "Treatment". The first [`TREATED`] mean that it was given.
pub const TREATMENTS: [&str; 10] = [
    "laser",
    "injection",
    "surgery",
    "drops",
    "tablets",
    "glasses",
    "other treatment",
    "none",
    "declined",
    "pending",
];
const TREATED: usize = 7;
/// Beside the name of a treatment, these mean that it has not been given.
const NOT_YET: &str = "no not none declined refused pending waiting awaiting awaits planned advised \
    scheduled booked due needs need needed for to will cancelled";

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
    /// How urgent the case was known to be.
    pub urgency: Option<Urgency>,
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

    /// Whether the patient was treated, unless that is still to come or the words are not clear.
    pub fn treatment(&self) -> Option<bool> {
        let text = self.get(Field::Treatment).to_lowercase();
        let words = Vec::from_iter(text.split(|mark: char| !mark.is_alphanumeric()));
        let names = |given: &&str| text.contains(given.trim_end_matches('s'));
        let is_denied = NOT_YET.split(' ').any(|word| words.contains(&word));
        match &*text {
            "none" | "no" | "nil" | "not needed" | "declined" => Some(false),
            _ => (TREATMENTS[..TREATED].iter().any(names) && !is_denied).then_some(true),
        }
    }

    /// Without the endings that were given while the case was thought less urgent.
    pub fn as_of(&self, urgency: Option<Urgency>) -> Self {
        let is_outdated = |cell: &Cell| {
            cell.field == Field::WhyNot
                && cell.urgency < urgency
                && ending(&cell.value) > Some(DIED)
        };
        Self(
            self.0
                .iter()
                .filter(|cell| !is_outdated(cell))
                .cloned()
                .collect(),
        )
    }

    /// The place among [`ENDINGS`] of the reason that was given.
    pub fn ending(&self) -> Option<usize> {
        ending(self.get(Field::WhyNot))
    }
}

fn ending(why: &str) -> Option<usize> {
    let why = why.trim_end_matches('.');
    ENDINGS
        .iter()
        .position(|ending| ending.eq_ignore_ascii_case(why))
}

pub fn from_word<T: serde::de::DeserializeOwned>(word: &str) -> Result<T> {
    Ok(serde_json::from_value(word.into())?)
}

impl Office {
    pub fn entries(&self) -> Result<HashMap<(Uuid, Topic), Entry>> {
        let mut entries = HashMap::<_, Entry>::new();
        let sql = "SELECT number, visit, topic, field, value, urgency, entered FROM entries ORDER BY number";
        for row in self.rows::<(i64, String, String, String, String, String, String)>(sql, [])? {
            let (number, visit, topic, field, value, urgency, entered) = row;
            let urgency = from_word(&urgency).ok();
            let (field, entered) = (from_word(&field)?, entered.parse()?);
            let entry = entries.entry((visit.parse()?, from_word(&topic)?));
            entry.or_default().0.push(Cell {
                number,
                field,
                value,
                urgency,
                entered,
            });
        }
        Ok(entries)
    }

    pub fn enter(
        &self,
        visit: Uuid,
        topic: Topic,
        urgency: Option<Urgency>,
        field: Field,
        value: &str,
    ) -> Result<()> {
        let sql = "INSERT INTO entries (visit, topic, field, value, urgency, entered)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
        let values = [
            visit.to_string(),
            word(topic),
            word(field),
            value.into(),
            word(urgency),
            self.today.to_string(),
        ];
        self.db.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }
}
