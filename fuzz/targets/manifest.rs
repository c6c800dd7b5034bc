//! A pack's bytes, or a manifest that is then given a right checksum.
#![no_main]

use std::convert::Infallible;

use fovea::Opinion;
use fovea::model::{Manifest, Pack, Prediction};
use fovea::quality::Quality;
use fovea::triage::Verdict;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let wrapped = Manifest::parse(bytes)
        .ok()
        .and_then(|manifest| Pack::write(&manifest, &[b"graph", b"graph"]).ok());
    let Ok(pack) = Pack::from_bytes("", wrapped.unwrap_or(bytes.into()).into()) else {
        return;
    };
    for (opinion, logit) in [(Opinion::WhenUnsure, 0.0), (Opinion::Always, -30.0)] {
        let logits = |network: usize| {
            Ok::<_, Infallible>(vec![logit; pack.manifest.networks[network].outputs.len()])
        };
        let Ok(prediction) = Prediction::new(&pack.manifest, opinion, logits);
        for (name, score) in &prediction.scores {
            // A NaN is under every threshold, and would clear the eye.
            assert!(
                (0.0..=1.0).contains(&score.probability),
                "{name}: {score:?}"
            );
        }
        std::hint::black_box(Verdict::new(pack.manifest.kind, Quality::Good, &prediction));
    }
});
