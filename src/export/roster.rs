//! The programme's list of patients, as a spreadsheet saved it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::record::Visit;
use crate::spreadsheet::Table;

/// The headings of each column, in lower case and without spaces or punctuation.
const HEADINGS: [(&str, &[&str]); 4] = [
    (
        "ID",
        &[
            "id",
            "patientid",
            "patient",
            "patientno",
            "patientnumber",
            "mrn",
        ],
    ),
    ("name", &["name", "patientname", "fullname"]),
    (
        "phone",
        &[
            "phone",
            "phoneno",
            "phonenumber",
            "mobile",
            "mobileno",
            "mobilenumber",
            "telephone",
            "tel",
        ],
    ),
    ("village", &["village", "villagename", "town"]),
];

/// Why a roster cannot be used. It names lines and never people, since it may be logged.
#[derive(Debug, thiserror::Error)]
#[error("roster {0}: {1}")]
pub struct RosterError(PathBuf, String);

/// How to find a patient.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Person {
    /// Their name.
    pub name: String,
    /// Their phone number.
    pub phone: String,
    /// Where they live.
    pub village: String,
}

/// People by their ID, in any letter case.
#[derive(Debug, Default, PartialEq)]
pub struct Roster(HashMap<String, Person>);

impl Roster {
    /// Reads a CSV file in UTF-8.
    pub fn open(path: &Path) -> Result<Self, RosterError> {
        let text = std::fs::read_to_string(path).map_err(|error| match error.kind() {
            std::io::ErrorKind::InvalidData => {
                "it is not UTF-8 text: save it as \"CSV UTF-8\"".into()
            }
            _ => error.to_string(),
        });
        text.and_then(|text| Self::parse(&text))
            .map_err(|cause| RosterError(path.into(), cause))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let Table {
            header,
            separator,
            rows,
        } = Table::find(text, columns)
            .ok_or("no row has the heading ID with name, phone or village")?;
        let (columns, width) = header?;
        let mut people: HashMap<_, (u64, Person)> = HashMap::new();
        for row in rows {
            let row = row.map_err(|error| error.to_string())?;
            let line = row.position().map_or(0, csv::Position::line);
            if row.iter().skip(width).any(|cell| !cell.is_empty()) {
                return Err(format!(
                    "line {line} has more cells than there are headings: put quotes around a cell that has the separator in it"
                ));
            }
            // The apostrophe is how a spreadsheet, and Fovea's own CSV, keeps a number as text.
            let cell = |column: Option<usize>| {
                column
                    .and_then(|column| row.get(column))
                    .unwrap_or_default()
                    .trim_start_matches('\'')
            };
            let [id, name, phone, village] = columns.map(cell).map(String::from);
            if id.contains('\n')
                || [&name, &phone, &village].iter().any(|cell| {
                    cell.lines()
                        .skip(1)
                        .any(|line| line.contains(char::from(separator)))
                })
            {
                return Err(format!("line {line} has a quote that is not closed"));
            }
            let person = Person {
                name,
                phone,
                village,
            };
            let (first, known) = people
                .entry(id.to_lowercase())
                .or_insert((line, person.clone()));
            if *known != person && !id.is_empty() {
                return Err(format!(
                    "lines {first} and {line} give one ID to different people"
                ));
            }
        }
        Ok(Self(
            people
                .into_iter()
                .filter(|(id, _)| !id.is_empty())
                .map(|(id, (_, person))| (id, person))
                .collect(),
        ))
    }

    /// Whether it lists nobody.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The person with a visit's ID. A visit without one is listed by its number, as `#7`.
    pub fn find(&self, visit: &Visit) -> Option<&Person> {
        self.find_by(visit.patient.as_deref(), visit.number)
    }

    pub(super) fn find_by(&self, patient: Option<&str>, visit: u32) -> Option<&Person> {
        self.0
            .get(&patient.map_or_else(|| format!("#{visit}"), str::to_lowercase))
    }
}

/// Where each column is, and how many cells a row has.
type Columns = ([Option<usize>; 4], usize);

/// Reads a row as the header, if it is one.
fn columns(row: &csv::StringRecord) -> Option<Result<Columns, String>> {
    let plain = |cell: &str| {
        cell.chars()
            .filter(|letter| letter.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
    let cells: Vec<_> = row.iter().map(plain).collect();
    let found = HEADINGS.map(|(_, headings)| {
        (0..cells.len())
            .filter(|&index| headings.contains(&cells[index].as_str()))
            .collect::<Vec<_>>()
    });
    if found[0].is_empty() || found[1..].iter().all(Vec::is_empty) {
        return None;
    }
    Some(
        match found
            .iter()
            .zip(HEADINGS)
            .find(|(found, _)| found.len() > 1)
        {
            Some((found, (name, _))) => Err(format!(
                "columns {} and {} could both be the {name}: rename one",
                found[0] + 1,
                found[1] + 1
            )),
            None => Ok((found.map(|found| found.first().copied()), cells.len())),
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "id,name,phone,village\nA-1,\"One, Test\",0700,North\n#2,Two,,South\n";

    #[test]
    fn a_roster_reads_the_same_however_it_was_saved() {
        let clean = Roster::parse(CLEAN).unwrap();
        assert_eq!(clean.find_by(Some("a-1"), 9).unwrap().name, "One, Test");
        assert_eq!(clean.find_by(None, 2).unwrap().village, "South");
        assert_eq!(clean.find_by(Some("2"), 2), None);
        for saved in [
            "\u{feff}ID;Name;Phone;Village\r\nA-1;One, Test;0700;North\r\n;;;\r\n#2;Two;;South\r\n",
            "sep=\t\nCamp list\n\nAge\tVillage\tPatient ID\tFull name\tMobile no.\n61\tNorth\t a-1 \tOne, Test\t'0700\n\tSouth\t#2\tTwo",
            &format!("{CLEAN}#2,Two,,South,,\n,Total: 2,,\n"),
        ] {
            assert_eq!(Roster::parse(saved).unwrap(), clean, "{saved}");
        }
    }

    #[test]
    fn an_ambiguous_roster_is_refused_with_the_place() {
        for (saved, cause) in [
            ("A-1,One,0700,North", "no row has the heading ID"),
            ("id,mrn,name", "columns 1 and 2 could both be the ID"),
            (&format!("{CLEAN}a-1,Three,,"), "lines 2 and 4 give one ID"),
            (
                &format!("{CLEAN}B,Three, Test,0701,East"),
                "line 4 has more cells",
            ),
            (
                &format!("{CLEAN}B,\"Three,0701,East\nC,Four,,"),
                "line 4 has a quote",
            ),
        ] {
            let error = Roster::parse(saved).unwrap_err();
            assert!(error.starts_with(cause), "{error}");
        }
    }
}
