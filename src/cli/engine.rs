//! The options of every command that runs the model.

use std::path::PathBuf;

use fovea::model::Pack;

#[derive(clap::Args)]
pub struct Engine {
    /// Use this model pack instead of the built-in one
    #[arg(long, value_name = "PACK")]
    model: Option<PathBuf>,
    /// Use this many threads [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
}

impl Engine {
    /// Sizes the thread pool and opens the pack.
    pub fn start(&self) -> anyhow::Result<Pack> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0).into())
            .build_global()?;
        Ok(self
            .model
            .as_deref()
            .map_or_else(Pack::embedded, Pack::open)?)
    }
}
