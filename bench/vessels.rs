//! Times the vessel matcher at the end of a long day: `cargo bench --bench vessels -- PHOTOGRAPH…`.

use std::hint::black_box;
use std::time::Instant;

use fovea::preprocess::Fundus;
use fovea::vessels::{Gallery, Signature};

const EARLIER: [usize; 3] = [8, 800, Gallery::CAPACITY];
const ROUNDS: usize = 101;

fn main() {
    let files = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with("--"));
    let mut files: Vec<_> = files.map(|file| std::fs::read(file).unwrap()).collect();
    if files.is_empty() {
        files.push(fovea::SAMPLE.into());
    }
    let fields: Vec<_> = (files.iter())
        .map(|file| Fundus::read(file, 448).unwrap().photograph)
        .collect();
    let signatures: Vec<_> = fields.iter().map(Signature::of).collect();
    for earlier in EARLIER {
        let mut gallery = Gallery::default();
        for (signature, photo) in signatures.iter().cycle().take(earlier).zip(0..) {
            gallery.add(photo, signature.clone());
        }
        let time = |field| {
            let started = Instant::now();
            black_box(gallery.find(&Signature::of(field)));
            started.elapsed()
        };
        let mut times: Vec<_> = fields.iter().cycle().take(ROUNDS).map(time).collect();
        times.sort();
        let (median, worst) = (times[ROUNDS / 2], times[ROUNDS - 1]);
        println!("a photograph against {earlier} earlier ones: {median:.1?} (worst {worst:.1?})");
    }
}
