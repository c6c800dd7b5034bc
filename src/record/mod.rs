//! Stored visits and captures: SQLite, with the photographs in files beside it.
//!
//! Every alteration is a [`Change`], which a [`Day`] applies in memory and a [`Store`] on disk.

mod backup;
mod change;
mod day;
mod outcome;
mod photographs;
mod read;
mod seen;
mod store;
mod values;
mod visit;
mod write;

pub use backup::Tally;
pub use change::{Author, Capture, Change, Correction};
pub use day::{Counts, Day};
pub use outcome::{EyeOutcome, Grounds, MAX_FAILURES, Outcome};
pub use photographs::{Photographs, Picture};
pub use read::{CaptureRecord, CorrectionRecord, DayFilter, VisitRecord};
pub use seen::Unpaired;
pub use store::{Setup, Store, StoreError};
pub use values::{Digest, Stamp, word};
pub use visit::{Answer, Photo, Study, Visit};
