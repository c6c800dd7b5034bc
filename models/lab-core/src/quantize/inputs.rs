//! What a convolution is fed by the int8 layers before it, over the calibration images.

use anyhow::Result;
use fovea_int8::{Shape, Window};
use tract_core::ndarray::Array2;

/// Windows drawn for a covariance, where there are that many.
const SAMPLES: usize = 6000;

/// A prime, so that stepping by it visits rows and columns evenly.
const SCATTER: usize = 1_000_003;

pub(super) struct Inputs<'a> {
    images: Vec<&'a [i8]>,
    shape: Shape,
    output: Shape,
    window: Window,
    pub padding: &'a [i8],
}

impl<'a> Inputs<'a> {
    pub fn new(
        images: Vec<&'a [i8]>,
        shape: Shape,
        window: Window,
        padding: &'a [i8],
    ) -> Result<Self> {
        Ok(Self {
            images,
            shape,
            output: window.slide(shape)?,
            window,
            padding,
        })
    }

    /// Where in an image the pixel under `tap` starts, for the output pixel `position`.
    fn source(&self, position: usize, tap: usize) -> Option<usize> {
        let position = [position / self.output.width, position % self.output.width];
        Some(self.window.source(self.shape, position, tap)? * self.shape.channels)
    }

    /// The mean byte under each tap, in each channel.
    pub fn means(&self) -> Vec<f64> {
        let channels = self.shape.channels;
        let mut total = vec![0i32; self.images[0].len()];
        for image in &self.images {
            total
                .iter_mut()
                .zip(*image)
                .for_each(|(total, &byte)| *total += i32::from(byte));
        }
        let padding: Vec<i32> = self
            .padding
            .iter()
            .map(|&byte| i32::from(byte) * self.images.len() as i32)
            .collect();
        let mut means = vec![0.0; self.window.taps() * channels];
        for (tap, means) in means.chunks_mut(channels).enumerate() {
            for position in 0..self.output.pixels() {
                let pixel = self
                    .source(position, tap)
                    .map_or(&padding[..], |start| &total[start..]);
                means
                    .iter_mut()
                    .zip(pixel)
                    .for_each(|(mean, &total)| *mean += f64::from(total));
            }
        }
        let count = (self.images.len() * self.output.pixels()) as f64;
        means.iter().map(|sum| sum / count).collect()
    }

    /// Windows from all over the images, one to a row.
    pub fn sample(&self) -> Array2<i8> {
        let channels = self.shape.channels;
        let available = self.images.len() * self.output.pixels();
        let mut windows = Array2::zeros((SAMPLES.min(available), self.window.taps() * channels));
        for (index, mut window) in windows.rows_mut().into_iter().enumerate() {
            let image = self.images[index % self.images.len()];
            let turn = index / self.images.len() + index % self.images.len() * 37;
            let position = turn * SCATTER % self.output.pixels();
            let bytes = (0..self.window.taps()).flat_map(|tap| {
                self.source(position, tap)
                    .map_or(self.padding, |start| &image[start..][..channels])
            });
            window
                .iter_mut()
                .zip(bytes)
                .for_each(|(value, &byte)| *value = byte);
        }
        windows
    }
}
