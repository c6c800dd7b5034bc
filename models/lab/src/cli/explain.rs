//! `fovea-lab explain`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use fovea_lab_core::explain::{Explainer, Summary};
use fovea_lab_core::work;
use fovea_screening::model::Pack;

use super::output::Format;

/// LIME has about fifty tiles to weigh, and fewer copies cannot tell them apart.
const FEWEST_SAMPLES: u16 = 64;

/// Show where a pack finds its evidence, by its own maps and by LIME, and check both by masking
#[derive(clap::Args)]
pub struct Args {
    /// The model pack
    pack: PathBuf,
    /// The photographs
    #[arg(required = true, value_name = "PHOTOGRAPH")]
    photographs: Vec<PathBuf>,
    /// Write the marked pictures into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The finding or class to explain [default: each photograph's likeliest]
    #[arg(long, value_name = "NAME")]
    finding: Option<String>,
    /// How many masked copies of each photograph LIME scores; 0 skips LIME
    #[arg(long, value_name = "N", default_value = "400")]
    samples: u16,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: &Args) -> Result<()> {
    ensure!(
        args.samples == 0 || args.samples >= FEWEST_SAMPLES,
        "--samples must be 0, or at least {FEWEST_SAMPLES}"
    );
    let pack = Pack::open(&args.pack)?;
    let explainer = Explainer::new(
        pack,
        args.finding.as_deref(),
        args.samples.into(),
        args.out.as_deref(),
    )?;
    let count = args.photographs.len();
    let progress = work::progress(format!("explaining {count} photographs"), count);
    let mut explained = Vec::new();
    for path in progress.wrap_iter(args.photographs.iter()) {
        match explainer.explain(path) {
            Ok(one) => explained.push(one),
            Err(error) => progress.suspend(|| log::error!("{}: {error:#}", path.display())),
        }
    }
    let failed = count - explained.len();
    args.format.print(&Summary::new(explained))?;
    ensure!(
        failed == 0,
        "{failed} of {count} photographs were not explained"
    );
    Ok(())
}
