//! Fovea's own label table.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use fovea_screening::Eye;
use fovea_screening::model::Signal;
use fovea_screening::triage::Finding;

use super::diagnosis::{Classes, class_name, grade_labels};
use super::files::{Files, split_called};
use super::sheet::{FILE_HEADINGS, Row, Sheet, whole};
use super::{Grade, Photograph, Split, Visit, interned, visit};

const PATIENT: [&str; 2] = ["patient", "patient_id"];
/// Headings of a column that names each photograph's one class.
const CLASS: [&str; 3] = ["class", "label", "diagnosis"];
const DETAILS: [&str; 7] = [
    "source", "split", "eye", "quality", "age", "sex", "dr_grade",
];
/// Columns that must hold 0, 1 or nothing, besides one for each finding.
const OTHER_FLAGS: [&str; 3] = ["cupping", "haze", "normal"];

pub(super) fn read(sheet: &Sheet, files: &Files) -> Result<Vec<Photograph>> {
    read_split(sheet, files, Split::Unsplit)
}

/// A photograph for each row, which is in `whole_split` unless a column gives its own.
pub(super) fn read_split(
    sheet: &Sheet,
    files: &Files,
    whole_split: Split,
) -> Result<Vec<Photograph>> {
    let first = |names: &[&'static str]| names.iter().copied().find(|name| sheet.has(name));
    let (file, patient) = (
        first(&FILE_HEADINGS).unwrap_or(FILE_HEADINGS[0]),
        first(&PATIENT),
    );
    let class = first(&CLASS);
    let flags = flag_columns(sheet, &[Some(file), patient, class]);
    let named = |row| class.and_then(|column| Row::text(row, column));
    let classes = Classes::new(sheet.rows.iter().filter_map(named));

    let mut photographs = sheet.each(|row| {
        let split = match row.parse("split", "train, val, test or external", split_called)? {
            None if !sheet.has("split") => whole_split,
            split => split.context("it has no split")?,
        };
        let path = files.find(&sheet.path, row.required(file)?, split)?;
        let mut photograph = Photograph {
            split,
            quality: row.parse("quality", "good, usable or reject", |cell| {
                Grade::from_str(cell, true).ok()
            })?,
            age: row.age("age")?,
            sex: row.sex("sex"),
            ..Photograph::found(files, path)
        };
        if sheet.has("source") {
            photograph.source = row.required("source")?.to_lowercase();
        }
        if let Some(column) = patient {
            photograph.patient = row.id(column)?.into();
        }

        let labels = &mut photograph.labels;
        if let Some(name) = class.and_then(|column| row.text(column)) {
            labels.extend(classes.labels(name));
        }
        if let Some(grade) = row.parse("dr_grade", "0 to 4", |cell| whole(cell, 4))? {
            // A label's own column overrules the grade, even with an empty cell.
            let has_no_column = |(name, _): &(&str, _)| flags.iter().all(|flag| flag.1 != *name);
            labels.extend(grade_labels(grade).into_iter().filter(has_no_column));
        }
        let eye = row.parse("eye", "left or right", Eye::from_word)?;
        labels.extend(eye.map(|eye| (Signal::RightEye.name(), eye == Eye::Right)));
        let quality = photograph.quality;
        labels.extend(quality.map(|grade| (Signal::Unclear.name(), grade == Grade::Reject)));
        for &(column, name) in &flags {
            labels.extend(row.flag(column)?.map(|flag| (name, flag)));
        }
        Ok(photograph)
    })?;
    if visit::is_sampled(sheet) {
        visit::read(sheet, &mut photographs)?;
    }
    Ok(photographs)
}

/// Each column of flags, with the class that it labels. Fovea's own must hold flags, and any
/// other counts if it does.
fn flag_columns<'a>(sheet: &'a Sheet, taken: &[Option<&str>]) -> Vec<(&'a str, &'static str)> {
    let is_free = |column: &&str| {
        let is_of_visit = visit::is_sampled(sheet) && visit::COLUMNS.contains(column);
        !column.is_empty()
            && !is_of_visit
            && !DETAILS.contains(column)
            && !taken.contains(&Some(column))
    };
    let as_flags = |column: &'a str| {
        let name = interned(&class_name(column));
        let is_ours =
            OTHER_FLAGS.contains(&name) || Finding::ALL.map(Finding::name).contains(&name);
        (is_ours || sheet.holds_flags(column)).then_some((column, name))
    };
    let columns = sheet.columns.iter().map(String::as_str);
    columns.filter(is_free).filter_map(as_flags).collect()
}

/// A table that gives these photographs back when it is kept in `folder`.
pub fn write(photographs: &[Photograph], folder: &Path) -> Result<Vec<u8>> {
    let classes: BTreeSet<_> = photographs
        .iter()
        .flat_map(|row| row.labels.keys().copied())
        .collect();
    let folder = std::path::absolute(folder.join("."))?;
    let mut table = csv::Writer::from_writer(Vec::new());
    let details = [
        "file", "source", "split", "patient", "quality", "age", "sex",
    ];
    let is_sampled = photographs.iter().any(|row| row.visit.is_some());
    let of_visit: &[_] = if is_sampled { &visit::COLUMNS } else { &[] };
    table.write_record(details.iter().chain(of_visit).chain(&classes))?;
    for row in photographs {
        let path = std::path::absolute(&row.path)?;
        let path = Path::new(".").join(path.strip_prefix(&folder).unwrap_or(&path));
        let details = [
            path.to_str().map(String::from),
            Some(as_text(&row.source)),
            Some(row.split.to_string()),
            Some(as_text(&row.patient)),
            row.quality.map(|grade| format!("{grade:?}").to_lowercase()),
            row.age.map(|age| age.to_string()),
            row.sex.as_deref().map(as_text),
        ];
        let flag = |class: &&str| row.label(class).map(|flag| u8::from(flag).to_string());
        let visit = row.visit.as_ref().map(Visit::cells).unwrap_or_default();
        let visit = visit[..of_visit.len()]
            .iter()
            .map(|cell| Some(as_text(cell)));
        let cells = details
            .into_iter()
            .chain(visit)
            .chain(classes.iter().map(flag));
        table.write_record(cells.map(Option::unwrap_or_default))?;
    }
    Ok(table.into_inner()?)
}

/// Keeps a spreadsheet from running a name as a formula.
fn as_text(cell: &str) -> String {
    let quote = if cell.starts_with(['=', '+', '-', '@']) {
        "'"
    } else {
        ""
    };
    format!("{quote}{cell}")
}
