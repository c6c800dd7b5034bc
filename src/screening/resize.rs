//! Resampling, through the one pixel type that Fovea needs so that the binary holds no other.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::RgbImage;

/// Resizes a whole picture with a bilinear filter.
#[doc(hidden)]
pub fn resize(picture: &RgbImage, width: u32, height: u32) -> RgbImage {
    resample(picture, width, height, &filter(FilterType::Bilinear))
}

pub(crate) fn filter(filter: FilterType) -> ResizeOptions {
    ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter))
}

pub(crate) fn resample(
    picture: &RgbImage,
    width: u32,
    height: u32,
    options: &ResizeOptions,
) -> RgbImage {
    const WHOLE: &str = "an RgbImage holds all its pixels";
    let mut resized = RgbImage::new(width, height);
    let source = TypedImageRef::<U8x3>::from_buffer(picture.width(), picture.height(), picture)
        .expect(WHOLE);
    let mut target = TypedImage::<U8x3>::from_buffer(width, height, &mut resized).expect(WHOLE);
    Resizer::new()
        .resize_typed(&source, &mut target, options)
        .expect("the crop lies inside the picture");
    resized
}
