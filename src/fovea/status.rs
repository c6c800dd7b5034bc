//! What the station reports of itself.

use fovea_screening::camera::Orientation;
use serde::Serialize;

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
    /// The last slip was not printed.
    PrinterFailed,
    /// The card will soon be full.
    CardLow,
    /// Records are marked as having no sure time.
    ClockNotSet,
}

/// What the worker should know of the camera.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CameraStatus {
    /// Its lens has specks in these [places](fovea_screening::camera::Profile::speck_places).
    Dirty(Vec<[i8; 2]>),
    /// They have gone.
    Clean,
    /// It shows the retina this way, and no longer as was thought.
    Turned(Orientation),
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
    /// The office's file on the stick was not used.
    Office,
}
