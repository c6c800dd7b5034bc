//! What goes into the state machine and what comes out.

use std::time::Duration;

use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use crate::camera::Orientation;
use crate::readout::display::Screen;
use crate::readout::serial::Line;
use crate::record::{Capture, Change, Correction, Digest, Skip, Stamp};
use crate::{Eye, Screening};

/// The moment at which an event is handled.
#[derive(Clone, Debug)]
pub struct Now {
    /// The time since power-on, by which idle times are measured.
    pub uptime: Duration,
    /// The time of day.
    pub time: ZonedDateTime,
    /// Whether that can be believed.
    pub clock_set: bool,
}

impl Now {
    /// The stamp for records made now.
    pub fn stamp(&self) -> Stamp {
        Stamp::new(&self.time, self.clock_set)
    }
}

/// How a file was seen to arrive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arrival {
    /// The uptime at which it first appeared, under any name.
    pub began: Duration,
    /// The uptime at which it took its name, or was last written afresh.
    pub ended: Duration,
    /// How old its own time made it when it appeared; negative if that is in the future.
    pub age: SignedDuration,
    /// Whether it is under `DCIM`. A card is copied long after its photographs were taken.
    pub is_from_card: bool,
}

impl Arrival {
    /// A file that was made, whole, at this uptime.
    pub fn at(uptime: Duration) -> Self {
        Self {
            began: uptime,
            ended: uptime,
            ..Self::default()
        }
    }
}

/// Something that happened.
#[derive(Clone, Debug)]
pub enum Event {
    /// About a second has passed.
    Tick,
    /// Photographs have begun to arrive, or intake has none left.
    Working(bool),
    /// A file has been screened.
    Captured {
        /// The file and its result.
        capture: Box<Capture>,
        /// Unknown for one of a batch.
        arrival: Option<Arrival>,
        /// The stored photograph that is the same shot.
        twin: Option<u32>,
    },
    /// A picture was not used. It gets a record, with this content and result, unless it has one.
    Skipped(Skip, Option<(Digest, Box<Screening>)>),
    /// Intake has dealt with all that it can of what had arrived by the last [`Effect::Drain`].
    Drained,
    /// The second opinion on this photograph is in.
    Opinion(u32, Box<Screening>),
    /// The worker pressed a button or scanned an ID.
    Worker(Command),
    /// A serial command, by name, which gets a reply.
    Serial(String, Command),
    /// A fault began or ended.
    Fault(Fault, bool),
    /// Work on the USB stick has ended.
    Stick(StickTask, StickResult, Option<StickWarning>),
    /// Something has been learnt of the camera.
    Camera(CameraNews),
}

/// What the worker should know of the camera.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CameraNews {
    /// Its lens has specks in these [places](crate::camera::Profile::speck_places).
    Dirty(Vec<[i8; 2]>),
    /// They have gone.
    Clean,
    /// It shows the retina this way, and no longer as was thought.
    Turned(Orientation),
}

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
    /// The last such request has not finished.
    Busy,
    /// The records could not be written.
    NotStored,
}

/// What is wrong with the station, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// No photograph is taken in until there is room.
    CardFull,
    /// The records could not be written.
    CardFailed,
    /// The camera went away or failed with photographs unread.
    CameraLost,
    /// The records were found damaged today, and rebuilt.
    RecordsRebuilt,
    /// The card will soon be full.
    CardLow,
    /// Records are marked as having no sure time.
    ClockNotSet,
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

/// How work on the USB stick ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StickResult {
    /// All is written, and it is unmounted.
    SafeToPull,
    /// There is no stick.
    NoStick,
    /// The log says why.
    Failed,
}

/// What was amiss, although the stick was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StickWarning {
    /// Some or all of the roster could not be used.
    Roster,
    /// Some photographs are missing or damaged on the card, and so are not in the backup.
    Photographs,
}

/// Something for the outside world to do, in order.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Comes first. If it fails, the rest must be dropped and the machine rolled back.
    Store(Vec<Change>),
    /// Send a serial line.
    Send(Line),
    /// Run the capture command, for the eye that is due.
    FireCamera(Eye),
    /// Screen this photograph with the second network too.
    AskOpinion(u32),
    /// Finish the photographs that are on their way, and then send [`Event::Drained`].
    Drain,
    /// Work on the USB stick.
    UseStick(StickTask),
    /// Take this for the time.
    SetClock(Timestamp),
    /// Show this.
    Draw(Box<Screen>),
}
