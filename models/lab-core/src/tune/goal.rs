//! The goals that a recipe need not state.

use serde::de::{Deserialize, Deserializer, Error};

pub fn good_retaken() -> f64 {
    0.04
}

pub fn urgent_severe() -> f64 {
    0.6
}

pub fn share<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    let share = Some(f64::deserialize(from)?).filter(|share| (0.0..=1.0).contains(share));
    share.ok_or_else(|| Error::custom("a share must be from 0 to 1"))
}
