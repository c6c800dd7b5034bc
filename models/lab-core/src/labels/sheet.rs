//! A label table's rows, from CSV or a spreadsheet's own file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fovea_common::spreadsheet::{Table, is_workbook};
use fovea_common::workbook::sheets;
use fovea_screening::capture::read_file;

use super::slug;

pub(super) const ODIR_HEADINGS: [&str; 5] = [
    "id",
    "left_fundus",
    "right_fundus",
    "left_diagnostic_keywords",
    "right_diagnostic_keywords",
];
pub(super) const RFMID_HEADINGS: [&str; 5] = ["id", "dr", "armd", "mh", "odc"];
/// Headings of the column that names the photograph, the likeliest first.
pub(super) const FILE_HEADINGS: [&str; 8] = [
    "file",
    "filename",
    "file_name",
    "path",
    "image",
    "image_name",
    "image_id",
    "id_code",
];

/// What people and their tools write for a value that is not known.
const UNKNOWN: [&str; 7] = ["", "na", "n/a", "#n/a", "nan", "null", "?"];

/// Whose columns a table has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    /// A row for each photograph: Fovea's own table, or a public one of retinopathy grades.
    Own,
    Odir,
    Rfmid,
}

#[derive(Clone)]
pub(super) struct Sheet {
    pub path: PathBuf,
    pub layout: Layout,
    /// The headings, as slugs.
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

/// The cells that hold a value, by column.
#[derive(Clone)]
pub(super) struct Row {
    line: u64,
    cells: HashMap<String, String>,
}

impl Sheet {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            for text in texts(path)? {
                if let Some(table) = Table::find(&text, read_header) {
                    return Self::new(path, table);
                }
            }
            bail!("no row has the heading `file` beside others, or a public data set's headings")
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }

    fn new(path: &Path, table: Table<(Layout, Vec<String>)>) -> Result<Self> {
        let (layout, columns) = table.header;
        let is_repeated = |name: &&String| {
            !name.is_empty() && columns.iter().filter(|other| other == name).count() > 1
        };
        if let Some(name) = columns.iter().find(is_repeated) {
            bail!("two columns are named {name}");
        }
        let mut rows = Vec::new();
        for record in table.rows {
            let record = record?;
            let line = record.position().map_or(0, csv::Position::line);
            ensure!(
                record.iter().skip(columns.len()).all(str::is_empty),
                "line {line} has more cells than there are headings"
            );
            let cells = columns.iter().zip(&record).filter(|(column, cell)| {
                !column.is_empty() && !UNKNOWN.contains(&&*cell.to_lowercase())
            });
            let cells: HashMap<_, _> = cells
                .map(|(column, cell)| (column.clone(), cell.into()))
                .collect();
            if !cells.is_empty() {
                rows.push(Row { line, cells });
            }
        }
        Ok(Self {
            path: path.into(),
            layout,
            columns,
            rows,
        })
    }

    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|name| name == column)
    }

    /// The same rows without these columns.
    pub fn without(&self, columns: &[&str]) -> Self {
        let mut rest = self.clone();
        let is_kept = |name: &String| !columns.contains(&name.as_str());
        rest.columns.retain(is_kept);
        for row in &mut rest.rows {
            row.cells.retain(|name, _| is_kept(name));
        }
        rest
    }

    /// Whether a column holds only flags. If not, the user is told that it is passed over.
    pub fn holds_flags(&self, column: &str) -> bool {
        let flags = self.each(|row| row.flag(column));
        flags
            .inspect_err(|error| log::warn!("passed over the column {column}: {error:#}"))
            .is_ok()
    }

    /// Reads each row, naming the line of any that is unsound.
    pub fn each<T>(&self, mut read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        let read = |row| read(row).with_context(|| format!("line {}", row.line));
        self.rows.iter().map(read).collect()
    }
}

impl Row {
    pub fn text(&self, column: &str) -> Option<&str> {
        self.cells.get(column).map(String::as_str)
    }

    pub fn required(&self, column: &str) -> Result<&str> {
        self.text(column)
            .with_context(|| format!("it has no {column}"))
    }

    /// An ID, without the `.0` that a column of numbers may have gained.
    pub fn id(&self, column: &str) -> Result<&str> {
        let id = self.required(column)?;
        Ok(id.strip_suffix(".0").unwrap_or(id))
    }

    /// A cell's value, unless it is unknown; `allowed` says what `read` accepts.
    pub fn parse<T>(
        &self,
        column: &str,
        allowed: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let read =
            |cell| read(cell).with_context(|| format!("{column} is {cell:?}, not {allowed}"));
        self.text(column).map(read).transpose()
    }

    pub fn flag(&self, column: &str) -> Result<Option<bool>> {
        self.parse(column, "0, 1 or empty", |cell| {
            match &*cell.to_lowercase() {
                "true" | "yes" | "y" => Some(true),
                "false" | "no" | "n" => Some(false),
                number => whole(number, 1).map(|number| number == 1),
            }
        })
    }

    pub fn age(&self, column: &str) -> Result<Option<f32>> {
        self.parse(column, "a number of years", |cell| {
            number(cell).filter(|years| (0.0..150.0).contains(years))
        })
    }

    pub fn sex(&self, column: &str) -> Option<String> {
        Some(match &*self.text(column)?.to_lowercase() {
            "f" => "female".into(),
            "m" => "male".into(),
            word => word.into(),
        })
    }
}

/// No column's values reach a thousand, so a comma can only be a decimal one.
fn number(cell: &str) -> Option<f32> {
    cell.replace(',', ".").parse().ok()
}

/// A whole number up to `most`, however a spreadsheet spelled it.
pub(super) fn whole(cell: &str, most: u8) -> Option<u8> {
    (0..=most).find(|&whole| number(cell) == Some(whole.into()))
}

fn read_header(row: &csv::StringRecord) -> Option<(Layout, Vec<String>)> {
    let columns: Vec<_> = row.iter().map(slug).collect();
    let has = |name: &str| columns.iter().any(|column| column == name);
    // Under the wrong separator a whole row is one cell.
    let named = columns.iter().filter(|name| !name.is_empty()).count();
    let layouts = [
        (Layout::Odir, ODIR_HEADINGS.into_iter().all(has)),
        (Layout::Own, named > 1 && FILE_HEADINGS.into_iter().any(has)),
        (Layout::Rfmid, RFMID_HEADINGS.into_iter().all(has)),
    ];
    let (layout, _) = layouts.into_iter().find(|(_, fits)| *fits)?;
    Some((layout, columns))
}

/// A text file's text, or each sheet of a workbook as CSV whose lines are its rows.
pub(super) fn texts(path: &Path) -> Result<Vec<String>> {
    let bytes = read_file(path)?;
    if !is_workbook(&bytes) {
        return Ok(vec![encoding_rs::UTF_8.decode(&bytes).0.into_owned()]);
    }
    sheets(&bytes)
}
