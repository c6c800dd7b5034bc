//! Excel and OpenDocument workbooks, read as CSV.

use std::collections::BTreeMap;
use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use calamine::{Data, Reader, Sheets, XlsxError};

/// In the rows that are used, up to the last column that is.
const MOST_CELLS: usize = 20_000_000;

/// The texts of each row that has any, by column.
type Rows = BTreeMap<u32, Vec<(u32, String)>>;

/// Each sheet as CSV. Dates are given as `2027-01-31`, and in `.xlsx` a number keeps the leading
/// zeros that it is shown with.
pub fn sheets(bytes: &[u8]) -> Result<Vec<String>> {
    let workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes));
    let mut workbook = workbook.context("the workbook is damaged or cut short")?;
    // A sheet that is passed over could leave the rows to be taken from a draft.
    let names = workbook.sheet_names().into_iter();
    let sheet = |name: String| {
        let text = rows_of(&mut workbook, &name).and_then(|rows| as_csv(&rows));
        text.with_context(|| format!("sheet {name:?}"))
    };
    names.map(sheet).collect()
}

fn rows_of(workbook: &mut Sheets<Cursor<&[u8]>>, name: &str) -> Result<Rows> {
    let (mut rows, mut count) = (Rows::new(), 0);
    let mut add = |(row, column): (u32, u32), text: String| {
        if !text.is_empty() {
            count += 1;
            rows.entry(row).or_default().push((column, text));
        }
        ensure!(count <= MOST_CELLS, "it has over {MOST_CELLS} cells");
        Ok(())
    };
    // A whole range would take memory for every cell up to a stray one.
    if let Sheets::Xlsx(workbook) = workbook {
        let mut cells = match workbook.worksheet_cells_reader(name) {
            Err(XlsxError::NotAWorksheet(_)) => return Ok(Rows::new()),
            cells => cells?,
        };
        while let Some((cell, style)) = cells.next_cell_with_style_id()? {
            let format = (cells.styles().get(style)).and_then(|style| style.number_format.as_ref());
            let format = format.map_or("", |format| &format.format_code);
            add(
                cell.get_position(),
                text(&cell.get_value().clone().into(), format),
            )?;
        }
    } else {
        let range = workbook.worksheet_range(name)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, cell) in range.used_cells() {
            add((top + row as u32, left + column as u32), text(cell, ""))?;
        }
    }
    Ok(rows)
}

fn text(cell: &Data, format: &str) -> String {
    match cell {
        Data::DateTime(time) => {
            let (year, month, day, ..) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}")
        }
        Data::Float(_) | Data::Int(_) if format.bytes().all(|mark| mark == b'0') => {
            format!("{:0>1$}", cell.to_string(), format.len().min(32))
        }
        cell => cell.to_string(),
    }
}

fn as_csv(rows: &Rows) -> Result<String> {
    let places =
        (rows.iter()).flat_map(|(row, cells)| cells.iter().map(move |cell| (cell.0, *row)));
    let (Some((column, row)), Some((&top, _))) = (places.max(), rows.first_key_value()) else {
        return Ok(String::new());
    };
    let (width, bottom) = (
        column as usize + 1,
        rows.keys().next_back().map_or(top, |row| *row),
    );
    ensure!(
        width * rows.len() <= MOST_CELLS && bottom < 1 << 20,
        "it is too large: delete any stray cells, as in column {width} of row {}",
        row + 1
    );
    // Every row keeps its line, so that a fault can be found by its number.
    let mut csv = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(vec![b'\n'; top as usize]);
    for row in top..=bottom {
        let cells = rows.get(&row).map_or(&[][..], |cells| cells);
        let mut record = vec![""; if cells.is_empty() { 1 } else { width }];
        (cells.iter()).for_each(|(column, text)| record[*column as usize] = text);
        csv.write_record(record)?;
    }
    Ok(String::from_utf8(csv.into_inner()?)?)
}
