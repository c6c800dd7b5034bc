//! Times a camera profile's part in each photograph: `cargo bench --bench camera -- PHOTOGRAPH…`.

use std::time::{Duration, Instant};

use fovea::camera::{Learner, Profiles};
use fovea::preprocess::Fundus;

fn main() {
    let files = std::env::args().skip(1);
    let files = Vec::from_iter(files.filter(|argument| !argument.starts_with("--")));
    let mut learner = Learner::new(Profiles::default(), None, Learner::AT_A_STATION);
    let (mut correcting, mut learning) = (Vec::new(), Vec::new());
    for file in &files {
        let mut capture = Fundus::decode(&std::fs::read(file).unwrap(), 448).unwrap();
        let started = Instant::now();
        let observation = learner.correct(&mut capture).unwrap();
        let corrected = Instant::now();
        learner.learn(&observation, None);
        learning.push(corrected.elapsed());
        correcting.push(corrected - started);
    }
    for (part, times) in [("before", correcting), ("after", learning)] {
        let mean = times.iter().sum::<Duration>() / times.len().max(1) as u32;
        let worst = times.into_iter().max().unwrap_or_default();
        println!("{part} the result: {mean:.2?} on average (worst {worst:.1?})");
    }
    learner.profiles().iter().for_each(|one| println!("{one}"));
}
