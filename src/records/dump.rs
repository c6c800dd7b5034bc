//! The database as lines of JSON, which can be sealed with no room on the card and little memory.
//!
//! The first line gives the schema's version. Each table has a line with its name and columns,
//! and then a line for each row.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use rusqlite::{Connection, params_from_iter};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::Result;
use super::rows::{from_json, quoted, to_json};
use super::store::{MIGRATIONS, version_of};

const LONGEST_LINE: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Start {
    schema: u32,
}

#[derive(Serialize, Deserialize)]
struct Table {
    table: String,
    columns: Vec<String>,
}

/// The caller holds a transaction.
pub(super) fn write(db: &Connection, out: &mut dyn Write) -> Result<()> {
    let mut out = BufWriter::new(out);
    let schema = version_of(db)?;
    write_line(&mut out, &Start { schema })?;
    let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
    for table in db
        .prepare(sql)?
        .query_map([], |row| row.get::<_, String>(0))?
    {
        let table = table?;
        let mut query = db.prepare(&format!("SELECT * FROM main.{}", quoted(&table)))?;
        let columns = Vec::from_iter(query.column_names().map(String::from));
        let width = columns.len();
        write_line(&mut out, &Table { table, columns })?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let values = (0..width).map(|column| row.get_ref(column).map(to_json));
            write_line(&mut out, &values.collect::<Result<Vec<_>, _>>()?)?;
        }
    }
    Ok(out.flush()?)
}

fn write_line(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}

/// A dump that is being read.
pub(super) struct Dump<R> {
    lines: BufReader<R>,
    pub(super) schema: u32,
}

impl<R: Read> Dump<R> {
    pub(super) fn open(contents: R) -> io::Result<Self> {
        let lines = BufReader::with_capacity(64 << 10, contents);
        let (mut dump, mut line) = (Self { lines, schema: 0 }, Vec::new());
        dump.next_line(&mut line)?;
        dump.schema = serde_json::from_slice::<Start>(&line)?.schema;
        Ok(dump)
    }

    /// Fills an empty database, at the dump's own version of the schema.
    pub(super) fn fill(self, db: &mut Connection) -> Result<()> {
        db.pragma_update(None, "foreign_keys", false)?;
        let db = db.transaction()?;
        for migration in MIGRATIONS.iter().take(self.schema as usize) {
            db.execute_batch(migration)?;
        }
        db.execute_batch("DELETE FROM days")?;
        db.pragma_update(None, "user_version", self.schema)?;
        let mut insert = None;
        self.each_row(|Table { table, columns }, is_first, row| {
            if is_first {
                let names = Vec::from_iter(columns.iter().map(|name| quoted(name))).join(", ");
                let marks = vec!["?"; columns.len()].join(", ");
                let sql = format!("INSERT INTO {} ({names}) VALUES ({marks})", quoted(table));
                insert = Some(db.prepare(&sql)?);
            }
            if let Some(insert) = &mut insert {
                insert.execute(params_from_iter(row.into_iter().map(from_json)))?;
            }
            Ok(())
        })?;
        drop(insert);
        Ok(db.commit()?)
    }

    /// Hands over the UUID of each row that has one, with its table, in order of number.
    pub(super) fn each_id(self, mut take: impl FnMut(&str, String)) -> Result<()> {
        self.each_row(|Table { table, columns }, _, row| {
            let mut cells = columns.iter().zip(row);
            if let Some((_, Value::String(id))) = cells.find(|cell| cell.0 == "id") {
                take(table, id);
            }
            Ok(())
        })
    }

    fn each_row(
        mut self,
        mut take: impl FnMut(&Table, bool, Vec<Value>) -> Result<()>,
    ) -> Result<()> {
        let (mut line, mut table, mut is_first) = (Vec::new(), None, true);
        while self.next_line(&mut line)? {
            match &table {
                Some(table) if line.starts_with(b"[") => {
                    let row = serde_json::from_slice(&line).map_err(io::Error::from)?;
                    take(table, std::mem::take(&mut is_first), row)?;
                }
                _ => {
                    table = Some(serde_json::from_slice(&line).map_err(io::Error::from)?);
                    is_first = true;
                }
            }
        }
        Ok(())
    }

    fn next_line(&mut self, line: &mut Vec<u8>) -> io::Result<bool> {
        line.clear();
        let mut lines = self.lines.by_ref().take(LONGEST_LINE);
        Ok(lines.read_until(b'\n', line)? > 0)
    }
}
