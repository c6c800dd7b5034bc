//! `fovea bench`.

use std::cell::Cell;
use std::convert::Infallible;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use fovea::SAMPLE;
use fovea::capture::read_file;
use fovea::model::{Model, Pack};
use fovea::preprocess::Fundus;
use fovea::quality::Measures;
use fovea::triage::Decision;
use fovea::{Opinion, Screener};
use fovea_common::timing::median_milliseconds;
use serde::Serialize;

use super::engine::Engine;
use super::files;

/// Time each stage of screening on this machine, and measure the peak memory
///
/// Each time is the median over the runs of one photograph, averaged over the photographs.
#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Screen each photograph this many times
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    #[command(flatten)]
    engine: Engine,
    /// Photographs, or folders to search for them [default: a built-in sample]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Report {
    model: String,
    kernels: &'static str,
    threads: usize,
    photographs: usize,
    /// How many of them needed the second network.
    second_opinions: usize,
    /// Verifying the pack and loading its first network.
    start_ms: f64,
    /// From a file's bytes to its decision.
    screen_ms: f64,
    stages: Vec<Stage>,
    /// While screening one photograph at a time. Only Linux tells.
    peak_memory_mb: Option<f64>,
}

#[derive(Serialize)]
struct Stage {
    name: String,
    ms: f64,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let started = Instant::now();
    let screener = Screener::new(args.engine.start()?)?;
    let start_ms = 1e3 * started.elapsed().as_secs_f64();

    let (mut screen_ms, mut second_opinions) = (Vec::new(), 0);
    each_photograph(&args.paths, |bytes| {
        let screen = || {
            screener
                .screen("".as_ref(), bytes, Opinion::WhenUnsure)
                .screening
        };
        let (screening, ms) = median(args.runs, screen);
        if screening.decision == Decision::Error {
            bail!(screening.reason);
        }
        second_opinions += usize::from(screening.second_opinion);
        screen_ms.push(ms);
        Ok(())
    })?;
    // Read now, before timing the stages loads the networks a second time.
    let peak_memory_mb = peak_memory_mb();
    let pack = screener.pack().clone();
    drop(screener);

    let report = Report {
        model: pack.id(),
        kernels: fovea_int8::Cpu::best().name(),
        threads: rayon::current_num_threads(),
        photographs: screen_ms.len(),
        second_opinions,
        start_ms,
        screen_ms: screen_ms.iter().sum::<f64>() / screen_ms.len() as f64,
        stages: time_stages(pack, args, screen_ms.len())?,
        peak_memory_mb,
    };
    let text = if args.json {
        serde_json::to_string(&report)?
    } else {
        report.to_string()
    };
    writeln!(std::io::stdout(), "{text}")?;
    Ok(ExitCode::SUCCESS)
}

/// Holds one file at a time, so that the peak memory is that of screening.
fn each_photograph(paths: &[PathBuf], mut work: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    if paths.is_empty() {
        return work(SAMPLE);
    }
    let files = files::find(paths);
    if files.is_empty() {
        bail!("there are no photographs to time");
    }
    files.into_iter().try_for_each(|found| {
        let timed = found.problem.map_or_else(
            || work(&read_file(&found.path)?),
            |problem| Err(problem.into()),
        );
        timed.with_context(|| format!("cannot time {}", found.path.display()))
    })
}

fn time_stages(pack: Pack, args: &Args, photographs: usize) -> Result<Vec<Stage>> {
    let model = Model::load(pack)?;
    let manifest = &model.pack().manifest;
    let size = manifest.preprocess.size();
    let networks = manifest.networks.iter().map(|network| &*network.name);
    let names = ["decode", "crop", "quality", "preprocess"]
        .into_iter()
        .chain(networks);
    let mut stages: Vec<_> = names
        .map(|name| Stage {
            name: name.into(),
            ms: 0.0,
        })
        .collect();
    each_photograph(&args.paths, |bytes| {
        let (_, decode) = median(args.runs, || Fundus::decode(bytes, size));
        let (fundus, read) = median(args.runs, || Fundus::read(bytes, size));
        let fundus = fundus?;
        let (_, quality) = median(args.runs, || Measures::of(&fundus));
        let (input, preprocess) = median(args.runs, || manifest.preprocess.apply(&fundus));
        let mut times = vec![decode, (read - decode).max(0.0), quality, preprocess];
        for network in 0..manifest.networks.len() {
            // The first call may load the network.
            model.logits(network, &input)?;
            times.push(median(args.runs, || model.logits(network, &input)).1);
        }
        for (stage, ms) in stages.iter_mut().zip(times) {
            stage.ms += ms / photographs as f64;
        }
        Ok(())
    })?;
    Ok(stages)
}

/// The last result, and the median time in milliseconds.
fn median<T>(runs: u16, work: impl Fn() -> T) -> (T, f64) {
    let last = Cell::new(None);
    let run = || Ok::<_, Infallible>(last.replace(Some(work())));
    let Ok(ms) = median_milliseconds((0..runs).map(|_| &run));
    last.take().zip(ms).expect("there is at least one run")
}

fn peak_memory_mb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kibibytes: f64 = peak.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}

impl std::fmt::Display for Report {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut line =
            |name: &str, value: &dyn std::fmt::Display| writeln!(out, "{name:<20}{value}");
        let ms = |ms: f64| format!("{ms:8.1} ms");
        line("model", &self.model)?;
        line("kernels", &self.kernels)?;
        line("threads", &self.threads)?;
        line("photographs", &self.photographs)?;
        line("second opinions", &self.second_opinions)?;
        line("start", &ms(self.start_ms))?;
        line("screen", &ms(self.screen_ms))?;
        for stage in &self.stages {
            line(&format!("  {}", stage.name), &ms(stage.ms))?;
        }
        match self.peak_memory_mb {
            Some(mb) => write!(out, "{:<20}{mb:8.1} MB", "peak memory"),
            None => write!(out, "{:<20}unknown", "peak memory"),
        }
    }
}
