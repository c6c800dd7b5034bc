//! Files that are written under a name that is passed over, to be renamed when they are whole.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::queue::Change;

const MOST: usize = 1000;
/// A draft that has not grown for this long is not on its way.
const ABANDONED: Duration = Duration::from_secs(3);

struct Draft {
    began: Duration,
    /// Unless it has gone.
    last_written: Option<Duration>,
}

#[derive(Default)]
pub(super) struct Drafts(HashMap<PathBuf, Draft>);

impl Drafts {
    pub(super) fn note(&mut self, path: PathBuf, change: Change, at: Duration) {
        if self.0.len() >= MOST {
            self.0.retain(|_, draft| draft.is_growing(at));
        }
        let draft = self.0.entry(path).or_insert(Draft {
            began: at,
            last_written: None,
        });
        if change == Change::Created {
            draft.began = at;
        }
        // A rename is reported as a loss first, so it is remembered beyond that.
        draft.last_written = (change != Change::Gone).then_some(at);
    }

    /// The uptime at which a draft that has now been renamed first appeared.
    pub(super) fn take(&mut self, path: &Path) -> Option<Duration> {
        self.0.remove(path).map(|draft| draft.began)
    }

    pub(super) fn any_is_growing(&self, now: Duration) -> bool {
        self.0.values().any(|draft| draft.is_growing(now))
    }
}

impl Draft {
    fn is_growing(&self, now: Duration) -> bool {
        self.last_written.is_some_and(|last| now < last + ABANDONED)
    }
}
