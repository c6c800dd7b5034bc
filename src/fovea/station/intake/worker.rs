//! The intake thread's loop: notes what changes, and takes each file in its turn.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use fovea_board::clock::since_boot;
use fovea_records::Skip;
use fovea_screening::capture::{CaptureError, decode, read_file};

use super::drafts::Drafts;
use super::file::{Kind, State};
use super::folders::{FileEvent, Folders};
use super::processor::Processor;
use super::queue::{Origin, Queue};
use super::source::{IntakeError, Source, Unscreened};
use super::spool::Spool;
use super::{Job, archive};
use crate::station::{Arrival, Event, Fault};

/// How often docking and free space are looked at.
const POLL: Duration = Duration::from_millis(200);
/// How long intake rests after the card has refused a capture.
const BACK_OFF: Duration = Duration::from_secs(2);
/// A file that was written just before the day was closed is reported within this time.
const ON_ITS_WAY: Duration = Duration::from_millis(200);
/// A file that never comes to rest keeps the day open no longer than this.
const LONGEST_DRAIN: Duration = Duration::from_secs(60);

pub(super) struct Worker {
    processor: Processor,
    folders: Folders,
    queue: Queue,
    drafts: Drafts,
    spool: Spool,
    resting_until: Duration,
    /// When the station asked to hear that all is dealt with, or a file was last stored since.
    draining_since: Option<Duration>,
    /// Since when there has been nothing that it could do.
    done_since: Option<Duration>,
    /// Files that may not be read, whose fault has been raised once.
    forbidden: HashSet<PathBuf>,
}

impl Worker {
    pub(super) fn new(processor: Processor, folders: Folders) -> Self {
        Self {
            processor,
            folders,
            queue: Queue::default(),
            drafts: Drafts::default(),
            spool: Spool::default(),
            resting_until: Duration::ZERO,
            draining_since: None,
            done_since: None,
            forbidden: HashSet::new(),
        }
    }

    pub(super) fn serve(mut self, inbox: &Receiver<Job>) {
        loop {
            let can_store =
                self.processor.reporter.has_room() && since_boot() >= self.resting_until;
            for event in self.folders.look(since_boot()) {
                self.note(event);
            }
            let can_take = can_store || self.spool.has_room();
            let is_unspooling = can_store && !self.spool.0.is_empty();
            if is_unspooling {
                self.take_from_spool();
            } else if can_take && let Some(path) = self.queue.next_due(since_boot(), can_store) {
                self.take(&path, can_store);
            }
            let is_idle = !self.queue.has_pictures() && self.spool.0.is_empty();
            if is_idle {
                self.processor.reporter.set_working(false);
            }
            self.report_if_drained(is_idle, can_store);
            let due = self.queue.first_due(can_store).filter(|_| can_take);
            let wait = due.map_or(POLL, |due| due.saturating_sub(since_boot()).min(POLL));
            let first = inbox.recv_timeout(if self.folders.is_walking() || is_unspooling {
                Duration::ZERO
            } else {
                wait
            });
            for job in first.into_iter().chain(inbox.try_iter().take(10_000)) {
                match job {
                    Job::Notice(event, at) => self
                        .folders
                        .interpret(event, at)
                        .into_iter()
                        .for_each(|event| self.note(event)),
                    Job::Shot(path, taken) => {
                        _ = self
                            .queue
                            .add(path, Origin::CaptureCommand(taken), since_boot())
                    }
                    Job::Opinion(photo) => self.processor.second_opinion(photo),
                    Job::Orphan(path) => _ = self.queue.add(path, Origin::Batch, since_boot()),
                    Job::Drain => self.draining_since = Some(since_boot()),
                }
            }
        }
    }

    /// On a full card nothing more can be done, and the day must close before room can be made.
    fn report_if_drained(&mut self, is_idle: bool, can_store: bool) {
        let now = since_boot();
        let is_done = is_idle && !self.folders.is_walking() && !self.drafts.any_is_growing(now);
        // A draft's old name goes a moment before its new one is reported.
        self.done_since = (is_done || !can_store).then(|| self.done_since.unwrap_or(now));
        let is_over = |since: &mut Duration| match self.done_since {
            Some(done) => now >= done.max(*since) + ON_ITS_WAY,
            None => now >= *since + LONGEST_DRAIN,
        };
        if self.draining_since.take_if(is_over).is_some() {
            self.processor.reporter.send(Event::Drained);
        }
    }

    fn note(&mut self, event: FileEvent) {
        let is_new_picture = match event {
            FileEvent::Changed(path, change, at) => self.queue.change(path, change, at),
            FileEvent::Draft(path, change, at) => return self.drafts.note(path, change, at),
            FileEvent::NewFolder(at) => return self.queue.note_new_folder(at),
            FileEvent::Renamed(from, to) => {
                let began = self.drafts.take(&from).or(self.queue.began(&from));
                return began
                    .into_iter()
                    .for_each(|began| self.queue.backdate(&to, began));
            }
            FileEvent::Found(path, origin) => {
                self.is_unseen(&path) && self.queue.add(path, origin, since_boot())
            }
        };
        if is_new_picture {
            self.processor.reporter.set_working(true);
        }
    }

