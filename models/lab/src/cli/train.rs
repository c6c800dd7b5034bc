//! `fovea-lab train`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fovea_lab_core::evaluate::{Curve, Fidelity, Report};
use fovea_lab_core::labels::{Photograph, Split};
use fovea_lab_core::recipe::Recipe;
use fovea_lab_core::table::spread;
use fovea_lab_core::{pack, train};
use fovea_papers::{Fitted, Method, Sample};
use fovea_screening::Screener;
use fovea_screening::model::Pack;

use super::options::{Training, in_splits};
use super::output::{self, print, write};

const REPORTED: [Split; 2] = [Split::Test, Split::External];

/// Turn a recipe into a pack: prepare, train, quantize, choose thresholds and report
///
/// The same command resumes a run that was stopped. The report is also written as PACK.html.
#[derive(clap::Args)]
pub struct Args {
    /// The recipe, a TOML file
    recipe: PathBuf,
    #[command(flatten)]
    training: Training,
    /// Where to write the pack [default: NAME.fovea in the work folder]
    #[arg(long, value_name = "PACK")]
    out: Option<PathBuf>,
    /// Stop once the pack is written, leaving `test` and `external` unseen
    #[arg(long)]
    no_report: bool,
}

impl Args {
    fn out(&self, name: &str) -> PathBuf {
        let usual = || {
            self.training
                .work()
                .join(name)
                .with_added_extension("fovea")
        };
        self.out.clone().unwrap_or_else(usual)
    }
}

pub fn run(args: &Args) -> Result<()> {
    if let Some(out) = &args.out {
        output::check(out, &[&args.recipe, &args.training.data])?;
    }
    if Method::is_in(&args.recipe) {
        method(args)
    } else {
        screening(args)
    }
}

fn screening(args: &Args) -> Result<()> {
    let recipe = Recipe::read(&args.recipe)?;
    let (photographs, work) = (args.training.read()?, args.training.work());
    let training = train::usable(&recipe, &photographs, Split::Train)?;
    let val = train::usable(&recipe, &photographs, Split::Val)?;
    let folders = train::networks(&recipe, &training, args.training.python(&work))?;
    let out = args.out(&recipe.name);
    write(&out, &pack::build(&recipe, &folders, &training, &val)?)?;
    if args.no_report {
        return Ok(());
    }

    let curves: Vec<_> = folders
        .iter()
        .map(|folder| folder.join(Curve::FILE))
        .collect();
    let screener = report(&out, &in_splits(&photographs, &REPORTED), &curves)?;
    let (pack, test) = (screener.pack(), in_splits(&photographs, &[Split::Test]));
    let graphs: Vec<_> = (0..folders.len()).map(|index| pack.graph(index)).collect();
    let float = pack::score_float(&recipe, &folders, &test)?;
    let int8 = pack::score_int8(&recipe, &folders, &graphs, &test)?;
    print(Fidelity::new(&pack.manifest, &float, &int8))
}

fn method(args: &Args) -> Result<()> {
    let method = Method::read(&args.recipe)?;
    let (photographs, work) = (args.training.read()?, args.training.work());
    let fitted = Fitted::new(&method, &photographs, args.training.python(&work))?;
    let out = args.out(&method.name);
    write(&out, &std::fs::read(&fitted.pack)?)?;
    if let Some(spread) = spread(&fitted.folds) {
        print(format!(
            "Mean sensitivity in {} folds of train: {spread}%.",
            method.folds
        ))?;
    }
    if !args.no_report {
        let mut held_out = Vec::new();
        for split in REPORTED {
            held_out.extend(Sample::of(&method, &photographs, split)?.photographs());
        }
        report(&out, &held_out, &fitted.curves)?;
    }
    Ok(())
}

fn report(pack: &Path, photographs: &[&Photograph], curves: &[PathBuf]) -> Result<Screener> {
    let screener = Screener::new(Pack::open(pack)?)?;
    let report = Report::new(&screener, photographs);
    print(&report)?;
    let curves = curves
        .iter()
        .filter(|curve| curve.exists())
        .map(|curve| Curve::read(curve));
    let page = report.html(&screener, &curves.collect::<Result<Vec<_>>>()?)?;
    write(&pack.with_added_extension("html"), page.as_bytes())?;
    Ok(screener)
}
