//! Results as people and programs read them.

pub mod display;
pub mod serial;
pub mod text;
