//! A summary of each visit, kept so that no command but `import` reads every station's records.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use fovea_common::word;
use fovea_records::{
    Combined, DayFilter, Details, Digest, EyeOutcome, Outcome, Store, VisitRecord,
};
use fovea_screening::triage::{Finding, Urgency};
use jiff::civil::Date;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::office::Office;
use crate::progress;

/// Raise it when [`Visit`] changes, and every summary is made again.
const VERSION: u32 = 1;

/// What the station told the patient. More is graver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    #[default]
    NoReferral,
    Incomplete,
    Routine,
    Urgent,
}

impl Answer {
    pub fn referral(self) -> Option<Urgency> {
        match self {
            Self::Urgent => Some(Urgency::Urgent),
            Self::Routine => Some(Urgency::Routine),
            Self::NoReferral | Self::Incomplete => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    pub id: Uuid,
    /// The station's name.
    pub station: String,
    /// Which of the station's [copies](Office::copies) has it.
    pub copy: usize,
    pub number: u32,
    pub day: u32,
    pub is_closed: bool,
    /// A neighbouring visit's, if the clock was not set.
    pub date: Date,
    pub is_dated: bool,
    /// The time of day, which orders a person's visits on one date.
    pub time: String,
    pub patient: Option<String>,
    pub predates_codes: bool,
    /// A hash of the name in the camera's files.
    pub name: Option<String>,
    pub details: Details,
    pub answer: Answer,
    /// Why the patient is referred: findings, or else the grounds.
    pub reasons: BTreeSet<String>,
    /// Whether an eye was photographed and could not be read.
    pub is_ungradable: bool,
    pub camera: Option<String>,
    /// Names the visit with the photographs that it now has, if it has any.
    pub case: Option<String>,
}

impl Visit {
    fn of(record: VisitRecord, copy: usize, camera: Option<String>) -> Self {
        let (visit, outcome) = (&record.visit, record.visit.outcome());
        let referred = (visit.photos.iter()).filter(|photo| photo.answer.referral().is_some());
        let signs = referred.flat_map(|photo| &photo.answer.signs);
        let signs = signs.filter(|sign| Finding::REFERABLE.contains(sign));
        let mut reasons = BTreeSet::from_iter(signs.map(|sign| sign.words().to_owned()));
        if let Some(grounds) = outcome.referral().1.filter(|_| reasons.is_empty()) {
            reasons.insert(match &*word(grounds) {
                "not_examined" => "could not be examined".into(),
                "worker" => "health worker's choice".into(),
                "acuity" => "poor sight".into(),
                other => other.into(),
            });
        }
        let eyes = visit.eye_outcomes().map(|eye| eye.1);
        let has_failed = eyes.contains(&EyeOutcome::Retake)
            || eyes.contains(&EyeOutcome::Unread) && visit.photos.iter().any(is_lost);
        let date = record.stamp.date().and_then(|date| date.parse().ok());
        Self {
            id: visit.id,
            copy,
            number: visit.number,
            day: record.day,
            is_closed: record.is_closed,
            date: date.unwrap_or_default(),
            is_dated: date.is_some(),
            time: record.stamp.time.get(11..19).unwrap_or_default().into(),
            predates_codes: visit.predates_codes,
            name: (visit.photos.iter()).find_map(|photo| photo.clues.person.clone()),
            answer: match outcome {
                Outcome::Refer(Urgency::Urgent, _) => Answer::Urgent,
                Outcome::Refer(..) => Answer::Routine,
                Outcome::NoReferral => Answer::NoReferral,
                Outcome::Incomplete => Answer::Incomplete,
            },
            reasons,
            is_ungradable: has_failed || eyes.contains(&EyeOutcome::NotExamined),
            camera,
            case: case_of(&record),
            station: record.setup.station,
            patient: record.visit.patient,
            details: record.visit.details,
        }
    }

    /// What a roster needs to find the patient, and what gives the visit's code.
    pub fn label(&self) -> fovea_records::Visit {
        fovea_records::Visit {
            id: self.id,
            number: self.number,
            patient: self.patient.clone(),
            predates_codes: self.predates_codes,
            ..Default::default()
        }
    }
}

/// A failed photograph seldom shows which eye it is.
fn is_lost(photo: &fovea_records::Photo) -> bool {
    photo.eye.is_none() && !photo.answer.is_read()
}

/// So that a grade never stays with a visit whose photographs have since gone to another patient.
fn case_of(record: &VisitRecord) -> Option<String> {
    let kept = (record.captures.iter()).filter(|capture| capture.original.is_some());
    let photos =
        kept.map(|capture| format!("{}{}", capture.photo.content, word(capture.photo.eye)));
    let photos = String::from_iter(photos);
    let hash = Digest::of(format!("{}{photos}", record.id).as_bytes()).to_string();
    (!photos.is_empty()).then(|| hash[..16].into())
}

impl Office {
    /// Each station's visits in order, by the station's UUID.
    pub fn visits(&self) -> Result<Vec<(String, Vec<Visit>)>> {
        let mut all = Vec::new();
        for (station, copies) in self.copies()? {
            let visits = self.visits_of(&station, &copies)?;
            all.push((station, visits));
        }
        Ok(all)
    }

    /// Summarises the station's records again if its copies have changed.
    pub fn visits_of(&self, station: &str, copies: &[String]) -> Result<Vec<Visit>> {
        let state = format!("{VERSION} {}", copies.join(" "));
        let sql = "SELECT 1 FROM stations WHERE id = ?1 AND copies = ?2";
        if self.db.prepare(sql)?.exists([station, &state])? {
            let sql = "SELECT summary FROM visits WHERE station = ?1 ORDER BY rowid";
            let rows = self.rows::<(String,)>(sql, [station])?.into_par_iter();
            return rows.map(|(row,)| Ok(serde_json::from_str(&row)?)).collect();
        }
        let _bar = progress::bar("Reading visits", None);
        let stores = copies.iter().map(|copy| self.store(copy));
        let visits = summarise(&stores.collect::<Result<Vec<_>>>()?, self.today)?;
        let db = self.db.unchecked_transaction()?;
        db.execute("DELETE FROM visits WHERE station = ?1", [station])?;
        for visit in &visits {
            let mut insert = db.prepare_cached("INSERT INTO visits VALUES (?1, ?2)")?;
            insert.execute([station, &serde_json::to_string(visit)?])?;
        }
        db.execute("REPLACE INTO stations VALUES (?1, ?2)", [station, &state])?;
        db.commit()?;
        Ok(visits)
    }
}

fn summarise(stores: &[Store], today: Date) -> Result<Vec<Visit>> {
    #[derive(Deserialize)]
    struct Corrected {
        camera_profile: Option<String>,
    }
    let (mut visits, mut cameras) = (Vec::new(), HashMap::new());
    // Outside a transaction, each query would lock and unlock the file.
    let _reading = (stores.iter().map(Store::begin_reading)).collect::<Result<Vec<_>, _>>()?;
    Combined::of(stores.iter().collect())?.each_visit(DayFilter::All, |copy, record| {
        let profile = record.captures.iter().find_map(|capture| {
            (serde_json::from_str::<Corrected>(&capture.result).ok())?.camera_profile
        });
        let camera = profile.and_then(|id| {
            let name = |id: &String| Some(stores[copy].profile(id)?.camera.to_string());
            cameras.entry(id).or_insert_with_key(name).clone()
        });
        if !record.visit.is_blank() {
            visits.push(Visit::of(record, copy, camera));
        }
        anyhow::Ok(())
    })?;
    guess_dates(&mut visits, today);
    Ok(visits)
}

/// A deadline that is guessed early costs less than one that is guessed late.
fn guess_dates(visits: &mut [Visit], today: Date) {
    let first_date = |visits: &[Visit]| Some(visits.iter().find(|visit| visit.is_dated)?.date);
    let mut date = first_date(visits).unwrap_or(today);
    for day in visits.chunk_by_mut(|one, other| (one.copy, one.day) == (other.copy, other.day)) {
        date = first_date(day).unwrap_or(date);
        (day.iter_mut().filter(|visit| !visit.is_dated)).for_each(|visit| visit.date = date);
    }
}
