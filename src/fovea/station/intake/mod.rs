//! From files that appear in folders to screened captures, on a thread of its own.
//!
//! Paths can hold patients' names, so none from below a watched folder is ever logged.

mod archive;
mod cameras;
mod drafts;
mod file;
mod fingerprint;
mod folders;
mod names;
mod processor;
mod queue;
mod reporter;
mod retinas;
mod source;
mod spool;
mod study;
mod worker;

use std::path::PathBuf;
use std::sync::mpsc::{self, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use fovea_records::Store;
use fovea_screening::Screener;

use super::Config;
use super::message::Message;
use cameras::Cameras;
use folders::Folders;
use processor::Processor;
pub(super) use reporter::RESERVE;
use reporter::Reporter;
use worker::Worker;

/// No file takes this long, even on the slowest board.
const STUCK: Duration = Duration::from_secs(120);

/// Work for the intake thread.
pub(super) enum Job {
    /// What inotify reported, and the uptime at which it did.
    Notice(notify::Result<notify::Event>, Duration),
    /// A photograph from the rig, and when its button was pressed.
    Shot(PathBuf, Option<Duration>),
    /// Screen this stored photograph with the second network too.
    Opinion(u32),
    /// A kept photograph whose record has been lost.
    Orphan(PathBuf),
    /// Say when all that has arrived is dealt with.
    Drain,
}

/// The running intake thread.
pub(super) struct Intake {
    jobs: Sender<Job>,
    heartbeat: Arc<Mutex<Instant>>,
    thread: JoinHandle<()>,
}

impl Intake {
    pub(super) fn spawn(
        config: &Config,
        screener: Screener,
        outbox: SyncSender<Message>,
    ) -> anyhow::Result<Self> {
        let (jobs, inbox) = mpsc::channel();
        let heartbeat = Arc::new(Mutex::new(Instant::now()));
        let reporter = Reporter::new(config, outbox, heartbeat.clone());
        let store = Store::open(&config.data)?.for_notes()?;
        let processor = Processor {
            cameras: Cameras::resume(config, &store),
            store,
            screener,
            patterns: config.patterns.clone(),
            reporter,
            retinas: Default::default(),
        };
        let folders = Folders::new(config, jobs.clone())?;
        let worker = Worker::new(processor, folders);
        Ok(Self {
            jobs,
            heartbeat,
            thread: thread::spawn(move || worker.serve(&inbox)),
        })
    }

    pub(super) fn jobs(&self) -> Sender<Job> {
        self.jobs.clone()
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
