//! Writes the man pages and shell completions under a `usr/share` folder.
//!
//! It compiles the program's own definition of its command line, so the device needs no generator.

#[path = "../../src/fovea/cli/mod.rs"]
#[allow(dead_code, reason = "the commands are described, not run")]
mod cli;

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use clap::CommandFactory;
use clap_complete::Shell;

fn main() -> anyhow::Result<()> {
    let share = std::env::args_os().nth(1).context("usage: manual DIR")?;
    let folder = |within| {
        let folder = PathBuf::from(&share).join(within);
        fs::create_dir_all(&folder).map(|()| folder)
    };
    clap_mangen::generate_to(cli::Cli::command(), folder("man/man1")?)?;
    for (shell, within) in [
        (Shell::Bash, "bash-completion/completions"),
        (Shell::Fish, "fish/vendor_completions.d"),
        (Shell::Zsh, "zsh/vendor-completions"),
    ] {
        clap_complete::generate_to(shell, &mut cli::Cli::command(), "fovea", folder(within)?)?;
    }
    Ok(())
}
