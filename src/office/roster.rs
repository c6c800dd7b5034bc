//! Names, phones and villages, which stations do not keep.

use anyhow::Result;
use fovea_records::Code;
use fovea_records::export::{Person, Roster};

use crate::office::Office;

const LONGEST_CELL: usize = 200;

impl Office {
    pub fn roster(&self) -> Result<Roster> {
        let rows = self.rows::<(String, String)>("SELECT id, person FROM roster", [])?;
        (rows.into_iter())
            .map(|(id, person)| Ok((id, serde_json::from_str(&person)?)))
            .collect()
    }

    /// Says how many people are new and how many changed. An empty cell changes nothing, and
    /// unless `overrules`, as for a stick of unknown age, only what is not yet known is taken.
    pub fn take_roster(&self, roster: &Roster, overrules: bool) -> Result<(usize, usize)> {
        let (known, mut new, mut changed) = (self.roster()?, 0, 0);
        let db = self.db.unchecked_transaction()?;
        for (id, given) in roster.people().filter(|row| row.0.len() <= LONGEST_CELL) {
            // A code can be spelt in several ways.
            let code = Code::parse(id).and_then(Result::ok);
            let spelt = code.filter(|_| id.contains(['-', ' ']) && id.len() == 11);
            let id = spelt.map_or(id.into(), |code| code.to_string().to_lowercase());
            let (old, given) = (known.by_id(&id), &mended(&id, given));
            let person = match old {
                Some(old) if overrules => merged(given, old),
                Some(old) => merged(old, given),
                None => given.clone(),
            };
            if old != Some(&person) {
                *if old.is_some() {
                    &mut changed
                } else {
                    &mut new
                } += 1;
                let mut keep = db.prepare_cached("REPLACE INTO roster VALUES (?1, ?2)")?;
                keep.execute([id, serde_json::to_string(&person)?])?;
            }
        }
        db.commit()?;
        Ok((new, changed))
    }
}

/// Empties the cells that a spreadsheet has spoilt, so that they replace nothing.
fn mended(id: &str, person: &Person) -> Person {
    let mut person = person.clone();
    let cells = [
        ("name", &mut person.name),
        ("phone", &mut person.phone),
        ("village", &mut person.village),
    ];
    for (heading, cell) in cells {
        let is_error = cell.starts_with('#') && (cell.ends_with(['!', '?']) || cell == "#N/A");
        let is_rounded =
            cell.to_uppercase().contains("E+") && cell.replace(',', ".").parse::<f64>().is_ok();
        if is_error || is_rounded || cell.chars().count() > LONGEST_CELL {
            log::warn!(
                "left out: the {heading} of {id:.40}, which is a spreadsheet's error, rounded, or too long"
            );
            cell.clear();
        }
    }
    person
}

fn merged(first: &Person, second: &Person) -> Person {
    let either = |cell: fn(&Person) -> &String| match cell(first).is_empty() {
        true => cell(second).clone(),
        false => cell(first).clone(),
    };
    Person {
        name: either(|person| &person.name),
        phone: either(|person| &person.phone),
        village: either(|person| &person.village),
        details: first.details.or(&second.details),
    }
}
