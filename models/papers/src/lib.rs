//! The papers' methods: from a recipe of shared parts to a research pack.

mod augmentation;
pub mod classifier;
mod fit;
mod leaderboard;
mod leak;
mod measures;
mod networks;
pub mod projection;
mod recipe;
mod sample;
pub mod stage;
pub mod wavelets;

pub use augmentation::Augmentation;
pub use fit::Fitted;
pub use leaderboard::Leaderboard;
pub use leak::Leak;
pub use measures::ImageMeasures;
pub use recipe::{Extractor, Method};
pub use sample::{Example, Sample};
