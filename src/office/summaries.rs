//! Keeping each visit's summary, so that few commands read every station's records.

use std::collections::HashMap;

use anyhow::Result;
use fovea_records::{Combined, DayFilter, Store};
use jiff::civil::Date;
use rayon::prelude::*;
use serde::Deserialize;

use crate::office::Office;
use crate::progress;
use crate::visits::Visit;

/// Raise it when [`Visit`] changes, and every summary is made again.
const VERSION: u32 = 1;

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

    pub fn visits_of(&self, station: &str, copies: &[String]) -> Result<Vec<Visit>> {
        let mut visits = self.summaries(station, copies)?;
        guess_dates(&mut visits, self.today);
        Ok(visits)
    }

    /// Summarises the station's records again if its copies have changed.
    fn summaries(&self, station: &str, copies: &[String]) -> Result<Vec<Visit>> {
        let state = format!("{VERSION} {}", copies.join(" "));
        let sql = "SELECT 1 FROM stations WHERE id = ?1 AND copies = ?2";
        if self.db.prepare(sql)?.exists([station, &state])? {
            let sql = "SELECT summary FROM visits WHERE station = ?1 ORDER BY rowid";
            let rows = self.rows::<(String,)>(sql, [station])?.into_par_iter();
            return rows.map(|(row,)| Ok(serde_json::from_str(&row)?)).collect();
        }
        let _bar = progress::bar("Reading visits", None);
        let stores = copies.iter().map(|copy| self.store(copy));
        let visits = summarise(&stores.collect::<Result<Vec<_>>>()?)?;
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

fn summarise(stores: &[Store]) -> Result<Vec<Visit>> {
    #[derive(Deserialize)]
    struct Corrected {
        camera_profile: Option<String>,
    }
    let (mut visits, mut cameras) = (Vec::new(), HashMap::new());
    // Outside a transaction, each query would lock and unlock the file.
    let _reading = (stores.iter().map(Store::begin_reading)).collect::<Result<Vec<_>, _>>()?;
    let records = Combined::of(stores.iter().collect())?;
    records.each_visit(DayFilter::All, |copy, record| {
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
    records.each_capture(DayFilter::All, true, |copy, capture| {
        visits.extend(Visit::of_unclaimed(capture, copy));
        anyhow::Ok(())
    })?;
    visits.sort_by_key(|visit| (visit.copy, visit.day));
    Ok(visits)
}

/// A deadline that is guessed early costs less than one that is guessed late.
fn guess_dates(visits: &mut [Visit], today: Date) {
    // A date that has not come yet was mistyped. It may be tomorrow in the station's zone.
    let latest = today
        .max(jiff::ZonedDateTime::now().date())
        .tomorrow()
        .unwrap_or(today);
    (visits.iter_mut()).for_each(|visit| visit.is_dated &= visit.date <= latest);
    let first_date = |visits: &[Visit]| Some(visits.iter().find(|visit| visit.is_dated)?.date);
    let mut date = first_date(visits).unwrap_or(today);
    for day in visits.chunk_by_mut(|one, other| (one.copy, one.day) == (other.copy, other.day)) {
        date = first_date(day).unwrap_or(date);
        (day.iter_mut().filter(|visit| !visit.is_dated)).for_each(|visit| visit.date = date);
    }
}
