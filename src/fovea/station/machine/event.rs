//! What goes into the state machine and what comes out.

use std::sync::Arc;
use std::time::Duration;

use fovea_records::export::Roster;
use fovea_records::{Capture, Change, Digest, OpenReferral, Skip, Slip, Stamp};
use fovea_screening::{Eye, Screening};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use crate::command::{Command, StickTask};
use crate::readout::display::Screen;
use crate::readout::serial::Line;
use crate::status::{CameraStatus, Fault, StickResult, StickWarning};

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
    /// Every photograph that has arrived has been dealt with.
    CaughtUp,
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
    /// Work on the USB stick has ended. The last field says whether what was written is sealed.
    Stick(StickTask, StickResult, Option<StickWarning>, bool),
    /// The roster has been read, for the first time or again.
    Roster(Arc<Roster>),
    /// This ID has this referral from an earlier day, or none.
    LookedUp(String, Option<OpenReferral>),
    /// The printer has taken this slip, or has not.
    Printed(Slip, bool),
    /// Something has been learnt of the camera.
    Camera(CameraStatus),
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
    /// Once the other effects are done, send [`Event::LookedUp`] for this ID.
    LookUp(String),
    /// Print this, and then send [`Event::Printed`].
    Print(Slip),
    /// Take this for the time.
    SetClock(Timestamp),
    /// Show this.
    Draw(Box<Screen>),
}
