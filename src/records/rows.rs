//! Rows of any table as JSON, for the journal.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rusqlite::types::{Value as Sql, ValueRef};
use rusqlite::{Connection, params_from_iter};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Digest;
use super::error::Result;

/// The tables that hold records, each before any that refers to it. No row of theirs is deleted.
pub(super) const TABLES: [&str; 8] = [
    "setups",
    "days",
    "visits",
    "details",
    "captures",
    "screenings",
    "corrections",
    "skips",
];
/// A purge sets these beside the station's own writes, so neither copy is checked against the other.
const PURGE_COLUMNS: [&str; 2] = ["purged", "purged_to"];

/// A table's name, and a row's values by column. A blob is a list of one base-64 text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Row(pub(super) String, Map<String, Value>);

impl Row {
    /// Hands over each row of a table that meets a condition.
    pub(super) fn each(
        db: &Connection,
        table: &str,
        condition: &str,
        mut take: impl FnMut(Self) -> Result<()>,
    ) -> Result<()> {
        let mut query = db.prepare_cached(&format!("SELECT * FROM {table} WHERE {condition}"))?;
        let columns: Vec<_> = query.column_names().map(String::from).collect();
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let mut values = Map::new();
            for (index, column) in columns.iter().enumerate() {
                values.insert(column.clone(), to_json(row.get_ref(index)?));
            }
            if values.get("purged") == Some(&json!(0)) {
                values.retain(|column, _| !PURGE_COLUMNS.contains(&column.as_str()));
            }
            take(Self(table.into(), values))?;
        }
        Ok(())
    }

    /// Adds it, or brings the row with its number up to date.
    pub(super) fn put(&self, db: &Connection) -> rusqlite::Result<()> {
        let Self(table, values) = self;
        let list = |item: &dyn Fn(String) -> String| {
            values
                .keys()
                .map(|name| quoted(name))
                .map(item)
                .collect::<Vec<_>>()
                .join(", ")
        };
        let sql = format!(
            "INSERT INTO {} ({}) VALUES ({}) ON CONFLICT (number) DO UPDATE SET {}",
            quoted(table),
            list(&|column| column),
            list(&|_| "?".into()),
            list(&|column| format!("{column} = excluded.{column}")),
        );
        db.prepare_cached(&sql)?
            .execute(params_from_iter(values.values().cloned().map(from_json)))
            .map(drop)
    }

    /// Deletes any other row that has its UUID.
    pub(super) fn make_way(&self, db: &Connection) -> rusqlite::Result<()> {
        if let (Some(table), Some(id)) = (self.key().0, self.1.get("id").and_then(Value::as_str)) {
            db.execute(
                &format!("DELETE FROM {} WHERE id = ?1", TABLES[table]),
                [id],
            )?;
        }
        Ok(())
    }

    /// Its table's place in [`TABLES`], and its number.
    pub(super) fn key(&self) -> (Option<usize>, Option<i64>) {
        let table = TABLES.iter().position(|table| *table == self.0);
        (table, self.1.get("number").and_then(Value::as_i64))
    }

    /// A hash of all that the station wrote in it.
    pub(super) fn digest(mut self) -> Digest {
        self.1
            .retain(|column, _| !PURGE_COLUMNS.contains(&column.as_str()));
        Digest::of(Value::Object(self.1).to_string().as_bytes())
    }
}

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', ""))
}

pub(super) fn to_json(value: ValueRef) -> Value {
    match value {
        ValueRef::Integer(number) => json!(number),
        ValueRef::Text(text) => json!(String::from_utf8_lossy(text)),
        ValueRef::Blob(bytes) => json!([BASE64_STANDARD.encode(bytes)]),
        _ => Value::Null,
    }
}

pub(super) fn from_json(value: Value) -> Sql {
    match value {
        Value::String(text) => Sql::Text(text),
        Value::Array(_) => value[0]
            .as_str()
            .and_then(|text| BASE64_STANDARD.decode(text).ok())
            .into(),
        _ => value.as_i64().into(),
    }
}
