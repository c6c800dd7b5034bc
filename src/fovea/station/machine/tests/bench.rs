//! A station with a store, a made-up clock and made-up screenings.

use std::sync::Arc;
use std::time::Duration;

use fovea_records::export::Roster;
use fovea_records::{Capture, Clues, Detail, Digest, Outcome, Setup, Slip, Store};
use fovea_screening::triage::Urgency;
use fovea_screening::{Eye, EyeSource, Screening};
use jiff::Timestamp;
use serde_json::json;

use crate::readout::display::{Phrase, Screen, Sign};
use crate::readout::serial::Request;
use crate::station::{Arrival, Care, Effect, Event, Now, Rules, Station};

fn rules(care: Care) -> Rules {
    Rules {
        idle: Duration::from_secs(180),
        can_capture: true,
        has_second_opinion: true,
        seed: Digest::of(b""),
        care,
    }
}

#[derive(Clone, Debug)]
pub(super) struct Shot {
    screening: Screening,
    /// `None` is "just now".
    taken: Option<Option<Duration>>,
    twin: Option<u32>,
}

impl Shot {
    fn new(decision: &str, eye: Option<Eye>, urgency: Option<Urgency>) -> Self {
        let defect = (decision == "retake").then_some("too_dark");
        let screening = json!({
            "file": "a.jpg", "decision": decision, "urgency": urgency, "reason": "", "eye": eye, "model": "m",
            "ms": 1.0, "defect": defect, "second_opinion": false,
            "findings": { "glaucoma": { "probability": 0.5, "positive": urgency.is_some() } },
        });
        Self {
            screening: serde_json::from_value(screening).unwrap(),
            taken: None,
            twin: None,
        }
    }

    pub(super) fn clear(eye: impl Into<Option<Eye>>) -> Self {
        Self::new("no_referral", eye.into(), None)
    }

    pub(super) fn diseased(eye: impl Into<Option<Eye>>, urgency: Urgency) -> Self {
        Self::new("refer", eye.into(), Some(urgency))
    }

    pub(super) fn failed() -> Self {
        Self::new("retake", None, None)
    }

    pub(super) fn of(mut self, patient: &str) -> Self {
        self.screening.patient = Some(patient.into());
        self
    }

    pub(super) fn docked(self) -> Self {
        Self {
            taken: Some(None),
            ..self
        }
    }

    pub(super) fn taken_at(self, uptime: Duration) -> Self {
        Self {
            taken: Some(Some(uptime)),
            ..self
        }
    }

    pub(super) fn twin_of(mut self, photo: u32) -> Self {
        (self.twin, self.screening.eye_source) = (Some(photo), Some(EyeSource::Dicom));
        self
    }

    pub(super) fn as_opinion_on(&self, photo: u32) -> Event {
        Event::Opinion(
            photo,
            Box::new(Screening {
                second_opinion: true,
                ..self.screening.clone()
            }),
        )
    }
}

pub(super) struct Bench {
    pub(super) station: Station,
    pub(super) store: Store,
    pub(super) screen: Screen,
    pub(super) uptime: Duration,
    pub(super) clock_set: bool,
    /// What the next restart takes.
    pub(super) care: Care,
    pub(super) printed: Vec<Slip>,
    _folder: tempfile::TempDir,
}

