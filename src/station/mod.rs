//! The camp loop: a state machine, and the threads that connect it to the board.

mod clock;
mod config;
mod intake;
mod keyboard;
mod machine;
mod rig;
mod runtime;
mod stick;

pub use config::{Config, ConfigError};
pub use machine::{
    Button, Command, Effect, Event, Fault, Now, Refusal, Rules, Skip, Station, StickResult,
    StickTask,
};
pub use runtime::run;
