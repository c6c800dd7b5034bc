//! Screens one file, keeps it, and hands it to the station.

use std::error::Error;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use fovea_common::word;
use fovea_records::{Capture, Clues, Digest, PhotoResult, Skip, Store, StoreError};
use fovea_screening::camera::{Observation, Profiles};
use fovea_screening::capture::{CaptureError, Format, TaggedPatient, encode_jpeg, read_file};
use fovea_screening::quality::Defect;
use fovea_screening::triage::{Decision, Finding};
use fovea_screening::vessels::Signature;
use fovea_screening::{Eye, Opinion, Screened, Screener, Screening};
use image::RgbImage;

use super::cameras::Cameras;
use super::fingerprint;
use super::names;
use super::reporter::Reporter;
use super::retinas::Retinas;
use super::source::{IntakeError, Source, Unscreened};
use crate::station::Event;
use crate::station::pattern::Pattern;

/// A failing battery also ends attempts, several in a row, so a few are no proof against the file.
const MAX_ATTEMPTS: u32 = 6;
const PREVIEW_QUALITY: u8 = 85;

pub(super) struct Processor {
    pub(super) store: Store,
    pub(super) screener: Screener,
    pub(super) patterns: Vec<Pattern>,
    pub(super) reporter: Reporter,
    pub(super) retinas: Retinas,
    pub(super) cameras: Cameras,
}

impl Processor {
    pub(super) fn examine(&mut self, source: &Source, bytes: &[u8]) -> Result<(), IntakeError> {
        // By content, every empty file would be a duplicate of the first.
        if bytes.is_empty() {
            return self.refuse(source, &CaptureError::Empty);
        }
        if !self.reporter.has_room_for(bytes.len()) {
            return Err(IntakeError::NoRoom);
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
        let mut observation = None;
        let screened = match self.store.note_attempt(content)? {
            ..MAX_ATTEMPTS => {
                let screened = self.or_set_aside(source.path, || {
                    let screened;
                    (screened, observation) = self.screener.screen_to_learn(
                        source.path,
                        bytes,
                        Opinion::WhenUnsure,
                        &self.cameras.learner,
                    );
                    screened
                });
                self.store.note_survival(content)?;
                screened
            }
            _ => self.screener.failure(source.path, &Unscreened::SetAside),
        };
        source.check_is_whole(screened.screening.decision == Decision::Error)?;
        if screened.screening.defect == Some(Defect::NotColour) {
            return self.skip(source, content, Skip::NotColour, screened.screening);
        }
        if let Some(observation) = &observation {
            (self.cameras.keep_used(observation, &self.store)).map_err(StoreError::from)?;
        }
        let sides = screened.sides();
        let is_new_eye = self.hand_over(source, content, screened, Some(bytes))?;
        if let Some(observation) = observation {
            self.learn(&observation, is_new_eye, sides);
        }
        Ok(())
    }

    /// One eye counts once, so that its lesions are never taken for the camera's.
    fn learn(&mut self, observation: &Observation, is_new_eye: bool, sides: Option<[Eye; 2]>) {
        let turned = is_new_eye.then(|| self.cameras.learn(observation, sides, &self.store));
        let lens =
            (self.store.day_number().ok()).and_then(|day| self.cameras.lens_news(observation, day));
        for news in turned.flatten().into_iter().chain(lens) {
            self.reporter.send(Event::Camera(news));
        }
    }

    /// Records a picture that there is no call to screen.
    pub(super) fn skip_unread(
        &mut self,
        source: &Source,
        why: Skip,
        cause: &dyn Error,
    ) -> Result<(), IntakeError> {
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
    ) -> Result<(), IntakeError> {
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
    pub(super) fn refuse(&mut self, source: &Source, cause: &dyn Error) -> Result<(), IntakeError> {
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
        .map(drop)
    }

    pub(super) fn second_opinion(&mut self, photo: u32) {
        let first = self.store.capture(photo).ok();
        let original = first.as_ref().and_then(|first| first.original.clone());
        let path = self.store.folder().join(original.unwrap_or_default());
        // As it was corrected the first time, so that only the second network makes a difference.
        let result = first
            .as_ref()
            .and_then(|first| serde_json::from_str::<Screening>(&first.result).ok());
        let profile = result.and_then(|result| self.store.profile(&result.camera_profile?));
        let profiles = profile.map(Profiles::from).unwrap_or_default();
        let screened = match read_file(&path) {
            Ok(bytes) => self.or_set_aside(&path, || {
                (self.screener).screen_with_profiles(&path, &bytes, Opinion::Always, &profiles)
            }),
            Err(error) => self.screener.failure(&path, &error),
        };
        let answer = PhotoResult::from(&screened.screening);
        if let Some(first) = first.filter(|first| answer.stands_after(&first.photo.answer)) {
            self.keep_marked(first.photo.content, screened.marked());
        }
        // The station has raised the fault if this fails, and the worker can ask again.
        let _ = self
            .reporter
            .store(Event::Opinion(photo, Box::new(screened.screening)));
    }

    fn or_set_aside(&self, path: &Path, screen: impl FnOnce() -> Screened) -> Screened {
        catch_unwind(AssertUnwindSafe(screen))
            .unwrap_or_else(|_| self.screener.failure(path, &Unscreened::SetAside))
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
    /// Says whether it surely shows an eye that has not been seen today.
    fn hand_over(
        &mut self,
        source: &Source,
        content: Digest,
        screened: Screened,
        bytes: Option<&[u8]>,
    ) -> Result<bool, IntakeError> {
        let (marked, seen_eye) = (screened.marked(), screened.seen_eye());
        let signature = screened.retina().map(Signature::of);
        let Screened {
            mut screening,
            photograph,
            ..
        } = screened;
        let mut clues = self.identify(&mut screening, source, bytes);
        let answer = PhotoResult::from(&screening);
        if let Some(signature) = &signature {
            clues.retina = self.retinas.find(signature, &self.store)?;
            clues.seen_eye = seen_eye;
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
            extension: format.map(|format| format.map_or("bin", Format::extension)),
            study: self.study(source, content)?,
            is_dicom: format.flatten() == Some(Format::Dicom),
            fingerprint: photograph.as_ref().map(fingerprint::of),
            screening,
            clues,
        };
        let twin = self.store.find_unpaired(
            !capture.is_dicom,
            |stored| fingerprint::may_be_twins(&capture, stored),
            |stored| fingerprint::are_twins(&capture, stored),
        )?;
        let is_new_eye = signature.as_ref().is_some_and(Signature::is_telling)
            && capture.clues.retina.is_new(twin);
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
        self.reporter.store(event).map_err(StoreError::from)?;
        Ok(is_new_eye)
    }
}
