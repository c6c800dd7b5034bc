//! What a camera profile takes out of a photograph, and what it leaves.

use std::f32::consts::TAU;

use fastrand::Rng;
use fovea::Eye;
use fovea::camera::{Learner, Profiles};
use fovea::capture::decode_as_stored;
use image::{ImageFormat, RgbImage, imageops};

use crate::encode::{Dicom, jpeg, raster};
use crate::retina::Retina;

/// The first lies where a drawn retina has no optic disc, and seldom a vessel.
pub const SPECKS: [[f32; 2]; 8] = [
    [200.0, 90.0],
    [130.0, 150.0],
    [300.0, 130.0],
    [250.0, 200.0],
    [180.0, 300.0],
    [240.0, 390.0],
    [330.0, 350.0],
    [140.0, 370.0],
];
const DEPTH: f32 = 0.12;

/// Changes each channel by a blob whose middle has this `change`.
fn blob(picture: &mut RgbImage, [x, y]: [f32; 2], sigma: f32, change: impl Fn(usize, f32) -> f32) {
    let reach = |middle: f32| (middle - 4.0 * sigma) as u32..(middle + 4.0 * sigma) as u32;
    for (column, row) in reach(y).flat_map(|row| reach(x).map(move |column| (column, row))) {
        let distance = (column as f32 - x).hypot(row as f32 - y) / sigma;
        for (channel, level) in picture.get_pixel_mut(column, row).0.iter_mut().enumerate() {
            let was = f32::from(*level);
            *level =
                (was + change(channel, was) * (-distance * distance / 2.0).exp()).round() as u8;
        }
    }
}

pub fn dirtied(mut picture: RgbImage, specks: &[[f32; 2]]) -> RgbImage {
    for &speck in specks {
        blob(&mut picture, speck, 2.5, |_, level| -DEPTH * level);
    }
    picture
}

/// A new eye, with a fovea that is nearly in the same place as every other's.
pub fn eye(side: Eye) -> RgbImage {
    thread_local!(static RANDOM: std::cell::RefCell<Rng> = Rng::with_seed(1).into());
    let [turn, shift, angle, off] = RANDOM.with_borrow_mut(|random| [(); 4].map(|()| random.f32()));
    let mut picture = Retina::new(side)
        .seen(16.0 * shift, 0.2 * turn - 0.1)
        .picture();
    let (sine, cosine) = (TAU * angle).sin_cos();
    let fovea = [240.0 + 8.0 * off * cosine, 250.0 + 8.0 * off * sine];
    blob(&mut picture, fovea, 14.0, |_, level| -0.2 * level);
    picture
}

fn teach(learner: &mut Learner, eyes: usize, file: impl Fn(RgbImage) -> Vec<u8>) {
    for side in [Eye::Right, Eye::Left].into_iter().cycle().take(eyes) {
        let mut capture = decode_as_stored(&file(eye(side)), 434).unwrap();
        let observation = learner.correct(&mut capture).unwrap();
        learner.learn(&observation, None);
    }
}

fn learnt(eyes: usize, file: impl Fn(RgbImage) -> Vec<u8>) -> Learner {
    let mut learner = Learner::new(Profiles::default(), None, Learner::AT_A_STATION);
    teach(&mut learner, eyes, file);
    learner
}

fn dirty(picture: RgbImage) -> Vec<u8> {
    jpeg(&dirtied(picture, &SPECKS))
}

fn corrected(learner: &Learner, file: &[u8]) -> RgbImage {
    let mut capture = decode_as_stored(file, 434).unwrap();
    learner.profiles().correct(&mut capture);
    capture.pixels
}

fn specks(learner: &Learner) -> Vec<usize> {
    learner.profiles().iter().map(|one| one.specks()).collect()
}

/// The green of one picture over that of another, near a place.
fn ratio(picture: &RgbImage, to: &RgbImage, [x, y]: [f32; 2]) -> f32 {
    let green = |picture: &RgbImage| -> f32 {
        let near = imageops::crop_imm(picture, x as u32 - 1, y as u32 - 1, 3, 3).to_image();
        near.pixels().map(|pixel| f32::from(pixel[1])).sum()
    };
    green(picture) / green(to)
}

#[test]
fn specks_go_and_a_lesion_under_or_beside_one_stays() {
    let learner = learnt(48, dirty);
    assert_eq!(specks(&learner), [SPECKS.len()], "and no fovea");
    for (offset, sigma) in [(0.0, 2.5), (0.0, 1.5), (0.0, 6.0), (6.0, 2.5)] {
        let (healthy, place) = (eye(Eye::Right), [SPECKS[0][0] + offset, SPECKS[0][1]]);
        let mut sick = healthy.clone();
        // As deep in green as the speck is, and a third of that in red, as blood is.
        let blood = |channel, level| -DEPTH * level / if channel == 0 { 3.0 } else { 1.0 };
        blob(&mut sick, place, sigma, blood);
        let result = corrected(&learner, &dirty(sick.clone()));
        let kept = (1.0 - ratio(&result, &healthy, place)) / (1.0 - ratio(&sick, &healthy, place));
        assert!((0.7..1.4).contains(&kept), "{offset} {sigma}: {kept}");
        let left = SPECKS[1..]
            .iter()
            .map(|&at| (ratio(&result, &sick, at) - 1.0).abs());
        let left = left.sum::<f32>() / 7.0 / DEPTH;
        assert!(left < 0.25, "{left}");
        assert!((ratio(&result, &sick, [240.0, 250.0]) - 1.0).abs() < 0.015);
    }
}

