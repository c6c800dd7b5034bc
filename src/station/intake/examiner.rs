//! Screens one file, keeps it, and hands it to the station.

use std::error::Error;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use image::RgbImage;

use super::file::State;
use super::likeness;
use super::names::{self, Pattern};
use super::reporter::Reporter;
use crate::capture::{CaptureError, Format, encode_jpeg, read_file};
use crate::quality::Defect;
use crate::record::{Answer, Capture, Digest, Store, StoreError, Study, word};
use crate::station::{Event, Skip};
use crate::triage::Decision;
use crate::{Opinion, Screened, Screener};

/// A failing battery also ends attempts, several in a row, so a few are no proof against the file.
const MAX_ATTEMPTS: u32 = 6;
const PREVIEW_QUALITY: u8 = 85;

/// Why a file is not done with.
pub(super) enum Setback {
    /// It may still be being written.
    Unfinished,
    /// It could not be read.
    Camera(io::Error),
    /// It waits for room on the card.
    NoRoom,
    /// It could not be stored.
    Card(StoreError),
}

impl From<StoreError> for Setback {
    fn from(error: StoreError) -> Self {
        Self::Card(error)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("set aside: screening this file crashes the program")]
struct SetAside;

/// Where some bytes came from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) path: &'a Path,
    /// The path within its watched folder.
    pub(super) relative: &'a Path,
    pub(super) sample: Digest,
    pub(super) taken: Option<Duration>,
    /// How the file looked before it was read, unless it is in an archive.
    pub(super) state: Option<State>,
    /// Whether it has stayed the same for so long that a fault in it is damage.
    pub(super) is_settled: bool,
    /// The sample of the archive that holds it.
    pub(super) archive: Option<Digest>,
    /// The patient whose export, within that archive, holds it.
    pub(super) exported_for: Option<&'a str>,
}

impl Source<'_> {
    /// Fails if a result now could be about half of a file.
    pub(super) fn check_is_whole(&self, has_failed: bool) -> Result<(), Setback> {
        let has_changed = self
            .state
            .map(|state| State::of(self.path).map(|now| now != state))
            .transpose()
            .map_err(Setback::Camera)?;
        if has_changed == Some(true) || has_failed && !self.is_settled {
            Err(Setback::Unfinished)
        } else {
            Ok(())
        }
    }
}

pub(super) struct Examiner {
    pub(super) store: Store,
    pub(super) screener: Screener,
    pub(super) patterns: Vec<Pattern>,
    pub(super) reporter: Reporter,
}

impl Examiner {
    pub(super) fn examine(&mut self, source: &Source, bytes: &[u8]) -> Result<(), Setback> {
        // By content, every empty file would be a duplicate of the first.
        if bytes.is_empty() {
            return self.refuse(source, &CaptureError::Empty);
        }
        if !self.reporter.has_room_for(bytes.len()) {
            return Err(Setback::NoRoom);
        }
        let content = Digest::of(bytes);
        source.check_is_whole(false)?;
        self.store.note_file(source.sample, content)?;
        if self.store.knows_content(content)? {
            self.reporter.send(Event::Skipped(Skip::Duplicate));
            return Ok(());
        }
        self.reporter.set_working(true);
        let screened = match self.store.note_attempt(content)? {
            ..MAX_ATTEMPTS => {
                let screened = self.screen(source.path, bytes, Opinion::WhenUnsure);
                self.store.note_survival(content)?;
                screened
            }
            _ => self.screener.failure(source.path, &SetAside),
        };
        source.check_is_whole(screened.screening.decision == Decision::Error)?;
        if screened.screening.defect == Some(Defect::NotColour) {
            self.store.pass_over(content)?;
            self.reporter.send(Event::Skipped(Skip::NotColour));
            return Ok(());
        }
        self.hand_over(source, content, screened, Some(bytes))
    }

    /// Records a file that gave no bytes to screen, so that the worker hears of it once.
    pub(super) fn refuse(&mut self, source: &Source, cause: &dyn Error) -> Result<(), Setback> {
        source.check_is_whole(true)?;
        self.store.note_file(source.sample, source.sample)?;
        if self.store.knows_content(source.sample)? {
            return Ok(());
        }
        self.hand_over(
            source,
            source.sample,
            self.screener.failure(source.path, cause),
            None,
        )
    }

    pub(super) fn second_opinion(&mut self, photo: u32) {
        let first = self.store.capture(photo).ok();
        let original = first.as_ref().and_then(|first| first.original.clone());
        let path = self.store.folder().join(original.unwrap_or_default());
        let screened = match read_file(&path) {
            Ok(bytes) => self.screen(&path, &bytes, Opinion::Always),
            Err(error) => self.screener.failure(&path, &error),
        };
        let answer = Answer::from(&screened.screening);
        if let Some(first) = first.filter(|first| answer.stands_after(&first.photo.answer)) {
            self.keep_marked(first.photo.content, screened.marked());
        }
        // The station has raised the fault if this fails, and the worker can ask again.
        let _ = self
            .reporter
            .store(Event::Opinion(photo, Box::new(screened.screening)));
    }

