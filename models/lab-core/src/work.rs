//! The folder in which each stage leaves its result, so that a stopped run resumes.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fovea_common::files::write_durably;
use fovea_common::timing;
use indicatif::{ProgressBar, ProgressStyle};

/// A folder named for everything that its content depends on, so that a change starts afresh.
pub fn folder(parent: &Path, name: &str, depends_on: &impl serde::Serialize) -> Result<PathBuf> {
    let digest = blake3::hash(&serde_json::to_vec(depends_on)?).to_hex();
    let folder = parent.join(format!("{name}-{}", &digest[..12]));
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(folder)
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_durably(path, |file| file.write_all(bytes))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// A file's bytes, made first if an earlier run has not.
pub fn cached(path: &Path, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    if !path.exists() {
        write(path, &make()?)?;
    }
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// A progress bar on standard error, and a log line for where there is no terminal.
pub fn progress(doing: String, steps: usize) -> ProgressBar {
    log::info!("{doing}");
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
        .expect("a valid template");
    ProgressBar::new(steps as u64)
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear)
}

/// The median time that the jobs take on one thread, if there are any.
pub fn median_milliseconds<T>(
    jobs: impl IntoIterator<Item = impl FnOnce() -> Result<T>> + Send,
) -> Result<Option<f64>> {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    one_thread.install(|| timing::median_milliseconds(jobs))
}
