//! Whether the records are whole, and where their photographs are.

use fovea_records::{DayFilter, Store, StoreError};

use super::Health;
use crate::station::Config;

pub(super) fn examine(config: &Config) -> Health {
    let health = Store::open(&config.data).and_then(|store| read_through(&store));
    health.unwrap_or_else(|error| match error {
        StoreError::Missing(_) => Health::Good("there are none yet".into()),
        error => Health::failed(
            error,
            "Keep that folder. Unless a newer Fovea is needed, restart the station. If that does not mend it, move the folder aside and use `fovea restore`.",
        ),
    })
}

/// Reads each capture, as an export would.
fn read_through(store: &Store) -> Result<Health, StoreError> {
    let is_journal_whole = store.verify()?;
    let day = store.open_day()?;
    let (mut count, mut missing) = (0, Vec::new());
    store.each_capture(DayFilter::All, false, |capture| {
        let original = capture.original.filter(|_| !capture.is_purged);
        let is_missing = original.is_some_and(|file| !store.folder().join(file).exists());
        missing.extend(is_missing.then(|| capture.photo.number.to_string()));
        count += 1;
        Ok::<_, StoreError>(())
    })?;
    let damage = store.damage(DayFilter::All)?;
    let rebuilt = damage
        .iter()
        .map(|(day, cause)| format!("rebuilt on day {day}, as {cause}"));
    let purged = store.only_elsewhere(DayFilter::All, store.folder())?;
    let found = [format!("captures: {count}")]
        .into_iter()
        .chain(purged.iter().map(ToString::to_string))
        .chain(rebuilt);
    let found = found.collect::<Vec<_>>().join("; ");
    const WORN: &str = "The card may be failing: back up, and replace it.";
    Ok(if day.was_rebuilt {
        Health::failed(found, WORN)
    } else if !missing.is_empty() {
        Health::failed(
            format!(
                "{found}; photographs missing from the card: {}",
                missing.join(", ")
            ),
            WORN,
        )
    } else if !is_journal_whole {
        Health::warning(
            format!("{found}; the journal has a gap, and is written afresh at the next start"),
            WORN,
        )
    } else {
        Health::Good(found)
    })
}
