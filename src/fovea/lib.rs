//! Offline screening of fundus photographs for blinding eye disease: the camp station, and all
//! that it is built on.
//!
//! Fovea is a screening aid, not a certified medical device.
//!
//! ```
//! use fovea::{Opinion, Screener, model::Pack, triage::Decision};
//!
//! let screener = Screener::new(Pack::embedded()?)?;
//! let result = screener.screen_file("samples/retina.jpg".as_ref(), Opinion::WhenUnsure);
//! assert_eq!(result.screening.decision, Decision::NoReferral);
//! # Ok::<(), fovea::model::PackError>(())
//! ```
//!
//! This crate adds only [`station`]. A program that needs no station builds faster on
//! `fovea-screening`, which is re-exported at the top here, or on `fovea-records`, which is
//! [`record`].

mod command;
// For the program itself, its snapshot tests and the fuzz targets.
#[doc(hidden)]
pub mod readout;
pub mod station;
mod status;

pub use fovea_records::{self as record, export};
pub use fovea_screening::*;

// Runs the manual's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
mod library_page {}
