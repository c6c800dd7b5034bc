//! The columns that say who a patient is and where to find them.

use serde::{Deserialize, Serialize};

use super::cells::{DetailColumns, cell, plain};
use crate::Details;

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
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    /// Their name.
    pub name: String,
    /// Their phone number.
    pub phone: String,
    /// Where they live.
    pub village: String,
    /// What else the roster says of them.
    #[serde(default, skip_serializing_if = "Details::is_empty")]
    pub details: Details,
}

/// A row's ID and person without their details, or what is wrong with it.
pub(super) fn person(
    row: &csv::StringRecord,
    (columns, width): Columns,
    separator: u8,
) -> Result<(String, Person), &'static str> {
    if row.iter().skip(width).any(|cell| !cell.is_empty()) {
        return Err(
            "has more cells than there are headings: put quotes around a cell that has the separator in it",
        );
    }
    let cells = columns.map(|column| column.map_or("", |column| cell(row, column)));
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
            details: Details::default(),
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
pub(super) type Columns = ([Option<usize>; HEADINGS.len()], usize);

/// Reads a row as the header, if it is one.
pub(super) fn columns(row: &csv::StringRecord) -> Option<Result<(Columns, DetailColumns), String>> {
    let cells: Vec<_> = row.iter().map(plain).collect();
    let found = HEADINGS.map(|(_, headings)| {
        (0..cells.len())
            .filter(|&index| headings.split(' ').any(|heading| heading == cells[index]))
            .collect::<Vec<_>>()
    });
    let details = DetailColumns::among(&cells);
    if found[0].is_empty() || found[1..].iter().all(Vec::is_empty) && details.is_empty() {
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
            None => Ok((
                (found.map(|found| found.first().copied()), cells.len()),
                details,
            )),
        },
    )
}
