//! Reading a sheet back. Several people may each have edited a copy of it, in any order.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use fovea_screening::triage::Urgency;
use jiff::civil::Date;
use uuid::Uuid;

use super::dates;
use super::entries::{Entry, Field, Topic, from_word};
use super::write::{CODE, FIELDS, ID};
use crate::office::Office;
use crate::people::loose;
use crate::programme::Programme;
use crate::sheet::{self, yes_or_no};
use crate::visits::Visit;

const LONGEST_CELL: usize = 2000;
const EMPTIED: &str = "-";

/// What a row is about, and what the office knew of it when the sheet was written.
struct Key {
    visit: Uuid,
    topic: Topic,
    /// The number of the case's last cell.
    revision: i64,
    urgency: Option<Urgency>,
}

impl Key {
    fn parse(key: &str) -> Option<Self> {
        let key = key.to_lowercase();
        let [visit, topic, revision, urgency] = Vec::from_iter(key.split('/'))[..] else {
            return None;
        };
        Some(Self {
            visit: visit.parse().ok()?,
            topic: from_word(topic).ok()?,
            revision: revision.parse().ok()?,
            urgency: from_word(urgency).ok(),
        })
    }
}

/// Takes the entries, if this is a follow-up sheet, and says what it did.
pub fn take(office: &Office, texts: &[String]) -> Result<Option<String>> {
    let Some(mut rows) = sheet::read(texts, &[&FIELDS[..], &[CODE, ID]].concat())? else {
        return Ok(None);
    };
    rows.retain(|row| {
        row.cells[..FIELDS.len()]
            .iter()
            .any(|cell| !cell.is_empty())
    });
    let programme = Programme::of(office)?;
    let (places, entries) = (programme.places(), office.entries()?);
    let (mut edits, mut notes) = (HashMap::new(), String::new());
    sheet::each(&rows, |row| {
        let mut note = |text: String| notes += &format!("\n  row {}: {text}", row.line);
        let [.., code, id, key] = &row.cells[..] else {
            unreachable!("these were asked for")
        };
        let key = Key::parse(key).context("its key is missing or has been changed")?;
        let Some(visit) = places.get(&key.visit).map(|&at| &programme.visits[at]) else {
            ensure!(
                programme.has_record(key.visit),
                "this office has no such visit"
            );
            note(
                "not taken, since the station has merged this visit into another: use a new sheet"
                    .into(),
            );
            return Ok(());
        };
        ensure!(
            visit.label().code().to_string().eq_ignore_ascii_case(code)
                && (id.is_empty() || visit.patient.as_deref().map(loose) == Some(loose(id))),
            "its ID, code and key do not match: some columns were sorted without the rest, \
             or the ID has been corrected since"
        );
        let entry = entries
            .get(&(key.visit, key.topic))
            .map(|entry| entry.as_of(key.urgency))
            .unwrap_or_default();
        let cells = Field::ALL.into_iter().zip(FIELDS).zip(&row.cells);
        for ((field, heading), cell) in cells.filter(|cell| !cell.1.is_empty()) {
            let value = value_of(field, cell, visit, office.today).context(heading)?;
            let now = entry.get(field);
            match weigh(&entry, field, key.revision, &value) {
                Edit::Unchanged => continue,
                Edit::Superseded => {
                    note(format!(
                        "{heading} stays {now:?}. To change it, use a new sheet from `follow-up --all`"
                    ));
                    continue;
                }
                Edit::Replaces => note(format!("{heading} was {now:?}")),
                Edit::New => {}
            }
            let other = edits.insert((key.visit, key.topic, field), (key.urgency, value.clone()));
            ensure!(
                other.is_none_or(|other| other.1 == value),
                "another row gives this patient a different {heading}"
            );
        }
        Ok(())
    })?;
    let db = office.db.unchecked_transaction()?;
    for ((visit, topic, field), (urgency, value)) in &edits {
        office.enter(*visit, *topic, *urgency, *field, value)?;
    }
    db.commit()?;
    Ok(Some(format!("new entries: {}{notes}", edits.len())))
}

fn value_of(field: Field, cell: &str, visit: &Visit, today: Date) -> Result<String> {
    ensure!(
        cell.chars().count() <= LONGEST_CELL,
        "it is over {LONGEST_CELL} characters"
    );
    let first = if visit.is_dated {
        visit.date
    } else {
        visit.date.first_of_year()
    };
    let date = || dates::parse(cell, first..=today).map(|date| date.to_string());
    Ok(match (field, yes_or_no(cell)) {
        _ if cell == EMPTIED => String::new(),
        (Field::Contacted | Field::Attended, Some(true)) => "yes".into(),
        (Field::Contacted | Field::Attended, Some(false)) => "no".into(),
        (Field::Attended, None) => date()?,
        // Nothing rests on it, so "no answer" will do.
        (Field::Contacted, None) => date().unwrap_or_else(|_| cell.into()),
        _ => cell.replace("\r\n", "\n"),
    })
}

enum Edit {
    Unchanged,
    /// Something later has taken its place, or says more.
    Superseded,
    New,
    /// It replaces what was entered after the sheet was written.
    Replaces,
}

fn weigh(entry: &Entry, field: Field, revision: i64, value: &str) -> Edit {
    let cells = entry.0.iter().filter(|cell| cell.field == field);
    let (before, since): (Vec<_>, Vec<_>) = cells.partition(|cell| cell.number <= revision);
    let (written, now) = (before.last().map(|cell| &*cell.value), entry.get(field));
    // Whoever wrote "no" may have done so before the patient came.
    let weight = |value: &str| {
        ["no", "yes"]
            .iter()
            .position(|said| *said == value)
            .unwrap_or(2)
    };
    let says_less = field == Field::Attended && !now.is_empty() && weight(value) < weight(now);
    match () {
        () if value == now || !value.is_empty() && Some(value) == written => Edit::Unchanged,
        () if since.is_empty() => Edit::New,
        () if says_less || since.iter().any(|cell| cell.value == value) => Edit::Superseded,
        () => Edit::Replaces,
    }
}
