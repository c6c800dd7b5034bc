//! `fovea-lab train`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fovea::Screener;
use fovea::model::Pack;
use fovea_lab::evaluate::{Curve, Fidelity, Report};
use fovea_lab::labels::{self, Photograph, Split};
use fovea_lab::recipe::Recipe;
use fovea_lab::{pack, train};

use super::options::in_splits;
use super::output::{print, write};

/// Turn a recipe into a pack: prepare, train, quantize, choose thresholds and report
///
/// The same command resumes a run that was stopped. The report is also written as PACK.html.
#[derive(clap::Args)]
pub struct Args {
    /// The recipe, a TOML file
    recipe: PathBuf,
    /// The labelled photographs
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Where to keep prepared pictures and checkpoints [default: DIR/work]
    #[arg(long, value_name = "DIR")]
    work: Option<PathBuf>,
    /// Where to write the pack [default: NAME.fovea in the work folder]
    #[arg(long, value_name = "PACK")]
    out: Option<PathBuf>,
    /// Train with this interpreter, which has the trainer's packages, instead of through uv
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// Stop once the pack is written, leaving `test` and `external` unseen
    #[arg(long)]
    no_report: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let recipe = Recipe::read(&args.recipe)?;
    let photographs = labels::read(&args.data)?;
    let training = train::usable(&recipe, &photographs, Split::Train)?;
    let val = train::usable(&recipe, &photographs, Split::Val)?;
    let work = args.work.clone().unwrap_or_else(|| args.data.join("work"));
    let folders = train::networks(&recipe, &training, &work, args.python.as_deref())?;

    let out = args
        .out
        .clone()
        .unwrap_or_else(|| work.join(&recipe.name).with_added_extension("fovea"));
    write(&out, &pack::build(&recipe, &folders, &training, &val)?)?;
    if args.no_report {
        Ok(())
    } else {
        report(&out, &recipe, &folders, &photographs)
    }
}

fn report(
    path: &Path,
    recipe: &Recipe,
    folders: &[PathBuf],
    photographs: &[Photograph],
) -> Result<()> {
    let screener = Screener::new(Pack::open(path)?)?;
    let report = Report::new(
        &screener,
        &in_splits(photographs, &[Split::Test, Split::External]),
    );
    print(&report)?;
    let curves = folders.iter().map(|folder| folder.join(Curve::FILE));
    let curves = curves
        .filter(|curve| curve.exists())
        .map(|curve| Curve::read(&curve));
    let page = report.html(&screener, &curves.collect::<Result<Vec<_>>>()?)?;
    write(&path.with_added_extension("html"), page.as_bytes())?;

    let (pack, test) = (screener.pack(), in_splits(photographs, &[Split::Test]));
    let graphs: Vec<_> = (0..folders.len()).map(|index| pack.graph(index)).collect();
    let float = pack::score_float(recipe, folders, &test)?;
    print(Fidelity::new(
        &pack.manifest,
        &float,
        &pack::score_int8(recipe, folders, &graphs, &test)?,
    ))
}
