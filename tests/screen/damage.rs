//! A damaged file is an error, never a part of a picture.

use std::assert_matches;

use dicom_core::VR;
use dicom_dictionary_std::{tags, uids};
use fovea::capture::{CaptureError, MAX_BYTES, decode, read_file};
use fovea::preprocess::resize;
use image::{ImageFormat, RgbImage, imageops};

use crate::encode::{self, Dicom, jpeg};
use crate::harness::sample;
use crate::{formats, kinds};

fn small() -> RgbImage {
    resize(&sample(), 120, 96)
}

fn every_format(picture: &RgbImage) -> impl Iterator<Item = (String, Vec<u8>)> {
    let own = kinds::encodings(picture).into_iter();
    (own.map(|(name, bytes)| (name.into(), bytes))).chain(formats::single())
}

fn refusal(bytes: &[u8]) -> String {
    let size = decode(bytes, 96).map(|capture| capture.pixels.dimensions());
    size.expect_err("it was decoded").to_string()
}

#[test]
fn a_file_cut_anywhere_is_refused_or_whole() {
    for (name, bytes) in every_format(&small()) {
        let whole = decode(&bytes, 96).unwrap().pixels;
        for length in (0..bytes.len())
            .step_by(bytes.len() / 61)
            .chain(bytes.len() - 12..bytes.len())
        {
            if let Ok(capture) = decode(&bytes[..length], 96) {
                assert!(
                    capture.pixels == whole,
                    "{name} cut to {length} bytes gave another picture"
                );
            }
        }
    }
}

#[test]
fn a_jpeg_with_a_hole_is_refused() {
    let plain = jpeg(&sample());
    let padded = [&plain[..plain.len() - 2], &[0; 30], &[0xFF, 0xD9]].concat();
    for whole in [plain, padded, encode::progressive(&sample())] {
        for start in (1..9).map(|tenth| whole.len() * tenth / 10) {
            let missing = [&whole[..start], &whole[start + 4096..]].concat();
            let mut zeroed = whole.clone();
            zeroed[start..start + 4096].fill(0);
            assert!(refusal(&missing).contains("damaged") && refusal(&zeroed).contains("damaged"));
        }
    }
}

#[test]
fn an_uncompressed_file_with_unwritten_rows_is_refused() {
    let round = resize(&sample(), 240, 240);
    let clipped = imageops::crop_imm(&round, 0, 25, 240, 190).to_image();
    let mut padded = RgbImage::new(240, 240);
    imageops::overlay(&mut padded, &clipped, 0, 25);
    for picture in [round, clipped, padded] {
        let files = [
            encode::raster(picture.clone(), ImageFormat::Bmp),
            Dicom::rgb(&picture).bytes(),
            Dicom::ybr(&picture).bytes(),
        ];
        for whole in files {
            decode(&whole, 96).unwrap();
            let at = |percent: usize| whole.len() * percent / 100;
            for lost in [at(80)..at(100), at(50)..at(100), at(40)..at(45)] {
                let mut zeroed = whole.clone();
                zeroed[lost].fill(0);
                assert!(refusal(&zeroed).contains("part of the picture is blank"));
            }
        }
    }
}

#[test]
fn harmless_untidiness_in_a_jpeg_is_accepted() {
    let whole = jpeg(&small());
    let (scan, end) = whole.split_at(whole.len() - 2);
    let padded = [scan, &[0; 30], end].concat();
    let gap_in_header = [&whole[..20], &[0; 3], &whole[20..]].concat();
    let trailed = [scan, &[0; 4000], end, &[0; 100]].concat();
    for untidy in [padded, gap_in_header, trailed] {
        assert!(decode(&untidy, 96).unwrap().pixels == decode(&whole, 96).unwrap().pixels);
    }
}

