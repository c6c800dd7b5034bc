//! The programme's list of patients, as a spreadsheet saved it.

mod cells;
mod person;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use fovea_common::spreadsheet::{self, Table};
use fovea_common::word;

use crate::{Code, Detail, Details, Visit};
pub use person::Person;
use person::{columns, person};

/// People by their ID or their visit's code, in any letter case.
///
/// ```
/// use fovea_records::{Visit, export::Roster};
///
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "ID;Name;Village\ncamp-0042;Patient A;North\n")?;
/// let visit = Visit { patient: Some("CAMP-0042".into()), ..Visit::default() };
/// assert_eq!(Roster::open(file.path()).find(&visit).unwrap().village, "North");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roster {
    people: HashMap<String, Person>,
    by_code: HashMap<Code, Person>,
    faults: Vec<String>,
}

impl Roster {
    /// Reads a CSV file in UTF-8 or UTF-16. Whatever in it is unclear is left out, and is among its
    /// [faults](Self::faults).
    pub fn open(path: &Path) -> Self {
        let unusable = |fault| Self {
            faults: vec![fault],
            ..Self::default()
        };
        let mut roster = text_of(path)
            .and_then(|text| Self::parse(&text))
            .unwrap_or_else(unusable);
        let name = path.file_name().unwrap_or_default().display();
        roster
            .faults
            .iter_mut()
            .for_each(|fault| *fault = format!("roster {name}: {fault}"));
        roster
    }

    /// Reads CSV text. An error means that none of it can be used.
    pub fn parse(text: &str) -> Result<Self, String> {
        let Table {
            header,
            separator,
            rows,
        } = Table::find(text, columns)
            .ok_or("no row has the heading ID with name, phone, village or a detail such as age")?;
        let (columns, mut detail_columns) = header?;
        let mut faults = Vec::new();
        let mut listed: BTreeMap<_, Vec<Listing>> = BTreeMap::new();
        for row in rows {
            let row = row.map_err(|error| error.to_string())?;
            let line = row.position().map_or(0, csv::Position::line);
            let (id, mut person) = match person(&row, columns, separator) {
                Ok((id, _)) if id.is_empty() => continue,
                Ok(entry) => entry,
                Err(fault) => {
                    faults.push(format!("line {line} {fault}"));
                    continue;
                }
            };
            person.details = detail_columns.read(&row, line);
            let code = Code::parse(&id);
            // Any other ID may have nine characters too, but is seldom grouped as a code is.
            if matches!(code, Some(Err(_)))
                && id.split('-').all(|group| group.len() == 3)
                && id.contains(char::is_alphabetic)
            {
                log::warn!("roster line {line} looks like a visit's code with a wrong character");
            }
            let key = code
                .and_then(Result::ok)
                .map_or(id.to_lowercase(), |code| code.to_string());
            listed
                .entry(key)
                .or_default()
                .push(Listing { line, id, person });
        }
        let mut people = Vec::new();
        for listings in listed.into_values() {
            if let Some(mut person) = agreed(&listings, &mut faults) {
                detail_columns.drop_doubtful(&mut person.details);
                people.extend(
                    listings
                        .into_iter()
                        .map(|listing| (listing.id, person.clone())),
                );
            }
        }
        faults.extend(detail_columns.faults());
        Ok(Self {
            faults,
            ..people.into_iter().collect()
        })
    }

    /// Everyone, with their ID in lower case, in no order.
    pub fn people(&self) -> impl Iterator<Item = (&str, &Person)> {
        self.people.iter().map(|(id, person)| (id.as_str(), person))
    }

    /// The person with this ID, in any letter case.
    pub fn by_id(&self, id: &str) -> Option<&Person> {
        self.people.get(&id.to_lowercase())
    }

    /// What could not be used. Each names lines and never people, since it may be logged.
    pub fn faults(&self) -> &[String] {
        &self.faults
    }

    /// Whether it lists nobody.
    pub fn is_empty(&self) -> bool {
        self.people.is_empty()
    }

    /// The person with a visit's ID, or else with its code.
    pub fn find(&self, visit: &Visit) -> Option<&Person> {
        self.find_by(
            visit.patient.as_deref(),
            visit.code(),
            visit.predates_codes.then_some(visit.number),
        )
    }

    /// A number such as `#7` recurs at every station, so it is given only where the worker had no code.
    pub(super) fn find_by(
        &self,
        patient: Option<&str>,
        code: Code,
        number: Option<u32>,
    ) -> Option<&Person> {
        let id = patient
            .map(str::to_lowercase)
            .or(number.map(|number| format!("#{number}")));
        id.and_then(|id| self.people.get(&id))
            .or(self.by_code.get(&code))
    }
}

/// Of two people with one ID, the later is kept.
impl FromIterator<(String, Person)> for Roster {
    fn from_iter<T: IntoIterator<Item = (String, Person)>>(people: T) -> Self {
        let mut roster = Self::default();
        for (id, person) in people {
            if let Some(Ok(code)) = Code::parse(&id) {
                roster.by_code.insert(code, person.clone());
            }
            roster.people.insert(id.to_lowercase(), person);
        }
        roster
    }
}

/// One row.
struct Listing {
    line: u64,
    id: String,
    person: Person,
}

/// What the rows with one ID agree on, unless they are of different people.
fn agreed(listings: &[Listing], faults: &mut Vec<String>) -> Option<Person> {
    let first = listings.first()?;
    let without_details = |listing: &Listing| Person {
        details: Details::default(),
        ..listing.person.clone()
    };
    let mut person = without_details(first);
    if let Some(other) = listings[1..]
        .iter()
        .find(|other| without_details(other) != person)
    {
        faults.push(format!(
            "lines {} and {} give one ID to different people",
            first.line, other.line
        ));
        return None;
    }
    for detail in Detail::ALL {
        let value = |listing: &Listing| listing.person.details.get(detail);
        let mut giving = listings.iter().filter(|listing| value(listing).is_some());
        let Some(one) = giving.next() else { continue };
        match giving.find(|other| value(other) != value(one)) {
            Some(other) => faults.push(format!(
                "lines {} and {} differ in the {} of one person",
                one.line,
                other.line,
                word(detail)
            )),
            None => person.details.copy(detail, &one.person.details),
        }
    }
    Some(person)
}

fn text_of(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let refusal = |kind| format!("it is {kind}: save it as \"CSV UTF-8\"");
    if spreadsheet::is_workbook(&bytes) {
        return Err(refusal("a workbook"));
    }
    spreadsheet::text(bytes).ok_or_else(|| refusal("not UTF-8 text"))
}

#[cfg(test)]
mod tests;
