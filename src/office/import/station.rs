//! Taking one copy of a station's records.
//!
//! The copy is checked under a draft's name, and becomes the office's by one rename. All else is
//! worked out from the copies, so an import can stop anywhere.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use fovea_common::files::{flush_folder, remove};
use fovea_records::{Source, Store, StoreError};
use uuid::Uuid;

use crate::follow_up::{Field, Topic};
use crate::office::{Office, STATIONS};
use crate::progress;
use crate::visits::{SYNTHETIC, Visit};

pub fn take(office: &Office, folder: &Path) -> Result<()> {
    let draft = office.folder.join(STATIONS).join("incoming");
    let taken = take_as(office, folder, &draft);
    remove(&draft)?;
    taken
}

fn take_as(office: &Office, folder: &Path, draft: &Path) -> Result<()> {
    let source = Source::open(folder, office.key()?.as_ref())?;
    let bar = progress::bar("Checking records", None);
    let store = source.copy_records(draft, &office.folder).map_err(|error| match error {
        StoreError::Sealed(..) => anyhow!(
            "{error}. Back the station up again. If this office's key has changed, move that folder off the stick"
        ),
        error => error.into(),
    })?;
    let station = store
        .id()?
        .parse::<Uuid>()
        .context("the station's ID is damaged")?
        .to_string();
    let (name, key) = (store.name()?, source.station_key()?);
    check_is_not_mixed(office, &store)?;
    let copies = office.copies()?.remove(&station).unwrap_or_default();
    let (is_known, covered) = compare(office, &store, &copies)?;
    drop(bar);

    // An old stick may be the only one that has photographs which were purged since.
    let bar = progress::bar("Copying photographs", Some(0));
    let copied = source.copy_photographs(&store, |length| {
        bar.set_length(length as u64);
        bar.inc(1);
    })?;
    drop((bar, store));

    let mut news = Vec::new();
    if !is_known {
        let before = office.visits_of(&station, &copies)?;
        let stations = office.folder.join(STATIONS);
        let copy = format!("{station}.{}.db", Uuid::new_v4().simple());
        std::fs::rename(draft, stations.join(copy))?;
        flush_folder(&stations)?;
        covered
            .iter()
            .try_for_each(|copy| remove(&stations.join(copy)))?;
        let after = office.visits_of(&station, &office.copies()?[&station])?;
        warn_of_entries(office, &before, &after)?;
        news = changes(before, after);
        if copies.len() > covered.len() && covered.is_empty() {
            news.push(
                "it was restored or rebuilt, and the records from before that are kept too".into(),
            );
        }
    }
    if let Some(key) = key {
        let verb = if is_known {
            "INSERT OR IGNORE"
        } else {
            "REPLACE"
        };
        let sql = format!("{verb} INTO recipients VALUES (?1, ?2)");
        office.db.execute(&sql, [station, key.recipient()])?;
    }
    news.extend((copied.new > 0).then(|| format!("new photographs: {}", copied.new)));
    let first = if copies.is_empty() {
        " (a new station)"
    } else {
        ""
    };
    let news = if news.is_empty() {
        "nothing new".into()
    } else {
        news.join("; ")
    };
    println!("{}{first}: {news}", name.escape_debug());
    if !Source::is_sealed(folder) && !folder.join("lock").exists() {
        log::warn!(
            "{} is not sealed, so whoever finds it can read it",
            folder.display()
        );
    }
    ensure!(
        copied.damaged == 0,
        "photographs that are damaged or altered, and were not taken: {}. Back the station up again",
        copied.damaged
    );
    Ok(())
}

/// Nothing can be taken out of an office again, so the demo's records stay out of a real one.
fn check_is_not_mixed(office: &Office, store: &Store) -> Result<()> {
    let is_synthetic =
        |store: &Store| (store.visit(1)).is_ok_and(|first| first.setup.model == SYNTHETIC);
    if let Some(copy) = office.copies()?.into_values().flatten().next() {
        ensure!(
            is_synthetic(&office.store(&copy)?) == is_synthetic(store),
            "the demo's synthetic records and real ones cannot share an office"
        );
    }
    Ok(())
}

/// Whether one of the office's copies has all that `store` has, and those that `store` replaces.
fn compare(office: &Office, store: &Store, copies: &[String]) -> Result<(bool, Vec<String>)> {
    let mut covered = Vec::new();
    for copy in copies {
        let own = office.store(copy)?;
        if own.covers(store)? {
            return Ok((true, Vec::new()));
        }
        covered.extend(store.covers(&own)?.then(|| copy.clone()));
    }
    Ok((false, covered))
}

/// The records do not say whether two visits were one person's, so entries cannot safely follow.
fn warn_of_entries(office: &Office, before: &[Visit], after: &[Visit]) -> Result<()> {
    let (after, entries) = (
        HashSet::<_>::from_iter(after.iter().map(|visit| visit.id)),
        office.entries()?,
    );
    for visit in before.iter().filter(|visit| !after.contains(&visit.id)) {
        if let Some(entry) = entries.get(&(visit.id, Topic::Referral)) {
            let cells = Field::ALL.map(|field| entry.get(field)).join(" | ");
            let code = visit.label().code();
            println!(
                "{code} was merged into another visit. Enter this again on that one's row: {cells}"
            );
        }
    }
    Ok(())
}

fn changes(before: Vec<Visit>, after: Vec<Visit>) -> Vec<String> {
    let facts = |visit: Visit| {
        (
            visit.id,
            (visit.patient, visit.answer, visit.case, visit.details),
        )
    };
    let mut before = HashMap::<_, _>::from_iter(before.into_iter().map(facts));
    let (mut new, mut referred, mut corrected) = (0, 0, 0);
    for (id, now) in after.into_iter().map(facts) {
        match before.remove(&id) {
            Some(then) => corrected += usize::from(then != now),
            None => (new, referred) = (new + 1, referred + usize::from(now.1.referral().is_some())),
        }
    }
    // A visit that has gone was emptied into another.
    corrected += before.len();
    let news = [
        (new > 0).then(|| format!("new visits: {new}, of them referred: {referred}")),
        (corrected > 0).then(|| format!("corrected visits: {corrected}")),
    ];
    news.into_iter().flatten().collect()
}
