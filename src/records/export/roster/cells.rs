//! The optional columns that hold a patient's details. A fault in one never costs the person.

use fovea_common::word;
use fovea_screening::Eye;

use crate::{Acuity, BadDetail, Detail, Details};

/// A fault names no more lines than this, since a whole column may be wrong.
const LINES_NAMED: usize = 8;

/// A heading in lower case, without spaces or punctuation.
pub(super) fn plain(heading: &str) -> String {
    let letters = heading.chars().filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// The apostrophe is how a spreadsheet, and Fovea's own CSV, keeps a number as text.
pub(super) fn cell(row: &csv::StringRecord, column: usize) -> &str {
    row.get(column).unwrap_or_default().trim_start_matches('\'')
}

/// The detail that a [plain] heading names.
fn detail_under(heading: &str) -> Option<Detail> {
    match heading {
        "age" | "ageyears" | "ageyrs" | "agey" | "ageinyears" | "patientage" => Some(Detail::Age),
        "sex" | "gender" | "sexmf" | "gendermf" | "mf" => Some(Detail::Sex),
        "diabetes" | "diabetesyn" | "diabetic" | "hasdiabetes" | "knowndiabetic" | "dm" => {
            Some(Detail::Diabetes)
        }
        "consent" | "consentyn" | "consented" | "consentgiven" => Some(Detail::Consent),
        _ => eye_under(heading).map(Detail::acuity),
    }
}

/// An acuity's heading is a word for acuity and a word for an eye, in either order.
fn eye_under(heading: &str) -> Option<Eye> {
    let words = [
        "visualacuity",
        "acuity",
        "vision",
        "presenting",
        "logmar",
        "snellen",
        "decimal",
        "pva",
        "va",
    ];
    let side = (words.iter()).fold(heading.to_owned(), |rest, word| rest.replace(word, ""));
    let eye = match side.as_str() {
        "r" | "re" | "od" | "right" | "righteye" => Eye::Right,
        "l" | "le" | "os" | "left" | "lefteye" => Eye::Left,
        _ => return None,
    };
    (side != heading).then_some(eye)
}

/// Where the details are, and what has been found wrong in them.
pub(super) struct DetailColumns(Vec<Column>);

struct Column {
    detail: Detail,
    /// More than one is a fault.
    places: Vec<usize>,
    is_log_mar: bool,
    /// Whether it has a bare number that only logMAR has, though its heading does not say so.
    seems_log_mar: bool,
    bad_lines: Vec<u64>,
}

impl DetailColumns {
    /// Finds them among [plain] headings.
    pub(super) fn among(headings: &[String]) -> Self {
        let columns = Detail::ALL.into_iter().filter_map(|detail| {
            let places: Vec<_> = (0..headings.len())
                .filter(|&place| detail_under(&headings[place]) == Some(detail))
                .collect();
            Some(Column {
                detail,
                is_log_mar: headings[*places.first()?].contains("logmar"),
                places,
                seems_log_mar: false,
                bad_lines: Vec::new(),
            })
        });
        Self(columns.collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn read(&mut self, row: &csv::StringRecord, line: u64) -> Details {
        let mut details = Details::default();
        for column in &mut self.0 {
            let [place] = column.places[..] else { continue };
            let text = cell(row, place);
            let as_log_mar = format!("logMAR {text}");
            let can_be_log_mar = as_log_mar.parse::<Acuity>().is_ok();
            let text = if column.is_log_mar && can_be_log_mar {
                &as_log_mar
            } else {
                text
            };
            if details.set(column.detail, text).is_err() {
                column.bad_lines.push(line);
                column.seems_log_mar |= can_be_log_mar && column.eye().is_some();
            }
        }
        details
    }

    /// In logMAR, 1.0 is nearly blind. Taken as a decimal it would pass for normal sight.
    pub(super) fn drop_doubtful(&self, details: &mut Details) {
        if self.0.iter().any(|column| column.seems_log_mar) {
            details.acuity_right.take_if(|acuity| acuity.is_decimal());
            details.acuity_left.take_if(|acuity| acuity.is_decimal());
        }
    }

    pub(super) fn faults(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(Column::fault)
    }
}

impl Column {
    fn eye(&self) -> Option<Eye> {
        [Eye::Right, Eye::Left]
            .into_iter()
            .find(|&eye| Detail::acuity(eye) == self.detail)
    }

    fn fault(&self) -> Option<String> {
        let (name, bad) = (word(self.detail), BadDetail(self.detail));
        if let [one, other, ..] = self.places[..] {
            return Some(format!(
                "columns {} and {} could both be the {name}: rename one",
                one + 1,
                other + 1
            ));
        }
        let named = self.bad_lines.iter().take(LINES_NAMED);
        let lines = Vec::from_iter(named.map(u64::to_string)).join(", ");
        Some(match self.bad_lines.len() {
            0 => return None,
            _ if self.seems_log_mar => format!(
                "the {name} seems to be in logMAR, so bare numbers are left out: put logMAR in its heading"
            ),
            1 => format!("the {name} on line {lines} is {bad}"),
            2..=LINES_NAMED => format!("the {name} on lines {lines} is {bad}"),
            all => format!(
                "the {name} on lines {lines} and {} more is {bad}",
                all - LINES_NAMED
            ),
        })
    }
}
