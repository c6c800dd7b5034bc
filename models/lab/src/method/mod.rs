//! The papers' methods: from a recipe of shared parts to a research pack.

pub mod classifier;
mod copies;
mod fit;
mod leak;
mod measures;
mod networks;
pub mod projection;
mod recipe;
mod sample;
pub mod stage;
mod standing;
pub mod wavelets;

pub use copies::Copies;
pub use fit::Fitted;
pub use leak::Leak;
pub use measures::ImageMeasures;
pub use recipe::{Method, Reader};
pub use sample::{Example, Sample};
pub use standing::Standings;
