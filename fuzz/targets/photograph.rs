//! A camera's file, as far as the network's input.
#![no_main]

use fovea::preprocess::{Fundus, Preprocessing, Step};
use fovea::quality::Measures;

const SIZE: u32 = 64;

// libFuzzer's panic hook aborts, so a decoder's panic counts though Fovea would catch it.
libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(fundus) = Fundus::read(file, SIZE) else {
        return;
    };
    std::hint::black_box(Measures::of(&fundus));
    let steps = vec![
        Step::CropField { size: SIZE },
        Step::Expose { mean: 90.0 },
        Step::AutoEnhance { clipped: 0.01 },
        Step::Equalize,
        Step::Flatten {
            sigma: 0.05,
            gain: 4.0,
        },
    ];
    let input = Preprocessing::try_from(steps).unwrap().apply(&fundus);
    assert_eq!(input.dimensions(), (SIZE, SIZE));
});
