//! The watched folders, which may appear, vanish or be mounted over at any moment.

use std::collections::VecDeque;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::{Duration, SystemTime};

use anyhow::ensure;
use fovea_board::clock::since_boot;
use fovea_board::storage::Mounts;
use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use walkdir::WalkDir;

use super::Job;
use super::file::is_clutter;
use super::queue::{Change, Origin};
use crate::station::Config;

const MAX_DEPTH: usize = 16;
/// Between this many files of a long walk, a new capture gets its turn.
const STRIDE: usize = 200;
/// A new folder is walked again after this, for files that came before its watch was in place.
const SECOND_LOOK: Duration = Duration::from_millis(300);
/// How often folders are walked when inotify cannot watch them.
const UNWATCHED_WALK: Duration = Duration::from_secs(5);

pub(super) enum FileEvent {
    /// A file was seen to change, at this uptime.
    Changed(PathBuf, Change, Duration),
    /// So was a file whose name is passed over.
    Draft(PathBuf, Change, Duration),
    /// A file has gone from the first name to the second.
    Renamed(PathBuf, PathBuf),
    /// A folder was made at this uptime.
    NewFolder(Duration),
    /// A file was found by walking.
    Found(PathBuf, Origin),
}

/// Where a watched folder really is, and what tells it from a new folder in the same place.
#[derive(PartialEq)]
struct Root {
    path: PathBuf,
    identity: (u64, u64, Option<SystemTime>),
}

struct Walk {
    entries: walkdir::IntoIter,
    origin: Origin,
}

pub(super) struct Folders {
    configured: Vec<PathBuf>,
    /// What the station writes itself.
    own: Vec<PathBuf>,
    roots: Vec<Root>,
    mounts: Option<Mounts>,
    watcher: Option<RecommendedWatcher>,
    jobs: Sender<Job>,
    /// When to watch and walk everything afresh.
    renew_at: Option<Duration>,
    walks: VecDeque<Walk>,
    /// New folders, and when each is to be walked again.
    second_looks: VecDeque<(PathBuf, Origin, Duration)>,
}

impl Folders {
    pub(super) fn new(config: &Config, jobs: Sender<Job>) -> anyhow::Result<Self> {
        for folder in &config.watch {
            ensure!(
                !folder.is_file(),
                "{} is a file, not a folder to watch",
                folder.display()
            );
            let is_own = |real: PathBuf| {
                real == config.data || real.starts_with(config.data.join("photographs"))
            };
            ensure!(
                !folder.canonicalize().is_ok_and(is_own),
                "{} holds the records and cannot be watched",
                folder.display()
            );
            log::info!(
                "watching {}{}",
                folder.display(),
                if folder.exists() {
                    ""
                } else {
                    ", which is not there yet"
                }
            );
        }
        let screen = config
            .display
            .device
            .iter()
            .map(|folder| folder.join("screen.png"));
        let own = screen.chain([config.data.clone(), config.stick.clone()]);
        Ok(Self {
            configured: config.watch.clone(),
            own: own
                .map(|path| path.canonicalize().or_else(|_| std::path::absolute(path)))
                .collect::<Result<_, _>>()?,
            roots: Vec::new(),
            mounts: Mounts::watch().ok(),
            watcher: None,
            jobs,
            renew_at: None,
            walks: VecDeque::new(),
            second_looks: VecDeque::new(),
        })
    }

