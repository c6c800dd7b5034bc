//! The picture that is drawn once and shown on any panel.

use std::convert::Infallible;

use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use image::{Rgb, RgbImage};

/// A panel's size and whether it has colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// In pixels.
    pub size: Size,
    /// Without colour, a pixel is lit when it is nearer to white than to black.
    pub has_colour: bool,
}

impl Shape {
    /// The common 128×64 monochrome panel.
    pub const OLED: Self = Self {
        size: Size::new(128, 64),
        has_colour: false,
    };

    /// A colour panel.
    pub const fn colour(width: u32, height: u32) -> Self {
        Self {
            size: Size::new(width, height),
            has_colour: true,
        }
    }
}

/// An embedded-graphics target in memory, black to begin with.
#[derive(Clone)]
pub struct Frame {
    /// The pixels.
    pub image: RgbImage,
    /// Whether the panel has colour.
    pub has_colour: bool,
    /// The words in the picture, for targets that can also show plain text.
    pub captions: Vec<String>,
}

impl Frame {
    /// A black frame.
    pub fn new(shape: Shape) -> Self {
        let image = RgbImage::new(shape.size.width, shape.size.height);
        Self {
            image,
            has_colour: shape.has_colour,
            captions: Vec::new(),
        }
    }

    pub(crate) fn is_lit(&self, x: u32, y: u32) -> bool {
        self.image
            .get_pixel_checked(x, y)
            .is_some_and(|pixel| pixel[1] >= 128)
    }
}

impl OriginDimensions for Frame {
    fn size(&self) -> Size {
        self.image.dimensions().into()
    }
}

impl DrawTarget for Frame {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        for Pixel(point, colour) in pixels {
            let place = <(u32, u32)>::try_from(point).ok();
            if let Some(pixel) = place.and_then(|(x, y)| self.image.get_pixel_mut_checked(x, y)) {
                *pixel = Rgb([colour.r(), colour.g(), colour.b()]);
            }
        }
        Ok(())
    }
}
