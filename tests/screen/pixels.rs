//! Screening a picture that is already in memory.

use fovea::triage::Decision;
use fovea::{Opinion, RgbImage, Screener, Screening};
use image::ImageFormat;

use crate::encode::raster;
use crate::harness::sample;

fn untimed(screening: Screening) -> Screening {
    Screening {
        ms: 0.0,
        ..screening
    }
}

#[test]
fn pixels_get_the_result_of_their_png() {
    let (screener, picture) = (Screener::built_in().unwrap(), sample());
    let png = raster(picture.clone(), ImageFormat::Png);
    let expected = untimed(
        screener
            .screen("".as_ref(), &png, Opinion::Always)
            .screening,
    );
    assert_eq!(expected.decision, Decision::NoReferral);
    // A camera's buffer may be longer than its frame.
    for spare in [0, 4099] {
        let buffer = [picture.as_raw(), &vec![255; spare][..]].concat();
        let frame = RgbImage::from_raw(picture.width(), picture.height(), buffer).unwrap();
        let result = screener.screen_pixels(frame, Opinion::Always).screening;
        assert_eq!(untimed(result), expected);
    }
}

#[test]
fn no_size_of_frame_panics_or_clears_an_eye() {
    let screener = Screener::built_in().unwrap();
    for (width, height, decision, cause) in [
        (0, 0, Decision::Error, "no pixels"),
        (640, 0, Decision::Error, "no pixels"),
        (1, 1, Decision::Retake, "too dark"),
        (5000, 1, Decision::Retake, "too dark"),
        (8000, 6000, Decision::Error, "too large"),
    ] {
        let frame = RgbImage::new(width, height);
        let result = screener.screen_pixels(frame, Opinion::WhenUnsure).screening;
        assert_eq!(result.decision, decision, "{width} x {height}");
        assert!(result.reason.contains(cause), "{}", result.reason);
    }
}
