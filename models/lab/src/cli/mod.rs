//! The commands.

mod adapt;
mod compare;
mod data;
mod evaluate;
mod explain;
mod methods;
mod options;
mod output;
mod quantize;
mod train;

use std::path::PathBuf;

use anyhow::Result;
use fovea_screening::model::Pack;

/// Trains, quantizes and evaluates Fovea's models.
#[derive(clap::Parser)]
#[command(version)]
pub enum Command {
    Data(data::Args),
    Train(train::Args),
    Methods(methods::Args),
    Leak(methods::LeakArgs),
    Adapt(adapt::Args),
    Quantize(quantize::Args),
    Evaluate(evaluate::Args),
    Compare(compare::Args),
    Explain(explain::Args),
    /// Verify a pack and print its manifest
    Inspect {
        /// The model pack
        pack: PathBuf,
    },
}

impl Command {
    pub fn run(&self) -> Result<()> {
        let format = simplelog::ConfigBuilder::new()
            .add_filter_allow_str("fovea")
            .build();
        simplelog::WriteLogger::init(log::LevelFilter::Info, format, std::io::stderr())?;
        match self {
            Self::Data(args) => data::run(args),
            Self::Train(args) => train::run(args),
            Self::Methods(args) => methods::run(args),
            Self::Leak(args) => methods::leak(args),
            Self::Adapt(args) => adapt::run(args),
            Self::Quantize(args) => quantize::run(args),
            Self::Evaluate(args) => evaluate::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Inspect { pack } => {
                output::print(serde_json::to_string_pretty(&Pack::open(pack)?.manifest)?)
            }
        }
    }
}
