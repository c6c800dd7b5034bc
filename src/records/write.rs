//! Changes as SQL.

use fovea_common::word;
use fovea_screening::triage::Urgency;
use fovea_screening::{Eye, Screening};
use rusqlite::types::Value;
use rusqlite::{Connection, Params, TransactionBehavior, params};

use super::error::Result;
use super::journal;
use super::open_day::stored_description;
use super::store::new_id;
use super::values::Json;
use super::{
    Author, Change, Correction, Description, Detail, Digest, PhotoResult, Setup, Stamp, Store,
};

impl Store {
    /// Stores all of the changes or none. They are on disk when this returns.
    pub fn apply(&mut self, changes: &[Change], stamp: &Stamp, setup: &Setup) -> Result<()> {
        let db = self
            .db
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        let Setup {
            station,
            camp,
            version,
            model,
            thresholds,
        } = setup;
        let setup = db
            .prepare_cached(
                "INSERT INTO setups (station, camp, version, model, thresholds) VALUES (?1, ?2, ?3, ?4, ?5)
                 ON CONFLICT DO UPDATE SET camp = camp RETURNING number",
            )?
            .query_one([station, camp, version, model, thresholds], |row| row.get(0))?;
        let writer = Writer {
            db: &db,
            stamp,
            setup,
        };
        changes.iter().try_for_each(|change| writer.apply(change))?;
        let entry = self
            .journal
            .is_some()
            .then(|| journal::note_write(&db))
            .transpose()?;
        db.commit()?;
        if let Some((journal, entry)) = self.journal.as_mut().zip(entry) {
            journal.append(&entry);
        }
        if changes.contains(&Change::CloseDay) {
            self.photographs().forget_signatures();
            // For whoever copies the database without its log. The log is safe if this fails.
            let _ = self
                .db
                .query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()));
        }
        Ok(())
    }
}

struct Writer<'a> {
    db: &'a Connection,
    stamp: &'a Stamp,
    setup: u32,
}

