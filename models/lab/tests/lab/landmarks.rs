//! The plain search that labels the optic disc and the fovea.

use fovea_lab_core::prepare::{landmarks, paint};
use fovea_screening::capture::encode_jpeg;
use fovea_screening::preprocess::Fundus;
use image::imageops;

use crate::repository;

#[test]
fn the_disc_and_the_fovea_are_found_in_either_eye_and_nowhere_on_a_plain_field() {
    let read = |bytes: &[u8]| Fundus::read(bytes, 448).unwrap();
    let left = read(&std::fs::read(repository("samples/retina.jpg")).unwrap());
    let right = imageops::flip_horizontal(&left.photograph);
    let is_near = |[x, y]: [f32; 2], [across, down]: [f32; 2]| (x - across).hypot(y - down) < 0.05;
    for (fundus, disc_x) in [(&left, 0.16), (&read(&encode_jpeg(&right, 95)), 0.84)] {
        let found = landmarks::find(fundus, None).unwrap();
        assert!(is_near(found.disc, [disc_x, 0.46]), "{found:?}");
        assert!(is_near(found.fovea.unwrap(), [0.5, 0.5]), "{found:?}");
    }

    let (mut plain, mut rng) = (right.clone(), fastrand::Rng::with_seed(0));
    paint::paint(&mut plain, |_, _, channel| {
        [180.0, 90.0, 40.0][channel] + 20.0 * rng.f32()
    });
    paint::restore_border(&mut plain, &right);
    assert!(landmarks::find(&read(&encode_jpeg(&plain, 95)), None).is_none());
}
