//! The options of every command that runs the model.

use std::path::PathBuf;

use fovea::model::Pack;

#[derive(clap::Args)]
pub struct Engine {
    /// Use this model pack instead of the usual one
    #[arg(long, value_name = "PACK")]
    pub model: Option<PathBuf>,
    /// Use this many threads [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
}

impl Engine {
    /// Sizes the thread pool and opens the pack.
    pub fn start(&self) -> anyhow::Result<Pack> {
        self.start_threads()?;
        Ok(self
            .model
            .as_deref()
            .map_or_else(Pack::embedded, Pack::open)?)
    }

    pub fn start_threads(&self) -> anyhow::Result<()> {
        Ok(rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0).into())
            .build_global()?)
    }
}
