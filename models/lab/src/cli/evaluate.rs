//! `fovea-lab evaluate`.

use std::path::PathBuf;

use anyhow::Result;
use fovea_lab_core::evaluate::{self, Curve, Degraded, Report, Sampling};
use fovea_screening::Screener;
use fovea_screening::model::Pack;

use super::options::{Camera, Data, UNSEEN};
use super::output::{self, Format};

/// Screen labelled photographs with a pack, and report by source
///
/// Without --split, it uses test, external and unsplit photographs.
#[derive(clap::Args)]
pub struct Args {
    /// The model pack
    pack: PathBuf,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    camera: Camera,
    #[command(flatten)]
    format: Format,
    /// Also write one page with the tables, curves and worst mistakes. It holds photographs
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Draw this training curve on the page: a CSV file of epoch,loss. May be repeated
    #[arg(long, value_name = "FILE", requires = "html")]
    curve: Vec<PathBuf>,
    /// Instead, degrade the severe DR and AMD photographs that it refers, and count those then cleared
    #[arg(long, conflicts_with_all = ["html", "camera"], alias = "spoiled")]
    degraded: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let screener = Screener::new(Pack::open(&args.pack)?)?.with_profiles(args.camera.profiles()?);
    let curves = args.curve.iter().map(|path| Curve::read(path));
    let curves = curves.collect::<Result<Vec<_>>>()?;
    if let Some(page) = &args.html {
        output::check(page, &[&args.pack, &args.data.path])?;
    }
    let photographs = args.data.read(&UNSEEN)?;
    if args.degraded {
        return args
            .format
            .print(&Degraded::new(&screener, &Vec::from_iter(&photographs))?);
    }
    let classes = evaluate::classes(&screener.pack().manifest);
    if !photographs
        .iter()
        .any(|row| classes.iter().any(|class| row.label(class).is_some()))
    {
        log::warn!(
            "no photograph has a label for any of {}",
            classes.join(", ")
        );
    }
    let report = Report::new(&screener, &Vec::from_iter(&photographs));
    args.format.print(&report)?;
    if let Some(page) = &args.html {
        output::write(page, report.html(&screener, &curves)?.as_bytes())?;
    }
    Sampling::of(&photographs).check("this data")
}
