//! A synthetic station's records, written as a real one writes them.

use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use fovea_records::{
    Author, Capture, Change, Description, Details, Digest, Setup, Sex, Stamp, Store,
};
use fovea_screening::triage::{Decision, Finding, Score, Urgency};
use fovea_screening::{Eye, Screening};
use jiff::civil::{Date, Weekday};

use super::picture::{self, Health};
use crate::progress;
use crate::visits::SYNTHETIC;

pub struct Patient {
    pub id: String,
    pub health: Health,
    details: Details,
}

impl Patient {
    pub fn draw(number: usize, random: &mut Rng) -> Self {
        let age = random.u8(28..85);
        Self {
            id: format!("DEMO-{number:06}"),
            health: match random.u32(..7000 / u32::from(age)) {
                0..3 => Health::Severe,
                3..12 => Health::Retinopathy,
                12..16 => Health::Glaucoma,
                16..21 => Health::Cataract,
                _ => Health::Well,
            },
            details: Details {
                age: Some(age),
                sex: random.choice([Sex::Female, Sex::Male]),
                ..Details::default()
            },
        }
    }
}

pub struct Camp {
    pub name: String,
    pub month: Date,
    /// The share of patients whose left eye cannot be photographed.
    pub failing: f32,
    pub has_photographs: bool,
}

impl Camp {
    pub fn work(&self, folder: &Path, patients: &[&Patient], random: &mut Rng) -> Result<()> {
        let (_lock, mut store) = (Store::lock(folder)?, Store::create(folder)?);
        let setup = Setup {
            station: self.name.clone(),
            camp: "synthetic-demo".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            model: SYNTHETIC.into(),
            thresholds: "{}".into(),
        };
        let dates = self
            .month
            .series(jiff::ToSpan::day(1))
            .take(self.month.days_in_month() as usize);
        let dates = Vec::from_iter(
            dates.filter(|date| ![Weekday::Saturday, Weekday::Sunday].contains(&date.weekday())),
        );
        let bar = progress::bar("Making visits", Some(patients.len()));
        let (mut visit, mut photo) = (0, 0);
        for (day, date) in dates.iter().enumerate() {
            let [first, last] = [day, day + 1].map(|day| day * patients.len() / dates.len());
            let mut changes = Vec::new();
            for patient in &patients[first..last] {
                visit += 1;
                let id =
                    uuid::Builder::from_random_bytes(random.u128(..).to_le_bytes()).into_uuid();
                changes.push(Change::OpenVisit {
                    visit,
                    id,
                    patient: Some(patient.id.clone()),
                    study: None,
                });
                let description = Description {
                    details: patient.details.clone(),
                    ..Description::default()
                };
                changes.push(Change::Describe(visit, description, Author::Worker));
                // Fovea is wrong about one patient in ten.
                let seen = match patient.health {
                    health if random.u8(..10) > 0 => health,
                    Health::Well => Health::Retinopathy,
                    _ => Health::Well,
                };
                let lefts = match random.f32() < self.failing {
                    true => vec![None; if random.bool() { 3 } else { 1 }],
                    false => vec![Some(seen)],
                };
                let shots = lefts.into_iter().map(|seen| (Eye::Left, seen));
                for (eye, seen) in [(Eye::Right, Some(seen))].into_iter().chain(shots) {
                    photo += 1;
                    let capture = self.capture(&store, eye, patient.health, seen, random)?;
                    changes.push(Change::AddPhoto {
                        photo,
                        visit: Some(visit),
                        capture: capture.into(),
                    });
                }
                bar.inc(1);
            }
            changes.push(Change::CloseDay);
            let stamp = Stamp {
                time: format!("{date}T10:00:00+00:00"),
                clock_set: true,
            };
            store.apply(&changes, &stamp, &setup)?;
        }
        Ok(())
    }

    /// `seen` is what Fovea makes of it, unless it is too dark.
    fn capture(
        &self,
        store: &Store,
        eye: Eye,
        health: Health,
        seen: Option<Health>,
        random: &mut Rng,
    ) -> Result<Capture> {
        let mut content = Digest::of(&random.u128(..).to_le_bytes());
        if self.has_photographs {
            let jpeg = picture::draw(eye, health, seen.is_none(), random);
            content = Digest::of(&jpeg);
            store.photographs().keep(content, "jpg", &jpeg)?;
            store.photographs().keep_preview(content, &jpeg)?;
        }
        let finding = seen.and_then(|seen| match seen {
            Health::Well => None,
            Health::Retinopathy | Health::Severe => Some(Finding::ReferableDr),
            Health::Glaucoma => Some(Finding::Glaucoma),
            Health::Cataract => Some(Finding::Cataract),
        });
        let score = |own| {
            let positive = finding == Some(own);
            (
                own,
                Some(Score {
                    probability: if positive { 0.9 } else { 0.05 },
                    positive,
                }),
            )
        };
        let (decision, reason) = match (seen, finding) {
            (None, _) => (Decision::Retake, "too dark".into()),
            (_, None) => (Decision::NoReferral, "no sign of disease".into()),
            (_, Some(finding)) => (Decision::Refer, format!("signs of {}", finding.words())),
        };
        let urgency = if seen == Some(Health::Severe) {
            Urgency::Urgent
        } else {
            Urgency::Routine
        };
        let screening = Screening {
            file: "synthetic.jpg".into(),
            decision,
            urgency: finding.map(|_| urgency),
            reason,
            patient: None,
            eye: Some(eye),
            eye_source: None,
            model: SYNTHETIC.into(),
            camera_profile: None,
            ms: 0.0,
            findings: seen.map(|_| Finding::ALL.map(score).into()),
            defect: None,
            second_opinion: false,
            research: None,
        };
        Ok(Capture {
            content,
            extension: Some("jpg"),
            screening,
            study: None,
            is_dicom: false,
            fingerprint: None,
            clues: Default::default(),
        })
    }
}
