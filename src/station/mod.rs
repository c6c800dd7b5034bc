//! The camp loop.