    /// A path within its watched folder; just its name if it is in none.
    pub(super) fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        let within = self
            .roots
            .iter()
            .find_map(|root| path.strip_prefix(&root.path).ok());
        within.or(path.file_name().map(Path::new)).unwrap_or(path)
    }

    pub(super) fn is_walking(&self) -> bool {
        !self.walks.is_empty()
    }

    /// Notices docking, and walks a little further.
    pub(super) fn look(&mut self, now: Duration) -> Vec<FileEvent> {
        let roots: Vec<_> = self
            .configured
            .iter()
            .filter_map(|folder| root_at(folder))
            .collect();
        if self.mounts.as_ref().is_some_and(Mounts::changed)
            || roots != self.roots
            || self.renew_at.is_some_and(|at| at <= now)
        {
            self.roots = roots;
            self.renew(now);
        }
        while let Some((folder, origin, _)) =
            self.second_looks.pop_front_if(|(.., due)| *due <= now)
        {
            self.walk(&folder, origin);
        }
        let Some(mut walk) = self.walks.pop_front() else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for _ in 0..STRIDE {
            match walk.entries.next() {
                None => {
                    log::debug!("looked through a folder");
                    return found;
                }
                Some(Ok(entry)) => match (entry.file_type().is_dir(), self.is_wanted(entry.path()))
                {
                    (true, false) => walk.entries.skip_current_dir(),
                    (false, true) => found.push(FileEvent::Found(entry.into_path(), walk.origin)),
                    _ => {}
                },
                // Queued as if it were a file, so that a folder that cannot be read raises a fault.
                Some(Err(error)) => {
                    let folder = error
                        .path()
                        .filter(|path| self.is_wanted(path) && !path.ends_with("lost+found"));
                    found.extend(
                        folder.map(|folder| FileEvent::Found(folder.join("?"), walk.origin)),
                    );
                }
            }
        }
        self.walks.push_back(walk);
        found
    }

    pub(super) fn interpret(
        &mut self,
        event: notify::Result<notify::Event>,
        at: Duration,
    ) -> Vec<FileEvent> {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.renew_at.get_or_insert(at + SECOND_LOOK);
            return Vec::new();
        };
        let change = match event.kind {
            EventKind::Create(_) => Change::Created,
            EventKind::Modify(ModifyKind::Data(_)) => Change::Written,
            EventKind::Access(AccessKind::Close(AccessMode::Write))
            | EventKind::Modify(ModifyKind::Name(_)) => Change::Finished,
            EventKind::Remove(_) => Change::Gone,
            _ => return Vec::new(),
        };
        let mut sightings = Vec::new();
        let renamed = match (&event.kind, &event.paths[..]) {
            (EventKind::Modify(ModifyKind::Name(RenameMode::Both)), [from, to]) => {
                Some(FileEvent::Renamed(from.clone(), to.clone()))
            }
            _ => None,
        };
        for path in event.paths {
            match path.symlink_metadata() {
                _ if self.is_own(&path) => {}
                found if !self.is_wanted(&path) => {
                    let change = if found.is_ok() || change == Change::Created {
                        change
                    } else {
                        Change::Gone
                    };
                    sightings.push(FileEvent::Draft(path, change, at))
                }
                // A folder that is made again can get its old inode back, and looks unchanged.
                _ if self.roots.iter().any(|root| root.path == path) => self.renew_at = Some(at),
                Ok(folder) if folder.is_dir() => {
                    // One that is moved in was filled at some other time.
                    let origin = if change == Change::Created {
                        Origin::Live(at)
                    } else {
                        Origin::Docked
                    };
                    self.walk(&path, origin);
                    sightings.push(FileEvent::NewFolder(at));
                    self.second_looks
                        .push_back((path, origin, at + SECOND_LOOK));
                }
                Ok(_) => sightings.push(FileEvent::Changed(path, change, at)),
                Err(_) => sightings.push(FileEvent::Changed(path, Change::Gone, at)),
            }
        }
        sightings.extend(renamed);
        sightings
    }

    fn renew(&mut self, now: Duration) {
        let jobs = self.jobs.clone();
        let report = move |event| _ = jobs.send(Job::Notice(event, since_boot()));
        let kinds = notify::EventKindMask::CORE | notify::EventKindMask::ACCESS_CLOSE;
        let settings = notify::Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(kinds);
        let mut watcher = RecommendedWatcher::new(report, settings).ok();
        let watches = |root: &&Root| {
            watcher
                .as_mut()
                .is_some_and(|watcher| watcher.watch(&root.path, RecursiveMode::Recursive).is_ok())
        };
        let is_watched = self.roots.iter().filter(watches).count() == self.roots.len();
        if !is_watched && self.renew_at.is_none() {
            log::warn!(
                "a folder cannot be watched, so it is looked through every {} s",
                UNWATCHED_WALK.as_secs()
            );
        }
        // The old watcher goes only now, so that no moment is unwatched.
        (self.watcher, self.renew_at) = (watcher, (!is_watched).then_some(now + UNWATCHED_WALK));
        self.walks.retain(|walk| walk.origin != Origin::Docked);
        for root in self
            .roots
            .iter()
            .map(|root| root.path.clone())
            .collect::<Vec<_>>()
        {
            self.walk(&root, Origin::Docked);
        }
    }

    fn walk(&mut self, folder: &Path, origin: Origin) {
        self.walks.push_back(Walk {
            entries: WalkDir::new(folder)
                .max_depth(MAX_DEPTH)
                .sort_by_file_name()
                .into_iter(),
            origin,
        });
    }

    fn is_wanted(&self, path: &Path) -> bool {
        self.within_roots(path)
            .any(|relative| !is_clutter(relative))
    }

    /// Whether it is the station's own, or in no watched folder.
    fn is_own(&self, path: &Path) -> bool {
        self.within_roots(path).next().is_none()
    }

    fn within_roots<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.roots.iter().filter_map(move |root| {
            let is_own =
                (self.own.iter()).any(|own| path.starts_with(own) && !root.path.starts_with(own));
            path.strip_prefix(&root.path).ok().filter(|_| !is_own)
        })
    }
}

fn root_at(folder: &Path) -> Option<Root> {
    let path = folder.canonicalize().ok()?;
    let folder = path.metadata().ok()?;
    Some(Root {
        path,
        identity: (folder.dev(), folder.ino(), folder.created().ok()),
    })
}
