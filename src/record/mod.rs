//! Stored visits and captures.
