//! Checks each part of a station and says how to mend it, without disturbing one that is running.

mod buttons;
mod camera;
mod records;

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use fovea_board::display::{self, Kind};
use fovea_board::storage::{Stick, free_bytes};
use fovea_board::{printer, serial};
use fovea_common::word;
use fovea_int8::Cpu;
use fovea_records::Store;
use fovea_records::export::Roster;
use rustix::fs::{Access, access};

use super::clock::Clock;
use super::config::Serial;
use super::intake::RESERVE;
use super::model::check_is_for_patients;
use super::{Config, self_test};

/// How a part of the station is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Health {
    /// It works; this is what was found.
    Good(String),
    /// The station can screen without it.
    Warning(Problem),
    /// It must be mended before a camp.
    Failed(Problem),
}

/// What is wrong, and what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// What is wrong.
    pub cause: String,
    /// What to do.
    pub remedy: &'static str,
}

impl Health {
    /// A part that must be mended.
    #[doc(hidden)]
    pub fn failed(cause: impl Display, remedy: &'static str) -> Self {
        Self::unwell(true, cause, remedy)
    }

    fn warning(cause: impl Display, remedy: &'static str) -> Self {
        Self::unwell(false, cause, remedy)
    }

    fn unwell(is_needed: bool, cause: impl Display, remedy: &'static str) -> Self {
        let cause = format!("{cause:#}");
        (if is_needed {
            Self::Failed
        } else {
            Self::Warning
        })(Problem { cause, remedy })
    }
}

