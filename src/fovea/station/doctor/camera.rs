//! What the station has learnt of its cameras, and whether the last day's results were usual.

use fovea_records::{DayFilter, Store};
use fovea_screening::camera::{Orientation, Profile};

use super::Health;
use crate::station::Config;

pub(super) fn lens(config: &Config) -> Health {
    let profiles = Store::open(&config.data).map(|store| store.latest_profiles());
    let profiles = match profiles.unwrap_or_else(|_| Ok(Default::default())) {
        Ok(profiles) => profiles,
        Err(error) => return Health::warning(error, "The station learns its cameras afresh."),
    };
    let known =
        || (profiles.iter().rev()).filter(|profile| profile.eyes > 0 || profile.has_effect());
    let found = Vec::from_iter(known().map(Profile::to_string)).join("\n");
    let is_turned = |profile: &Profile| profile.orientation != Orientation::Upright;
    if known().any(Profile::is_dirty) {
        Health::warning(
            found,
            "Clean the lens. Until then, its specks are taken out of each photograph.",
        )
    } else if known().any(is_turned) && config.orientation.is_none() {
        Health::warning(
            found,
            "Fovea has put the sides right. Set `orientation`, so that it need not find this out again.",
        )
    } else if found.is_empty() {
        Health::Good("too few eyes to judge it yet".into())
    } else {
        Health::Good(found.replace('\n', "; "))
    }
}

pub(super) fn results(config: &Config) -> Health {
    let reviews = Store::open(&config.data).and_then(|store| store.review(DayFilter::Last));
    // Records that cannot be read have a line of their own.
    let Some(review) = reviews.unwrap_or_default().pop() else {
        return Health::Good("there are none to judge".into());
    };
    let lines = (review.drifts.iter()).map(|drift| format!("on day {}, {drift}.", review.day));
    match Vec::from_iter(lines) {
        lines if lines.is_empty() => Health::Good(format!("nothing unusual on day {}", review.day)),
        lines => Health::warning(lines.join("\n"), "No threshold has been moved."),
    }
}
