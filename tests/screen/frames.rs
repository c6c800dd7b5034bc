//! One field in a margin or a scene, and several fields in one picture.

use fovea::preprocess::{Fundus, resize};
use fovea::triage::Decision;
use image::{Rgb, RgbImage, imageops};

use crate::encode::jpeg;
use crate::harness::{referable_dr, sample, screen_files};

fn sheet(size: [u32; 2], colour: [u8; 3], parts: &[(&RgbImage, i64, i64)]) -> RgbImage {
    let mut sheet = RgbImage::from_pixel(size[0], size[1], Rgb(colour));
    for &(part, x, y) in parts {
        imageops::overlay(&mut sheet, part, x, y);
    }
    sheet
}

/// The picture with something else from `beyond` pixels from its middle.
fn surrounded(picture: &RgbImage, beyond: f32, paint: impl Fn(u32, u32) -> [u8; 3]) -> RgbImage {
    let [middle_x, middle_y] = [picture.width(), picture.height()].map(|side| side as f32 / 2.0);
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        match (x as f32 - middle_x).hypot(y as f32 - middle_y) > beyond {
            true => Rgb(paint(x, y)),
            false => *picture.get_pixel(x, y),
        }
    })
}

#[test]
fn a_margin_or_a_scene_around_the_field_changes_nothing() {
    let eye = resize(&sample(), 700, 700);
    let (header, panel) = (
        sheet([1000, 80], [20, 60, 140], &[]),
        sheet([700, 740], [255; 3], &[]),
    );
    let room = |x: u32, y: u32| {
        let light = 0.7 + 0.3 * (x as f32 / 90.0).sin() * (y as f32 / 130.0).cos();
        [200.0, 135.0, 105.0].map(|level| (level * light) as u8)
    };
    let lens = |rim| {
        surrounded(
            &sheet([1400, 1900], [0; 3], &[(&eye, 350, 600)]),
            348.0,
            |_, _| rim,
        )
    };
    let pictures = [
        ("plain.jpg", eye.clone()),
        (
            "grey.jpg",
            surrounded(
                &sheet([900, 720], [0; 3], &[(&eye, 100, 10)]),
                346.0,
                |_, _| [128; 3],
            ),
        ),
        (
            "white-margin.jpg",
            sheet([820, 820], [255; 3], &[(&eye, 60, 60)]),
        ),
        (
            "blue-margin.jpg",
            sheet([1000, 800], [30, 60, 140], &[(&eye, 200, 40)]),
        ),
        (
            "cream-page.jpg",
            sheet([1000, 900], [250, 240, 215], &[(&eye, 150, 130)]),
        ),
        (
            "headed-page.jpg",
            sheet([1000, 900], [255; 3], &[(&header, 0, 0), (&eye, 150, 130)]),
        ),
        (
            "side-panel.jpg",
            sheet([1500, 800], [0; 3], &[(&eye, 20, 50), (&panel, 780, 30)]),
        ),
        (
            "phone-light-rim.jpg",
            surrounded(&lens([110; 3]), 385.0, room),
        ),
        ("phone.jpg", surrounded(&lens([8; 3]), 385.0, room)),
        (
            "phone-grey-rim.jpg",
            surrounded(&lens([34; 3]), 385.0, room),
        ),
        (
            "phone-dim-room.jpg",
            surrounded(&lens([8; 3]), 385.0, |x, y| {
                if y < 1100 { room(x, y) } else { [5; 3] }
            }),
        ),
    ];
    let results = screen_files(&pictures.map(|(name, picture)| (name, jpeg(&picture))));
    for result in &results {
        assert_eq!(
            (result.decision, result.defect),
            (Decision::NoReferral, None),
            "{result:?}"
        );
        assert!(
            (referable_dr(result) - referable_dr(&results[0])).abs() < 0.1,
            "{result:?}"
        );
    }
}

