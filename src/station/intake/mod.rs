//! From files that appear in folders to screened captures, on a thread of its own.
//!
//! Paths can hold patients' names, so none from below a watched folder is ever logged.

mod archive;
mod examiner;
mod file;
mod folders;
mod likeness;
mod names;
mod queue;
mod reporter;

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use examiner::{Examiner, Setback, Source};
use file::{Kind, State};
use folders::{Folders, Sighting};
use fovea_board::clock::since_boot;
pub(super) use names::Pattern;
use queue::{Origin, Queue};
pub(super) use reporter::RESERVE;
use reporter::Reporter;

use super::runtime::Message;
use super::{Config, Event, Fault};
use crate::Screener;
use crate::capture::{CaptureError, read_file};
use crate::record::Store;

/// How often docking and free space are looked at.
const POLL: Duration = Duration::from_millis(200);
/// How long intake rests after the card has refused a capture.
const BACK_OFF: Duration = Duration::from_secs(2);
/// No file takes this long, even on the slowest board.
const STUCK: Duration = Duration::from_secs(120);

/// Work for the intake thread.
pub(super) enum Order {
    /// What inotify reported, and the uptime at which it did.
    Notice(notify::Result<notify::Event>, Duration),
    /// A photograph from the rig, and when its button was pressed.
    Shot(PathBuf, Option<Duration>),
    /// Screen this stored photograph with the second network too.
    Opinion(u32),
}

/// The running intake thread.
pub(super) struct Intake {
    orders: Sender<Order>,
    heartbeat: Arc<Mutex<Instant>>,
    thread: JoinHandle<()>,
}

impl Intake {
    pub(super) fn spawn(
        config: &Config,
        screener: Screener,
        outbox: SyncSender<Message>,
    ) -> anyhow::Result<Self> {
        let (orders, inbox) = mpsc::channel();
        let heartbeat = Arc::new(Mutex::new(Instant::now()));
        let reporter = Reporter::new(config, outbox, heartbeat.clone());
        let store = Store::open(&config.data)?.for_notes()?;
        let examiner = Examiner {
            store,
            screener,
            patterns: config.patterns.clone(),
            reporter,
        };
        let folders = Folders::new(config, orders.clone())?;
        let worker = Worker {
            examiner,
            folders,
            queue: Queue::default(),
            resting_until: Duration::ZERO,
            forbidden: HashSet::new(),
        };
        Ok(Self {
            orders,
            heartbeat,
            thread: thread::spawn(move || worker.serve(&inbox)),
        })
    }

    pub(super) fn orders(&self) -> Sender<Order> {
        self.orders.clone()
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.thread.is_finished()
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.heartbeat
            .lock()
            .is_ok_and(|beat| beat.elapsed() > STUCK)
    }
}

struct Worker {
    examiner: Examiner,
    folders: Folders,
    queue: Queue,
    resting_until: Duration,
    /// Files that may not be read, whose fault has been raised once.
    forbidden: HashSet<PathBuf>,
}

impl Worker {
    fn serve(mut self, inbox: &Receiver<Order>) {
        loop {
            let has_room = self.examiner.reporter.has_room();
            for sighting in self.folders.look(since_boot()) {
                self.note(sighting);
            }
            if has_room
                && since_boot() >= self.resting_until
                && let Some(path) = self.queue.next_due(since_boot())
            {
                self.take(&path);
            }
            if !self.queue.has_pictures() {
                self.examiner.reporter.set_working(false);
            }
            let due = self
                .queue
                .first_due()
                .filter(|_| has_room)
                .map(|due| due.max(self.resting_until));
            let wait = due.map_or(POLL, |due| due.saturating_sub(since_boot()).min(POLL));
            let first = inbox.recv_timeout(if self.folders.is_walking() {
                Duration::ZERO
            } else {
                wait
            });
            for order in first.into_iter().chain(inbox.try_iter().take(10_000)) {
                match order {
                    Order::Notice(event, at) => self
                        .folders
                        .interpret(event, at)
                        .into_iter()
                        .for_each(|sighting| self.note(sighting)),
                    Order::Shot(path, taken) => {
                        _ = self.queue.add(path, Origin::Rig(taken), since_boot())
                    }
                    Order::Opinion(photo) => self.examiner.second_opinion(photo),
                }
            }
        }
    }

