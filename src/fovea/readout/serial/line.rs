//! The lines that the station sends.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use fovea_common::word;
use fovea_records::{Day, Detail, Due, OpenReferral, Photo, Setup, Skip, Slip, Stamp, Visit};
use fovea_screening::triage::Decision;
use serde::Serialize;

use super::escape;
use crate::command::{Refusal, StickTask};
use crate::status::{CameraStatus, Fault, StickResult, StickWarning};

/// A word and its `name=value` fields, before numbering and checksum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line(String);

impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Line {
    fn new(word: &str) -> Self {
        Self(word.into())
    }

    /// Adds a field. Anything empty is sent as `-`.
    fn with(self, name: &str, value: impl Display) -> Self {
        let value = escape(&value.to_string());
        Self(format!(
            "{self} {name}={}",
            if value.is_empty() { "-" } else { &value }
        ))
    }

    fn with_any(self, name: &str, value: Option<impl Display>) -> Self {
        self.with(
            name,
            value.map(|value| value.to_string()).unwrap_or_default(),
        )
    }

    fn with_words(self, name: &str, variants: impl IntoIterator<Item = impl Serialize>) -> Self {
        self.with(
            name,
            variants.into_iter().map(word).collect::<Vec<_>>().join(","),
        )
    }

    fn with_patient(self, visit: &Visit) -> Self {
        self.with("visit", visit.number)
            .with_any("patient", visit.patient.as_ref())
    }

    fn with_counts(self, day: &Day) -> Self {
        let counts = day.counts();
        self.with("day", day.number)
            .with("patients", counts.patients())
            .with("refer", counts.refer)
            .with("no_referral", counts.no_referral)
            .with("incomplete", counts.incomplete)
            .with("unassigned", counts.unassigned)
    }

    pub(super) fn is_about_a_photo(&self) -> bool {
        self.0.starts_with("RESULT ") || self.0.starts_with("UNASSIGNED ")
    }

    /// The station has started.
    pub fn hello(setup: &Setup) -> Self {
        let line = Self::new("HELLO")
            .with("protocol", 1)
            .with("version", &setup.version);
        line.with("station", &setup.station)
            .with("camp", &setup.camp)
            .with("model", &setup.model)
    }

    /// A photograph is on its way, and the last result no longer shows.
    pub fn working() -> Self {
        Self::new("WORKING")
    }

    /// A photograph's result. One with no patient has another word, so that it lights no lamp.
    pub fn photo(photo: &Photo, visit: Option<&Visit>) -> Self {
        let line = match visit {
            Some(visit) => Self::new("RESULT")
                .with("photo", photo.number)
                .with_patient(visit),
            None => Self::new("UNASSIGNED").with("photo", photo.number),
        };
        let answer = &photo.answer;
        let line = line
            .with_words("eye", photo.eye)
            .with("decision", word(answer.decision))
            .with_words("urgency", answer.urgency)
            .with_words("defect", answer.defect)
            .with_words("signs", &answer.signs);
        match visit {
            Some(_) => line,
            None => line.with_words("why", photo.doubt),
        }
    }

    /// A patient's result.
    pub fn visit(visit: &Visit) -> Self {
        let outcome = visit.outcome();
        let (urgency, grounds) = outcome.referral();
        let line = Self::new("VISIT")
            .with_patient(visit)
            .with("result", outcome.word());
        let line = line
            .with_words("urgency", urgency)
            .with_words("grounds", grounds);
        let line = visit
            .eye_outcomes()
            .into_iter()
            .fold(line, |line, (eye, outcome)| {
                line.with(&word(eye), word(outcome))
            })
            .with("code", visit.code())
            .with("doubt", visit.is_in_doubt());
        Detail::ALL.into_iter().fold(line, |line, detail| {
            line.with_any(&word(detail), visit.details.get(detail))
        })
    }

    /// The patient has a referral from before.
    pub fn seen(visit: &Visit, referral: OpenReferral) -> Self {
        Self::new("SEEN")
            .with_patient(visit)
            .with_any("date", referral.date)
            .with("urgency", word(referral.urgency))
    }

    /// A slip has been printed, or could not be.
    pub fn slip(slip: &Slip, is_printed: bool) -> Self {
        let attend_by = match slip.referral {
            Some((_, Due::By(date))) => Some(date),
            _ => None,
        };
        Self::new("SLIP")
            .with("visit", slip.visit)
            .with("code", slip.code)
            .with("state", if is_printed { "printed" } else { "failed" })
            .with_any("attend_by", attend_by)
    }

    /// A patient is in the chair.
    pub fn seated(visit: &Visit) -> Self {
        Self::new("PATIENT")
            .with_patient(visit)
            .with("code", visit.code())
    }

    /// The second network's own decision, if it could give one.
    pub fn opinion(photo: u32, decision: Option<Decision>) -> Self {
        Self::new("OPINION")
            .with("photo", photo)
            .with_words("decision", decision)
    }

    /// A picture was not used.
    pub fn skipped(skip: Skip) -> Self {
        Self::new("SKIPPED").with("why", word(skip))
    }

    /// A fault began or ended.
    pub fn fault(fault: Fault, is_on: bool) -> Self {
        Self::new(if is_on { "FAULT" } else { "CLEARED" }).with("fault", word(fault))
    }

    /// The lens is dirty or clean, or the camera is turned over.
    pub fn camera(news: &CameraStatus) -> Self {
        let lens = |state, specks| {
            Self::new("LENS")
                .with("state", state)
                .with("specks", specks)
        };
        match news {
            CameraStatus::Dirty(places) => lens("dirty", places.len()),
            CameraStatus::Clean => lens("clean", 0),
            CameraStatus::Turned(way) => Self::new("CAMERA").with("orientation", word(way)),
        }
    }

    /// Work on the USB stick has begun, or ended with a result.
    pub fn stick(
        task: StickTask,
        result: Option<StickResult>,
        warning: Option<StickWarning>,
        is_sealed: bool,
    ) -> Self {
        let line = Self::new("STICK")
            .with("task", word(task))
            .with("state", result.map_or("writing".into(), word))
            .with_words("warning", warning);
        match result {
            Some(StickResult::SafeToPull) => {
                line.with("sealed", if is_sealed { "yes" } else { "no" })
            }
            _ => line,
        }
    }

    /// The day is closed.
    pub fn closed(day: &Day) -> Self {
        Self::new("CLOSED").with_counts(day)
    }

    /// The counts, the patient in the chair, the time and the faults.
    pub fn status(day: &Day, seated: Option<u32>, faults: &BTreeSet<Fault>, now: &Stamp) -> Self {
        Self::new("STATUS")
            .with_counts(day)
            .with_any("visit", seated)
            .with("time", &now.time)
            .with_words("faults", faults)
    }

    /// The reply to a command, whose name is empty if it could not be read.
    pub fn reply(command: &str, result: Result<(), Refusal>) -> Self {
        match result {
            Ok(()) => Self::new("OK").with("command", command),
            Err(refusal) => Self::new("ERROR")
                .with("command", command)
                .with("why", word(refusal)),
        }
    }
}