    fn screen(&self, path: &Path, bytes: &[u8], opinion: Opinion) -> Screened {
        let screen = AssertUnwindSafe(|| self.screener.screen(path, bytes, opinion));
        catch_unwind(screen).unwrap_or_else(|_| self.screener.failure(path, &SetAside))
    }

    /// A referral must reach the worker even if its marks cannot be kept.
    fn keep_marked(&self, content: Digest, marked: Option<RgbImage>) {
        let jpeg = marked.map(|marked| encode_jpeg(&marked, PREVIEW_QUALITY));
        let photographs = self.store.photographs();
        if let Some(Err(error)) = jpeg.map(|jpeg| photographs.keep_marked(content, &jpeg)) {
            log::warn!("cannot keep the marked photograph: {error}");
        }
    }

    /// The photograph is on disk before its record, and the record before anything is shown.
    fn hand_over(
        &mut self,
        source: &Source,
        content: Digest,
        screened: Screened,
        bytes: Option<&[u8]>,
    ) -> Result<(), Setback> {
        let marked = screened.marked();
        let Screened {
            mut screening,
            photograph,
            ..
        } = screened;
        names::identify(
            &mut screening,
            &self.patterns,
            source.relative,
            source.exported_for,
        );
        log::debug!(
            "screened in {:.0} ms: {}",
            screening.ms,
            word(screening.decision)
        );
        let format = bytes.map(Format::sniff);
        let capture = Capture {
            content,
            extension: format.map(extension),
            study: self.study(source, content)?,
            is_dicom: format.flatten() == Some(Format::Dicom),
            likeness: photograph.as_ref().map(likeness::of),
            screening,
        };
        let twin = self.store.find_unpaired(
            !capture.is_dicom,
            |stored| likeness::may_be_twins(&capture, stored),
            |stored| likeness::are_twins(&capture, stored),
        )?;
        let keep = || -> io::Result<()> {
            let photographs = self.store.photographs();
            bytes
                .zip(capture.extension)
                .map_or(Ok(()), |(bytes, extension)| {
                    photographs.keep(content, extension, bytes)
                })?;
            photograph.map_or(Ok(()), |photograph| {
                photographs.keep_preview(content, &encode_jpeg(&photograph, PREVIEW_QUALITY))
            })
        };
        if let Some(twin) = twin {
            let first = self.store.capture(twin)?.photo;
            if Answer::from(&capture.screening).is_graver_than(&first.answer) {
                self.keep_marked(first.content, marked);
            }
        } else {
            keep().map_err(StoreError::from)?;
            self.keep_marked(content, marked);
        }
        let event = Event::Captured {
            capture: Box::new(capture),
            taken: source.taken,
            twin,
        };
        Ok(self.reporter.store(event).map_err(StoreError::from)?)
    }

    /// A study folder is the same study only while it holds a file known to be of that study, and
    /// none of that study's names has been used again. Otherwise the card has been erased.
    fn study(&self, source: &Source, content: Digest) -> Result<Option<Study>, Setback> {
        let Some(name) = names::study_name(&self.patterns, source.relative) else {
            return Ok(None);
        };
        let folder = source.path.parent().unwrap_or(source.path);
        if let Some(archive) = source.archive {
            return Ok(Some(Study {
                key: archive.and(folder.as_os_str().as_encoded_bytes()),
                name: Some(name),
            }));
        }
        let mut latest = None;
        for sibling in folder.read_dir().map_err(Setback::Camera)? {
            let sibling = sibling.map_err(Setback::Camera)?.path();
            if let Ok(sample) = State::of(&sibling).and_then(|state| state.sample(&sibling)) {
                let known = [latest, self.store.study_of_file(sample)?];
                latest = known.into_iter().flatten().max_by_key(|(photo, _)| *photo);
            }
        }
        let key = match latest {
            Some((_, key))
                if !self
                    .store
                    .study_has_file(key, &source.path.to_string_lossy())? =>
            {
                key
            }
            _ => content,
        };
        Ok(Some(Study {
            key,
            name: Some(name),
        }))
    }
}

fn extension(format: Option<Format>) -> &'static str {
    match format {
        Some(Format::Jpeg) => "jpg",
        Some(Format::Png) => "png",
        Some(Format::Tiff) => "tif",
        Some(Format::Bmp) => "bmp",
        Some(Format::Dicom) => "dcm",
        None => "bin",
    }
}
