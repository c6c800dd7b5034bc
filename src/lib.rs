//! Offline screening of fundus photographs for blinding eye disease.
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

pub mod camera;
pub mod capture;
pub mod explain;
pub mod export;
mod eye;
pub mod model;
pub mod preprocess;
pub mod quality;
pub mod readout;
pub mod record;
mod screener;
pub mod spreadsheet;
pub mod station;
pub mod triage;
pub mod vessels;

pub use eye::{Eye, EyeSource};
pub use model::Opinion;
pub use screener::{Screened, Screener, Screening};
