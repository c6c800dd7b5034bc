//! Where results go.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use fovea_lab_core::work;

#[derive(clap::Args)]
pub struct Format {
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
}

impl Format {
    pub fn print(&self, report: &(impl Display + serde::Serialize)) -> Result<()> {
        if self.json {
            print(serde_json::to_string_pretty(report)?)
        } else {
            print(report)
        }
    }
}

pub fn print(text: impl Display) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    work::write(path, bytes)?;
    log::info!("wrote {}", path.display());
    Ok(())
}

/// Refuses, before minutes of work, a path that cannot be written or that holds an input.
pub fn check(path: &Path, inputs: &[&Path]) -> Result<()> {
    let has_folder = std::path::absolute(path)?
        .parent()
        .is_some_and(Path::is_dir);
    ensure!(
        has_folder && !path.is_dir(),
        "cannot write {}: it must be a file in a folder that exists",
        path.display()
    );
    let is_input = |own| {
        inputs
            .iter()
            .any(|input| input.canonicalize().is_ok_and(|input| input == own))
    };
    ensure!(
        !path.canonicalize().is_ok_and(is_input),
        "{} is an input, and is not written over",
        path.display()
    );
    Ok(())
}
