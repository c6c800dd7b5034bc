//! What the office still lacks of each station.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use fovea_records::Photographs;
use jiff::ToSpan;

use crate::office::Office;

/// Dates longer than this before the latest have been asked after already.
const RECENT_DAYS: i64 = 62;

pub fn print(office: &Office) -> Result<()> {
    let (stations, copies) = (office.visits()?, office.copies()?);
    let dated = stations
        .iter()
        .flat_map(|station| &station.1)
        .filter(|visit| visit.is_dated);
    let worked = BTreeSet::from_iter(dated.map(|visit| visit.date));
    let photographs = Photographs::within(&office.folder).names();
    for (station, visits) in &stations {
        let dates = BTreeSet::from_iter(visits.iter().map(|visit| visit.date));
        let (Some(first), Some(last)) = (dates.first(), dates.last()) else {
            continue;
        };
        let stores = copies[station].iter().map(|copy| office.store(copy));
        let stores = stores.collect::<Result<Vec<_>>>()?;
        let latest = visits
            .iter()
            .max_by_key(|visit| (visit.date, &visit.time))
            .unwrap_or(&visits[0]);
        println!(
            "{} has {} visits, from {first} to {last}",
            latest.station.escape_debug(),
            visits
                .iter()
                .filter(|visit| visit.unclaimed.is_none())
                .count()
        );

        let recent = worked
            .last()
            .unwrap_or(last)
            .saturating_sub(RECENT_DAYS.days());
        let missing = worked
            .range(recent.max(*first)..)
            .filter(|date| !dates.contains(date));
        list("missing days, on which other stations worked", missing);
        let mut lacking = BTreeSet::new();
        for store in &stores {
            lacking.append(&mut store.days_lacking(&photographs)?);
        }
        let lacking = visits.iter().filter(|visit| lacking.contains(&visit.day));
        list(
            "days whose photographs are missing",
            BTreeSet::from_iter(lacking.map(|visit| visit.date)),
        );
        list(
            "not closed when it was copied, so more may come",
            (!latest.is_closed).then_some(last),
        );
        let undated = visits.iter().filter(|visit| !visit.is_dated).count();
        list(
            "visits whose date is a guess, since the clock was wrong or not set",
            (undated > 0).then_some(undated),
        );
        let unclaimed = visits
            .iter()
            .filter(|visit| visit.unclaimed.is_some())
            .count();
        list(
            "referred photographs with no patient, which are on the call list",
            (unclaimed > 0).then_some(unclaimed),
        );
    }
    Ok(())
}

fn list(what: &str, items: impl IntoIterator<Item = impl ToString>) {
    const MOST: usize = 12;
    let items = Vec::from_iter(items.into_iter().map(|item| item.to_string()));
    let (earlier, shown) = items.split_at(items.len().saturating_sub(MOST));
    match earlier.len() {
        _ if items.is_empty() => {}
        0 => println!("  {what}: {}", shown.join(", ")),
        more => println!("  {what}: {}, and {more} earlier", shown.join(", ")),
    }
}

/// Fails if a stick has days' exports whose records have not come with them.
pub fn check_exports(office: &Office, folder: &Path, days: &[u32]) -> Result<()> {
    let mut known = BTreeSet::new();
    for copy in office.copies()?.into_values().flatten() {
        let store = office.store(&copy)?;
        if folder.canonicalize()?.ends_with(store.short_name()?) {
            known.extend(store.days()?.into_iter().map(|day| day.0));
        }
    }
    let missing = days.iter().filter(|day| !known.contains(day));
    let missing = Vec::from_iter(missing.map(u32::to_string)).join(", ");
    ensure!(
        missing.is_empty(),
        "it has only exports of these days: {missing}. Choose \"Back up to USB\" on the station, and import that"
    );
    Ok(())
}
