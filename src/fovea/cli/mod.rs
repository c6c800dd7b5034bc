//! The command line.

mod bench;
mod camera;
mod camp;
mod engine;
mod files;
mod screen;

use std::process::ExitCode;

use clap::Parser;

/// Screens fundus photographs for blinding eye disease, offline.
///
/// Fovea is a screening aid, not a certified medical device.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log more detail to standard error
    #[arg(long, short, global = true)]
    verbose: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    Screen(screen::Args),
    Camera(camera::Args),
    Bench(bench::Args),
    #[command(flatten)]
    Camp(camp::Command),
}

pub fn run() -> anyhow::Result<ExitCode> {
    let cli = Cli::parse();
    fovea_common::cli::start_log(cli.verbose)?;
    match cli.command {
        Command::Screen(args) => screen::run(&args),
        Command::Camera(args) => camera::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Camp(command) => camp::run(command),
    }
}
