//! The station's screens, drawn once for a panel of any size.

mod language;
mod layout;
mod phrase;
mod screen;
mod sign;
mod text;

pub use language::{Language, LanguageError};
pub use layout::draw;
pub use phrase::Phrase;
pub use screen::{EyeMark, Screen};
pub use sign::Sign;
