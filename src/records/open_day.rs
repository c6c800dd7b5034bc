//! Loads the open day for the station.

use fovea_screening::Eye;
use fovea_screening::triage::Urgency;
use rusqlite::types::{FromSqlError, FromSqlResult};
use rusqlite::{Connection, Row};
use serde::de::DeserializeOwned;

use super::error::Result;
use super::values::{Json, Word};
use super::{Day, Description, Details, Photo, PhotoResult, Stamp, Store, Study, Visit};

pub(super) const VISITS: &str =
    "SELECT v.number, patient, study, study_name, right_absent, left_absent, refer_anyway,
    v.id, day, closed IS NOT NULL, held_by, predates_codes, time, clock_set, station, camp, version, model, thresholds,
    age, sex, diabetes, acuity_right, acuity_left, consent, poor_acuity, from_roster
    FROM visits v JOIN days d ON d.number = day JOIN setups u ON u.number = setup
    LEFT JOIN details ON details.number = v.number";
pub(super) const PHOTO_COLUMNS: &str =
    "c.number, content, eye, placed_by_worker, decision, urgency, defect, signs, visit,
    c.day, iif(c.clock_set, c.time, NULL), c.study, clues, doubt";
pub(super) const STANDING: &str = "captures c JOIN screenings s
    ON s.number = (SELECT max(number) FROM screenings WHERE capture = c.number AND stands)";
const IN_MEMORY: &str = "(SELECT number FROM days WHERE carried OR number = ?1)";

#[doc(hidden)]
impl Store {
    /// Loads the open day.
    pub fn open_day(&self) -> Result<Day> {
        let sql = "SELECT number, date, damage IS NOT NULL,
                (SELECT coalesce(max(number), 0) FROM visits), (SELECT coalesce(max(number), 0) FROM captures)
            FROM days ORDER BY number DESC LIMIT 1";
        let (number, date, was_rebuilt, last_visit, last_photo) =
            self.db.query_one(sql, [], |row| row.try_into())?;
        let sql = format!("{VISITS} WHERE day IN {IN_MEMORY} ORDER BY v.number");
        let visits = self.all(&sql, [number], visit)?.into_iter();
        let (visits, earlier) = visits.partition(|visit| visit.day == number);
        let mut day = Day {
            number,
            date,
            was_rebuilt,
            visits,
            earlier,
            waiting: Vec::new(),
            last_visit,
            last_photo,
        };
        let sql = format!(
            "SELECT {PHOTO_COLUMNS} FROM {STANDING} WHERE c.number IN (
                SELECT number FROM captures WHERE day IN {IN_MEMORY} AND +visit IS NULL UNION ALL
                SELECT c.number FROM visits v JOIN captures c ON visit = v.number WHERE v.day IN {IN_MEMORY}
             ) ORDER BY c.number"
        );
        for (photo, visit) in self.all(&sql, [number], |row| Ok((photo(row)?, row.get(8)?)))? {
            day.photos_mut(visit)
                .ok_or(rusqlite::Error::QueryReturnedNoRows)?
                .push(photo);
        }
        Ok(day)
    }
}

/// A row of [`VISITS`], without its photographs.
pub(super) fn visit(row: &Row) -> rusqlite::Result<Visit> {
    let (number, patient, key, name): (_, _, Option<_>, _) = row.try_into()?;
    let sides = [
        (Eye::Right, row.get::<_, bool>(4)?),
        (Eye::Left, row.get(5)?),
    ];
    let Description {
        details,
        poor_acuity,
        from_roster,
    } = description(row)?;
    let stamp = Stamp {
        time: row.get(12)?,
        clock_set: row.get(13)?,
    };
    Ok(Visit {
        number,
        id: row
            .get_ref(7)?
            .as_str()?
            .parse()
            .map_err(FromSqlError::other)?,
        day: row.get(8)?,
        is_dated: stamp.clock_set,
        date: stamp.date().and_then(|date| date.parse().ok()),
        predates_codes: row.get(11)?,
        patient,
        study: key.map(|key| Study { key, name }),
        absent: sides
            .into_iter()
            .filter_map(|(eye, is_absent)| is_absent.then_some(eye))
            .collect(),
        refer_anyway: match row.get(6)? {
            0 => None,
            1 => Some(Urgency::Routine),
            _ => Some(Urgency::Urgent),
        },
        held_by: row.get::<_, Json<_>>(10)?.0,
        details,
        poor_acuity,
        from_roster,
        photos: Vec::new(),
    })
}

/// The details in a row of [`VISITS`].
fn description(row: &Row) -> rusqlite::Result<Description> {
    let Some(Json(poor_acuity)) = row.get(25)? else {
        return Ok(Description::default());
    };
    Ok(Description {
        details: Details {
            age: row.get(19)?,
            sex: optional(row, 20)?,
            diabetes: row.get(21)?,
            acuity_right: optional(row, 22)?,
            acuity_left: optional(row, 23)?,
            consent: row.get(24)?,
        },
        poor_acuity,
        from_roster: row.get::<_, Json<_>>(26)?.0,
    })
}

/// The details that a visit has in the records.
pub(super) fn stored_description(db: &Connection, visit: u32) -> rusqlite::Result<Description> {
    db.prepare_cached(&format!("{VISITS} WHERE v.number = ?1"))?
        .query_one([visit], description)
}

/// A row that starts with [`PHOTO_COLUMNS`].
pub(super) fn photo(row: &Row) -> rusqlite::Result<Photo> {
    let signs = row
        .get_ref(7)?
        .as_str()?
        .split_whitespace()
        .map(Word::parse)
        .collect::<FromSqlResult<_>>()?;
    let answer = PhotoResult {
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
        day: row.get(9)?,
        time: row.get(10)?,
        study: row.get(11)?,
        clues: row.get::<_, Json<_>>(12)?.0,
        doubt: optional(row, 13)?,
    })
}

fn optional<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<Option<T>> {
    Ok(row.get::<_, Option<Word<T>>>(column)?.map(|word| word.0))
}