impl Writer<'_> {
    fn run(&self, sql: &str, values: impl Params) -> Result<()> {
        self.db.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    fn apply(&self, change: &Change) -> Result<()> {
        let Stamp { time, clock_set } = self.stamp;
        match change {
            Change::OpenVisit {
                visit,
                id,
                patient,
                study,
            } => {
                let (key, name) = study
                    .as_ref()
                    .map(|study| (study.key, study.name.as_ref()))
                    .unzip();
                self.run(
                    "INSERT INTO visits (number, id, day, setup, time, clock_set, patient, study, study_name)
                     VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
                    params![visit, id.to_string(), self.dated_day()?, self.setup, time, clock_set, patient, key, name],
                )
            }
            Change::AddPhoto {
                photo,
                visit,
                capture,
            } => {
                let Screening {
                    file,
                    eye,
                    eye_source,
                    ..
                } = &capture.screening;
                let (eye, eye_source) = (eye.map(word), eye_source.map(word));
                let (day, study) = (
                    self.dated_day()?,
                    capture.study.as_ref().map(|study| study.key),
                );
                self.run(
                    "INSERT INTO captures (number, id, day, time, clock_set, visit, eye, eye_source, content, extension, file, study, clues)
                     VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)",
                    params![photo, new_id(), day, time, clock_set, visit, eye, eye_source, capture.content, capture.extension, file, study, Json(&capture.clues)],
                )?;
                self.run(
                    "INSERT INTO unpaired VALUES (?1, ?2, ?3)",
                    params![photo, capture.is_dicom, capture.fingerprint],
                )?;
                self.add_screening(*photo, &capture.screening, true)?;
                self.add_content(*photo, capture.content)
            }
            Change::AddTwin {
                photo,
                content,
                clues,
            } => {
                self.run("DELETE FROM unpaired WHERE capture = ?1", [photo])?;
                self.run(
                    "UPDATE captures SET clues = ?2 WHERE number = ?1",
                    params![photo, Json(clues)],
                )?;
                self.add_content(*photo, *content)
            }
            Change::AddSkip {
                content,
                why,
                screening,
            } => {
                self.run(
                    "INSERT INTO skips (id, day, setup, time, clock_set, content, why, result)
                     SELECT ?1, max(number), ?2, ?3, ?4, ?5, ?6, ?7 FROM days",
                    params![
                        new_id(),
                        self.setup,
                        time,
                        clock_set,
                        content,
                        word(why),
                        Json(screening)
                    ],
                )?;
                self.run(
                    "INSERT OR IGNORE INTO contents VALUES (?1, NULL)",
                    [content],
                )
            }
            Change::Ask(photo, doubt) => self.run(
                "UPDATE captures SET doubt = ?2 WHERE number = ?1",
                params![photo, word(doubt)],
            ),
            Change::Hold(visit, photos) => self.run(
                "UPDATE visits SET held_by = ?2 WHERE number = ?1",
                params![visit, Json(photos)],
            ),
            Change::AddOpinion {
                photo,
                screening,
                stands,
            } => self.add_screening(*photo, screening, *stands),
            Change::Correct(correction, author) => self.correct(correction, *author),
            Change::Describe(visit, new, author) => self.describe(*visit, new, *author),
            Change::CloseDay => {
                self.run(
                    "UPDATE days SET closed = ?1 WHERE number = (SELECT max(number) FROM days)",
                    [time],
                )?;
                self.run(
                    "UPDATE days SET carried = EXISTS (SELECT * FROM captures
                        WHERE day = days.number AND visit IS NULL AND NOT placed_by_worker)
                     WHERE carried OR number = (SELECT max(number) FROM days)",
                    [],
                )?;
                self.run("INSERT INTO days DEFAULT VALUES", [])?;
                self.run("DELETE FROM unpaired", [])
            }
        }
    }

    /// The open day's number. The day takes today's date if it has none.
    fn dated_day(&self) -> Result<u32> {
        let sql = "UPDATE days SET date = coalesce(date, ?1) WHERE number = (SELECT max(number) FROM days) RETURNING number";
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_one([self.stamp.date()], |row| row.get(0))?)
    }

    fn add_content(&self, photo: u32, content: Digest) -> Result<()> {
        self.run(
            "INSERT INTO contents VALUES (?1, ?2)",
            params![content, photo],
        )?;
        self.run("DELETE FROM attempts WHERE content = ?1", [content])
    }

    fn add_screening(&self, photo: u32, screening: &Screening, stands: bool) -> Result<()> {
        let Stamp { time, clock_set } = self.stamp;
        let PhotoResult {
            decision,
            urgency,
            defect,
            signs,
        } = screening.into();
        let (decision, urgency, defect) = (word(decision), urgency.map(word), defect.map(word));
        let signs = signs.into_iter().map(word).collect::<Vec<_>>().join(" ");

        self.run(
            "INSERT INTO screenings (capture, setup, time, clock_set, stands, decision, urgency, defect, signs, reason, result)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
            params![photo, self.setup, time, clock_set, stands, decision, urgency, defect, signs, screening.reason, Json(screening)],
        )
    }

    fn describe(&self, visit: u32, new: &Description, author: Author) -> Result<()> {
        let Stamp { time, clock_set } = self.stamp;
        let old = stored_description(self.db, visit)?;
        for detail in Detail::ALL {
            let [before, after] = [&old, new].map(|one| one.details.get(detail));
            // The same value, given again under another rule, changes the result.
            let is_judged_anew = (old.poor_acuity.symmetric_difference(&new.poor_acuity))
                .any(|&eye| Detail::acuity(eye) == detail);
            if before != after || is_judged_anew {
                self.run(
                    "INSERT INTO corrections (id, time, clock_set, author, visit, field, old, new)
                     VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
                    params![
                        new_id(),
                        time,
                        clock_set,
                        word(author),
                        visit,
                        word(detail),
                        before,
                        after
                    ],
                )?;
            }
        }
        let details = &new.details;
        let [sex, right, left] = [Detail::Sex, Detail::AcuityRight, Detail::AcuityLeft]
            .map(|detail| details.get(detail));
        self.run(
            "INSERT OR REPLACE INTO details VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
            params![
                visit,
                details.age,
                sex,
                details.diabetes,
                right,
                left,
                details.consent,
                Json(&new.poor_acuity),
                Json(&new.from_roster)
            ],
        )
    }

    fn correct(&self, correction: &Correction, author: Author) -> Result<()> {
        let (table, number, field, new): (_, _, _, Value) = match correction.clone() {
            Correction::Eye(photo, eye) => ("capture", photo, "eye", word(eye).into()),
            Correction::Move(photo, visit) => ("capture", photo, "visit", visit.into()),
            Correction::Absent(visit, Eye::Left, absent) => {
                ("visit", visit, "left_absent", absent.into())
            }
            Correction::Absent(visit, Eye::Right, absent) => {
                ("visit", visit, "right_absent", absent.into())
            }
            Correction::ReferAnyway(visit, urgency) => {
                let level = urgency.map_or(0, |urgency| 1 + u8::from(urgency == Urgency::Urgent));
                ("visit", visit, "refer_anyway", level.into())
            }
            Correction::Unname(visit) => ("visit", visit, "patient", Value::Null),
            Correction::Name(visit, patient) => ("visit", visit, "patient", patient.into()),
        };
        // A photograph's correction is filed under the visit that it was in, so that a visit
        // which has lost a photograph says so.
        let (visit, capture) = if table == "visit" {
            ("number", "NULL")
        } else {
            ("visit", "number")
        };
        self.run(
            &format!(
                "INSERT INTO corrections (id, time, clock_set, author, visit, capture, field, old, new)
                 SELECT ?1, ?2, ?3, ?4, {visit}, {capture}, '{field}', {field}, ?5 FROM {table}s WHERE number = ?6"
            ),
            params![new_id(), self.stamp.time, self.stamp.clock_set, word(author), new, number],
        )?;
        self.run(
            &format!("UPDATE {table}s SET {field} = ?1 WHERE number = ?2"),
            params![new, number],
        )?;
        if field == "eye" {
            self.run(
                "UPDATE captures SET eye_source = NULL WHERE number = ?1",
                [number],
            )?;
        }
        if table == "capture" && author == Author::Worker {
            self.run(
                "UPDATE captures SET placed_by_worker = 1 WHERE number = ?1 AND (visit IS NOT NULL OR ?2)",
                params![number, field == "visit"],
            )?;
        }
        Ok(())
    }
}
