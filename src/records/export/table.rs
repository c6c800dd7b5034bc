//! CSV that is safe in a spreadsheet: a row for each visit, each photograph without one, and each picture not used.

use std::io::{self, Write};

use fovea_common::word;

use super::summary::NAMES;
use super::{Export, Person, Result};
use crate::{CaptureRecord, Setup, SkipRecord, Stamp};

/// Without it, Excel reads UTF-8 as the computer's old code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";
/// The full-width forms start formulas too in some locales.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub(super) fn write(export: &Export, out: &mut dyn Write) -> Result {
    out.write_all(BYTE_ORDER_MARK.as_bytes())?;
    let mut table = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(out);
    let mut row =
        |id: &str, summary: [String; NAMES.len()], person: [&str; 3], code: &str| -> Result {
            let cells = summary
                .iter()
                .map(String::as_str)
                .chain(person)
                .chain([code])
                .map(as_text);
            table
                .write_record([id.to_owned()].into_iter().chain(cells))
                .map_err(|error| match error.into_kind() {
                    csv::ErrorKind::Io(error) => error.into(),
                    other => io::Error::other(format!("{other:?}")).into(),
                })
        };
    row(
        "id",
        NAMES.map(String::from),
        ["name", "phone", "village"],
        "code",
    )?;
    export.store.each_visit(export.days, |record| {
        let person = export.roster.find(&record.visit).map(
            |Person {
                 name,
                 phone,
                 village,
                 ..
             }| [name, phone, village].map(String::as_str),
        );
        row(
            &record.id,
            record.summary(),
            person.unwrap_or_default(),
            &record.visit.code().to_string(),
        )
    })?;
    export.store.each_capture(export.days, true, |capture| {
        row(
            &capture.id,
            NAMES.map(|name| unassigned(&capture, name)),
            [""; 3],
            "",
        )
    })?;
    for skip in export.store.skips(export.days)? {
        row(
            &skip.id,
            NAMES.map(|name| skipped(&skip, name)),
            [""; 3],
            "",
        )?;
    }
    Ok(table.flush()?)
}

fn provenance(day: u32, stamp: &Stamp, setup: &Setup, column: &str) -> String {
    match column {
        "station" => setup.station.clone(),
        "camp" => setup.camp.clone(),
        "day" => day.to_string(),
        "time" => stamp.time.clone(),
        "clock_set" => stamp.clock_set.to_string(),
        "model" => setup.model.clone(),
        _ => String::new(),
    }
}

fn skipped(skip: &SkipRecord, column: &str) -> String {
    match column {
        "result" => "skipped".into(),
        "reason" => skip.reason.clone(),
        _ => provenance(skip.day, &skip.stamp, &skip.setup, column),
    }
}

fn unassigned(capture: &CaptureRecord, column: &str) -> String {
    match column {
        "result" => "unassigned".into(),
        "urgency" => word(capture.photo.answer.urgency),
        "right" | "left" if word(capture.photo.eye) == column => {
            word(capture.photo.answer.decision)
        }
        "reason" => format!("photograph {}: {}", capture.photo.number, capture.reason),
        "photographs" => "1".into(),
        _ => provenance(capture.day, &capture.stamp, &capture.setup, column),
    }
}

/// Puts an apostrophe before what a spreadsheet would run as a formula or turn into another number.
fn as_text(cell: &str) -> String {
    // Excel drops leading zeros, reads 12E3 as 12000, and shows twelve digits as 1.2E+11.
    let is_altered = cell
        .parse::<f64>()
        .is_ok_and(|number| number.is_finite() && (number.to_string() != cell || cell.len() > 11));
    let mut text = String::from(if is_altered && !cell.starts_with(FORMULA_STARTS) {
        "'"
    } else {
        ""
    });
    // Where the list separator is not a comma, each of these starts a new cell.
    for piece in cell.split_inclusive([';', '\t', '\r', '\n']) {
        if piece
            .trim_start_matches([' ', '"'])
            .starts_with(FORMULA_STARTS)
        {
            text.push('\'');
        }
        text += piece;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        for (cell, written) in [
            ("=HYPERLINK(\"x\")", "'=HYPERLINK(\"x\")"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("a;=1+1", "a;'=1+1"),
            ("+254700000001", "'+254700000001"),
            ("007", "'007"),
            ("12E3", "'12E3"),
            ("123456789012", "'123456789012"),
            ("42", "42"),
            ("Nan", "Nan"),
            ("CAMP-0042", "CAMP-0042"),
        ] {
            assert_eq!(as_text(cell), written);
        }
    }
}
