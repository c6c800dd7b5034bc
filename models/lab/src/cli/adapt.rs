//! `fovea-lab adapt`.

use std::path::PathBuf;

use anyhow::Result;
use fovea_lab_core::adapt::Adaptation;
use fovea_screening::model::Pack;

use super::options::{ALL, Camera, Data, Thresholds, divide, share};
use super::output::{self, Format};

const HELD_OUT: f64 = 1.0 / 3.0;

/// Refit a pack's last layer and thresholds to a few hundred photographs from one camera
///
/// It reports before and after on held-out patients, and writes nothing if the result is worse.
#[derive(clap::Args)]
pub struct Args {
    /// The pack to start from
    pack: PathBuf,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    camera: Camera,
    /// Where to write the adapted pack
    #[arg(long, value_name = "PACK")]
    out: PathBuf,
    /// Hold out this share of the patients [default: the data's test split, or else a third]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    hold_out: Option<f64>,
    #[command(flatten)]
    thresholds: Thresholds,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: &Args) -> Result<()> {
    let (pack, profiles) = (Pack::open(&args.pack)?, args.camera.profiles()?);
    output::check(&args.out, &[&args.pack, &args.data.path])?;
    let photographs = args.data.read_to_fit(&ALL)?;
    let [fitting, held_out] = divide(&photographs, args.hold_out, HELD_OUT);
    let adaptation = Adaptation::new(
        &pack,
        &profiles,
        &fitting,
        &held_out,
        args.thresholds.goal(),
    )?;
    args.format.print(&adaptation)?;
    output::write(&args.out, adaptation.pack()?)
}
