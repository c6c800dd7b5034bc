//! What the station's threads send to its runtime.

use std::sync::mpsc::Sender;

use fovea_board::serial::Received;

use super::Event;

pub(super) enum Message {
    Event(Event),
    /// An event whose sender waits to hear whether it was stored.
    ToStore(Event, Sender<bool>),
    Serial(Received),
}
