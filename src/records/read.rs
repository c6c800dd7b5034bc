//! Whole records, one at a time, for exports.

use std::path::PathBuf;

use rusqlite::{Params, Row};
use serde::Serialize;

use super::error::Result;
use super::open_day::{PHOTO_COLUMNS, STANDING, VISITS, photo, visit};
use super::{Code, DayFilter, Detail, Photo, Setup, Stamp, Store, StoreError, Visit};

/// All that is stored about a capture.
#[derive(Clone, Debug)]
pub struct CaptureRecord {
    /// Its number, eye and result.
    pub photo: Photo,
    /// Its visit's number.
    pub visit: Option<u32>,
    /// Its visit's UUID.
    pub visit_id: Option<String>,
    /// Its visit's code.
    pub code: Option<Code>,
    /// Whether its visit was recorded before visits had codes.
    pub predates_codes: bool,
    /// Its visit's patient.
    pub patient: Option<String>,
    /// Its UUID.
    pub id: String,
    /// Its day's number.
    pub day: u32,
    /// When it was stored.
    pub stamp: Stamp,
    /// What screened it.
    pub setup: Setup,
    /// What named the eye, unless that has been corrected.
    pub eye_source: Option<String>,
    /// The result in plain words.
    pub reason: String,
    /// The result that stands, as `fovea screen --json` printed it in the release that stored it.
    pub result: String,
    /// The path at which it arrived, which may hold the patient's name.
    pub file: String,
    /// Where the file was kept, within the data folder. It may have been purged since.
    pub original: Option<PathBuf>,
    /// Whether it has been, so that it is only in a backup.
    pub is_purged: bool,
}

/// A picture that arrived and was not used.
#[derive(Clone, Debug)]
pub struct SkipRecord {
    /// Its UUID.
    pub id: String,
    /// Its day's number.
    pub day: u32,
    /// When it came.
    pub stamp: Stamp,
    /// Where it came.
    pub setup: Setup,
    /// Why, as a [word](super::Skip).
    pub why: String,
    /// Why, in plain words.
    pub reason: String,
    /// What `fovea screen --json` would print for it.
    pub result: String,
}

/// A stored correction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CorrectionRecord {
    /// When it was made.
    pub time: String,
    /// `worker`, `camera`, `station` or `roster`.
    pub author: String,
    /// The photograph's number, if it is about one.
    pub capture: Option<u32>,
    /// What was altered.
    pub field: String,
    /// The value before.
    pub old: Option<String>,
    /// The value after.
    pub new: Option<String>,
}

impl CorrectionRecord {
    /// Whether it only gives a visit its first ID or a detail that it lacked, which corrects nothing.
    pub fn is_first_value(&self) -> bool {
        self.old.is_none() && (self.field == "patient" || Detail::named(&self.field).is_some())
    }
}

/// All that is stored about a visit.
#[derive(Clone, Debug)]
pub struct VisitRecord {
    /// Its patient and photographs.
    pub visit: Visit,
    /// Its UUID.
    pub id: String,
    /// Its day's number.
    pub day: u32,
    /// Whether that day has been closed.
    pub is_closed: bool,
    /// When it began.
    pub stamp: Stamp,
    /// Where it began.
    pub setup: Setup,
    /// Its photographs in full.
    pub captures: Vec<CaptureRecord>,
    /// Corrections to it, and to photographs that are or were in it.
    pub corrections: Vec<CorrectionRecord>,
}

impl Store {
    /// Runs `read` on the records as they are now, whatever the station stores meanwhile.
    pub fn snapshot<T, E: From<StoreError>>(
        &self,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let _reading = self.begin_reading()?;
        read()
    }

    /// The number of each day that has records, and whether it is closed.
    pub fn days(&self) -> Result<Vec<(u32, bool)>> {
        let sql = "SELECT number, closed IS NOT NULL FROM days d
            WHERE EXISTS (SELECT * FROM visits WHERE day = d.number) OR EXISTS (SELECT * FROM captures WHERE day = d.number)
                OR EXISTS (SELECT * FROM skips WHERE day = d.number)";
        self.all(sql, [], |row| row.try_into())
    }

    /// Whether there is any visit or capture.
    pub fn has_records(&self, days: DayFilter) -> Result<bool> {
        let [visits, captures] = ["v", "c"].map(|table| days.condition_on(table));
        let sql = format!(
            "SELECT 1 FROM visits v WHERE {visits} UNION ALL SELECT 1 FROM captures c WHERE {captures}"
        );
        Ok(self.db.prepare(&sql)?.exists([])?)
    }

    /// Hands over each visit in turn, but for numbers that were issued and never used.
    pub fn each_visit<E: From<StoreError>>(
        &self,
        days: DayFilter,
        mut take: impl FnMut(VisitRecord) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = format!(
            "SELECT number FROM visits v WHERE {} ORDER BY number",
            days.condition_on("v")
        );
        for number in self.all(&sql, [], |row| row.get(0))? {
            let record = self.visit(number)?;
            // One that was emptied by a correction may have been exported before, and must be put right.
            if !record.visit.is_blank() || !record.corrections.is_empty() {
                take(record)?;
            }
        }
        Ok(())
    }

    /// Hands over each capture in turn, or only those that belong to no visit.
    pub fn each_capture<E: From<StoreError>>(
        &self,
        days: DayFilter,
        only_unassigned: bool,
        mut take: impl FnMut(CaptureRecord) -> Result<(), E>,
    ) -> Result<(), E> {
        let unassigned = if only_unassigned {
            "AND visit IS NULL"
        } else {
            ""
        };
        let sql = format!(
            "SELECT number FROM captures c WHERE {} {unassigned} ORDER BY number",
            days.condition_on("c")
        );
        self.all(&sql, [], |row| row.get(0))?
            .into_iter()
            .try_for_each(|number| take(self.capture(number)?))
    }

