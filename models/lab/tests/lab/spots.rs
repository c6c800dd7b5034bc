//! A data set that anything can learn.

use std::fmt::Write;

use fovea_screening::capture::{decode, encode_jpeg};
use image::Rgb;

use crate::repository;

/// 120 copies of the sample. The odd ones have a bright spot, and are labelled `amd`.
pub fn write_spotted() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let sample = decode(
        &std::fs::read(repository("samples/retina.jpg")).unwrap(),
        300,
    )
    .unwrap()
    .pixels;
    let mut table = "file,source,split,patient,amd,normal\n".to_owned();
    for index in 0..120 {
        let (mut picture, has_spot) = (sample.clone(), index % 2);
        if has_spot == 1 {
            imageproc::drawing::draw_filled_circle_mut(
                &mut picture,
                (150 + index / 2, 170),
                45,
                Rgb([250, 240, 150]),
            );
        }
        std::fs::write(
            folder.path().join(format!("{index}.jpg")),
            encode_jpeg(&picture, 90),
        )
        .unwrap();
        let split = ["train", "train", "train", "val", "test"][index as usize % 5];
        writeln!(
            table,
            "{index}.jpg,drawn,{split},{index},{has_spot},{}",
            1 - has_spot
        )
        .unwrap();
    }
    std::fs::write(folder.path().join("labels.csv"), table).unwrap();
    folder
}
