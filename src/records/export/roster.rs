//! The programme's list of patients, as a spreadsheet saved it.

use std::collections::HashMap;
use std::path::Path;

use fovea_common::spreadsheet::{self, Table};
use serde::Serialize;

use crate::{Code, Visit};

/// The headings of each column, in lower case and without spaces or punctuation.
const HEADINGS: [(&str, &str); 8] = [
    ("ID", "id patientid patient patientno patientnumber mrn"),
    ("name", "name patientname fullname"),
    (
        "first name",
        "first firstname firstnames given givenname givennames forename forenames",
    ),
    ("middle name", "middle middlename middlenames"),
    ("last name", "last lastname family familyname surname"),
    (
        "phone",
        "phone phoneno phonenumber mobile mobileno mobilenumber telephone tel",
    ),
    // A roster may have this beside the patient's own phone, which then comes first.
    ("contact number", "contactno contactnumber contactphone"),
    ("village", "village villagename town"),
];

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
#[derive(Debug, Default, PartialEq)]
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

    fn parse(text: &str) -> Result<Self, String> {
        let Table {
            header,
            separator,
            rows,
        } = Table::find(text, columns)
            .ok_or("no row has the heading ID with name, phone or village")?;
        let columns = header?;
        let mut roster = Self::default();
        let mut listed: HashMap<_, (u64, Option<Person>)> = HashMap::new();
        for row in rows {
            let row = row.map_err(|error| error.to_string())?;
            let line = row.position().map_or(0, csv::Position::line);
            let (id, person) = match person(&row, columns, separator) {
                Ok((id, _)) if id.is_empty() => continue,
                Ok(entry) => entry,
                Err(fault) => {
                    roster.faults.push(format!("line {line} {fault}"));
                    continue;
                }
            };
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
            let (first, known) = listed.entry(key).or_insert((line, Some(person.clone())));
            if known.take_if(|known| *known != person).is_some() {
                roster.faults.push(format!(
                    "lines {first} and {line} give one ID to different people"
                ));
            }
            if known.is_some() {
                roster.people.insert(id.to_lowercase(), person.clone());
                roster
                    .by_code
                    .extend(code.and_then(Result::ok).map(|code| (code, person)));
            } else {
                roster.people.remove(&id.to_lowercase());
                code.into_iter()
                    .flatten()
                    .for_each(|code| _ = roster.by_code.remove(&code));
            }
        }
        Ok(roster)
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

fn text_of(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let refusal = |kind| format!("it is {kind}: save it as \"CSV UTF-8\"");
    if spreadsheet::is_workbook(&bytes) {
        return Err(refusal("a workbook"));
    }
    spreadsheet::text(bytes).ok_or_else(|| refusal("not UTF-8 text"))
}

/// A row's ID and person, or what is wrong with it.
fn person(
    row: &csv::StringRecord,
    (columns, width): Columns,
    separator: u8,
) -> Result<(String, Person), &'static str> {
    if row.iter().skip(width).any(|cell| !cell.is_empty()) {
        return Err(
            "has more cells than there are headings: put quotes around a cell that has the separator in it",
        );
    }
    // The apostrophe is how a spreadsheet, and Fovea's own CSV, keeps a number as text.
    let cell = |column: Option<usize>| {
        column
            .and_then(|column| row.get(column))
            .unwrap_or_default()
            .trim_start_matches('\'')
    };
    let cells = columns.map(cell);
    let [id, name, first, middle, last, phone, contact, village] = cells;
    let swallows_a_row = |cell: &str| {
        cell.lines()
            .skip(1)
            .any(|line| line.contains(char::from(separator)))
    };
    if id.contains('\n') || cells.into_iter().any(swallows_a_row) {
        return Err("has a quote that is not closed");
    }
    Ok((
        id.into(),
        Person {
            name: full_name(name, [first, middle, last]),
            phone: if phone.is_empty() { contact } else { phone }.into(),
            village: village.into(),
        },
    ))
}