    /// The pictures that were not used.
    pub fn skips(&self, days: DayFilter) -> Result<Vec<SkipRecord>> {
        let sql = format!(
            "SELECT id, day, why, result ->> 'reason', result, time, clock_set, station, camp, version, model, thresholds
             FROM skips k JOIN setups u ON u.number = setup WHERE {} ORDER BY k.number",
            days.condition_on("k")
        );
        self.all(&sql, [], |row| {
            let (id, day, why, reason, result) = row.try_into()?;
            let (stamp, setup) = provenance(row, 5)?;
            Ok(SkipRecord {
                id,
                day,
                stamp,
                setup,
                why,
                reason,
                result,
            })
        })
    }

    /// The visits that are not cleared until it is known whose this capture is.
    pub(crate) fn visits_held_by(&self, capture: &CaptureRecord) -> Result<Vec<Visit>> {
        let sql =
            format!("{VISITS} WHERE day = ?1 AND ?2 IN (SELECT value FROM json_each(held_by))");
        self.all(&sql, [capture.day, capture.photo.number], visit)
    }

    /// Whether a visit, capture, correction or skipped picture has this UUID.
    pub fn has_record(&self, id: &str) -> Result<bool> {
        let sql = ["visits", "captures", "corrections", "skips"]
            .map(|table| format!("SELECT 1 FROM {table} WHERE id = ?1"));
        Ok(self
            .db
            .prepare_cached(&sql.join(" UNION ALL "))?
            .exists([id])?)
    }

    /// The visit with this number.
    pub fn visit(&self, number: u32) -> Result<VisitRecord> {
        let captures = self.captures_where("visit", number)?;
        let photos = captures
            .iter()
            .map(|capture| capture.photo.clone())
            .collect();
        let corrections = self.corrections_where(
            "visit = ?1 OR capture IN (SELECT number FROM captures WHERE visit = ?1)",
            number,
        )?;
        Ok(self
            .db
            .prepare_cached(&format!("{VISITS} WHERE v.number = ?1"))?
            .query_one([number], |row| {
                let (id, day, is_closed) = (row.get(7)?, row.get(8)?, row.get(9)?);
                let (stamp, setup) = provenance(row, 12)?;
                Ok(VisitRecord {
                    visit: Visit {
                        photos,
                        ..visit(row)?
                    },
                    id,
                    day,
                    is_closed,
                    stamp,
                    setup,
                    captures,
                    corrections,
                })
            })?)
    }

    /// The capture with this number.
    pub fn capture(&self, number: u32) -> Result<CaptureRecord> {
        Ok(self
            .captures_where("c.number", number)?
            .pop()
            .ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// The corrections to the capture with this number.
    pub fn corrections_to(&self, capture: u32) -> Result<Vec<CorrectionRecord>> {
        self.corrections_where("capture = ?1", capture)
    }

    fn captures_where(&self, column: &str, number: u32) -> Result<Vec<CaptureRecord>> {
        let sql = format!(
            "SELECT {PHOTO_COLUMNS}, v.id, patient, c.id, predates_codes, eye_source, reason, result, extension,
                c.time, c.clock_set, station, camp, version, model, thresholds, file, purged
             FROM {STANDING} JOIN setups u ON u.number = s.setup LEFT JOIN visits v ON v.number = visit
             WHERE {column} = ?1 ORDER BY c.number"
        );
        self.all(&sql, [number], |row| {
            let (photo, (stamp, setup)) = (photo(row)?, provenance(row, 22)?);
            let (visit_id, extension): (Option<String>, Option<String>) =
                (row.get(14)?, row.get(21)?);
            Ok(CaptureRecord {
                original: extension
                    .map(|extension| super::photographs::name(photo.content, &extension)),
                day: photo.day,
                photo,
                visit: row.get(8)?,
                code: visit_id
                    .as_ref()
                    .and_then(|id| id.parse().ok())
                    .map(Code::of),
                visit_id,
                patient: row.get(15)?,
                id: row.get(16)?,
                predates_codes: row.get::<_, Option<bool>>(17)? == Some(true),
                eye_source: row.get(18)?,
                reason: row.get(19)?,
                result: row.get(20)?,
                file: row.get(29)?,
                is_purged: row.get(30)?,
                stamp,
                setup,
            })
        })
    }

    fn corrections_where(&self, condition: &str, number: u32) -> Result<Vec<CorrectionRecord>> {
        let sql = format!(
            "SELECT time, author, capture, field, old, new FROM corrections WHERE {condition} ORDER BY number"
        );
        self.all(&sql, [number], |row| {
            let (time, author, capture, field, old, new) = row.try_into()?;
            Ok(CorrectionRecord {
                time,
                author,
                capture,
                field,
                old,
                new,
            })
        })
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_map(values, read)?
            .collect::<Result<_, _>>()?)
    }
}

fn provenance(row: &Row, first: usize) -> rusqlite::Result<(Stamp, Setup)> {
    let text = |offset| row.get(first + offset);
    let setup = Setup {
        station: text(2)?,
        camp: text(3)?,
        version: text(4)?,
        model: text(5)?,
        thresholds: text(6)?,
    };
    Ok((
        Stamp {
            time: text(0)?,
            clock_set: row.get(first + 1)?,
        },
        setup,
    ))
}
