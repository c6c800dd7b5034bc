//! What a camera adds to every photograph: learnt from ordinary ones, and taken out again.
//!
//! Specks and reflections stay in one place on the sensor, while no part of a retina does.
//! `docs/camera.md` gives the method.
//!
//! ```
//! use fovea_screening::camera::{Learner, Profiles};
//! use fovea_screening::preprocess::Fundus;
//!
//! let mut learner = Learner::new(Profiles::default(), None, Learner::AT_A_STATION);
//! let (file, mut observation) = (std::fs::read("samples/retina.jpg")?, None);
//! Fundus::read_with(&file, 448, |capture| observation = learner.correct(capture))?;
//! learner.learn(&observation.unwrap(), None);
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
mod observation;
mod pattern;
mod profile;
mod progress;

pub use draw::is_drawing;
pub use learner::{Learner, Memory};
pub use observation::Observation;
pub use profile::{Orientation, Profile, ProfileError, Profiles};
pub use progress::FEWEST_EYES;
