//! What a worker or a serial peer can ask of the station.

use fovea_records::{Correction, Detail, Details};
use jiff::Timestamp;
use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

/// The station's buttons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    /// Next patient.
    Next,
    /// Opens the menu, or chooses what it shows.
    Select,
    /// The page or menu item before.
    Up,
    /// The page or menu item after.
    Down,
    /// Fires the camera.
    Capture,
    /// Asks for a second opinion on the photograph that is shown.
    Opinion,
}

/// Something that the worker asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// A button.
    Press(Button),
    /// The patient in the chair has this ID.
    Id(String),
    /// Show this visit.
    Show(u32),
    /// Put something right.
    Correct(Correction),
    /// Of these details, those that are listed are this visit's, even if they are empty.
    Describe(u32, Details, Vec<Detail>),
    /// Print this visit's slip again.
    Print(u32),
    /// This photograph is of a new patient.
    MoveToNew(u32),
    /// The first visit's patient is the second's.
    Merge(u32, u32),
    /// Screen this photograph with the second network too.
    Opinion(u32),
    /// End the day.
    CloseDay,
    /// Use the USB stick.
    Stick(StickTask),
    /// It is this instant.
    SetTime(Timestamp),
    /// It is this time in the station's zone.
    SetLocalTime(DateTime),
    /// Report the counts and faults.
    Status,
}

/// Why a command was not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    /// The line is too long.
    TooLong,
    /// The line's checksum is wrong or missing.
    BadChecksum,
    /// There is no such command.
    UnknownCommand,
    /// The command's arguments are wrong.
    BadArgument,
    /// The open day has no such visit.
    NoSuchVisit,
    /// The open day has no such photograph.
    NoSuchPhoto,
    /// The ID is empty, too long, or has control characters.
    BadId,
    /// Another of the day's visits has the ID.
    IdInUse,
    /// No capture command is configured.
    NoCaptureCommand,
    /// The pack has no second network.
    NoSecondOpinion,
    /// No printer is configured.
    NoPrinter,
    /// The visit's result is not final, so it has no slip.
    NotFinal,
    /// The last such request has not finished.
    Busy,
    /// The records could not be written.
    NotStored,
}

/// What can be done with the USB stick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StickTask {
    /// Write each day's exports.
    Export,
    /// Back up the records and photographs.
    Backup,
    /// Back up, then delete the photographs of closed days from the card.
    Purge,
}
