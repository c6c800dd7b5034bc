//! `fovea camera`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use fovea::camera::{FEWEST_EYES, Learner, Orientation, Profile, Profiles, is_drawing};
use fovea::capture::{Identity, read_file};
use fovea::explain::is_explanation;
use fovea::preprocess::Fundus;
use fovea::quality::{Measures, Quality};
use fovea::vessels::{Gallery, Signature};
use fovea::{Opinion, Screener};
use image::ImageFormat;

use super::engine::Engine;
use super::files;
use fovea_common::cli::one_of;

const ORIENTATIONS: [(Orientation, &str); 3] = [
    (
        Orientation::Upright,
        "A right eye's optic disc is on the right",
    ),
    (
        Orientation::UpsideDown,
        "Turned half round, as through a hand-held lens",
    ),
    (Orientation::Mirrored, "Left for right"),
];

/// Learn a camera's specks and reflections from its photographs, and say how dirty it is
///
/// It needs no labels, but at least 24 different eyes, and does best with 100. Give the profile to
/// `fovea screen --camera`. A station learns its own.
#[derive(clap::Args)]
pub struct Args {
    /// Where to write the profile
    #[arg(long, value_name = "PROFILE")]
    out: PathBuf,
    /// Also draw where the marks are
    #[arg(long, value_name = "PNG")]
    draw: Option<PathBuf>,
    /// How the camera shows the retina [default: as the eyes named in its files show]
    #[arg(long, value_name = "WAY", value_parser = one_of(ORIENTATIONS))]
    orientation: Option<Orientation>,
    #[command(flatten)]
    engine: Engine,
    /// Photographs, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let screener = Screener::new(args.engine.start()?)?;
    let mut files = files::find(&args.paths);
    check_outputs(args)?;
    let drawn = args.draw.as_ref().and_then(|path| path.canonicalize().ok());
    let is_drawn = |path: &Path| drawn.is_some() && path.canonicalize().ok() == drawn;
    files.retain(|found| !is_explanation(&found.path) && !is_drawn(&found.path));

    let mut profiling = Profiling {
        learner: Learner::new(Profiles::default(), args.orientation, Learner::FOR_A_FOLDER),
        screener,
        gallery: Gallery::default(),
        eyes: 0,
        sides: 0,
        repeats: 0,
    };
    let (progress, mut has_failed) = (files::progress(files.len())?, false);
    for found in &files {
        if let Err(cause) = profiling.take(found) {
            progress.suspend(|| log::warn!("{}: {cause}", found.path.display()));
            has_failed = true;
        }
        progress.inc(1);
    }
    progress.finish_and_clear();

    let (profiles, eyes, repeats) = (
        profiling.learner.finish(),
        profiling.eyes,
        profiling.repeats,
    );
    let unused = files.len() as u32 - eyes - repeats;
    eprintln!(
        "Different eyes: {eyes}. Repeats of those: {repeats}. Files that show no usable retina: {unused}."
    );
    let Some(main) = (profiles
        .iter()
        .filter(|profile| profile.eyes > 0 || profile.has_effect()))
    .max_by_key(|profile| (profile.specks(), profile.eyes)) else {
        let cameras = Vec::from_iter(profiles.iter().map(|profile| profile.camera.to_string()));
        bail!(
            "no camera gave {FEWEST_EYES} different eyes; these gave some: [{}]",
            cameras.join(", ")
        );
    };
    let cannot = |path: &Path| format!("cannot write {}", path.display());
    profiles
        .write(&args.out)
        .with_context(|| cannot(&args.out))?;
    if let Some(path) = &args.draw {
        (main.draw().save_with_format(path, ImageFormat::Png)).with_context(|| cannot(path))?;
    }
    profiles.iter().try_for_each(print)?;
    Ok(ExitCode::from(u8::from(has_failed)))
}

struct Profiling {
    learner: Learner,
    screener: Screener,
    gallery: Gallery,
    eyes: u32,
    /// How many of the eyes had their side named.
    sides: u32,
    repeats: u32,
}

impl Profiling {
    fn take(&mut self, found: &files::Found) -> anyhow::Result<()> {
        if let Some(problem) = &found.problem {
            bail!("{problem}");
        }
        let (bytes, mut observation, mut tagged) = (read_file(&found.path)?, None, None);
        let size = self.screener.pack().manifest.preprocess.size();
        let fundus = Fundus::read_with(&bytes, size, |capture| {
            (observation, tagged) = (self.learner.correct(capture), capture.identity.eye)
        })?;
        let is_usable = !matches!(Quality::of(&Measures::of(&fundus)), Quality::Unusable(_));
        let Some(observation) = observation.filter(|_| is_usable) else {
            return Ok(());
        };
        let signature = Signature::of(&fundus.photograph);
        if !signature.is_telling() {
            return Ok(());
        } else if self.gallery.find(&signature).is_new(None) {
            let is_named = (tagged.or(Identity::from_path(&found.path).eye)).is_some();
            self.sides += u32::from(is_named);
            // The network takes longer than all the rest, so after the first it sees only some.
            let is_asked = is_named && (self.sides <= FEWEST_EYES || self.sides.is_multiple_of(5));
            let screen = || {
                (self.screener).screen_to_learn(
                    &found.path,
                    &bytes,
                    Opinion::WhenUnsure,
                    &self.learner,
                )
            };
            let sides = is_asked
                .then(screen)
                .and_then(|(screened, _)| screened.sides());
            self.learner.learn(&observation, sides);
            self.eyes += 1;
        } else {
            self.repeats += 1;
        }
        self.gallery.add(self.eyes, signature);
        Ok(())
    }
}

fn print(profile: &Profile) -> std::io::Result<()> {
    let advice = if profile.is_dirty() {
        ". Clean the lens"
    } else {
        ""
    };
    writeln!(std::io::stdout(), "{profile}{advice}.")
}

/// Refuses, before minutes of work, a path that cannot be written or that holds something else.
fn check_outputs(args: &Args) -> anyhow::Result<()> {
    let check = |path: &Path, what: &str, is_one: &dyn Fn() -> bool| {
        let (whole, shown) = (std::path::absolute(path)?, path.display());
        let folder = whole.parent().and_then(|folder| folder.canonicalize().ok());
        let folder = folder.filter(|folder| folder.is_dir() && !path.is_dir());
        let folder = folder.with_context(|| {
            format!("cannot write {shown}: it must be a file in a folder that exists")
        })?;
        ensure!(
            !path.exists() || is_one(),
            "{shown} is not {what}, and is not written over"
        );
        Ok(folder.join(whole.file_name().unwrap_or_default()))
    };
    let out = check(&args.out, "a camera profile", &|| {
        Profiles::open(&args.out).is_ok()
    })?;
    if let Some(path) = &args.draw {
        let drawn = check(path, "a drawing of a profile", &|| is_drawing(path))?;
        ensure!(drawn != out, "--out and --draw name one file");
    }
    Ok(())
}
