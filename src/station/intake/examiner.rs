//! Screens one file, keeps it, and hands it to the station.

use std::error::Error;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use image::RgbImage;

use super::likeness;
use super::names::{self, Pattern};
use super::reporter::Reporter;
use super::retinas::Retinas;
use super::source::{Setback, Source, Unscreened};
use crate::capture::{CaptureError, Format, TaggedPatient, encode_jpeg, read_file};
use crate::quality::Defect;
use crate::record::{Answer, Capture, Clues, Digest, Skip, Store, StoreError, word};
use crate::screener::seen_eye;
use crate::station::Event;
use crate::triage::{Decision, Finding};
use crate::vessels::Signature;
use crate::{Opinion, Screened, Screener, Screening};

/// A failing battery also ends attempts, several in a row, so a few are no proof against the file.
const MAX_ATTEMPTS: u32 = 6;
const PREVIEW_QUALITY: u8 = 85;

pub(super) struct Examiner {
    pub(super) store: Store,
    pub(super) screener: Screener,
    pub(super) patterns: Vec<Pattern>,
    pub(super) reporter: Reporter,
    pub(super) retinas: Retinas,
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
            // An archive's entries are accounted for one by one. A card that is copied again is not.
            if source.archive.is_some() {
                return self.skip_unread(source, Skip::Duplicate, &Unscreened::Duplicate);
            }
            self.reporter.send(Event::Skipped(Skip::Duplicate, None));
            return Ok(());
        }
        self.reporter.set_working(true);
        let screened = match self.store.note_attempt(content)? {
            ..MAX_ATTEMPTS => {
                let screened = self.screen(source.path, bytes, Opinion::WhenUnsure);
                self.store.note_survival(content)?;
                screened
            }
            _ => self.screener.failure(source.path, &Unscreened::SetAside),
        };
        source.check_is_whole(screened.screening.decision == Decision::Error)?;
        if screened.screening.defect == Some(Defect::NotColour) {
            return self.skip(source, content, Skip::NotColour, screened.screening);
        }
        self.hand_over(source, content, screened, Some(bytes))
    }

    /// Records a picture that there is no call to screen.
    pub(super) fn skip_unread(
        &mut self,
        source: &Source,
        why: Skip,
        cause: &dyn Error,
    ) -> Result<(), Setback> {
        self.store.note_file(source.sample, source.sample)?;
        self.skip(
            source,
            source.sample,
            why,
            self.screener.failure(source.path, cause).screening,
        )
    }

    fn skip(
        &mut self,
        source: &Source,
        content: Digest,
        why: Skip,
        mut screening: Screening,
    ) -> Result<(), Setback> {
        self.identify(&mut screening, source, None);
        let event = Event::Skipped(why, Some((content, Box::new(screening))));
        Ok(self.reporter.store(event).map_err(StoreError::from)?)
    }

    fn identify(&self, screening: &mut Screening, source: &Source, bytes: Option<&[u8]>) -> Clues {
        let tagged = bytes.map(TaggedPatient::of).unwrap_or_default();
        let clues = names::identify(
            screening,
            &tagged,
            &self.patterns,
            source.relative,
            source.exported_for,
        );
        Clues {
            written: source.written,
            ..clues
        }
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
        catch_unwind(screen).unwrap_or_else(|_| self.screener.failure(path, &Unscreened::SetAside))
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
            reading,
            ..
        } = screened;
        let mut clues = self.identify(&mut screening, source, bytes);
        let answer = Answer::from(&screening);
        let signature =
            (photograph.as_ref().filter(|_| screening.findings.is_some())).map(Signature::of);
        if let Some(signature) = &signature {
            clues.retina = self.retinas.find(signature, &self.store)?;
            clues.seen_eye = reading
                .as_ref()
                .filter(|_| answer.is_read())
                .and_then(seen_eye);
            clues.is_distinct = !answer.signs.contains(&Finding::Cataract)
                && !matches!(
                    answer.defect,
                    Some(Defect::Blurred | Defect::Unclear | Defect::TooDark)
                );
        }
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
            clues,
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
            if answer.is_graver_than(&first.answer) {
                self.keep_marked(first.content, marked);
            }
        } else {
            keep().map_err(StoreError::from)?;
            self.keep_marked(content, marked);
            if let Some(signature) = signature {
                self.store
                    .photographs()
                    .keep_signature(content, &signature.to_bytes());
            }
        }
        let event = Event::Captured {
            capture: Box::new(capture),
            arrival: source.arrival,
            twin,
        };
        Ok(self.reporter.store(event).map_err(StoreError::from)?)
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
