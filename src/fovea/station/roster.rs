//! Reads the roster's details for the station, and again whenever the file changes.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::thread;
use std::time::Duration;

use fovea_records::export::{Person, Roster};

use super::Event;
use super::message::Message;

/// The file is looked at, not watched, since it may be on a drive that comes and goes.
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// What tells one state of a file from the next.
fn state_of(path: &Path) -> Option<impl PartialEq + Copy + use<>> {
    let file = path.metadata().ok()?;
    Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

pub(super) fn spawn(path: PathBuf, outbox: SyncSender<Message>) {
    thread::spawn(move || {
        let (mut read, mut seen) = (None, state_of(&path));
        loop {
            // A file that is being written may end in half a cell: 6/6 where it will say 6/60.
            let is_still = |seen| state_of(&path) == seen;
            if read != Some(seen) && is_still(seen) {
                let roster = Roster::open(&path);
                if is_still(seen) {
                    read = Some(seen);
                    roster
                        .faults()
                        .iter()
                        .for_each(|fault| log::warn!("{fault}"));
                    let event = Event::Roster(Arc::new(details_in(&roster)));
                    if outbox.send(Message::Event(event)).is_err() {
                        return;
                    }
                }
            }
            seen = state_of(&path);
            thread::sleep(LOOK_EVERY);
        }
    });
}

/// The station has no use for names, and little memory.
fn details_in(roster: &Roster) -> Roster {
    let described = roster
        .people()
        .filter(|(_, person)| !person.details.is_empty());
    let nameless = |person: &Person| Person {
        details: person.details.clone(),
        ..Person::default()
    };
    described
        .map(|(id, person)| (id.to_owned(), nameless(person)))
        .collect()
}
