//! The `fovea-lab` program.

mod cli;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    if let Err(error) = cli::Command::parse().run() {
        eprintln!("fovea-lab: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
