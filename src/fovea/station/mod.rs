//! The camp loop: a state machine, and the threads that connect it to the board.

mod capture_command;
mod clock;
mod config;
pub mod doctor;
mod intake;
mod keyboard;
mod machine;
mod message;
mod model;
mod pattern;
mod referral;
mod roster;
mod runtime;
mod self_test;
mod stick;

pub use config::{Config, ConfigError};
// For the snapshot tests and the fuzz targets.
#[doc(hidden)]
pub use machine::{
    Arrival, Button, CameraStatus, Care, Command, Effect, Event, Fault, Now, Refusal, Rules,
    Station, StickResult, StickTask, StickWarning,
};
pub use runtime::run;
