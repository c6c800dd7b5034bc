//! Intake's line to the station, and its watch on the card's free space.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use fovea_board::storage::free_bytes;

use crate::station::message::Message;
use crate::station::{Config, Event, Fault};

/// Left free for corrections, closing the day and SQLite's log.
pub(in crate::station) const RESERVE: u64 = 16 << 20;

pub(super) struct Reporter {
    outbox: SyncSender<Message>,
    heartbeat: Arc<Mutex<Instant>>,
    data: PathBuf,
    warn_below: u64,
    /// The size of the file that is waiting for room.
    wanted: u64,
    /// Whether the card was full and whether it was low.
    space: [bool; 2],
    is_working: bool,
    /// Whether photographs have come since the queue was last empty.
    is_busy: bool,
}

impl Reporter {
    pub(super) fn new(
        config: &Config,
        outbox: SyncSender<Message>,
        heartbeat: Arc<Mutex<Instant>>,
    ) -> Self {
        let warn_below = u64::from(config.warn_megabytes) * 1_000_000;
        Self {
            outbox,
            heartbeat,
            data: config.data.clone(),
            warn_below,
            wanted: 0,
            space: [false; 2],
            is_working: false,
            is_busy: false,
        }
    }

    pub(super) fn send(&mut self, event: Event) {
        self.is_working &= !matches!(event, Event::Skipped(..));
        let _ = self.outbox.send(Message::Event(event));
    }

    /// Returns once the event's changes are on disk.
    pub(super) fn store(&mut self, event: Event) -> io::Result<()> {
        self.is_working = false;
        let (reply, stored) = mpsc::channel();
        let _ = self.outbox.send(Message::ToStore(event, reply));
        (stored.recv() == Ok(true)).ok_or_else(|| io::Error::other("it will be tried again"))
    }

    pub(super) fn set_working(&mut self, is_working: bool) {
        // The worker may have paged away since the last photograph began to arrive.
        if std::mem::replace(&mut self.is_working, is_working) || is_working {
            self.send(Event::Working(is_working));
        }
        if std::mem::replace(&mut self.is_busy, is_working) && !is_working {
            self.send(Event::CaughtUp);
        }
    }

    /// Whether a file of this size can be kept. If not, the card counts as full until it can.
    pub(super) fn has_room_for(&mut self, bytes: usize) -> bool {
        self.wanted = bytes as u64;
        self.has_room()
    }

    /// Also shows that intake is alive, and reports the card becoming low or full.
    pub(super) fn has_room(&mut self) -> bool {
        self.heartbeat
            .lock()
            .into_iter()
            .for_each(|mut beat| *beat = Instant::now());
        let free = free_bytes(&self.data).unwrap_or(u64::MAX);
        let space = [free < RESERVE + self.wanted, free < self.warn_below];
        let before = std::mem::replace(&mut self.space, space);
        for (index, fault) in [Fault::CardFull, Fault::CardLow].into_iter().enumerate() {
            if space[index] != before[index] {
                self.send(Event::Fault(fault, space[index]));
            }
        }
        if !space[0] {
            self.wanted = 0;
        }
        !space[0]
    }
}