#[test]
fn a_clean_or_cleaned_cameras_photographs_keep_every_bit() {
    let file = jpeg(&eye(Eye::Left));
    let untouched = decode_as_stored(&file, 434).unwrap().pixels;
    let clean = learnt(64, |picture| jpeg(&picture));
    assert!(!clean.profiles().iter().any(|one| one.has_effect()));
    assert!(corrected(&learnt(32, dirty), &file) == untouched);
}

#[test]
fn after_a_wipe_the_specks_that_are_left_go_and_blood_in_the_place_of_the_rest_stays() {
    let (learner, plain) = (learnt(48, dirty), eye(Eye::Left));
    let result = corrected(&learner, &jpeg(&dirtied(plain.clone(), &SPECKS[..5])));
    for speck in SPECKS {
        assert!(
            (ratio(&result, &plain, speck) - 1.0).abs() < DEPTH / 2.0,
            "{speck:?}"
        );
    }
    let mut sick = plain;
    for speck in SPECKS {
        blob(&mut sick, speck, 2.5, |channel, level| {
            level * if channel == 0 { -0.02 } else { -0.3 }
        });
    }
    let file = raster(sick.clone(), ImageFormat::Bmp);
    assert!(corrected(&learner, &file) == sick);
}

#[test]
fn deep_specks_are_found_in_the_fewest_eyes_and_a_restart_does_not_weaken_them() {
    let deep = |picture| dirty(dirtied(picture, &SPECKS));
    let mut learner = learnt(24, deep);
    assert_eq!(specks(&learner), [SPECKS.len()]);
    let stored = learner.profiles().clone();
    learner = Learner::new(stored.clone(), None, Learner::AT_A_STATION);
    teach(&mut learner, 16, deep);
    assert!(*learner.profiles() == stored);
}

#[test]
fn a_reflection_goes() {
    let shine = |mut picture| {
        blob(&mut picture, SPECKS[2], 5.0, |_, _| 25.0);
        jpeg(&picture)
    };
    let (learner, plain) = (learnt(48, shine), eye(Eye::Left));
    assert_eq!(specks(&learner), [0]);
    let result = corrected(&learner, &shine(plain.clone()));
    let left = ratio(&result, &plain, SPECKS[2]) - 1.0;
    assert!(left.abs() < 0.1, "{left} of 0.25");
}

#[test]
fn it_follows_a_lens_that_gets_dirtier_and_is_then_cleaned() {
    let mut learner = learnt(48, |picture| jpeg(&dirtied(picture, &SPECKS[..4])));
    assert_eq!(specks(&learner), [4]);
    teach(&mut learner, 48, dirty);
    assert_eq!(specks(&learner), [8]);
    teach(&mut learner, 14, |picture| jpeg(&picture));
    assert_eq!(specks(&learner), [0]);
}

#[test]
fn one_eye_that_slips_through_again_and_again_is_not_dirt() {
    let same = fovea::SAMPLE;
    let learner = learnt(32, |_| same.to_vec());
    assert!(!learner.profiles().iter().any(|one| one.has_effect()));
}

/// A JPEG whose EXIF names a make, and says to turn it.
fn from_make(make: &[u8; 3], turn: u8, picture: &RgbImage) -> Vec<u8> {
    let start = b"\xFF\xE1\0\x2EExif\0\0MM\0*\0\0\0\x08\0\x02\x01\x0F\0\x02\0\0\0\x04";
    let (turned, plain) = (b"\0\x01\x12\0\x03\0\0\0\x01\0", jpeg(picture));
    [
        &plain[..2],
        start,
        make,
        turned,
        &[turn],
        &[0; 6],
        &plain[2..],
    ]
    .concat()
}

#[test]
fn specks_stay_with_their_own_camera_however_it_is_held() {
    let held = std::cell::Cell::new(0);
    let learner = learnt(32, |picture| {
        let turn = [1, 3, 6][held.replace(held.get() + 1) % 3];
        from_make(b"One", turn, &dirtied(picture, &SPECKS))
    });
    assert_eq!(specks(&learner), [SPECKS.len()]);
    let picture = dirtied(eye(Eye::Left), &SPECKS);
    let wider = imageops::crop_imm(&picture, 0, 0, 480, 478).to_image();
    for (file, is_its) in [
        (from_make(b"One", 8, &picture), true),
        (from_make(b"Two", 1, &picture), false),
        (from_make(b"One", 1, &wider), false),
        (jpeg(&picture), false),
        (Dicom::jpeg(&picture).bytes(), false),
    ] {
        let mut capture = decode_as_stored(&file, 434).unwrap();
        assert_eq!(learner.profiles().correct(&mut capture).is_some(), is_its);
    }
}

#[test]
fn a_picture_that_is_finer_than_the_grid_is_corrected_too() {
    let doubled = |picture: &RgbImage| fovea::preprocess::resize(picture, 960, 960);
    let file = |picture| raster(doubled(&dirtied(picture, &SPECKS)), ImageFormat::Bmp);
    let (learner, plain) = (learnt(32, file), eye(Eye::Left));
    let mut capture = decode_as_stored(&file(plain.clone()), 960).unwrap();
    learner.profiles().correct(&mut capture);
    let result = capture.pixels;
    let left = |&at: &[f32; 2]| ratio(&result, &doubled(&plain), at.map(|along| 2.0 * along)) - 1.0;
    let left = SPECKS.iter().map(left).map(f32::abs).sum::<f32>() / 8.0 / DEPTH;
    assert!(left < 0.3, "{left}");
}
