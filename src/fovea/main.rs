//! The `fovea` program.

mod cli;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run().unwrap_or_else(|error| {
        // A reader such as `head` has seen all that it wanted.
        let pipe_closed = error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|io| io.kind() == std::io::ErrorKind::BrokenPipe);
        if !pipe_closed {
            eprintln!("fovea: {error:#}");
        }
        ExitCode::FAILURE
    })
}
