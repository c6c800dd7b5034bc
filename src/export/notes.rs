//! What a report's reader must know of the records behind it.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{Export, Result};

pub(super) fn of(export: &Export) -> Result<Markup> {
    let Export { store, days, .. } = *export;
    let mut skipped = BTreeMap::<_, usize>::new();
    for skip in store.skips(days)? {
        *skipped.entry(skip.reason).or_default() += 1;
    }
    Ok(html! {
        @for (day, cause) in store.damage(days)? {
            p.note { "On day " (day) " the records were found damaged and were rebuilt: " (cause) "." }
        }
        @for fault in export.roster.faults() { p.note { "Left out of " (fault) "." } }
        @for elsewhere in store.only_elsewhere(days, store.folder())? { p.note { "There are " (elsewhere) "." } }
        @for (reason, count) in skipped { p.note { "Pictures not used (" (reason) "): " (count) "." } }
    })
}