    /// A file that cannot be told is queued, so that its fault is reported.
    fn is_unseen(&self, path: &Path) -> bool {
        let unseen = || {
            Ok(!self
                .processor
                .store
                .knows_file(State::of(path)?.sample(path)?)
                .unwrap_or(false)
                && Kind::of(path)?.is_some())
        };
        unseen().unwrap_or_else(|error: std::io::Error| {
            error.kind() != ErrorKind::NotFound && !self.forbidden.contains(path)
        })
    }

    fn take_from_spool(&mut self) {
        let Some(copy) = self.spool.0.pop_front() else {
            return;
        };
        if let Err(failure) = self.processor.examine(&copy.source(), &copy.bytes) {
            match failure {
                IntakeError::Card(error) => self.rest_after(&error),
                IntakeError::NoRoom => {}
                IntakeError::Unfinished | IntakeError::Camera(_) => {
                    self.resting_until = since_boot() + BACK_OFF
                }
            }
            self.spool.0.push_front(copy);
        }
    }

    fn rest_after(&mut self, error: &dyn std::error::Error) {
        log::error!("cannot store a capture: {error}");
        self.processor
            .reporter
            .send(Event::Fault(Fault::CardFailed, true));
        self.resting_until = since_boot() + BACK_OFF;
    }

    fn take(&mut self, path: &Path, can_store: bool) {
        let outcome = self.examine(path, can_store);
        let now = since_boot();
        match outcome {
            Ok(()) => {
                self.draining_since = self.draining_since.map(|_| now);
                if let Some(Origin::CaptureCommand(_)) = self.queue.remove(path) {
                    let _ = std::fs::remove_file(path);
                }
            }
            Err(IntakeError::Unfinished) => self.queue.wait_for_writer(path, now),
            Err(IntakeError::NoRoom) => {}
            Err(IntakeError::Card(error)) => self.rest_after(&error),
            Err(IntakeError::Camera(error)) => {
                // A writer may drop its own file, but a whole folder goes only with the camera.
                let was_dropped =
                    error.kind() == ErrorKind::NotFound && path.parent().is_some_and(Path::exists);
                let is_lost = self.queue.remove(path) == Some(Origin::Docked) || !was_dropped;
                if is_lost
                    && (error.kind() != ErrorKind::PermissionDenied
                        || self.forbidden.insert(path.into()))
                {
                    log::warn!("a file could not be read from the camera: {}", error.kind());
                    self.processor
                        .reporter
                        .send(Event::Fault(Fault::CameraLost, true));
                }
            }
        }
    }

    fn examine(&mut self, path: &Path, can_store: bool) -> Result<(), IntakeError> {
        let state = State::of(path).map_err(IntakeError::Camera)?;
        let (arrival, is_settled) = self
            .queue
            .check(path, state, since_boot())
            .ok_or(IntakeError::Unfinished)?;
        let Some(kind) = Kind::of(path).map_err(IntakeError::Camera)? else {
            return Ok(());
        };
        let sample = state.sample(path).map_err(IntakeError::Camera)?;
        if self.processor.store.knows_file(sample)? {
            return Ok(());
        }
        let relative = self.folders.relative(path);
        let is_from_card = relative
            .iter()
            .any(|folder| folder.eq_ignore_ascii_case("DCIM"));
        let source = Source {
            arrival: arrival.map(|arrival| Arrival {
                is_from_card,
                ..arrival
            }),
            written: Some(state.modified.0),
            state: Some(state),
            is_settled,
            ..Source::whole(path, relative, sample)
        };
        if can_store && self.queue.take_loss(path) {
            let lost = Source::whole(path, relative, sample.and(b"lost"));
            self.processor.refuse(&lost, &Unscreened::Overwritten)?;
        }
        match kind {
            Kind::Archive => archive::examine(&mut self.processor, &source),
            Kind::Raw => self
                .processor
                .skip_unread(&source, Skip::Raw, &Unscreened::Raw),
            Kind::Picture => match read_file(path) {
                Ok(bytes) if can_store => self.processor.examine(&source, &bytes),
                Ok(bytes) => {
                    source.check_is_whole(decode(&bytes, 1).is_err())?;
                    self.spool.add(&source, bytes);
                    Ok(())
                }
                Err(CaptureError::Unreadable(error)) => Err(IntakeError::Camera(error)),
                Err(_) if !can_store => Err(IntakeError::Unfinished),
                Err(error) => self.processor.refuse(&source, &error),
            },
        }
    }
}