/// Beside a surname, the column `name` may hold either the whole name or only the first.
fn full_name(name: &str, [first, middle, last]: [&str; 3]) -> String {
    let is_first = first.is_empty() && !name.to_lowercase().contains(&last.to_lowercase());
    let parts = match name {
        "" => [first, middle, last],
        _ if is_first => [name, middle, last],
        _ => return name.into(),
    };
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" ")
}

/// Where each column is, and how many cells a row has.
type Columns = ([Option<usize>; HEADINGS.len()], usize);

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
            .filter(|&index| headings.split(' ').any(|heading| heading == cells[index]))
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
        let find = |id, number| clean.find_by(id, Visit::default().code(), number);
        assert_eq!(find(Some("a-1"), None).unwrap().name, "One, Test");
        assert_eq!(find(None, Some(2)).unwrap().village, "South");
        assert_eq!((find(Some("2"), Some(2)), find(None, None)), (None, None));
        for saved in [
            "\u{feff}ID;Name;Phone;Village\r\nA-1;One, Test;0700;North\r\n;;;\r\n#2;Two;;South\r\n",
            "sep=\t\nCamp list\n\nAge\tVillage\tPatient ID\tFull name\tMobile no.\n61\tNorth\t a-1 \tOne, Test\t'0700\n\tSouth\t#2\tTwo",
            &format!("{CLEAN}#2,Two,,South,,\n,Total: 2,,\n"),
        ] {
            assert_eq!(Roster::parse(saved).unwrap(), clean, "{saved}");
        }
    }

    fn opened(bytes: &[u8]) -> Roster {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Roster::open(file.path())
    }

    #[test]
    fn unicode_text_is_read_in_either_byte_order() {
        let text = "\u{feff}ID\tName\tPhone\tVillage\r\nA-1\tTést एक\t0700\tNorth\r\n";
        let expected = opened(text.as_bytes());
        assert_eq!(expected.people["a-1"].name, "Tést एक");
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes = Vec::from_iter(text.encode_utf16().flat_map(order));
            assert_eq!(opened(&bytes), expected);
        }
    }

    #[test]
    fn a_file_of_another_kind_says_how_to_save_it() {
        let unmarked = Vec::from_iter(CLEAN.encode_utf16().flat_map(u16::to_le_bytes));
        for (bytes, kind) in [
            (&b"PK\x03\x04\x14\x00"[..], "a workbook"),
            (b"\xD0\xCF\x11\xE0\xA1\xB1", "a workbook"),
            (b"id,name\nA-1,T\xE9st\n", "not UTF-8 text"),
            (&unmarked, "not UTF-8 text"),
        ] {
            let fault = opened(bytes).faults.concat();
            assert!(
                fault.ends_with(&format!("it is {kind}: save it as \"CSV UTF-8\"")),
                "{fault}"
            );
        }
    }

    #[test]
    fn a_name_in_several_columns_is_joined() {
        let expected = Roster::parse("id,name,phone\nA,Test One,0700").unwrap();
        for saved in [
            "ID,First Name,Last Name,Contact No\nA,Test,One,0700",
            "Family name,Given name,ID,Phone,Contact number\nOne,Test,A,0700,0800",
            "ID,Surname,Name,Phone\nA,One,Test,0700",
            "ID,Surname,Full name,Phone\nA,ONE,Test One,0700",
            "ID,Name,First,Last,Phone\nA,Test One,T,O,0700",
            "ID,Forename,Middle name,Surname,Phone\nA,Test,One,,0700",
        ] {
            assert_eq!(Roster::parse(saved).unwrap(), expected, "{saved}");
        }
    }

    #[test]
    fn what_is_ambiguous_is_left_out_and_its_place_named() {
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
            let error = Roster::parse(saved).map_or_else(
                |error| error,
                |roster| {
                    assert!(
                        roster
                            .people
                            .values()
                            .all(|person| !person.name.contains("Three"))
                    );
                    assert_eq!(roster.people.contains_key("a-1"), !saved.contains("a-1"));
                    roster.faults.concat()
                },
            );
            assert!(error.starts_with(cause), "{error}");
        }
    }
}
