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
mod filter;
mod halves;
mod journal;
mod open_day;
mod outcome;
mod photographs;
mod purge;
mod read;
mod rebuild;
mod review;
mod rows;
mod seen;
mod soundness;
mod store;
mod values;
mod visit;
mod write;

pub use backup::Tally;
pub use change::{Author, Capture, Change, Correction, Skip};
pub use clues::{Clues, Doubt, is_same_id, words};
pub use code::Code;
pub use day::{Counts, Day};
pub use drift::Drift;
pub use filter::DayFilter;
pub use outcome::{EyeOutcome, Grounds, MAX_FAILURES, Outcome};
pub use photographs::{Photographs, Picture};
pub use purge::Elsewhere;
pub use read::{CaptureRecord, CorrectionRecord, SkipRecord, VisitRecord};
pub use review::Review;
pub use seen::Unpaired;
pub use store::{Setup, Store, StoreError};
pub use values::{Digest, Stamp, word};
pub use visit::{Answer, Photo, Study, Visit};
