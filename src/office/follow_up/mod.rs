//! `fovea-office follow-up`: who is due, and what became of them.

mod cases;
mod dates;
mod entries;
mod read;
mod write;

use std::path::PathBuf;

use anyhow::{Context, Result};

pub use cases::{Cases, Kind, State, after};
pub use entries::{Field, Topic};
pub use read::take;

use crate::office::Office;
use crate::sheet;

#[derive(clap::Args)]
pub struct Args {
    /// Edited sheets to read back. A new one is then written only if --out is given
    #[arg(value_name = "SHEET")]
    sheets: Vec<PathBuf>,
    /// The sheet to write, as .xlsx or .csv [default: follow-up-DATE.xlsx]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// List closed cases too, so that their entries can be corrected
    #[arg(long)]
    all: bool,
}

pub fn run(office: &Office, args: Args) -> Result<()> {
    for path in &args.sheets {
        let read = || take(office, &sheet::texts(path)?)?.context("it is not a follow-up sheet");
        let name = path.display();
        println!("{name}: {}", read().with_context(|| name.to_string())?);
    }
    if args.sheets.is_empty() || args.out.is_some() {
        write::sheet(office, args.out, args.all)?;
    }
    Ok(())
}
