//! What a camera adds to every photograph: learnt from ordinary ones, and taken out again.
//!
//! Specks and reflections stay in one place on the sensor, while no part of a retina does.
//! `docs/camera.md` gives the method.
//!
//! ```
//! use fovea::camera::{Learner, Profiles};
//! use fovea::preprocess::Fundus;
//!
//! let mut learner = Learner::new(Profiles::default(), None, Learner::AT_A_STATION);
//! let (file, mut glimpse) = (std::fs::read("samples/retina.jpg")?, None);
//! Fundus::read_with(&file, 448, |capture| glimpse = learner.correct(capture))?;
//! learner.learn(&glimpse.unwrap(), None);
//! // One eye cannot tell its own spots from the lens's.
//! assert!(learner.profiles().iter().all(|profile| !profile.has_effect()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod correct;
mod detail;
mod draw;
mod find;
mod learner;
mod marks;
mod pattern;
mod profile;
mod progress;

pub use draw::is_drawing;
pub use learner::{Glimpse, Learner, Memory};
pub use profile::{Orientation, Profile, ProfileError, Profiles};
pub use progress::FEWEST_EYES;
