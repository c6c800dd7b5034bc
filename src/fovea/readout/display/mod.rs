//! The station's screens, drawn once for a panel of any size, and its slips in the same letters.

mod entry;
mod join;
mod language;
mod layout;
mod note;
mod paint;
mod phrase;
mod screen;
mod sign;
mod slip;
mod text;

pub use entry::Entry;
pub use language::{Language, LanguageError};
pub use note::Note;
pub use paint::draw;
pub use phrase::Phrase;
pub use screen::{EyeMark, Screen};
pub use sign::Sign;
pub use slip::draw_slip;
