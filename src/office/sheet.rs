//! Spreadsheets that people fill in and send back.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fovea_common::files::write_durably;
use fovea_common::spreadsheet::{self, BYTE_ORDER_MARK, Table, as_text};
use fovea_screening::capture::read_file;
use rust_xlsxwriter::{DataValidation, DataValidationErrorStyle, Format, FormatAlign, Workbook};

use crate::office::Office;

/// The last column of every sheet, which says what its row is about.
pub const KEY: &str = "Key (do not change)";
const MOST_FAULTS_SHOWN: usize = 20;

/// What goes in a column.
#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Given,
    Date,
    /// Any text, with these to choose from.
    Text(&'static [&'static str]),
}

/// A column's heading, width and kind.
pub type Column = (&'static str, u16, Input);

/// Writes a sheet at `out`, or else under a new name in the current folder. It replaces no file,
/// since an earlier sheet may hold work that has not been read back.
pub fn write(
    office: &Office,
    (out, name): (Option<PathBuf>, &str),
    help: &str,
    columns: &[Column],
    rows: &[Vec<String>],
) -> Result<PathBuf> {
    let folder = out.clone().filter(|out| out.is_dir());
    let path = out.filter(|out| !out.is_dir()).unwrap_or_else(|| {
        let turns = (2..).map(|turn| format!("-{turn}"));
        let names = [String::new()].into_iter().chain(turns);
        let folder = folder.unwrap_or_default();
        let mut paths =
            names.map(|turn| folder.join(format!("{name}-{}{turn}.xlsx", office.today)));
        paths.find(|path| !path.exists()).unwrap_or_default()
    });
    office.check_output_of_names(&path)?;
    ensure!(
        !path.exists(),
        "{} exists, and may hold entries: import it, and give the new sheet another name",
        path.display()
    );
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let bytes = match ending.to_str() {
        Some("xlsx") => workbook(name, help, columns, rows)?,
        Some("csv") => {
            let mut table = csv::Writer::from_writer(Vec::from(BYTE_ORDER_MARK));
            table.write_record(columns.iter().map(|column| column.0))?;
            (rows.iter())
                .try_for_each(|row| table.write_record(row.iter().map(|cell| as_text(cell))))?;
            table.into_inner()?
        }
        _ => bail!("{} must end in .xlsx or .csv", path.display()),
    };
    write_durably(&path, |file| file.write_all(&bytes))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

fn workbook(name: &str, help: &str, columns: &[Column], rows: &[Vec<String>]) -> Result<Vec<u8>> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name(name)?;
    sheet.write_string(0, 0, help)?;
    let last = rows.len() as u32 + 1;
    for (at, &(heading, width, input)) in (0..).zip(columns) {
        let cell = Format::new()
            .set_align(FormatAlign::Top)
            .set_num_format("@");
        let format = match input {
            Input::Given if heading == KEY => cell.set_font_color(0x888888),
            Input::Given => cell.set_text_wrap(),
            Input::Date => cell
                .set_background_color(0xFFF8D6)
                .set_num_format("yyyy-mm-dd"),
            Input::Text(_) => cell.set_background_color(0xFFF8D6).set_text_wrap(),
        };
        sheet.write_string_with_format(1, at, heading, &format.clone().set_bold())?;
        sheet.set_column_width(at, width)?;
        for (line, row) in (2..).zip(rows) {
            sheet.write_string_with_format(line, at, &row[usize::from(at)], &format)?;
        }
        if let (Input::Text(choices @ [_, ..]), 2..) = (input, last) {
            let list = DataValidation::new().allow_list_strings(choices)?;
            let list = list.set_error_style(DataValidationErrorStyle::Information);
            sheet.add_data_validation(2, at, last, at, &list.show_error_message(false))?;
        }
    }
    // LibreOffice does not make a row taller for its wrapped text.
    for (line, row) in (2..).zip(rows) {
        let cells = row.iter().zip(columns).filter(|cell| cell.1.0 != KEY);
        let lines = cells.map(|(cell, column)| cell.chars().count().div_ceil(column.1.into()));
        sheet.set_row_height(line, 15 * lines.max().unwrap_or(1).clamp(1, 10) as u16)?;
    }
    sheet.autofilter(1, 0, last, columns.len() as u16 - 1)?;
    sheet
        .set_freeze_panes(2, 2)?
        .set_landscape()
        .set_print_fit_to_pages(1, 0);
    Ok(workbook.save_to_buffer()?)
}

/// A file's text, or each of a workbook's sheets as CSV.
pub fn texts(path: &Path) -> Result<Vec<String>> {
    let bytes = read_file(path)?;
    match spreadsheet::is_workbook(&bytes) {
        true => Ok(fovea_common::workbook::sheets(&bytes)?),
        false => Ok(vec![spreadsheet::text(bytes).context(
            "it is neither a workbook nor UTF-8 text: save it as .xlsx, .ods or \"CSV UTF-8\"",
        )?]),
    }
}

/// A row that was read back: where it is, and its cells under the headings that were asked for.
pub struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

/// The rows of every table that has the first of these headings and [`KEY`], if any has.
/// The key comes after the other cells.
pub fn read(texts: &[String], headings: &[&str]) -> Result<Option<Vec<Row>>> {
    let plain = |cell: &str| String::from_iter(cell.to_lowercase().matches(char::is_alphanumeric));
    let headings = Vec::from_iter(headings.iter().chain([&KEY]));
    let read_header = |row: &csv::StringRecord| {
        let places = |heading: &&&str| {
            Vec::from_iter((0..row.len()).filter(|&at| plain(&row[at]) == plain(heading)))
        };
        let places = Vec::from_iter(headings.iter().map(places));
        (!places[0].is_empty() && places.iter().flatten().count() > 1).then_some(places)
    };
    let mut all = None;
    for table in texts
        .iter()
        .filter_map(|text| Table::find(text, read_header))
    {
        for (heading, places) in headings.iter().zip(&table.header) {
            ensure!(
                places.len() == 1,
                "it must have one column named \"{heading}\""
            );
        }
        let rows: &mut Vec<_> = all.get_or_insert_default();
        for row in table.rows {
            let row = row?;
            // The apostrophe is how CSV keeps text from being a formula.
            let cell = |at: &Vec<usize>| {
                row.get(at[0])
                    .unwrap_or_default()
                    .trim_start_matches('\'')
                    .to_owned()
            };
            let cells = Vec::from_iter(table.header.iter().map(cell));
            let line = row.position().map_or(0, |position| position.record() + 1);
            rows.extend(
                cells
                    .iter()
                    .any(|cell| !cell.is_empty())
                    .then_some(Row { line, cells }),
            );
        }
    }
    Ok(all)
}

/// Reads every row, or fails with the faults of all that cannot be read.
pub fn each<T>(rows: &[Row], mut read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
    let (mut all, mut faults) = (Vec::new(), Vec::new());
    for row in rows {
        match read(row) {
            Ok(value) => all.push(value),
            Err(fault) => faults.push(format!("\n  row {}: {fault:#}", row.line)),
        }
    }
    let shown = faults[..faults.len().min(MOST_FAULTS_SHOWN)].concat();
    ensure!(
        faults.is_empty(),
        "nothing was taken. Rows to correct: {}{shown}",
        faults.len()
    );
    Ok(all)
}

pub fn yes_or_no(cell: &str) -> Option<bool> {
    match &*cell.to_lowercase() {
        "yes" | "y" | "true" | "1" | "✓" | "✔" => Some(true),
        "no" | "n" | "false" | "0" => Some(false),
        _ => None,
    }
}
