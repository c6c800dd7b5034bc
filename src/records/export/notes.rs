//! What a report's reader must know of the records behind it.

use std::collections::BTreeMap;

use fovea_screening::camera::{Orientation, Profile};
use maud::{Markup, html};

use super::{CombinedExport, Result};
use crate::{DayFilter, Store};

pub(super) fn of(export: &CombinedExport) -> Result<Markup> {
    let mut skipped = BTreeMap::<_, usize>::new();
    for skip in export.records.skips(export.days)? {
        *skipped.entry(skip.reason).or_default() += 1;
    }
    let stores = export.records.stores();
    Ok(html! {
        @for store in stores {
            @let notes = of_station(store, export.days)?;
            @if stores.len() > 1 && !notes.0.is_empty() { p { b { bdi { (store.name()?) } } } }
            (notes)
        }
        @for fault in export.roster.faults() { p.note { "Left out of " (fault) "." } }
        @for (reason, count) in skipped { p.note { "Pictures not used (" (reason) "): " (count) "." } }
    })
}

fn of_station(store: &Store, days: DayFilter) -> Result<Markup> {
    Ok(html! {
        @for (day, cause) in store.damage(days)? {
            p.note { "On day " (day) " the records were found damaged and were rebuilt: " (cause) "." }
        }
        @for review in store.review(days)? {
            @for drift in &review.drifts { p.note { "On day " (review.day) ", " (drift) "." } }
            @for profile in review.cameras.iter().filter(|profile| profile.is_dirty() || profile.orientation != Orientation::Upright) {
                p.note {
                    "Corrected on day " (review.day) ": " bdi { (profile) } "."
                    @if profile.is_dirty() { " Clean the lens." br; (lens(profile)) }
                }
            }
        }
        @for elsewhere in store.only_elsewhere(days, store.folder())? { p.note { "There are " (elsewhere) "." } }
    })
}

fn lens(profile: &Profile) -> Markup {
    html! {
        svg width="120" height="120" viewBox="-102 -102 204 204" role="img" aria-label="Where the specks are" {
            circle r="100" fill="none" stroke="#555" {}
            @for [x, y] in profile.speck_places() { circle cx=(x) cy=(y) r="3" {} }
        }
    }
}
