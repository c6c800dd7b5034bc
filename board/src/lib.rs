//! Displays, serial port, receipt printer, buttons and camera mounts of a Linux board.
//!
//! Each device runs on a thread of its own and is reopened when it comes back, so one that is
//! missing, stalled or unplugged never holds up its caller.

pub mod clock;
pub mod display;
pub mod input;
mod outage;
pub mod printer;
pub mod serial;
mod stick;
pub mod storage;
pub mod watchdog;
