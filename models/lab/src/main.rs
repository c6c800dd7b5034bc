//! The `fovea-lab` program.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use fovea::Screener;
use fovea::model::Pack;
use fovea_lab::evaluate::{Fidelity, Report};
use fovea_lab::labels::{self, Photograph, Split};
use fovea_lab::recipe::Recipe;
use fovea_lab::{pack, train, work};

/// Trains, quantizes and evaluates Fovea's models.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Turn a recipe into a pack: prepare, train, quantize, choose thresholds and report
    ///
    /// The same command resumes a run that was stopped.
    Train(TrainArgs),
    /// Screen labelled photographs with a pack, and report by source
    Evaluate {
        /// The model pack
        pack: PathBuf,
        /// The folder that holds labels.csv
        #[arg(long, value_name = "DIR")]
        data: PathBuf,
        /// The splits to screen
        #[arg(long, value_delimiter = ',', default_value = "test,external")]
        split: Vec<Split>,
        /// Print JSON instead of tables
        #[arg(long)]
        json: bool,
    },
    /// Verify a pack and print its manifest
    Inspect {
        /// The model pack
        pack: PathBuf,
    },
}

#[derive(clap::Args)]
struct TrainArgs {
    /// The recipe, a TOML file
    recipe: PathBuf,
    /// The folder that holds labels.csv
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

fn main() -> ExitCode {
    if let Err(error) = run(Command::parse()) {
        eprintln!("fovea-lab: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(command: Command) -> Result<()> {
    let format = simplelog::ConfigBuilder::new()
        .add_filter_allow_str("fovea")
        .build();
    simplelog::WriteLogger::init(log::LevelFilter::Info, format, std::io::stderr())?;
    match command {
        Command::Train(args) => train(&args),
        Command::Evaluate {
            pack,
            data,
            split,
            json,
        } => {
            let (pack, photographs) = (Pack::open(&pack)?, labels::read(&data)?);
            let chosen = in_splits(&photographs, &split);
            ensure!(
                !chosen.is_empty(),
                "labels.csv has no photograph in the splits asked for"
            );
            let report = Report::new(&Screener::new(pack)?, &chosen);
            if json {
                print(serde_json::to_string_pretty(&report)?)
            } else {
                print(report)
            }
        }
        Command::Inspect { pack } => {
            print(serde_json::to_string_pretty(&Pack::open(&pack)?.manifest)?)
        }
    }
}

fn train(args: &TrainArgs) -> Result<()> {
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
    work::write(&out, &pack::build(&recipe, &folders, &training, &val)?)?;
    log::info!("wrote {}", out.display());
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
    print(Report::new(
        &screener,
        &in_splits(photographs, &[Split::Test, Split::External]),
    ))?;

    let (pack, test) = (screener.pack(), in_splits(photographs, &[Split::Test]));
    let graphs: Vec<_> = (0..folders.len()).map(|index| pack.graph(index)).collect();
    let float = pack::score_float(recipe, folders, &test)?;
    print(Fidelity::new(
        &pack.manifest,
        &float,
        &pack::score_int8(recipe, folders, &graphs, &test)?,
    ))
}

fn in_splits<'a>(photographs: &'a [Photograph], splits: &[Split]) -> Vec<&'a Photograph> {
    photographs
        .iter()
        .filter(|photograph| splits.contains(&photograph.split))
        .collect()
}

fn print(text: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
