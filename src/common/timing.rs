//! How long work takes.

use std::hint::black_box;
use std::time::Instant;

/// The median time of the jobs in milliseconds, if there are any. The first to fail ends it.
pub fn median_milliseconds<T, E>(
    jobs: impl IntoIterator<Item = impl FnOnce() -> Result<T, E>>,
) -> Result<Option<f64>, E> {
    let mut times = Vec::new();
    for job in jobs {
        let started = Instant::now();
        black_box(job()?);
        times.push(1e3 * started.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    Ok(times.get(times.len() / 2).copied())
}
