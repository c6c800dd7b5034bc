//! Files that wait their turn, or for their writer to finish.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::file::{Kind, State, ends_as_jpeg, has_extension};

/// After a writer closes a file, in case it opens it again at once.
const AFTER_CLOSE: Duration = Duration::from_millis(30);
/// How long a file whose writer cannot be seen must stay the same.
const QUIET: Duration = Duration::from_millis(120);
/// How long a file that does not decode must stay the same before it counts as damaged.
const SETTLED: Duration = Duration::from_secs(3);
/// How long a writer may hold a file open without writing.
const STALLED: Duration = Duration::from_secs(30);
/// More shots than this in one folder at once are not one sitting's.
const SHOTS_AT_ONCE: usize = 2;

/// How a file came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// It was seen arriving, at this uptime.
    Live(Duration),
    /// It arrived among many.
    Batch,
    /// It was there at docking or start-up.
    Docked,
    /// The capture command wrote it, for a press at this uptime.
    Rig(Option<Duration>),
}

impl Origin {
    fn taken(self) -> Option<Duration> {
        match self {
            Self::Live(at) | Self::Rig(Some(at)) => Some(at),
            _ => None,
        }
    }
}

/// What inotify says of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Created,
    Written,
    /// Closed by its writer, or renamed into place.
    Finished,
    Gone,
}

struct Entry {
    origin: Origin,
    due: Duration,
    /// How the file last looked, and since when. Unknown just after a change.
    state: Option<State>,
    since: Duration,
    /// Whether it has been written to and not closed.
    is_open: bool,
}

impl Entry {
    fn settles(&self) -> Duration {
        self.since + if self.is_open { STALLED } else { SETTLED }
    }
}

#[derive(Default)]
pub(super) struct Queue(BTreeMap<PathBuf, Entry>);

impl Queue {
    /// Queues a file that was found. Says whether it is a new picture.
    pub(super) fn add(&mut self, path: PathBuf, origin: Origin, now: Duration) -> bool {
        if self.0.contains_key(&path) {
            return false;
        }
        let wait = if matches!(origin, Origin::Rig(_)) {
            Duration::ZERO
        } else {
            QUIET
        };
        let (state, is_picture) = (State::of(&path).ok(), Kind::by_name(&path).is_some());
        self.0.insert(
            path,
            Entry {
                origin,
                due: now + wait,
                state,
                since: now,
                is_open: false,
            },
        );
        is_picture
    }

    /// Notes a change. Says whether the file is a new picture.
    pub(super) fn change(&mut self, path: PathBuf, change: Change, at: Duration) -> bool {
        let is_new = change != Change::Gone && !self.0.contains_key(&path);
        let is_picture = Kind::by_name(&path).is_some();
        if is_new {
            self.0.insert(
                path.clone(),
                Entry {
                    origin: Origin::Live(at),
                    due: at,
                    state: None,
                    since: at,
                    is_open: false,
                },
            );
        }
        if let Some(entry) = self.0.get_mut(&path) {
            let wait = match change {
                Change::Created | Change::Written => QUIET,
                Change::Finished | Change::Gone => AFTER_CLOSE,
            };
            (entry.due, entry.state, entry.since) = (at + wait, None, at);
            entry.is_open = change == Change::Written;
        }
        is_new && is_picture
    }

    pub(super) fn remove(&mut self, path: &Path) -> Option<Origin> {
        self.0.remove(path).map(|entry| entry.origin)
    }

    pub(super) fn has_pictures(&self) -> bool {
        self.0.keys().any(|path| Kind::by_name(path).is_some())
    }

    pub(super) fn first_due(&self) -> Option<Duration> {
        self.0.values().map(|entry| entry.due).min()
    }

    /// The file to take now: a patient in the chair goes before a batch, and a batch by folder and name.
    pub(super) fn next_due(&mut self, now: Duration) -> Option<PathBuf> {
        let due = self.0.iter().filter(|(_, entry)| entry.due <= now);
        // Of equals this gives the first, and paths are slow to compare.
        let (first, entry) =
            due.min_by_key(|(_, entry)| entry.origin.taken().unwrap_or(Duration::MAX))?;
        let shot = first.with_extension("");
        let name = shot.as_os_str().as_encoded_bytes();
        // A shot's DICOM file knows the patient best. Its files start alike, and so lie together.
        let next = (self.0.range::<PathBuf, _>(&shot..))
            .take_while(|(path, _)| path.as_os_str().as_encoded_bytes().starts_with(name))
            .find(|(path, entry)| {
                entry.due <= now && has_extension(path, &["dcm"]) && path.with_extension("") == shot
            })
            .map_or(first, |(path, _)| path)
            .clone();
        if matches!(entry.origin, Origin::Live(_)) {
            self.mark_batch(&next);
        }
        Some(next)
    }

    fn mark_batch(&mut self, one: &Path) {
        let is_beside =
            |path: &Path| path.parent() == one.parent() && Kind::by_name(path).is_some();
        let shots: HashSet<_> = self
            .0
            .keys()
            .filter(|path| is_beside(path))
            .map(|path| path.file_stem())
            .collect();
        if shots.len() > SHOTS_AT_ONCE {
            self.0
                .iter_mut()
                .filter(|(path, _)| is_beside(path))
                .for_each(|(_, entry)| entry.origin = Origin::Batch);
        }
    }

    /// When the file was taken and whether it has settled; `None` if it is still being written.
    pub(super) fn check(
        &mut self,
        path: &Path,
        state: State,
        now: Duration,
    ) -> Option<(Option<Duration>, bool)> {
        let entry = self.0.get_mut(path)?;
        if entry
            .state
            .replace(state)
            .is_some_and(|before| before != state)
        {
            entry.since = now;
            return None;
        }
        let is_settled = matches!(entry.origin, Origin::Rig(_)) || now >= entry.settles();
        // Uncompressed pixels decode even while some are still zeros, so only a JPEG can prove itself whole.
        (is_settled || !entry.is_open || ends_as_jpeg(path))
            .then_some((entry.origin.taken(), is_settled))
    }

    /// Looks again soon at a file that is growing, and later at one that has stopped short.
    pub(super) fn wait_for_writer(&mut self, path: &Path, now: Duration) {
        if let Some(entry) = self.0.get_mut(path) {
            let soon = now + QUIET;
            entry.due = if now < entry.since + AFTER_CLOSE {
                soon
            } else {
                soon.max(entry.settles())
            };
        }
    }
}