    fn note(&mut self, sighting: Sighting) {
        let is_new_picture = match sighting {
            Sighting::Changed(path, change, at) => self.queue.change(path, change, at),
            Sighting::Found(path, origin) => {
                self.is_unseen(&path) && self.queue.add(path, origin, since_boot())
            }
        };
        if is_new_picture {
            self.examiner.reporter.set_working(true);
        }
    }

    /// A file that cannot be told is queued, so that its fault is reported.
    fn is_unseen(&self, path: &Path) -> bool {
        let unseen = || {
            Ok(!self
                .examiner
                .store
                .knows_file(State::of(path)?.sample(path)?)
                .unwrap_or(false)
                && Kind::of(path)?.is_some())
        };
        unseen().unwrap_or_else(|error: std::io::Error| {
            error.kind() != ErrorKind::NotFound && !self.forbidden.contains(path)
        })
    }

    fn take(&mut self, path: &Path) {
        let outcome = self.examine(path);
        let now = since_boot();
        match outcome {
            Ok(()) => {
                if let Some(Origin::Rig(_)) = self.queue.remove(path) {
                    let _ = std::fs::remove_file(path);
                }
            }
            Err(Setback::Unfinished) => self.queue.wait_for_writer(path, now),
            Err(Setback::NoRoom) => {}
            Err(Setback::Card(error)) => {
                log::error!("cannot store a capture: {error}");
                self.examiner
                    .reporter
                    .send(Event::Fault(Fault::CardFailed, true));
                self.resting_until = now + BACK_OFF;
            }
            Err(Setback::Camera(error)) => {
                // A writer may drop its own file, but a whole folder goes only with the camera.
                let was_dropped =
                    error.kind() == ErrorKind::NotFound && path.parent().is_some_and(Path::exists);
                let is_lost = self.queue.remove(path) == Some(Origin::Docked) || !was_dropped;
                if is_lost
                    && (error.kind() != ErrorKind::PermissionDenied
                        || self.forbidden.insert(path.into()))
                {
                    log::warn!("a file could not be read from the camera: {}", error.kind());
                    self.examiner
                        .reporter
                        .send(Event::Fault(Fault::CameraLost, true));
                }
            }
        }
    }

    fn examine(&mut self, path: &Path) -> Result<(), Setback> {
        let state = State::of(path).map_err(Setback::Camera)?;
        let (taken, is_settled) = self
            .queue
            .check(path, state, since_boot())
            .ok_or(Setback::Unfinished)?;
        let Some(kind) = Kind::of(path).map_err(Setback::Camera)? else {
            return Ok(());
        };
        let sample = state.sample(path).map_err(Setback::Camera)?;
        if self.examiner.store.knows_file(sample)? {
            return Ok(());
        }
        let relative = self.folders.relative(path);
        // A camera's card is copied long after its photographs were taken.
        let taken = taken.filter(|_| {
            !relative
                .iter()
                .any(|folder| folder.eq_ignore_ascii_case("DCIM"))
        });
        let source = Source {
            path,
            relative,
            sample,
            taken,
            state: Some(state),
            is_settled,
            archive: None,
            exported_for: None,
        };
        match kind {
            Kind::Archive => archive::examine(&mut self.examiner, &source),
            Kind::Picture => match read_file(path) {
                Ok(bytes) => self.examiner.examine(&source, &bytes),
                Err(CaptureError::Unreadable(error)) => Err(Setback::Camera(error)),
                Err(error) => self.examiner.refuse(&source, &error),
            },
        }
    }
}
