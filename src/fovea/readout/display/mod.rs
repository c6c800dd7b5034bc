//! The station's screens, drawn once for a panel of any size.

mod language;
mod layout;
mod paint;
mod phrase;
mod screen;
mod sign;
mod text;

pub use language::{Language, LanguageError};
pub use paint::draw;
pub use phrase::Phrase;
pub use screen::{EyeMark, Screen};
pub use sign::Sign;
