//! `fovea-lab methods` and `fovea-lab leak`.

use std::path::PathBuf;

use anyhow::Result;
use fovea_papers::{Fitted, Leaderboard, Leak, Method};

use super::options::Training;
use super::output::Format;

/// Train the papers' methods, and tabulate them beside the shipped pack
///
/// The same command resumes a run that was stopped. Each pack is left in the work folder.
#[derive(clap::Args)]
pub struct Args {
    /// The methods' recipes, in the table's order
    #[arg(required = true)]
    recipes: Vec<PathBuf>,
    #[command(flatten)]
    training: Training,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: &Args) -> Result<()> {
    let methods = args.recipes.iter().map(|path| Method::read(path));
    let methods = methods.collect::<Result<Vec<_>>>()?;
    let (photographs, work) = (args.training.read()?, args.training.work());
    let fit = |method: Method| {
        let fitted = Fitted::new(&method, &photographs, args.training.python(&work))?;
        log::info!("{} is {}", method.name, fitted.pack.display());
        Ok((method, fitted))
    };
    let fitted = methods.into_iter().map(fit).collect::<Result<Vec<_>>>()?;
    args.format
        .print(&Leaderboard::new(&fitted, &photographs, &work)?)
}

/// Measure how much a network's accuracy is inflated if copies are made before the split
///
/// It is trained twice on four fifths of the recipe's training pictures and scored on the rest:
/// once split by picture, and once by patient.
#[derive(clap::Args)]
pub struct LeakArgs {
    /// The recipe of a method that is one trained network
    recipe: PathBuf,
    #[command(flatten)]
    training: Training,
    #[command(flatten)]
    format: Format,
}

pub fn leak(args: &LeakArgs) -> Result<()> {
    let method = Method::read(&args.recipe)?;
    let (photographs, work) = (args.training.read()?, args.training.work());
    args.format.print(&Leak::new(
        &method,
        &photographs,
        args.training.python(&work),
    )?)
}
