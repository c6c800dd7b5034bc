//! The camp loop: a state machine, and the threads that connect it to the board.

mod clock;
mod config;
pub mod doctor;
mod intake;
mod keyboard;
mod machine;
mod model;
mod rig;
mod runtime;
mod self_test;
mod stick;

pub use crate::record::Skip;
pub use config::{Config, ConfigError};
pub use machine::{
    Arrival, Button, CameraNews, Command, Effect, Event, Fault, Now, Refusal, Rules, Station,
    StickResult, StickTask, StickWarning,
};
pub use runtime::run;
pub use self_test::SAMPLE;
