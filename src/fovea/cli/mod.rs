//! The command line.

mod bench;
mod camera;
mod camp;
mod choice;
mod engine;
mod files;
mod screen;

use std::process::ExitCode;

use clap::Parser;
use log::LevelFilter;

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
    let level = if cli.verbose {
        LevelFilter::Debug
    } else {
        LevelFilter::Info
    };
    let format = simplelog::ConfigBuilder::new()
        .set_time_level(LevelFilter::Off)
        .add_filter_allow_str("fovea")
        .build();
    simplelog::WriteLogger::init(level, format, std::io::stderr())?;
    match cli.command {
        Command::Screen(args) => screen::run(&args),
        Command::Camera(args) => camera::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Camp(command) => camp::run(command),
    }
}
