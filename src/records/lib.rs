//! Stored visits and captures: SQLite, with the photographs in files beside it.
//!
//! Every alteration is a [`Change`], which a [`Day`] applies in memory and a [`Store`] on disk.

mod backup;
mod change;
mod clues;
mod code;
mod context;
mod day;
mod drift;
mod error;
pub mod export;
mod filter;
mod integrity;
mod journal;
mod open;
mod open_day;
mod outcome;
mod partial_views;
mod photographs;
mod purge;
mod read;
mod rebuild;
mod review;
mod rows;
mod seen;
mod store;
mod values;
mod visit;
mod write;

pub use backup::Tally;
pub use change::{Author, Capture, Change, Correction, Skip};
pub use clues::{Clues, Doubt, Study, is_same_id, words};
pub use code::Code;
pub use day::{Counts, Day};
pub use drift::Drift;
pub use error::StoreError;
pub use filter::DayFilter;
pub use outcome::{EyeOutcome, Grounds, MAX_FAILURES, Outcome};
pub use photographs::{Photographs, Picture};
pub use purge::OtherBackup;
pub use read::{CaptureRecord, CorrectionRecord, SkipRecord, VisitRecord};
pub use review::Review;
pub use seen::Unpaired;
pub use store::{Setup, Store};
pub use values::{Digest, Stamp};
pub use visit::{Photo, PhotoResult, Visit};
