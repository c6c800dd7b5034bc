//! Names, phones and villages, which stations do not keep.

use anyhow::Result;
use fovea_records::Code;
use fovea_records::export::{Person, Roster};

use crate::office::Office;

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
        for (id, given) in roster.people() {
            // A code can be spelt in several ways.
            let code = Code::parse(id).and_then(Result::ok);
            let spelt = code.filter(|_| id.contains(['-', ' ']) && id.len() == 11);
            let id = spelt.map_or(id.into(), |code| code.to_string().to_lowercase());
            let old = known.by_id(&id);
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
