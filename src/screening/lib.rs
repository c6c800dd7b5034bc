//! Screens a fundus photograph for blinding eye disease, offline: refer, no referral or retake.
//!
//! Fovea is a screening aid, not a certified medical device.
//!
//! ```
//! use fovea_screening::{Opinion, Screener, triage::Decision};
//!
//! let screener = Screener::built_in()?;
//! let result = screener.screen_file("samples/retina.jpg".as_ref(), Opinion::WhenUnsure);
//! assert_eq!(result.screening.decision, Decision::NoReferral);
//! # Ok::<(), fovea_screening::model::PackError>(())
//! ```
//!
//! Most programs need only a [`Screener`], which takes a [file](Screener::screen_file), its
//! [bytes](Screener::screen) or [pixels](Screener::screen_pixels), and gives a [`Screening`].
//! The modules are its stages, for a program that needs one alone:
//!
//! [`capture`] → [`camera`] → [`preprocess`] → [`quality`] → [`model`] → [`triage`] → [`explain`]
//!
//! Apart from those, [`vessels`] tells whether two photographs show one eye.
//!
//! Items that these pages hide are for Fovea's own programs, and may change in any release.

pub mod camera;
pub mod capture;
pub mod explain;
mod eye;
mod finding;
mod load;
pub mod model;
pub mod preprocess;
pub mod quality;
mod resize;
mod result;
mod screener;
pub mod triage;
pub mod vessels;

pub use eye::{Eye, EyeSource};
#[doc(no_inline)]
pub use image::RgbImage;
pub use model::Opinion;
pub use result::{Screened, Screening};
pub use screener::Screener;

/// A good JPEG photograph of a healthy left eye.
pub static SAMPLE: &[u8] = include_bytes!("samples/retina.jpg");
