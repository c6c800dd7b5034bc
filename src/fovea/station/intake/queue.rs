//! Files that wait their turn, or for their writer to finish.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::file::{Kind, State, ends_as_jpeg, has_extension};
use super::names::folder_of;
use crate::station::Arrival;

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
/// Nor are shots that come into different folders within this time.
const AT_ONCE: Duration = Duration::from_secs(2);
/// After a new folder appears, in case it is the first of several that are being copied.
const AFTER_NEW_FOLDER: Duration = Duration::from_millis(600);
/// A writer that opens a file again later than this has a new photograph for it.
const REOPENED: Duration = Duration::from_millis(200);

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
    CaptureCommand(Option<Duration>),
}

impl Origin {
    fn taken(self) -> Option<Duration> {
        match self {
            Self::Live(at) | Self::CaptureCommand(Some(at)) => Some(at),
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
    /// When it was last closed.
    closed: Option<Duration>,
    /// When it took its name, or was last begun again.
    renewed: Duration,
    /// Whether it has been looked at since it was last closed.
    was_read: bool,
    /// Whether it held another photograph, which was never read.
    was_overwritten: bool,
}

impl Entry {
    fn new(origin: Origin, now: Duration) -> Self {
        Self {
            origin,
            due: now,
            state: None,
            since: now,
            is_open: false,
            closed: None,
            renewed: Duration::ZERO,
            was_read: false,
            was_overwritten: false,
        }
    }

    fn arrival(&self, state: State) -> Option<Arrival> {
        let began = self.origin.taken()?;
        Some(Arrival {
            began,
            ended: began.max(self.renewed),
            age: state.age_at(began),
            is_from_card: false,
        })
    }

    fn settles(&self) -> Duration {
        self.since + if self.is_open { STALLED } else { SETTLED }
    }
}

#[derive(Default)]
pub(super) struct Queue {
    entries: BTreeMap<PathBuf, Entry>,
    /// Until then, no file that was seen arriving is taken.
    calm_at: Duration,
}

impl Queue {
    /// Queues a file that was found. Says whether it is a new picture.
    pub(super) fn add(&mut self, path: PathBuf, origin: Origin, now: Duration) -> bool {
        if self.entries.contains_key(&path) {
            return false;
        }
        let wait = if matches!(origin, Origin::CaptureCommand(_)) {
            Duration::ZERO
        } else {
            QUIET
        };
        let (state, is_picture) = (State::of(&path).ok(), Kind::by_name(&path).is_some());
        self.entries.insert(
            path,
            Entry {
                due: now + wait,
                state,
                ..Entry::new(origin, now)
            },
        );
        is_picture
    }

    /// Notes a change. Says whether the file is a new picture.
    pub(super) fn change(&mut self, path: PathBuf, change: Change, at: Duration) -> bool {
        let is_new = change != Change::Gone && !self.entries.contains_key(&path);
        let is_picture = Kind::by_name(&path).is_some();
        if is_new {
            self.entries
                .insert(path.clone(), Entry::new(Origin::Live(at), at));
        }
        if let Some(entry) = self.entries.get_mut(&path) {
            let wait = match change {
                Change::Created | Change::Written => QUIET,
                Change::Finished | Change::Gone => AFTER_CLOSE,
            };
            (entry.due, entry.state, entry.since) = (at + wait, None, at);
            entry.is_open = change == Change::Written;
            if let Some(closed) = entry.closed.filter(|_| change != Change::Gone) {
                entry.renewed = at;
                entry.was_overwritten |= is_picture && !entry.was_read && at > closed + REOPENED;
            }
            (entry.closed, entry.was_read) = ((change == Change::Finished).then_some(at), false);
        }
        is_new && is_picture
    }

    /// A file that has just taken this name was begun at an earlier uptime.
    pub(super) fn backdate(&mut self, path: &Path, began: Duration) {
        if let Some(entry) = self.entries.get_mut(path)
            && let Origin::Live(renamed) = entry.origin
        {
            (entry.origin, entry.renewed) =
                (Origin::Live(began.min(renamed)), entry.renewed.max(renamed));
        }
    }

    pub(super) fn began(&self, path: &Path) -> Option<Duration> {
        self.entries.get(path)?.origin.taken()
    }

    pub(super) fn note_new_folder(&mut self, at: Duration) {
        self.calm_at = at + AFTER_NEW_FOLDER;
    }

    /// Whether a photograph was written over before it could be read. It says so once.
    pub(super) fn take_loss(&mut self, path: &Path) -> bool {
        (self.entries.get_mut(path)).is_some_and(|entry| std::mem::take(&mut entry.was_overwritten))
    }

    pub(super) fn remove(&mut self, path: &Path) -> Option<Origin> {
        self.entries.remove(path).map(|entry| entry.origin)
    }

    pub(super) fn has_pictures(&self) -> bool {
        self.entries
            .keys()
            .any(|path| Kind::by_name(path).is_some())
    }

    /// Each file and when it is due. While nothing can be stored, only pictures from the chair are.
    fn due(&self, can_store: bool) -> impl Iterator<Item = (&PathBuf, &Entry, Duration)> {
        self.entries
            .iter()
            .filter_map(move |(path, entry)| match entry.origin {
                Origin::Live(_) if can_store || Kind::by_name(path) == Some(Kind::Picture) => {
                    Some((path, entry, entry.due.max(self.calm_at)))
                }
                _ => can_store.then_some((path, entry, entry.due)),
            })
    }

    pub(super) fn first_due(&self, can_store: bool) -> Option<Duration> {
        self.due(can_store).map(|(.., due)| due).min()
    }

    /// The file to take now: a patient in the chair goes before a batch, and a batch by folder and name.
    pub(super) fn next_due(&mut self, now: Duration, can_store: bool) -> Option<PathBuf> {
        let due = self.due(can_store).filter(|(.., due)| *due <= now);
        // Of equals this gives the first, and paths are slow to compare.
        let (first, entry, _) =
            due.min_by_key(|(_, entry, _)| entry.origin.taken().unwrap_or(Duration::MAX))?;
        let shot = first.with_extension("");
        let name = shot.as_os_str().as_encoded_bytes();
        // A shot's DICOM file knows the patient best. Its files start alike, and so lie together.
        let next = (self.entries.range::<PathBuf, _>(&shot..))
            .take_while(|(path, _)| path.as_os_str().as_encoded_bytes().starts_with(name))
            .find(|(path, entry)| {
                entry.due <= now && has_extension(path, &["dcm"]) && path.with_extension("") == shot
            })
            .map_or(first, |(path, _)| path)
            .clone();
        if let Origin::Live(at) = entry.origin
            && self.mark_batch(&next, at)
        {
            return self.next_due(now, can_store);
        }
        Some(next)
    }

    /// Says whether `one`, which appeared at this uptime, has turned out to be one of a batch.
    fn mark_batch(&mut self, one: &Path, at: Duration) -> bool {
        let came_with_it = |path: &Path, entry: &Entry| {
            let is_near =
                matches!(entry.origin, Origin::Live(other) if other.abs_diff(at) <= AT_ONCE);
            Kind::by_name(path).is_some() && (is_near || path.parent() == one.parent())
        };
        let company = self
            .entries
            .iter()
            .filter(|(path, entry)| came_with_it(path, entry));
        // A shot's DICOM file may have a folder of its own.
        let is_dicom = |path: &Path| has_extension(path, &["dcm"]);
        let is_spread = (company.clone()).any(|(path, _)| {
            path.parent() != one.parent()
                && folder_of(path) != folder_of(one)
                && is_dicom(path) == is_dicom(one)
        });
        let shots: HashSet<_> = company.map(|(path, _)| path.file_stem()).collect();
        let is_batch = Kind::by_name(one).is_some() && (is_spread || shots.len() > SHOTS_AT_ONCE);
        let mut is_news = false;
        for (path, entry) in self.entries.iter_mut().filter(|_| is_batch) {
            if came_with_it(path, entry) && matches!(entry.origin, Origin::Live(_)) {
                (entry.origin, is_news) = (Origin::Batch, true);
            }
        }
        is_news
    }

    /// How the file arrived and whether it has settled; `None` if it is still being written.
    pub(super) fn check(
        &mut self,
        path: &Path,
        state: State,
        now: Duration,
    ) -> Option<(Option<Arrival>, bool)> {
        let entry = self.entries.get_mut(path)?;
        entry.was_read = true;
        if entry
            .state
            .replace(state)
            .is_some_and(|before| before != state)
        {
            entry.since = now;
            return None;
        }
        let is_settled =
            matches!(entry.origin, Origin::CaptureCommand(_)) || now >= entry.settles();
        // Uncompressed pixels decode even while some are still zeros, so only a JPEG can prove itself whole.
        (is_settled || !entry.is_open || ends_as_jpeg(path))
            .then(|| (entry.arrival(state), is_settled))
    }

    /// Looks again soon at a file that is growing, and later at one that has stopped short.
    pub(super) fn wait_for_writer(&mut self, path: &Path, now: Duration) {
        if let Some(entry) = self.entries.get_mut(path) {
            let soon = now + QUIET;
            entry.due = if now < entry.since + AFTER_CLOSE {
                soon
            } else {
                soon.max(entry.settles())
            };
        }
    }
}