/// Checks the parts one by one, as they are asked for. `model` overrides the station's own pack.
///
/// ```
/// use fovea::station::Config;
/// use fovea::station::doctor::{Health, examine};
///
/// let folder = tempfile::tempdir()?;
/// let mut config = Config::default();
/// config.data = folder.path().into();
/// let first = examine(&config, None).next();
/// assert!(matches!(first, Some(("settings", Health::Good(_)))));
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn examine<'a>(
    config: &'a Config,
    model: Option<&'a Path>,
) -> impl Iterator<Item = (&'static str, Health)> + 'a {
    type Check = fn(&Config) -> Health;
    let checks: [(_, Check); 12] = [
        ("settings", settings),
        ("display", display),
        ("serial", serial),
        ("printer", printer),
        ("buttons", buttons::examine),
        ("camera", camera),
        ("lens", camera::lens),
        ("storage", storage),
        ("records", records::examine),
        ("results", camera::results),
        ("stick", stick),
        ("clock", clock),
    ];
    // The model goes last, since it takes a board some seconds.
    (checks.into_iter())
        .map(|(part, check)| (part, check(config)))
        .chain(std::iter::once_with(move || ("model", pack(config, model))))
}

fn settings(config: &Config) -> Health {
    if let Err(error) = config.check_user() {
        return Health::failed(error, "Until then, the other checks may mislead.");
    }
    if let Err(error) = config.language() {
        return Health::failed(
            error,
            "Correct that, or take `language` or that setting out.",
        );
    }
    let roster = config
        .roster
        .as_deref()
        .map(Roster::open)
        .unwrap_or_default();
    match roster.faults() {
        [] => Health::Good("can be used".into()),
        faults => Health::failed(
            faults.join("\n"),
            "Correct that file, or take `roster` out.",
        ),
    }
}

fn display(config: &Config) -> Health {
    let kind = config.display.kind;
    let remedy = match kind {
        Kind::St7789 | Kind::Ili9341 => {
            "Put dtparam=spi=on in config.txt and restart. The user needs the groups spi and gpio."
        }
        Kind::Ssd1306 => {
            "Turn I²C on in raspi-config, and check the wires and `i2c_address`. The user needs the group i2c."
        }
        _ => {
            "Connect the screen before the power, or set `kind` under [display]. The user needs the group video."
        }
    };
    match display::probe(&config.display) {
        Ok(found) => Health::Good(found),
        // With no panel named, a station in a terminal draws there.
        Err(error) => Health::unwell(kind != Kind::Auto, error, remedy),
    }
}

fn serial(config: &Config) -> Health {
    let Serial { device, baud } = &config.serial;
    if !config.serial.is_on() {
        return Health::Good("turned off".into());
    }
    match serial::probe(device) {
        Ok(()) => Health::Good(format!("{} at {baud} baud", device.display())),
        Err(error) => Health::unwell(
            *device != Serial::default().device,
            format!("{}: {error}", device.display()),
            "In raspi-config, turn the serial port on and its login shell off; or set `device = \"none\"` under [serial]. The user needs the group dialout.",
        ),
    }
}

fn printer(config: &Config) -> Health {
    let Some(device) = &config.printer.device else {
        return Health::Good("none; the display shows what to write on a card".into());
    };
    match printer::probe(device) {
        Ok(()) => Health::Good(format!("{} can be written to", device.display())),
        Err(error) => Health::failed(
            format!("{}: {error}", device.display()),
            "Connect the printer and switch it on, or correct `device` under [printer]. The user needs the group lp.",
        ),
    }
}

fn camera(config: &Config) -> Health {
    let mut ready = Vec::new();
    if let Some(program) = config.capture_command.first() {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let mut places: Vec<_> = std::env::split_paths(&folders).collect();
        if program.contains('/') {
            places = vec![PathBuf::new()];
        }
        let can_run = |place: &PathBuf| access(place.join(program), Access::EXEC_OK).is_ok();
        if !places.iter().any(can_run) {
            let cause = format!("there is no program {program}");
            return Health::failed(cause, "Install it, or correct `capture_command`.");
        }
        ready.push(format!("{program} is installed"));
    }
    let mut absent = None;
    for folder in &config.watch {
        match fs::read_dir(folder) {
            Ok(_) => ready.push(format!("{} can be read", folder.display())),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => absent = Some(folder),
            Err(error) => {
                let cause = format!("{}: {error}", folder.display());
                return Health::failed(cause, "`watch` must name folders that this user can read.");
            }
        }
    }
    match absent {
        Some(folder) => Health::warning(
            format!("{} is not there", folder.display()),
            "Dock the camera, or correct `watch`.",
        ),
        None if ready.is_empty() => Health::failed(
            "no photograph can arrive",
            "Set `watch` or `capture_command`.",
        ),
        None => Health::Good(ready.join("; ")),
    }
}

fn storage(config: &Config) -> Health {
    const MAKE_ROOM: &str = "Close the day, put in the stick, and choose \"Free up space\".";
    let data = config.data.display();
    // Before the first start, the folder would be made in the nearest one that exists.
    let nearest = (config.data.ancestors().find(|folder| folder.exists())).unwrap_or(".".as_ref());
    let free = match free_bytes(nearest) {
        Ok(free) if free < RESERVE => return Health::failed(format!("{data} is full"), MAKE_ROOM),
        free => tempfile::tempfile_in(nearest).and_then(|file| file.sync_all().and(free)),
    };
    let megabytes = match free {
        Ok(free) => free / 1_000_000,
        Err(error) => {
            return Health::failed(
                format!("cannot write in {data}: {error}"),
                "Set `data` to a folder of this user's. A card that has turned read-only is worn out: back it up and replace it.",
            );
        }
    };
    match megabytes < config.warn_megabytes.into() {
        true => Health::warning(format!("{data} has only {megabytes} MB free"), MAKE_ROOM),
        false => Health::Good(format!("{data} has {megabytes} MB free")),
    }
}

fn stick(config: &Config) -> Health {
    match config.find_stick().as_ref().map(Stick::path) {
        None => Health::warning(
            format!("no USB stick is at {}", config.stick.display()),
            "To export and back up, put in a FAT or exFAT stick named FOVEA, with no DCIM folder.",
        ),
        Some(path) => match access(path, Access::WRITE_OK) {
            Ok(()) => Health::Good(format!("{} can be written to", path.display())),
            Err(error) => Health::failed(
                format!("{}: {error}", path.display()),
                "Unlock the stick, or use another.",
            ),
        },
    }
}

fn clock(config: &Config) -> Health {
    let resumed = Store::open(&config.data).and_then(|store| Clock::resume(config, &store));
    let now = resumed.unwrap_or_else(|_| Clock::new(config)).now();
    let time = now.stamp().time;
    if now.clock_set {
        return Health::Good(format!("{time}; set `time_zone` if that is not local time"));
    }
    Health::warning(
        format!("nothing vouches for {time}"),
        "Fit a real-time clock, or choose \"Set clock\" on the display after each power-on.",
    )
}

fn pack(config: &Config, model: Option<&Path>) -> Health {
    let file = model.map(PathBuf::from).or(config.installed_pack());
    let origin = (file.as_ref()).map_or("built in".into(), |file| file.display().to_string());
    let test = || {
        let pack = config.pack(model)?;
        check_is_for_patients(&pack)?;
        let decision = self_test::run(&pack).with_context(|| pack.id())?;
        anyhow::Ok(format!(
            "{} ({origin}) passes its self-test with the {:?} kernels; the sample gives {}",
            pack.id(),
            Cpu::best(),
            word(decision)
        ))
    };
    let remedy = match file {
        Some(_) => {
            "Install a good pack with `fovea install-model`, or go back with its --built-in."
        }
        None => "Install Fovea again. If that does not help, change the power supply or the board.",
    };
    test().map_or_else(|error| Health::failed(error, remedy), Health::Good)
}