#[test]
fn zeros_before_restart_markers_are_padding_and_other_bytes_are_damage() {
    let whole = formats::file("restarts.jpg");
    let with = |extra: &[u8]| {
        let mut file = whole.clone();
        for at in (0..whole.len())
            .rev()
            .filter(|&at| matches!(whole[at..], [0xFF, 0xD0..=0xD7, ..]))
        {
            file.splice(at..at, extra.iter().copied());
        }
        file
    };
    for count in [1, 3, 8, 60] {
        assert!(
            decode(&with(&vec![0; count]), 96).unwrap().pixels
                == decode(&whole, 96).unwrap().pixels
        );
    }
    assert!(refusal(&with(&[0x5A; 30])).contains("corrupt"));
}

#[test]
fn a_compressed_file_with_an_unwritten_end_is_refused() {
    let kinds = ["ls", "lossless", "2000", "jp2", "webp", "rle", "jpg", "png"];
    for (name, mut bytes) in formats::single() {
        if kinds.iter().any(|kind| name.contains(kind)) && bytes.len() > 1200 {
            let start = bytes.len() - 600;
            bytes[start..].fill(0);
            assert!(decode(&bytes, 96).is_err(), "{name}");
        }
    }
}

#[test]
fn a_changed_header_byte_never_crashes_a_decoder() {
    for (name, bytes) in every_format(&resize(&sample(), 48, 40)) {
        for at in 0..bytes.len().min(450) {
            let mut changed = bytes.clone();
            changed[at] ^= 0xF1;
            if let Err(error) = decode(&changed, 40) {
                assert!(
                    !error.to_string().contains("the decoder failed"),
                    "{name}, byte {at}"
                );
            }
        }
    }
}

#[test]
fn sizes_past_the_limit_are_refused_from_the_header() {
    let mut bitmap = encode::raster(small(), ImageFormat::Bmp);
    bitmap[18..26].copy_from_slice(&[20_000_u32.to_le_bytes(); 2].concat());
    let dicom = Dicom::rgb(&small())
        .with(tags::ROWS, VR::US, 20_000_u16)
        .with(tags::COLUMNS, VR::US, 20_000_u16);
    for bytes in [bitmap, dicom.bytes()] {
        assert!(refusal(&bytes).contains("20000 x 20000 pixels is over the limit of 128 MiB"));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_BYTES + 1).unwrap();
    let length = read_file(file.path()).map(|bytes| bytes.len());
    assert_matches!(length, Err(CaptureError::FileTooLarge));
}

#[test]
fn dicom_that_is_not_one_readable_photograph_says_why() {
    let frames = Dicom::rgb(&small()).with(tags::NUMBER_OF_FRAMES, VR::IS, "2");
    assert!(refusal(&frames.bytes()).contains("several pictures"));
    let hsv = Dicom::rgb(&small()).with(tags::PHOTOMETRIC_INTERPRETATION, VR::CS, "HSV");
    assert!(refusal(&hsv.bytes()).contains("photometric interpretation HSV"));
    let mut unknown = Dicom::jpeg(&small()).in_syntax(uids::JPEGXL).bytes();
    let start = unknown
        .windows(2)
        .position(|marker| marker == [0xFF, 0xD8])
        .unwrap();
    unknown[start + 1] = 0x0A;
    assert!(refusal(&unknown).contains("transfer syntax 1.2.840.10008.1.2.4.112"));

    let open_sequence = b"\xFA\xFF\xFA\xFFSQ\0\0\xFF\xFF\xFF\xFF\xFE\xFF\0\xE0\xFF\xFF\xFF\xFF";
    let whole = Dicom::rgb(&small()).bytes();
    let pixels = whole
        .windows(4)
        .position(|tag| tag == b"\xE0\x7F\x10\0")
        .unwrap();
    let nested = [
        &whole[..pixels],
        &open_sequence.repeat(100_000),
        &whole[pixels..],
    ]
    .concat();
    assert!(refusal(&nested).contains("nested over 32 deep"));
}
