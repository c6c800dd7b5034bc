//! Reading a sheet back. Several people may each have edited a copy of it, in any order.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use uuid::Uuid;

use super::dates;
use super::entries::{Entry, Field, Topic, from_word};
use super::write::{CODE, FIELDS};
use crate::office::Office;
use crate::programme::Programme;
use crate::sheet::{self, yes_or_no};

const LONGEST_CELL: usize = 2000;
const EMPTIED: &str = "-";

/// Takes the entries, if this is a follow-up sheet, and says what it did.
pub fn take(office: &Office, texts: &[String]) -> Result<Option<String>> {
    let [contacted, attended, diagnosis, treatment, why_not] = FIELDS;
    let headings = [contacted, attended, diagnosis, treatment, why_not, CODE];
    let Some(mut rows) = sheet::read(texts, &headings)? else {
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
        let [.., code, key] = &row.cells[..] else {
            unreachable!("these were asked for")
        };
        let (id, topic, revision) =
            parse_key(key).context("its key is missing or has been changed")?;
        let visit = &programme.visits[*places.get(&id).context("this office has no such visit")?];
        ensure!(
            visit.label().code().to_string().eq_ignore_ascii_case(code),
            "its code and key do not match: some columns were sorted without the rest"
        );
        let entry = entries.get(&(id, topic)).cloned().unwrap_or_default();
        let first = if visit.is_dated {
            visit.date
        } else {
            visit.date.first_of_year()
        };
        for ((field, heading), cell) in Field::ALL.into_iter().zip(FIELDS).zip(&row.cells) {
            let value = match (field, yes_or_no(cell)) {
                _ if cell.is_empty() => continue,
                _ if cell == EMPTIED => String::new(),
                (Field::Contacted | Field::Attended, Some(is_so)) => {
                    if is_so { "yes" } else { "no" }.into()
                }
                (Field::Contacted | Field::Attended, None) => {
                    dates::parse(cell, first..=office.today)
                        .context(heading)?
                        .to_string()
                }
                _ => cell.replace("\r\n", "\n"),
            };
            ensure!(
                value.chars().count() <= LONGEST_CELL,
                "{heading} is over {LONGEST_CELL} characters"
            );
            let same_case = edits.get(&(id, topic, field));
            match (same_case, weigh(&entry, field, revision, &value)) {
                (Some(edit), Edit::New | Edit::Replaces) => {
                    ensure!(
                        *edit == value,
                        "another row gives this patient a different {heading}"
                    )
                }
                (_, Edit::Unchanged) => {}
                (_, Edit::Superseded) => {
                    let now = entry.get(field);
                    notes += &format!(
                        "\n  row {}: {heading} stays {now:?}, which was entered since",
                        row.line
                    )
                }
                (None, edit) => {
                    if edit == Edit::Replaces {
                        notes +=
                            &format!("\n  row {}: {heading} was {:?}", row.line, entry.get(field));
                    }
                    edits.insert((id, topic, field), value);
                }
            }
        }
        Ok(())
    })?;
    let db = office.db.unchecked_transaction()?;
    for ((visit, topic, field), value) in &edits {
        office.enter(*visit, *topic, *field, value)?;
    }
    db.commit()?;
    Ok(Some(format!("new entries: {}{notes}", edits.len())))
}

fn parse_key(key: &str) -> Option<(Uuid, Topic, i64)> {
    let key = key.to_lowercase();
    let [visit, topic, revision] = Vec::from_iter(key.split('/'))[..] else {
        return None;
    };
    Some((
        visit.parse().ok()?,
        from_word(topic).ok()?,
        revision.parse().ok()?,
    ))
}

#[derive(Debug, PartialEq)]
enum Edit {
    Unchanged,
    /// Something later has taken its place, or says more.
    Superseded,
    New,
    /// It replaces what was entered after the sheet was written.
    Replaces,
}

/// `revision` is the number of the last cell that the sheet was written with.
fn weigh(entry: &Entry, field: Field, revision: i64, value: &str) -> Edit {
    let cells = entry.0.iter().filter(|cell| cell.field == field);
    let (before, since): (Vec<_>, Vec<_>) = cells.partition(|cell| cell.number <= revision);
    let written = before.last().map_or("", |cell| &cell.value);
    let now = entry.get(field);
    // Whoever wrote "no" may have done so before the patient came.
    let is_dated = matches!(field, Field::Contacted | Field::Attended);
    let weight = |value: &str| {
        ["", "no", "yes"]
            .iter()
            .position(|said| *said == value)
            .unwrap_or(3)
    };
    match () {
        () if value == written || value == now => Edit::Unchanged,
        () if since.is_empty() => Edit::New,
        () if since.iter().any(|cell| cell.value == value) => Edit::Superseded,
        () if is_dated && weight(value) < weight(now) => Edit::Superseded,
        () => Edit::Replaces,
    }
}
