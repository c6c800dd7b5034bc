//! A screening camp's visits and captures: SQLite, with the photographs in files beside it.
//!
//! Begin with a [`Store`]. Every alteration is a [`Change`], and [`export`] hands the records over.
//!
//! ```
//! use fovea_records::{Author, Change, Correction, DayFilter, Setup, Stamp, Store, StoreError};
//! use fovea_screening::triage::Urgency;
//!
//! let folder = tempfile::tempdir()?;
//! let (id, patient) = (uuid::Uuid::new_v4(), Some("CAMP-0042".into()));
//! let changes = [
//!     Change::OpenVisit { visit: 1, id, patient, study: None },
//!     Change::Correct(Correction::ReferAnyway(1, Some(Urgency::Urgent)), Author::Worker),
//! ];
//! let now = Stamp::new(&jiff::ZonedDateTime::now(), true);
//! Store::create(folder.path())?.apply(&changes, &now, &Setup::default())?;
//!
//! // Reading is safe beside a running station.
//! let mut results = Vec::new();
//! Store::open(folder.path())?.each_visit(DayFilter::Last, |record| {
//!     results.push(format!("{}: {}", record.visit.label(), record.visit.outcome().word()));
//!     Ok::<_, StoreError>(())
//! })?;
//! assert_eq!(results, ["#1 CAMP-0042: refer"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Items that these pages hide are for Fovea's own programs, and may change in any release.

mod acuity;
mod backup;
mod change;
mod clues;
mod code;
mod combined;
mod context;
mod day;
mod deadlines;
mod details;
mod drift;
mod dump;
mod error;
pub mod export;
mod filter;
mod integrity;
mod journal;
mod kept;
mod open;
mod open_day;
mod outcome;
mod partial_views;
mod photographs;
mod purge;
mod read;
mod rebuild;
mod referrals;
mod review;
mod rows;
#[doc(hidden)]
pub mod seal;
mod sealed_backup;
mod seen;
mod slip;
mod source;
mod store;
mod values;
mod visit;
mod write;

pub use acuity::{Acuity, BadAcuity};
pub use change::{Author, Capture, Change, Correction, Skip};
pub use clues::{Clues, Doubt, Study, is_lasting_id, is_same_id, words};
pub use code::Code;
pub use combined::Combined;
pub use day::{Counts, Day};
pub use deadlines::Deadlines;
pub use details::{BadDetail, Description, Detail, Details, Sex};
pub use drift::Drift;
pub use error::StoreError;
pub use filter::DayFilter;
pub use kept::Tally;
pub use outcome::{EyeOutcome, Grounds, Outcome};
pub use photographs::{Photographs, Picture};
pub use purge::OtherBackup;
pub use read::{CaptureRecord, CorrectionRecord, SkipRecord, VisitRecord};
pub use referrals::OpenReferral;
#[doc(hidden)]
pub use referrals::{REFERRALS, Referrals};
pub use review::Review;
pub use seen::Unpaired;
pub use slip::{Due, Part, Referral, Slip, SlipLine, SlipWord};
pub use source::{Copied, Source};
pub use store::{Setup, Store};
pub use values::{Digest, Stamp};
pub use visit::{Photo, PhotoResult, Visit};
