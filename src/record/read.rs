//! The open day for the station, and whole records, one at a time, for exports.

use std::path::PathBuf;
use std::str::FromStr;

use jiff::civil::Date;
use rusqlite::types::FromSqlResult;
use rusqlite::{Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::store::Result;
use super::values::Word;
use super::{Answer, Day, Photo, Setup, Stamp, Store, StoreError, Study, Visit};
use crate::Eye;

const VISITS: &str =
    "SELECT v.number, patient, study, study_name, right_absent, left_absent, refer_anyway,
    v.id, day, closed IS NOT NULL, time, clock_set, station, camp, version, model, thresholds
    FROM visits v JOIN days d ON d.number = day JOIN setups u ON u.number = setup";
const PHOTO_COLUMNS: &str =
    "c.number, content, eye, placed_by_worker, decision, urgency, defect, signs, visit";
const STANDING: &str = "captures c JOIN screenings s
    ON s.number = (SELECT max(number) FROM screenings WHERE capture = c.number AND stands)";

/// Which records to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DayFilter {
    /// All of them.
    #[default]
    All,
    /// The last day that has any.
    Last,
    /// The day with this number.
    Number(u32),
    /// Those made on this date, by the station's clock.
    Date(Date),
}

impl FromStr for DayFilter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let last = text.eq_ignore_ascii_case("last").then_some(Self::Last);
        let date = || text.parse().map(Self::Date).ok();
        let number = || text.parse().map(Self::Number).ok();
        last.or_else(date)
            .or_else(number)
            .ok_or("expected a date such as 2026-06-02, a day's number, or \"last\"")
    }
}

impl DayFilter {
    fn condition_on(self, table: &str) -> String {
        match self {
            Self::All => "TRUE".into(),
            Self::Last => format!(
                "{table}.day = (SELECT max(day) FROM (SELECT max(day) AS day FROM visits UNION SELECT max(day) FROM captures))"
            ),
            Self::Number(number) => format!("{table}.day = {number}"),
            Self::Date(date) => format!("{table}.time LIKE '{date}%'"),
        }
    }
}

/// All that is stored about a capture.
#[derive(Clone, Debug)]
pub struct CaptureRecord {
    /// Its number, eye and result.
    pub photo: Photo,
    /// Its visit's number.
    pub visit: Option<u32>,
    /// Its visit's UUID.
    pub visit_id: Option<String>,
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
}

/// A stored correction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CorrectionRecord {
    /// When it was made.
    pub time: String,
    /// `worker` or `camera`.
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
    /// Loads the open day.
    pub fn open_day(&self) -> Result<Day> {
        let sql = "SELECT number, date, (SELECT coalesce(max(number), 0) FROM visits), (SELECT coalesce(max(number), 0) FROM captures)
            FROM days ORDER BY number DESC LIMIT 1";
        let (number, date, last_visit, last_photo) =
            self.db.query_one(sql, [], |row| row.try_into())?;
        let visits = self.all(
            &format!("{VISITS} WHERE day = ?1 ORDER BY v.number"),
            [number],
            visit,
        )?;
        let mut day = Day {
            number,
            date,
            visits,
            waiting: Vec::new(),
            last_visit,
            last_photo,
        };
        let sql =
            format!("SELECT {PHOTO_COLUMNS} FROM {STANDING} WHERE day = ?1 ORDER BY c.number");
        for (photo, visit) in self.all(&sql, [number], |row| Ok((photo(row)?, row.get(8)?)))? {
            day.photos_mut(visit)
                .ok_or(rusqlite::Error::QueryReturnedNoRows)?
                .push(photo);
        }
        Ok(day)
    }

    /// Runs `read` on the records as they are now, whatever the station stores meanwhile.
    pub fn snapshot<T, E: From<StoreError>>(
        &self,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let _transaction = self.db.unchecked_transaction().map_err(StoreError::from)?;
        read()
    }

    /// The number of each day that has records, and whether it is closed.
    pub fn days(&self) -> Result<Vec<(u32, bool)>> {
        let sql = "SELECT number, closed IS NOT NULL FROM days d
            WHERE EXISTS (SELECT * FROM visits WHERE day = d.number) OR EXISTS (SELECT * FROM captures WHERE day = d.number)";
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
                let (stamp, setup) = provenance(row, 10)?;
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
            "SELECT {PHOTO_COLUMNS}, v.id, patient, c.id, c.day, eye_source, reason, result, extension,
                c.time, c.clock_set, station, camp, version, model, thresholds, file
             FROM {STANDING} JOIN setups u ON u.number = s.setup LEFT JOIN visits v ON v.number = visit
             WHERE {column} = ?1 ORDER BY c.number"
        );
        self.all(&sql, [number], |row| {
            let (photo, (stamp, setup)) = (photo(row)?, provenance(row, 17)?);
            let extension: Option<String> = row.get(16)?;
            Ok(CaptureRecord {
                original: extension
                    .map(|extension| super::photographs::name(photo.content, &extension)),
                photo,
                visit: row.get(8)?,
                visit_id: row.get(9)?,
                patient: row.get(10)?,
                id: row.get(11)?,
                day: row.get(12)?,
                eye_source: row.get(13)?,
                reason: row.get(14)?,
                result: row.get(15)?,
                file: row.get(24)?,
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

fn visit(row: &Row) -> rusqlite::Result<Visit> {
    let (number, patient, key, name, right_absent, left_absent, refer_anyway): (
        _,
        _,
        Option<_>,
        _,
        bool,
        bool,
        _,
    ) = row.try_into()?;
    let absent = [
        right_absent.then_some(Eye::Right),
        left_absent.then_some(Eye::Left),
    ]
    .into_iter()
    .flatten()
    .collect();
    Ok(Visit {
        number,
        patient,
        study: key.map(|key| Study { key, name }),
        absent,
        refer_anyway,
        photos: Vec::new(),
    })
}

fn photo(row: &Row) -> rusqlite::Result<Photo> {
    let signs = row
        .get_ref(7)?
        .as_str()?
        .split_whitespace()
        .map(Word::parse)
        .collect::<FromSqlResult<_>>()?;
    let answer = Answer {
        decision: row.get::<_, Word<_>>(4)?.0,
        urgency: optional(row, 5)?,
        defect: optional(row, 6)?,
        signs,
    };
    Ok(Photo {
        number: row.get(0)?,
        content: row.get(1)?,
        eye: optional(row, 2)?,
        placed_by_worker: row.get(3)?,
        answer,
    })
}

fn optional<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<Option<T>> {
    Ok(row.get::<_, Option<Word<T>>>(column)?.map(|word| word.0))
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