impl Bench {
    pub(super) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(folder.path()).unwrap().for_notes().unwrap();
        let care = Care {
            acuity_limit: "6/12".parse().ok(),
            ..Care::default()
        };
        let station = Station::resume(rules(care), store.open_day().unwrap());
        let screen = Screen::new(Sign::Working, Phrase::Working);
        Self {
            station,
            store,
            screen,
            uptime: Duration::ZERO,
            clock_set: true,
            care,
            printed: Vec::new(),
            _folder: folder,
        }
    }

    pub(super) fn printing() -> Self {
        let mut bench = Self::new();
        (bench.care.can_print, bench.care.prints_cleared) = (true, true);
        bench.restart();
        bench
    }

    pub(super) fn roster(&mut self, text: &str) -> Vec<Effect> {
        self.feed(Event::Roster(Arc::new(Roster::parse(text).unwrap())))
    }

    /// Those that it has, in order.
    pub(super) fn details(&self, visit: u32) -> String {
        let details = &self.station.day().visit(visit).unwrap().details;
        Vec::from_iter(
            Detail::ALL
                .into_iter()
                .filter_map(|detail| details.get(detail)),
        )
        .join(" ")
    }

    pub(super) fn restart(&mut self) {
        self.station = Station::resume(rules(self.care), self.store.open_day().unwrap());
    }

    /// Also checks that what is on disk is what the station believes, before anything is shown.
    pub(super) fn feed(&mut self, event: Event) -> Vec<Effect> {
        self.uptime += Duration::from_millis(1);
        let start: Timestamp = "2026-06-02T09:00:00Z".parse().unwrap();
        let time = (start + self.uptime).to_zoned_datetime(jiff::tz::TimeZone::UTC);
        let now = Now {
            uptime: self.uptime,
            time,
            clock_set: self.clock_set,
        };
        let mut effects = self.station.handle(event, &now);
        if let Some(Effect::Store(changes)) = effects.first() {
            self.store
                .apply(changes, &now.stamp(), &Setup::default())
                .unwrap();
        }
        assert_eq!(&self.store.open_day().unwrap(), self.station.day());
        if let Some(Effect::Draw(screen)) = effects.last() {
            self.screen = screen.as_ref().clone();
        }
        for effect in &effects {
            if let Effect::Print(slip) = effect {
                self.printed.push(slip.clone());
            }
        }
        for effect in effects.clone() {
            if let Effect::LookUp(id) = effect {
                let referral = self.store.open_referral(&id).unwrap();
                effects.extend(self.feed(Event::LookedUp(id, referral)));
            }
        }
        if effects.contains(&Effect::Drain) {
            return self.feed(Event::Drained);
        }
        effects
    }

    pub(super) fn wait(&mut self, seconds: u64) {
        self.uptime += Duration::from_secs(seconds);
        self.feed(Event::Tick);
    }

    pub(super) fn send(&mut self, line: &str) -> Vec<Effect> {
        let Ok(Request::Command(name, command)) = Request::parse(line.as_bytes()) else {
            panic!("{line}")
        };
        self.feed(Event::Serial(name, command))
    }

    /// Opens the menu and picks these items in turn.
    pub(super) fn choose(&mut self, items: &[Phrase]) {
        self.send("SELECT");
        for &item in items {
            for _ in 0..self.screen.position.unwrap().1 {
                if self.screen.headline != item {
                    self.send("DOWN");
                }
            }
            assert_eq!(self.screen.headline, item);
            self.send("SELECT");
        }
    }

    /// Gives the visit that the latest photograph is in.
    pub(super) fn shoot(&mut self, shot: Shot) -> Option<u32> {
        let content = Digest::of(&self.uptime.as_millis().to_le_bytes());
        let capture = Capture {
            content,
            extension: None,
            clues: Clues {
                id: shot.screening.patient.clone(),
                ..Clues::default()
            },
            screening: shot.screening,
            study: None,
            is_dicom: shot.twin.is_some(),
            fingerprint: None,
        };
        self.feed(Event::Captured {
            capture: Box::new(capture),
            arrival: shot.taken.unwrap_or(Some(self.uptime)).map(Arrival::at),
            twin: shot
                .twin
                .filter(|&photo| photo <= self.station.day().last_photo),
        });
        let day = self.station.day();
        day.photo(day.last_photo)?.1.map(|visit| visit.number)
    }

    pub(super) fn outcome(&self, visit: u32) -> Outcome {
        self.station.day().visit(visit).unwrap().outcome()
    }

    pub(super) fn words(&self) -> (Phrase, Option<Phrase>) {
        (self.screen.headline, self.screen.detail)
    }
}

/// The serial lines among some effects.
pub(super) fn lines(effects: &[Effect]) -> Vec<String> {
    let line = |effect: &Effect| match effect {
        Effect::Send(line) => Some(line.to_string()),
        _ => None,
    };
    effects.iter().filter_map(line).collect()
}
