//! The serial protocol.
