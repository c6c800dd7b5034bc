//! Finding the field in frames of every kind.

use fovea::preprocess::{Fundus, Preprocessing, Step};
use fovea::quality::{Measures, Quality};
use image::{ImageFormat, Rgb, RgbImage};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::encode::raster;

fn read(picture: RgbImage) -> Fundus {
    Fundus::read(&raster(picture, ImageFormat::Bmp), 64).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_circle_is_found_wherever_and_however_lit(
        radius in 60.0_f32..130.0,
        centre in (135.0_f32..265.0, 90.0_f32..130.0),
        red in 40_u8..=255,
        border in prop::sample::select(vec![0_u8, 3, 16, 255]),
    ) {
        // The frame is low enough to clip the larger circles.
        let fundus = read(RgbImage::from_fn(400, 220, |x, y| {
            let is_text = y < 10 && x < 40 && x % 5 < 2;
            let is_field = (x as f32 - centre.0).hypot(y as f32 - centre.1) < radius;
            Rgb(if is_field { [red, red / 2, red / 6] } else if is_text { [!border; 3] } else { [border; 3] })
        }));
        prop_assert!((fundus.diameter as f32 - 2.0 * radius).abs() < 2.5, "{}", fundus.diameter);
        prop_assert_eq!(fundus.photograph.get_pixel(32, 32).0, [red, red / 2, red / 6]);
        prop_assert_eq!(fundus.photograph.get_pixel(1, 1).0, [0; 3]);
    }

    #[test]
    fn a_frame_of_any_shape_is_refused_without_a_panic(
        width in prop_oneof![1_u32..5, 1_u32..200, Just(9000)],
        height in prop_oneof![1_u32..5, 1_u32..100],
        seed: u8,
    ) {
        let fundus = read(RgbImage::from_fn(width, height, |x, y| Rgb([seed.wrapping_mul((x / 9 + y / 7) as u8), seed / 2, 9])));
        let steps = vec![Step::CropField { size: 64 }, Step::Flatten { sigma: 0.04, gain: 380.0 }];
        prop_assert_eq!(Preprocessing::try_from(steps).unwrap().apply(&fundus).dimensions(), (64, 64));
        prop_assert!(matches!(Quality::of(&Measures::of(&fundus)), Quality::Unusable(_)));
    }
}

#[test]
fn a_photograph_with_no_border_is_all_field() {
    let fundus = read(RgbImage::from_fn(300, 200, |x, _| {
        Rgb([120 + (x / 10) as u8, 70, 30])
    }));
    assert_eq!(fundus.diameter, 300);
}

#[test]
fn flattening_takes_out_exposure_and_uneven_light() {
    let sample = crate::harness::sample();
    let shaded = RgbImage::from_fn(sample.width(), sample.height(), |x, y| {
        Rgb(sample
            .get_pixel(x, y)
            .0
            .map(|level| (f32::from(level) * (0.5 + x as f32 / 2000.0)) as u8))
    });
    let steps = Preprocessing::try_from(vec![
        Step::CropField { size: 64 },
        Step::Flatten {
            sigma: 0.04,
            gain: 380.0,
        },
    ])
    .unwrap();
    let (plain, shaded) = (read(sample), read(shaded));
    let distance = |a: &RgbImage, b: &RgbImage| {
        a.iter()
            .zip(b.iter())
            .map(|(a, b)| usize::from(a.abs_diff(*b)))
            .sum::<usize>()
    };
    let (before, after) = (
        distance(&plain.photograph, &shaded.photograph),
        distance(&steps.apply(&plain), &steps.apply(&shaded)),
    );
    assert!(8 * after < before, "{after} against {before}");
}
