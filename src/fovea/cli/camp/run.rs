//! `fovea run`.

use std::path::PathBuf;
use std::process::ExitCode;

use fovea::station::Config;
use fovea_board::display::Kind;

use super::Location;
use crate::cli::engine::Engine;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    location: Location,
    /// A folder in which photographs appear; may be repeated [default: /media/fovea/camera]
    #[arg(long, value_name = "DIR")]
    watch: Vec<PathBuf>,
    /// The serial port, or "none" [default: /dev/serial0]
    #[arg(long, value_name = "DEVICE")]
    serial: Option<PathBuf>,
    /// auto, framebuffer, st7789, ili9341, ssd1306, terminal, png or none; KIND:PATH names the
    /// device, or the folder for png [default: auto]
    #[arg(long, value_name = "KIND", value_parser = display)]
    display: Option<(Kind, Option<PathBuf>)>,
    #[command(flatten)]
    engine: Engine,
}

fn display(text: &str) -> Result<(Kind, Option<PathBuf>), serde::de::value::Error> {
    let (kind, device) = text
        .split_once(':')
        .map_or((text, None), |(kind, device)| (kind, Some(device.into())));
    Ok((kind.parse()?, device))
}

impl Args {
    /// The configuration with these options over it, and the options for the model.
    pub fn into_parts(self) -> (anyhow::Result<Config>, Engine) {
        let config = self.location.config().map(|mut config| {
            if !self.watch.is_empty() {
                config.watch = self.watch;
            }
            config.serial.device = self.serial.unwrap_or(config.serial.device);
            if let Some((kind, device)) = self.display {
                // The configured device is another kind of panel's.
                let configured = config
                    .display
                    .device
                    .filter(|_| [kind, Kind::Auto].contains(&config.display.kind));
                (config.display.kind, config.display.device) = (kind, device.or(configured));
            }
            config
        });
        (config, self.engine)
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (config, engine) = args.into_parts();
    engine.start_threads()?;
    match fovea::station::run(config?, engine.model.as_deref())? {}
}
