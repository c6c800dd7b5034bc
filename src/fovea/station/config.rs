//! The configuration file. `fovea.toml` beside this file documents each setting.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fovea_board::display;
use fovea_board::input::KeyCode;
use fovea_records::export::Dhis2;
use fovea_screening::camera::Orientation;
use jiff::tz::TimeZone;
use serde::Deserialize;

use super::pattern::Pattern;
use super::referral::{PrinterSettings, ReferralSettings};
use super::{Button, Care};
use crate::readout::display::{Language, LanguageError};

const SYSTEM_FILE: &str = "/etc/fovea/fovea.toml";
const SYSTEM_DATA: &str = "/var/lib/fovea";
/// Stands for the photograph's path in the capture command.
pub(super) const FILE_MARK: &str = "{file}";

/// Why the configuration cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    /// The file is unreadable or wrong.
    #[error("configuration {0}: {1}")]
    File(PathBuf, String),
    /// The language file that it names is.
    #[error("language file {0}: {1}")]
    Language(PathBuf, LanguageError),
    /// What it says of the hospital cannot be printed.
    #[error("configuration: under [referral], {0}")]
    Referral(String),
}

/// A station's settings.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub(super) station: Option<String>,
    pub(super) camp: String,
    /// Where records are kept.
    pub data: PathBuf,
    /// Where photographs appear.
    pub watch: Vec<PathBuf>,
    pub(super) patterns: Vec<Pattern>,
    pub(super) capture_command: Vec<String>,
    pub(super) orientation: Option<Orientation>,
    pub(super) idle_seconds: u32,
    pub(super) warn_megabytes: u32,
    pub(super) clock: Trust,
    #[serde(with = "jiff::fmt::serde::tz::optional")]
    pub(super) time_zone: Option<TimeZone>,
    language: Option<PathBuf>,
    pub(super) stick: PathBuf,
    /// The roster that exports are joined with, and that gives the station patients' details.
    pub roster: Option<PathBuf>,
    /// The panel.
    pub display: display::Settings,
    /// The serial port.
    pub serial: Serial,
    pub(super) buttons: Buttons,
    pub(super) referral: ReferralSettings,
    pub(super) printer: PrinterSettings,
    /// The DHIS2 server's names for things.
    pub dhis2: Dhis2,
}

/// When the system's time is believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Trust {
    Auto,
    #[serde(rename = "trust")]
    Always,
    #[serde(rename = "ask")]
    Never,
}

/// The serial port's settings.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Serial {
    /// Its device, or `none`.
    pub device: PathBuf,
    pub(super) baud: u32,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Buttons {
    pub(super) devices: Vec<PathBuf>,
    next: Vec<Key>,
    select: Vec<Key>,
    up: Vec<Key>,
    down: Vec<Key>,
    capture: Vec<Key>,
    opinion: Vec<Key>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct Key(KeyCode);

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.to_ascii_uppercase()
            .parse()
            .map(Self)
            .map_err(|_| format!("{name} is not a key name such as KEY_F1"))
    }
}

impl Default for Config {
    fn default() -> Self {
        // Not `home_dir`, whose look-up of the user needs libraries that a static binary lacks.
        let own = std::env::var_os("HOME")
            .map(PathBuf::from)
            .filter(|_| !Path::new(SYSTEM_DATA).exists());
        Self {
            station: None,
            camp: String::new(),
            data: own.map_or(SYSTEM_DATA.into(), |home| home.join(".local/share/fovea")),
            watch: vec!["/media/fovea/camera".into()],
            patterns: Vec::new(),
            capture_command: Vec::new(),
            orientation: None,
            idle_seconds: 180,
            warn_megabytes: 1000,
            clock: Trust::Auto,
            time_zone: None,
            language: None,
            stick: "/media/fovea/stick".into(),
            roster: None,
            display: display::Settings::default(),
            serial: Serial::default(),
            buttons: Buttons::default(),
            referral: ReferralSettings::default(),
            printer: PrinterSettings::default(),
            dhis2: Dhis2::default(),
        }
    }
}

impl Default for Serial {
    fn default() -> Self {
        Self {
            device: "/dev/serial0".into(),
            baud: 115_200,
        }
    }
}

impl Serial {
    pub(super) fn is_on(&self) -> bool {
        !self.device.as_os_str().eq_ignore_ascii_case("none")
    }
}

impl Default for Buttons {
    fn default() -> Self {
        Self {
            devices: vec!["/dev/input/fovea".into()],
            next: vec![Key(KeyCode::KEY_F1)],
            select: vec![Key(KeyCode::KEY_F2)],
            up: vec![Key(KeyCode::KEY_F3), Key(KeyCode::KEY_UP)],
            down: vec![Key(KeyCode::KEY_F4), Key(KeyCode::KEY_DOWN)],
            capture: vec![Key(KeyCode::KEY_F5)],
            opinion: vec![Key(KeyCode::KEY_F6)],
        }
    }
}