#[test]
fn several_fields_in_one_picture_are_refused() {
    let (eye, small) = (resize(&sample(), 400, 400), resize(&sample(), 140, 140));
    let other = imageops::flip_horizontal(&eye);
    let half = imageops::crop_imm(&eye, 0, 30, 290, 340).to_image();
    let (dark, tiny) = (
        imageproc::map::map_subpixels(&other, |level| level / 9),
        resize(&other, 80, 80),
    );
    let washed = imageproc::map::map_pixels(&small, |pixel| {
        Rgb(pixel
            .0
            .map(|level| if pixel[0] > 20 { 150 + level / 4 } else { 0 }))
    });
    let pair = sheet([840, 420], [0; 3], &[(&eye, 10, 10), (&other, 430, 0)]);
    let middle = imageops::crop_imm(&eye, 80, 70, 240, 260).to_image();
    let pictures = [
        (
            "apart.jpg",
            sheet([840, 420], [0; 3], &[(&eye, 10, 10), (&other, 430, 10)]),
        ),
        (
            "dark.jpg",
            sheet([840, 420], [0; 3], &[(&eye, 10, 10), (&dark, 430, 10)]),
        ),
        (
            "tiny.jpg",
            sheet([560, 420], [0; 3], &[(&eye, 10, 10), (&tiny, 440, 60)]),
        ),
        (
            "washed.jpg",
            sheet([600, 420], [0; 3], &[(&eye, 10, 10), (&washed, 440, 150)]),
        ),
        (
            "cream-page.jpg",
            sheet([900, 540], [250, 240, 215], &[(&pair, 30, 90)]),
        ),
        ("overlapping.jpg", {
            let mut both = sheet([680, 600], [0; 3], &[(&eye, 20, 20)]);
            for (x, y, pixel) in other.enumerate_pixels().filter(|(.., pixel)| pixel[0] > 20) {
                both.put_pixel(x + 250, y + 170, *pixel);
            }
            both
        }),
        (
            "stacked.jpg",
            sheet([420, 840], [0; 3], &[(&eye, 10, 10), (&other, 10, 430)]),
        ),
        (
            "on-paper.jpg",
            sheet(
                [900, 1270],
                [255; 3],
                &[(&eye, 30, 200), (&other, 470, 200)],
            ),
        ),
        (
            "touching.jpg",
            sheet([785, 400], [0; 3], &[(&eye, 0, 0), (&other, 385, 0)]),
        ),
        (
            "stereo.jpg",
            sheet([580, 340], [0; 3], &[(&half, 0, 0), (&half, 290, 0)]),
        ),
        (
            "no-border.jpg",
            sheet([480, 260], [0; 3], &[(&middle, 0, 0), (&middle, 240, 0)]),
        ),
        (
            "inset.jpg",
            sheet([560, 420], [0; 3], &[(&eye, 10, 10), (&small, 415, 5)]),
        ),
        (
            "four.jpg",
            sheet(
                [785, 785],
                [0; 3],
                &[
                    (&eye, 0, 0),
                    (&other, 385, 0),
                    (&eye, 0, 385),
                    (&other, 385, 385),
                ],
            ),
        ),
    ];
    for result in screen_files(&pictures.map(|(name, picture)| (name, jpeg(&picture)))) {
        assert!(
            result.decision == Decision::Error && result.reason.contains("several pictures"),
            "{result:?}"
        );
    }
}

#[test]
fn one_field_that_a_shadow_divides_is_still_one() {
    let eye = resize(&sample(), 400, 400);
    let logo = RgbImage::from_pixel(110, 110, Rgb([40, 90, 220]));
    for picture in [
        sheet(
            [400, 400],
            [0; 3],
            &[(&eye, 0, 0), (&RgbImage::new(25, 400), 190, 0)],
        ),
        sheet(
            [400, 400],
            [0; 3],
            &[(&eye, 0, 0), (&RgbImage::new(400, 40), 0, 120)],
        ),
        sheet(
            [400, 400],
            [0; 3],
            &[(&eye, 0, 0), (&RgbImage::new(400, 180), 0, 0)],
        ),
        sheet([560, 420], [0; 3], &[(&eye, 10, 10), (&logo, 440, 10)]),
    ] {
        assert!(Fundus::read(&jpeg(&picture), 448).unwrap().is_alone);
    }
}
