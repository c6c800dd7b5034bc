//! `fovea install-model`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

use super::Location;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    location: Location,
    /// Go back to the pack that is built into the program
    #[arg(long, conflicts_with = "pack")]
    built_in: bool,
    /// The pack [default: the one .fovea file at the top of the USB stick]
    pack: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.location.config()?;
    let pack = if args.built_in {
        config.uninstall_pack()
    } else {
        let file = args.pack.map_or_else(|| config.pack_on_stick(), Ok);
        file.and_then(|file| config.install_pack(&file))
    };
    println!(
        "The station will use {} from its next start.",
        pack.context("the model was not changed")?.id()
    );
    Ok(ExitCode::SUCCESS)
}