impl Buttons {
    /// The button of each key, or a key that has two.
    pub(super) fn by_key(&self) -> Result<HashMap<KeyCode, Button>, KeyCode> {
        let keys = [
            &self.next,
            &self.select,
            &self.up,
            &self.down,
            &self.capture,
            &self.opinion,
        ];
        let buttons = [
            Button::Next,
            Button::Select,
            Button::Up,
            Button::Down,
            Button::Capture,
            Button::Opinion,
        ];
        let mut by_key = HashMap::new();
        for (keys, button) in keys.into_iter().zip(buttons) {
            keys.iter()
                .try_for_each(|key| by_key.insert(key.0, button).map_or(Ok(()), |_| Err(key.0)))?;
        }
        Ok(by_key)
    }
}

impl Config {
    /// Reads `file`, or else the system's file if there is one.
    ///
    /// ```
    /// use fovea::station::Config;
    ///
    /// let folder = tempfile::tempdir()?;
    /// let file = folder.path().join("fovea.toml");
    /// std::fs::write(&file, "data = 'records'")?;
    /// assert_eq!(Config::load(Some(&file))?.data, folder.path().join("records"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load(file: Option<&Path>) -> Result<Self, ConfigError> {
        let Some(file) = file.or(Some(Path::new(SYSTEM_FILE)).filter(|file| file.exists())) else {
            return Ok(Self::default());
        };
        let text = std::fs::read_to_string(file).map_err(|error| error.to_string());
        let config = text.and_then(|text| Self::parse(&text, file.parent().unwrap_or(file)));
        config.map_err(|cause| ConfigError::File(file.into(), cause))
    }

    fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        let mut config: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        config
            .display
            .check()
            .map_err(|cause| format!("display {cause}"))?;
        config
            .buttons
            .by_key()
            .map_err(|key| format!("{key:?} is given to two buttons"))?;
        let command = &config.capture_command;
        if !command.is_empty()
            && !command[1..]
                .iter()
                .any(|argument| argument.contains(FILE_MARK))
        {
            return Err(format!(
                "capture_command must be a list of words, with {FILE_MARK} where the photograph goes"
            ));
        }
        if config.idle_seconds == 0 || config.serial.baud == 0 {
            return Err("idle_seconds and baud must be more than 0".into());
        }
        config.referral.settle(folder)?;
        config.printer.settle(folder)?;
        let serial = config.serial.is_on().then_some(&mut config.serial.device);
        let optional = [
            serial,
            config.language.as_mut(),
            config.roster.as_mut(),
            config.display.device.as_mut(),
        ];
        let lists = config.watch.iter_mut().chain(&mut config.buttons.devices);
        for path in optional
            .into_iter()
            .flatten()
            .chain(lists)
            .chain([&mut config.data, &mut config.stick])
        {
            *path = folder.join(&path);
        }
        Ok(config)
    }

    /// Loads the words of the display and the slips.
    pub fn language(&self) -> Result<Language, ConfigError> {
        let open = |path: &PathBuf| {
            Language::open(path).map_err(|error| ConfigError::Language(path.clone(), error))
        };
        let language = (self.language.as_ref()).map_or_else(|| Ok(Language::english()), open)?;
        let (referral, is_printed) = (&self.referral, self.printer.device.is_some());
        let places = [referral.hospital.clone(), referral.clinic_days.clone()];
        (language.with_referral(referral.deadlines(), places, is_printed))
            .map_err(ConfigError::Referral)
    }

    pub(super) fn care(&self) -> Care {
        Care {
            acuity_limit: self.referral.acuity_worse_than.0,
            deadlines: self.referral.deadlines(),
            can_print: self.printer.device.is_some(),
            prints_cleared: !self.printer.only_referred,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The commented file with the settings behind `mark` turned on.
    fn uncommented(mark: &str) -> Config {
        let is_setting = |line: &&str| line.starts_with(|first: char| first.is_ascii_lowercase());
        let lines = include_str!("fovea.toml")
            .lines()
            .map(|line| line.strip_prefix(mark).filter(is_setting).unwrap_or(line));
        // Zone names need a database that not every machine has.
        let text = lines
            .collect::<Vec<_>>()
            .join("\n")
            .replace("Asia/Kolkata", "+05:30");
        Config::parse(&text, Path::new("")).unwrap()
    }

    #[test]
    fn the_commented_file_shows_the_true_defaults_and_working_examples() {
        assert_eq!(uncommented("#"), Config::default());
        assert_eq!(uncommented("##").station.as_deref(), Some("van-1"));
    }

    #[test]
    fn relative_paths_start_from_the_file() {
        let config = Config::parse(
            "watch = ['in', '/abs']\nserial.device = 'none'",
            Path::new("/etc/x"),
        )
        .unwrap();
        assert_eq!(config.watch, ["/etc/x/in", "/abs"].map(PathBuf::from));
        assert!(!config.serial.is_on());
    }

    #[test]
    fn mistakes_are_named() {
        for (text, cause) in [
            ("wacth = []", "unknown field `wacth`"),
            ("patterns = ['(?<name>.*)']", "patient, eye or study"),
            (
                "capture_command = ['rpicam-still -o {file}']",
                "a list of words",
            ),
            ("buttons.next = ['F1']", "not a key name"),
            (
                "buttons.next = ['KEY_UP']",
                "KEY_UP is given to two buttons",
            ),
            ("referral.urgent_days = 91", "urgent_days must be"),
            ("referral.acuity_worse_than = '12/6/6'", "not an acuity"),
            ("printer.dots = 58", "384 for 58 mm"),
            ("display.rotation = 45", "rotation must be"),
        ] {
            let error = Config::parse(text, Path::new("")).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
