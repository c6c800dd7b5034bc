//! `fovea-lab data`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use fovea_lab_core::labels::{self, Audit, Survey};

use super::output::{self, Format};

/// Say what a data set holds, and list unreadable files, duplicates and patients who cross splits
///
/// The exit status is 1 if any of those would mislead, unless --resplit is given.
#[derive(clap::Args)]
pub struct Args {
    /// The labelled photographs: their folder, or their label file
    #[arg(value_name = "DIR")]
    data: PathBuf,
    /// Write a new label table, split by patient with all copies of a photograph together
    #[arg(long, value_name = "FILE")]
    resplit: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: &Args) -> Result<()> {
    if let Some(table) = &args.resplit {
        ensure!(
            !table.exists(),
            "{} exists, and labels are never written over",
            table.display()
        );
        output::check(table, &[])?;
    }
    let photographs = labels::read_unchecked(&args.data)?;
    let survey = Survey::new(&photographs);
    let audit = Audit::new(&photographs, &survey);
    args.format.print(&audit)?;
    let Some(table) = &args.resplit else {
        ensure!(
            audit.is_sound(),
            "figures from this data would mislead until the above is mended"
        );
        return Ok(());
    };
    let mut photographs = survey.mend(photographs);
    labels::resplit(&mut photographs);
    output::write(
        table,
        &labels::write(&photographs, table.parent().unwrap_or(table))?,
    )
}
