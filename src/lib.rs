//! Offline screening of fundus photographs for blinding eye disease.

pub mod export;
pub mod readout;
pub mod record;
pub mod station;
