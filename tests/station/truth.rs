//! Whole camps with every kind of slip, played at random and checked against what really happened.

use std::collections::HashMap;
use std::fs;

use fastrand::Rng;

use crate::harness::Camp;
use crate::retina::{Retina, person};

const PATIENTS: usize = 9;

/// A camp, and a worker who forgets buttons but knows whose each photograph is when asked.
struct Play {
    camp: Camp,
    random: Rng,
    /// Whose each file is, by its hash, and whether it shows disease.
    truth: HashMap<String, (usize, bool)>,
    /// The visit that each patient was given, by a button or an answer.
    visits: HashMap<usize, String>,
    /// Waiting photographs, with whose they are.
    questions: Vec<(String, usize)>,
    /// A file that the camera has begun under a draft's name.
    late: Option<(usize, Vec<u8>)>,
}

impl Play {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn see(&mut self, patient: usize) {
        let way = self.random.u32(..10);
        match way {
            0..2 => {}
            2..5 => self.camp.wire.send("NEXT"),
            _ => self.camp.wire.send(&format!("ID P{patient}")),
        }
        if way >= 2 {
            let seated = self.camp.wire.expect("PATIENT");
            self.visits.insert(patient, seated.fields["visit"].clone());
        }
        if let Some((owner, _)) = self.late.take() {
            let [draft, name] =
                ["jpg.part", "jpg"].map(|end| self.camp.path(&format!("camera/late{owner}.{end}")));
            fs::rename(draft, name).unwrap();
            self.hear(owner);
        }
        let mut eyes = person().map(|eye| (eye, false));
        if self.chance(35) {
            eyes[0] = (eyes[0].0.urgent(), true);
        }
        if self.chance(30) {
            eyes[0].0 = eyes[0].0.seen(10.0, 0.05);
            eyes.reverse();
        }
        // Nothing can tell two people apart if the second is unannounced and gives only the missing eye.
        let is_unannounced = way < 2;
        let is_cut_short = !is_unannounced && self.chance(30);
        for (index, (eye, is_diseased)) in eyes.into_iter().enumerate() {
            if index == 1 && is_cut_short {
                if self.chance(50) && patient + 1 < PATIENTS {
                    let bytes = self.file_of(patient, eye, is_diseased);
                    self.camp.shoot(&format!("late{patient}.jpg.part"), &bytes);
                    self.late = Some((patient, bytes));
                    std::thread::sleep(std::time::Duration::from_millis(100));
                }
                return;
            }
            if !is_diseased && self.chance(15) {
                self.photograph(patient, eye.poor(), false);
            }
            self.photograph(patient, eye, is_diseased);
            if self.chance(25) {
                self.photograph(patient, eye.second_field(), is_diseased);
            }
            if self.chance(8) {
                self.camp.kill();
                self.camp.start();
            }
        }
    }

    fn file_of(&mut self, patient: usize, eye: Retina, is_diseased: bool) -> Vec<u8> {
        let bytes = eye.jpeg();
        self.truth
            .insert(blake3::hash(&bytes).to_string(), (patient, is_diseased));
        bytes
    }

    fn photograph(&mut self, patient: usize, eye: Retina, is_diseased: bool) {
        let bytes = self.file_of(patient, eye, is_diseased);
        let name = match self.random.u32(..3) {
            0 => "latest.jpg".into(),
            1 => format!("IMG_Retina_{:?}_{}.jpg", eye.eye, self.truth.len()),
            _ => format!("{}.jpg", self.truth.len()),
        };
        self.camp.shoot(&name, &bytes);
        self.hear(patient);
        if self.chance(10) {
            self.camp.shoot("copy.jpg", &bytes);
            self.camp.wire.expect("SKIPPED why=duplicate");
        }
        if self.chance(60) {
            self.answer();
        }
    }

    fn hear(&mut self, patient: usize) {
        let photo = self.truth.len();
        let line = self
            .camp
            .wire
            .expect(&format!("RESULT|UNASSIGNED photo={photo}"));
        if line.is("UNASSIGNED") {
            self.questions.push((photo.to_string(), patient));
        }
    }

    fn answer(&mut self) {
        for (photo, patient) in std::mem::take(&mut self.questions) {
            let visit = self.visits.get(&patient).map_or("NEW", String::as_str);
            self.camp.wire.send(&format!("MOVE {photo} {visit}"));
            self.camp.wire.expect("OK command=MOVE");
            let result = format!("RESULT photo={photo}");
            let line = self.camp.wire.heard.iter().rfind(|line| line.is(&result));
            self.visits
                .insert(patient, line.unwrap().fields["visit"].clone());
        }
    }

    /// Gives how many were cleared.
    fn check(&self) -> usize {
        let mut photos = HashMap::<String, Vec<(usize, bool, String)>>::new();
        let captures = self.camp.captures();
        assert_eq!(
            captures.len(),
            self.truth.len(),
            "a photograph has no record"
        );
        for capture in captures {
            let kept = std::path::Path::new(capture["record"]["photograph"].as_str().unwrap());
            let (patient, is_diseased) = self.truth[kept.file_stem().unwrap().to_str().unwrap()];
            assert_eq!(capture["decision"] == "refer", is_diseased);
            let visit = capture["record"]["visit"].to_string();
            photos.entry(visit).or_default().push((
                patient,
                is_diseased,
                capture["eye"].to_string(),
            ));
        }
        let rows = self.camp.rows(&["visit", "result", "patient"]);
        let report = self.camp.export("html");
        let nameless = photos
            .get("null")
            .into_iter()
            .flatten()
            .filter(|photo| photo.1);
        assert_eq!(
            report.matches("Patient not known").count(),
            nameless.count()
        );
        let mut cleared = 0;
        for row in &rows {
            let [visit, result, id] = row.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{row}")
            };
            let own = photos.get(visit).map_or(&[][..], Vec::as_slice);
            assert_eq!(result == "refer", own.iter().any(|photo| photo.1), "{row}");
            if result == "no_referral" {
                let patient = id
                    .get(1..)
                    .map_or(own[0].0, |number| number.parse().unwrap());
                assert!(
                    own.iter().all(|photo| photo.0 == patient),
                    "{row} rests on {own:?}"
                );
                assert!(
                    own.iter().any(|photo| photo.2 != own[0].2),
                    "{row} has one eye"
                );
                let is_ill = self.truth.values().any(|truth| *truth == (patient, true));
                assert!(!is_ill, "{row} is cleared, and has a referred photograph");
                cleared += 1;
            }
        }
        cleared
    }
}

fn play(seeds: std::ops::Range<u64>) {
    let mut cleared = 0;
    for seed in seeds.clone() {
        println!("seed {seed}");
        let mut play = Play {
            camp: Camp::running(if seed % 2 == 0 { "" } else { "clock = 'ask'" }),
            random: Rng::with_seed(seed),
            truth: HashMap::new(),
            visits: HashMap::new(),
            questions: Vec::new(),
            late: None,
        };
        (0..PATIENTS).for_each(|patient| play.see(patient));
        play.check();
        play.camp.wire.ask("CLOSE");
        play.answer();
        cleared += play.check();
    }
    assert!(
        cleared >= seeds.count(),
        "only {cleared} were cleared, which proves little"
    );
}

#[test]
fn nobody_is_cleared_on_anothers_eye_and_no_referral_is_lost() {
    play(0..4);
}

#[test]
#[ignore = "slow: run by tests/station/check"]
fn sixty_more_camps() {
    play(4..64);
}
