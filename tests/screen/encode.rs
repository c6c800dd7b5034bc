//! Writes pictures as cameras and their software do.

use std::io::Cursor;

use dicom_core::value::PixelFragmentSequence;
use dicom_core::{DataElement, PrimitiveValue, Tag, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_object::{FileMetaTableBuilder, InMemDicomObject};
use image::{DynamicImage, ImageFormat, RgbImage};
use mozjpeg::{ColorSpace, Compress};

pub const PATIENT: &str = "CAMP-0042";

pub fn jpeg(picture: &RgbImage) -> Vec<u8> {
    fovea::capture::encode_jpeg(picture, 95)
}

pub fn raster(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn progressive(picture: &RgbImage) -> Vec<u8> {
    compress(
        picture,
        picture,
        ColorSpace::JCS_RGB,
        Compress::set_progressive_mode,
    )
}

/// `stored` is CMYK or YCCK. Adobe's convention inverts each ink.
pub fn four_ink(picture: &RgbImage, stored: ColorSpace) -> Vec<u8> {
    let inks: Vec<_> = picture
        .pixels()
        .flat_map(|pixel| [pixel[0], pixel[1], pixel[2], 255])
        .collect();
    compress(picture, &inks, ColorSpace::JCS_CMYK, |encoder| {
        encoder.set_color_space(stored)
    })
}

fn compress(
    picture: &RgbImage,
    samples: &[u8],
    space: ColorSpace,
    configure: impl Fn(&mut Compress),
) -> Vec<u8> {
    let mut encoder = Compress::new(space);
    encoder.set_fastest_defaults();
    encoder.set_size(picture.width() as usize, picture.height() as usize);
    encoder.set_quality(95.0);
    configure(&mut encoder);
    let mut encoder = encoder.start_compress(Vec::new()).unwrap();
    encoder.write_scanlines(samples).unwrap();
    encoder.finish().unwrap()
}

/// Stored on its side, with an EXIF tag that says to turn it clockwise.
pub fn exif_rotated(picture: &RgbImage) -> Vec<u8> {
    let exif =
        b"\xFF\xE1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let plain = jpeg(&image::imageops::rotate270(picture));
    [&plain[..2], exif, &plain[2..]].concat()
}

/// A right eye of [`PATIENT`] as Ophthalmic Photography, to be changed before it is written.
pub struct Dicom {
    object: InMemDicomObject,
    syntax: &'static str,
}

impl Dicom {
    pub fn rgb(picture: &RgbImage) -> Self {
        let empty = Self {
            object: InMemDicomObject::new_empty(),
            syntax: uids::EXPLICIT_VR_LITTLE_ENDIAN,
        };
        empty
            .with(tags::PATIENT_ID, VR::LO, PATIENT)
            .with(tags::IMAGE_LATERALITY, VR::CS, "R")
            .with(tags::PHOTOMETRIC_INTERPRETATION, VR::CS, "RGB")
            .with(tags::ROWS, VR::US, picture.height() as u16)
            .with(tags::COLUMNS, VR::US, picture.width() as u16)
            .with(tags::BITS_ALLOCATED, VR::US, 8_u16)
            .with(tags::PIXEL_DATA, VR::OB, picture.to_vec())
    }

    /// The JPEG stream is split in two fragments.
    pub fn jpeg(picture: &RgbImage) -> Self {
        let stream = jpeg(picture);
        let fragments = [stream[..1000].to_vec(), stream[1000..].to_vec()];
        let dicom =
            Self::rgb(picture).with(tags::PHOTOMETRIC_INTERPRETATION, VR::CS, "YBR_FULL_422");
        dicom
            .with_element(DataElement::new(
                tags::PIXEL_DATA,
                VR::OB,
                PixelFragmentSequence::new(vec![0], fragments.to_vec()),
            ))
            .in_syntax(uids::JPEG_BASELINE8_BIT)
    }

    /// Twelve bits in sixteen, one colour plane after another.
    pub fn deep_planes(picture: &RgbImage) -> Self {
        let plane = |channel| {
            picture
                .pixels()
                .flat_map(move |pixel| (u16::from(pixel[channel]) << 4).to_le_bytes())
        };
        Self::rgb(picture)
            .with(tags::BITS_ALLOCATED, VR::US, 16_u16)
            .with(tags::BITS_STORED, VR::US, 12_u16)
            .with(tags::PLANAR_CONFIGURATION, VR::US, 1_u16)
            .with(
                tags::PIXEL_DATA,
                VR::OB,
                (0..3_usize).flat_map(plane).collect::<Vec<u8>>(),
            )
            .in_syntax(uids::IMPLICIT_VR_LITTLE_ENDIAN)
    }

    pub fn ybr(picture: &RgbImage) -> Self {
        let convert = |pixel: &image::Rgb<u8>| {
            let [red, green, blue] = pixel.0.map(f32::from);
            let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
            [
                luma,
                128.0 + (blue - luma) / 1.772,
                128.0 + (red - luma) / 1.402,
            ]
            .map(|level| level.round() as u8)
        };
        Self::rgb(picture)
            .with(tags::PHOTOMETRIC_INTERPRETATION, VR::CS, "YBR_FULL")
            .with(
                tags::PIXEL_DATA,
                VR::OB,
                picture.pixels().flat_map(convert).collect::<Vec<u8>>(),
            )
    }

    pub fn with(self, tag: Tag, vr: VR, value: impl Into<PrimitiveValue>) -> Self {
        self.with_element(DataElement::new(tag, vr, value.into()))
    }

    pub fn with_element(mut self, element: dicom_object::mem::InMemElement) -> Self {
        self.object.put(element);
        self
    }

    pub fn in_syntax(self, syntax: &'static str) -> Self {
        Self { syntax, ..self }
    }

    pub fn bytes(self) -> Vec<u8> {
        let header = FileMetaTableBuilder::new()
            .media_storage_sop_class_uid(uids::OPHTHALMIC_PHOTOGRAPHY8_BIT_IMAGE_STORAGE)
            .media_storage_sop_instance_uid("2.25.1")
            .transfer_syntax(self.syntax);
        let mut bytes = Vec::new();
        self.object
            .with_meta(header)
            .unwrap()
            .write_all(&mut bytes)
            .unwrap();
        bytes
    }
}
