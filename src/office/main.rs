//! Everything after the camp day, on the programme's laptop.

mod cli;
mod dataset;
mod demo;
mod export;
mod follow_up;
mod grades;
mod import;
mod joins;
mod keys;
mod office;
mod people;
mod pictures;
mod programme;
mod progress;
mod report;
mod review;
mod roster;
mod sampling;
mod settings;
mod sheet;
mod summaries;
mod visits;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run().unwrap_or_else(|error| {
        let cause = error.downcast_ref::<std::io::Error>();
        if cause.is_none_or(|cause| cause.kind() != std::io::ErrorKind::BrokenPipe) {
            eprintln!("fovea-office: {error:#}");
        }
        ExitCode::FAILURE
    })
}
