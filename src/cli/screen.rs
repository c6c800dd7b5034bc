//! `fovea screen`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use fovea::capture::{Turnstile, patient_of_export_folder};
use fovea::readout::text;
use fovea::triage::Decision;
use fovea::{Opinion, Screener, Screening};
use indicatif::{ProgressBar, ProgressStyle};

use super::engine::Engine;
use super::files::{self, Found};

/// Say for each photograph: refer, no referral or retake
///
/// The exit status is 0 when every file got one of those, 1 after any error, and 2 for wrong usage.
#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object a photograph
    #[arg(long)]
    json: bool,
    /// Ask the second network about every photograph, not only the doubtful ones
    #[arg(long)]
    second_opinion: bool,
    #[command(flatten)]
    engine: Engine,
    /// Photographs, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let screener = Screener::new(args.engine.start()?)?;
    let opinion = if args.second_opinion {
        Opinion::Always
    } else {
        Opinion::WhenUnsure
    };
    if args.second_opinion && screener.pack().manifest.networks.len() < 2 {
        log::warn!("this pack has no second network, so there is no second opinion");
    }
    let files = files::find(&args.paths);
    let progress = if files.len() > 1 {
        ProgressBar::new(files.len() as u64)
    } else {
        ProgressBar::hidden()
    };
    progress.set_style(ProgressStyle::with_template(
        "{wide_bar} {pos}/{len} photographs, {eta} left",
    )?);

    let mut decisions = Vec::new();
    let print = |screening: Screening| {
        let line = if args.json {
            serde_json::to_string(&screening)?
        } else {
            text::describe(&screening)
        };
        progress.suspend(|| writeln!(std::io::stdout(), "{line}"))?;
        progress.inc(1);
        decisions.push(screening.decision);
        Ok(())
    };
    let printed = in_order(&files, |found| screen(&screener, found, opinion), print);
    progress.finish_and_clear();
    printed?;

    let count = |wanted| {
        decisions
            .iter()
            .filter(|&&decision| decision == wanted)
            .count()
    };
    let [refer, clear, retake, errors] = [
        Decision::Refer,
        Decision::NoReferral,
        Decision::Retake,
        Decision::Error,
    ]
    .map(count);
    if !args.json {
        if files.len() > 1 {
            eprintln!("{refer} refer, {clear} no referral, {retake} retake, {errors} error");
        }
        eprintln!("Fovea is a screening aid, not a certified medical device.");
    }
    Ok(if errors == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn screen(screener: &Screener, found: &Found, opinion: Opinion) -> Screening {
    static HOLDING_FILE: Turnstile = Turnstile::new();
    let _turn = HOLDING_FILE.enter(found.path.metadata().map_or(0, |file| file.len()));
    let mut screening = match &found.problem {
        Some(problem) => screener.failure(&found.path, problem).screening,
        None => screener.screen_file(&found.path, opinion).screening,
    };
    screening.patient = screening
        .patient
        .or_else(|| patient_of_export_folder(&found.path));
    screening
}

/// Screens on every thread of the pool, and hands each result over as soon as all before it are.
fn in_order(
    files: &[Found],
    screen: impl Fn(&Found) -> Screening + Sync,
    mut take: impl FnMut(Screening) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let next = AtomicUsize::new(0);
    let (sender, results) = mpsc::channel();
    rayon::in_place_scope(|scope| {
        let (next, screen) = (&next, &screen);
        scope.spawn_broadcast(move |_, _| {
            let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for index in claimed.take_while(|&index| index < files.len()) {
                if sender.send((index, screen(&files[index]))).is_err() {
                    break;
                }
            }
        });
        let (mut waiting, mut due) = (BTreeMap::new(), 0);
        for (index, screening) in results {
            waiting.insert(index, screening);
            while let Some(screening) = waiting.remove(&due) {
                take(screening)?;
                due += 1;
            }
        }
        Ok(())
    })
}
