//! CSV that is safe in a spreadsheet: a row for each visit, each photograph without one, and each picture not used.

use std::io::{self, Write};

use fovea_common::spreadsheet::{BYTE_ORDER_MARK, as_text};
use fovea_common::word;
use fovea_screening::Eye;
use fovea_screening::triage::{Finding, Findings};

use super::summary::NAMES;
use super::{CombinedExport, Result};
use crate::{CaptureRecord, Detail, Details, Setup, SkipRecord, Stamp, VisitRecord};

const EYES: [Eye; 2] = [Eye::Right, Eye::Left];

pub(super) fn write(export: &CombinedExport, out: &mut dyn Write) -> Result {
    out.write_all(BYTE_ORDER_MARK.as_bytes())?;
    let mut table = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(out);
    let findings = (EYES.into_iter().filter(|_| export.has_findings))
        .flat_map(|eye| Finding::ALL.map(|finding| format!("{}_{}", word(eye), finding.name())));
    let headings = NAMES
        .into_iter()
        .chain(["name", "phone", "village", "code"]);
    let headings = Vec::from_iter(
        headings
            .map(String::from)
            .chain(findings)
            .chain(Detail::ALL.map(word)),
    );
    let width = headings.len();
    let mut row = |id: &str, mut cells: Vec<String>| -> Result {
        cells.resize(width, String::new());
        let cells = cells.iter().map(|cell| as_text(cell));
        table
            .write_record([id.to_owned()].into_iter().chain(cells))
            .map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => error.into(),
                other => io::Error::other(format!("{other:?}")).into(),
            })
    };
    row("id", headings)?;
    export.records.each_visit(export.days, |_, record| {
        let person = export
            .roster
            .find(&record.visit)
            .cloned()
            .unwrap_or_default();
        let mut cells = Vec::from(record.summary());
        cells.extend([person.name, person.phone, person.village]);
        cells.push(record.visit.code().to_string());
        for eye in EYES.into_iter().filter(|_| export.has_findings) {
            cells.extend(findings_of(&record, eye)?);
        }
        let details = record.visit.details_or(&person.details);
        cells.extend(Detail::ALL.map(|detail| detail_cell(&details, detail)));
        row(&record.id, cells)
    })?;
    export
        .records
        .each_capture(export.days, true, |_, capture| {
            row(
                &capture.id,
                NAMES.map(|name| unassigned(&capture, name)).into(),
            )
        })?;
    for skip in export.records.skips(export.days)? {
        row(&skip.id, NAMES.map(|name| skipped(&skip, name)).into())?;
    }
    Ok(table.flush()?)
}

fn detail_cell(details: &Details, detail: Detail) -> String {
    let text = details.get(detail).unwrap_or_default();
    // A spreadsheet would take 6/18 for a day in June.
    if text.contains('/') {
        format!("'{text}")
    } else {
        text
    }
}

/// Whether any photograph that was read shows each finding; nothing where none was looked for.
fn findings_of(record: &VisitRecord, eye: Eye) -> Result<[String; Finding::ALL.len()]> {
    #[derive(serde::Deserialize)]
    struct Scored {
        findings: Option<Findings>,
    }
    let mut found = [None; Finding::ALL.len()];
    for capture in &record.captures {
        if capture.photo.eye == Some(eye) && record.visit.is_read(&capture.photo) {
            let scores = serde_json::from_str::<Scored>(&capture.result)?.findings;
            for (found, finding) in found.iter_mut().zip(Finding::ALL) {
                let score = scores.as_ref().and_then(|scores| *scores.get(&finding)?);
                *found = (*found).max(score.map(|score| score.positive));
            }
        }
    }
    Ok(found.map(|found| found.map(|found| found.to_string()).unwrap_or_default()))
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
