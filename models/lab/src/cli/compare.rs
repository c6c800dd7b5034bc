//! `fovea-lab compare`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use fovea_lab_core::adapt::{CrossValidation, Goal};
use fovea_lab_core::evaluate::{self, Comparison, Outcome, Pairing, Sampling};
use fovea_lab_core::labels::Photograph;
use fovea_screening::Screener;
use fovea_screening::model::Pack;

use super::options::{Data, Thresholds, UNSEEN};
use super::output::Format;

/// Test whether two packs differ on the same photographs, or cross-validate refitted heads
///
/// Without --split, it uses test, external and unsplit photographs.
#[derive(clap::Args)]
pub struct Args {
    /// Pack A
    first: PathBuf,
    /// Pack B. With --folds and no B, A as it is meets A refitted
    #[arg(required_unless_present = "folds")]
    second: Option<PathBuf>,
    #[command(flatten)]
    data: Data,
    /// Deal the patients into K folds, and answer each with packs adapted to the others
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u8).range(2..=20))]
    folds: Option<u8>,
    #[command(flatten)]
    thresholds: Thresholds,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: &Args) -> Result<()> {
    let first = Pack::open(&args.first)?;
    let second = args.second.as_deref().map(Pack::open).transpose()?;
    let other = second.as_ref().unwrap_or(&first);
    let mut classes = evaluate::classes(&first.manifest);
    classes.retain(|class| other.manifest.thresholds.contains_key(class));
    ensure!(
        !classes.is_empty(),
        "the packs have no finding or class in common"
    );

    let photographs = match args.folds {
        Some(_) => args.data.read_to_fit(&UNSEEN)?,
        None => args.data.read(&UNSEEN)?,
    };
    let photographs = Vec::from_iter(&photographs);
    let comparison = if let Some(folds) = args.folds {
        cross_validate(
            &first,
            second.as_ref(),
            &photographs,
            folds.into(),
            args.thresholds.goal(),
        )?
    } else {
        let answers =
            |pack: &Pack| anyhow::Ok(Outcome::screen(&Screener::new(pack.clone())?, &photographs));
        Comparison::by_source(
            [first.id(), other.id()],
            &classes,
            [&answers(&first)?, &answers(other)?],
        )
    };
    args.format.print(&comparison)?;
    Sampling::of(photographs).check("this data")
}

/// Each source over all folds, then each fold over all sources.
fn cross_validate(
    first: &Pack,
    second: Option<&Pack>,
    photographs: &[&Photograph],
    count: usize,
    goal: Goal,
) -> Result<Comparison> {
    let refitted = |pack: &Pack| format!("{} refitted", pack.id());
    let own = CrossValidation::new(first, photographs, count, goal)?;
    let other = second
        .map(|pack| CrossValidation::new(pack, photographs, count, goal))
        .transpose()?;
    let mut classes = own.classes.clone();
    let (models, answers) = match second.zip(other.as_ref()) {
        Some((second, other)) => {
            classes.retain(|class| other.classes.contains(class));
            (
                [refitted(first), refitted(second)],
                [&own.after[..], &other.after],
            )
        }
        None => ([first.id(), refitted(first)], [&own.before[..], &own.after]),
    };
    let mut comparison = Comparison::by_source(models, &classes, answers);
    for fold in 0..count {
        let places = (0..photographs.len()).filter(|&place| own.folds[place] == fold);
        let pairs: Vec<_> = places
            .map(|place| answers.map(|answers| &answers[place]))
            .collect();
        comparison
            .groups
            .push(Pairing::new(format!("fold {}", fold + 1), &classes, &pairs));
    }
    Ok(comparison)
}
