//! `fovea screen`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use anyhow::Context;
use fovea::camera::Profiles;
use fovea::capture::{MemoryLock, patient_of_export_folder, read_file};
use fovea::explain::{self, Explanation};
use fovea::readout::text;
use fovea::triage::Decision;
use fovea::{Opinion, Screened, Screener, Screening};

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
    /// Write each photograph into this folder with the evidence for its findings marked
    #[arg(long, value_name = "DIR")]
    explain: Option<PathBuf>,
    /// Take out the specks and reflections in this profile, which `fovea camera` makes
    #[arg(long, value_name = "PROFILE")]
    camera: Option<PathBuf>,
    #[command(flatten)]
    engine: Engine,
    /// Photographs, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// What is printed for one photograph.
#[derive(serde::Serialize)]
struct Line {
    #[serde(flatten)]
    screening: Screening,
    /// With `--explain`, the picture that was written for each finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    explanations: Option<BTreeMap<String, String>>,
    #[serde(skip)]
    unexplained: Option<anyhow::Error>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let profiles = args.camera.as_deref().map(Profiles::open).transpose()?;
    let screener = Screener::new(args.engine.start()?)?.with_profiles(profiles.unwrap_or_default());
    let opinion = if args.second_opinion {
        Opinion::Always
    } else {
        Opinion::WhenUnsure
    };
    if args.second_opinion && screener.pack().manifest.networks.len() < 2 {
        log::warn!("this pack has no second network, so there is no second opinion");
    }
    if let Some(folder) = &args.explain {
        fovea_common::files::create_private_folder(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let mut files = files::find(&args.paths);
    // An earlier run's marked pictures may lie in the folder that is searched.
    files.retain(|found| !explain::is_explanation(&found.path) || args.paths.contains(&found.path));
    anyhow::ensure!(
        !files.is_empty(),
        "there are only marked pictures to screen"
    );
    let progress = files::progress(files.len())?;

    let (mut decisions, mut are_explained) = (Vec::new(), true);
    let print = |line: Line| {
        let words = if args.json {
            serde_json::to_string(&line)?
        } else {
            text::describe(&line.screening)
        };
        progress.suspend(|| writeln!(std::io::stdout(), "{words}"))?;
        if let Some(error) = line.unexplained {
            progress.suspend(|| log::error!("{error:#}"));
            are_explained = false;
        }
        progress.inc(1);
        decisions.push(line.screening.decision);
        Ok(())
    };
    let screen = |found: &Found| screen(&screener, found, opinion, args.explain.as_deref());
    let printed = in_order(&files, screen, print);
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
    Ok(if errors == 0 && are_explained {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn screen(screener: &Screener, found: &Found, opinion: Opinion, folder: Option<&Path>) -> Line {
    static HOLDING_FILE: MemoryLock = MemoryLock::new();
    let _turn = HOLDING_FILE.enter(found.path.metadata().map_or(0, |file| file.len()));
    let path = &found.path;
    let (screened, bytes) = match &found.problem {
        Some(problem) => (screener.failure(path, problem), Vec::new()),
        // Only an explanation's name needs the file's bytes afterwards.
        None if folder.is_none() => (screener.screen_file(path, opinion), Vec::new()),
        None => match read_file(path) {
            Ok(bytes) => (screener.screen(path, &bytes, opinion), bytes),
            Err(error) => (screener.failure(path, &error), Vec::new()),
        },
    };
    let explained = folder.map(|folder| write_explanations(&screened, path, &bytes, folder));
    let (explanations, unexplained) = match explained.transpose() {
        Ok(written) => (written, None),
        Err(error) => (Some(BTreeMap::new()), Some(error)),
    };
    let mut screening = screened.screening;
    screening.patient = screening.patient.or_else(|| patient_of_export_folder(path));
    Line {
        screening,
        explanations,
        unexplained,
    }
}

fn write_explanations(
    screened: &Screened,
    path: &Path,
    bytes: &[u8],
    folder: &Path,
) -> anyhow::Result<BTreeMap<String, String>> {
    anyhow::ensure!(
        screened.reported().is_empty() || !screened.evidence.is_empty(),
        "this pack gives no maps of evidence: use `fovea-lab explain`"
    );
    let write = |explanation: Explanation| {
        let written = explanation.write(folder, path, bytes)?;
        Ok((explanation.finding, written.to_string_lossy().into_owned()))
    };
    screened.explanations().into_iter().map(write).collect()
}

/// Screens on every thread of the pool, and hands each result over as soon as all before it are.
fn in_order(
    files: &[Found],
    screen: impl Fn(&Found) -> Line + Sync,
    mut take: impl FnMut(Line) -> anyhow::Result<()>,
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
        for (index, line) in results {
            waiting.insert(index, line);
            while let Some(line) = waiting.remove(&due) {
                take(line)?;
                due += 1;
            }
        }
        Ok(())
    })
}
