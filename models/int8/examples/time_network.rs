//! Times a bare int8 graph, for the scripts in `bench/`. `fovea bench` times a whole pack.
//!
//! `time_network GRAPH THREADS RUNS [KERNELS]` prints tab-separated milliseconds: the load, the
//! quickest and the median run, and the quickest time of each operator.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use fovea_int8::{Cpu, Network};

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed()))
}

fn report(name: &str, time: Duration) {
    println!("{name}\t{:.4}", time.as_secs_f64() * 1e3);
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [graph, threads, runs, kernels @ ..] = &args[..] else {
        bail!("usage: time_network GRAPH THREADS RUNS [KERNELS]");
    };
    let runs: usize = runs.parse::<usize>()?.max(1);
    let wanted = |cpu: &Cpu| kernels.first().is_none_or(|name| name == cpu.name());
    let cpu = Cpu::available()
        .into_iter()
        .find(wanted)
        .context("this CPU lacks those kernels")?;
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads.parse()?)
        .build_global()?;

    let tar = std::fs::read(graph)?;
    let (network, load) = timed(|| Network::load_for(&tar, cpu))?;
    report("load", load);
    // From inside the pool, as `fovea screen` runs it.
    rayon::scope(|_| time_runs(&network, runs))
}

fn time_runs(network: &Network, runs: usize) -> Result<()> {
    let mut pixels = vec![0; network.input_shape().iter().product()];
    fastrand::Rng::with_seed(0).fill(&mut pixels);
    let times = (0..runs).map(|_| Ok(timed(|| network.run(&pixels))?.1));
    let mut times = times.collect::<Result<Vec<_>>>()?;
    report("first", times[0]);
    times.sort();
    report("best", times[0]);
    report("median", times[runs / 2]);

    let mut operators = network.profile(&pixels)?;
    for _ in 1..runs {
        for (best, (_, time)) in operators.iter_mut().zip(network.profile(&pixels)?) {
            best.1 = best.1.min(time);
        }
    }
    operators
        .iter()
        .for_each(|(name, time)| report(name, *time));
    Ok(())
}
