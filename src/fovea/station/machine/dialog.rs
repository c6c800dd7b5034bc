//! The questions that the station asks, and what their answers do.

use std::time::Duration;

use fovea_records::{Detail, Details};
use jiff::civil::DateTime;

use super::{Command, Page};
use crate::readout::display::Phrase;

/// A question that covers the page.
#[derive(Clone, Debug)]
pub(super) enum Dialog {
    /// Items, and the index of the one that shows. Each names its visit and photograph, so it
    /// cannot come to mean another while it shows.
    Menu(Vec<Item>, usize),
    /// The time so far, and the index of the part being set.
    Clock(DateTime, usize),
    /// An ID that is scanned by this uptime is this visit's.
    AwaitId(u32, Duration),
}

#[derive(Clone, Debug)]
pub(super) struct Item {
    pub(super) phrase: Phrase,
    pub(super) action: Action,
}

#[derive(Clone, Debug)]
pub(super) enum Action {
    Back,
    Obey(Command),
    TurnTo(Page),
    AskWhose(u32),
    AskSame(u32),
    AskId(u32),
    /// The first visit takes the ID with which the second has just been opened.
    Rename(u32, u32),
    AskDetails(u32),
    AskDetail(u32, Detail),
    /// The visit, and the first year of a decade.
    AskYear(u32, u8),
    GiveDetail(u32, Detail, Details),
    AskTime,
    Confirm(Phrase, Command),
}
