//! Finds the optic disc and the fovea where a plain search is sure of them.
//!
//! No data set marks either. These labels teach the network to see them in harder photographs too.

use fovea_screening::preprocess::{Fundus, Preprocessing, Step, resize};
use image::{ImageBuffer, Luma, RgbImage};
use imageproc::filter::gaussian_blur_f32;
use serde::Serialize;

const SIZE: u32 = 128;
/// A disc's radius at [`SIZE`], roughly.
const RADIUS: f32 = 9.0;
/// How far the best place must beat every other, in standard deviations.
const MARGIN: f32 = 1.6;
/// How far the fovea usually lies beside and below the disc, and the spread of each, in disc radii.
const TO_FOVEA: [(f32, f32); 2] = [(4.9, 0.8), (0.4, 0.7)];
/// A disc this far from the middle, in disc radii, tells on which side the fovea is.
const OFF_CENTRE: f32 = 1.9;

/// Places in a cropped field, as shares of its side.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Landmarks {
    /// The optic disc's centre.
    pub disc: [f32; 2],
    /// The macula's centre, unless the disc is central and the eye's side unknown.
    pub fovea: Option<[f32; 2]>,
}

/// The disc is bright and crossed by vessels, and the fovea is a dark patch beside it.
pub fn find(fundus: &Fundus, right_eye: Option<bool>) -> Option<Landmarks> {
    let search = Search::new(fundus)?;
    let disc = search.disc()?;
    let middle = SIZE as f32 / 2.0;
    let is_off_centre = (disc[0] - middle).abs() > OFF_CENTRE * RADIUS;
    let disc_is_right = is_off_centre.then_some(disc[0] > middle).or(right_eye);
    let as_shares = |place: [f32; 2]| place.map(|along| (along + 0.5) / SIZE as f32);
    let fovea = disc_is_right.and_then(|is_right| search.fovea(disc, is_right));
    Some(Landmarks {
        disc: as_shares(disc),
        fovea: fovea.map(as_shares),
    })
}

/// Whether the macula is lit, unless it is too near to call. Its own pigment dims it by a third.
pub(super) fn macula_is_lit(fundus: &Fundus, fovea: [f32; 2]) -> Option<bool> {
    let small = resize(&fundus.photograph, SIZE, SIZE);
    let mean_within = |reach: f32| {
        let levels = inside(fundus).filter_map(|place| {
            let [red, green, _] = small.get_pixel(place[0] as u32, place[1] as u32).0;
            let is_near = distance(place, fovea.map(|share| share * SIZE as f32)) < reach;
            is_near.then_some(f32::from(red) + f32::from(green))
        });
        mean(&levels.collect::<Vec<_>>())
    };
    let share = mean_within(1.5 * RADIUS) / mean_within(f32::INFINITY);
    (!(0.45..0.62).contains(&share)).then_some(share > 0.5)
}

struct Search {
    flat: RgbImage,
    places: Vec<[f32; 2]>,
}

impl Search {
    fn new(fundus: &Fundus) -> Option<Self> {
        let steps = vec![
            Step::CropField {
                size: fundus.photograph.width(),
            },
            Step::Flatten {
                sigma: 0.08,
                gain: 80.0,
            },
        ];
        let flat = Preprocessing::try_from(steps).ok()?.apply(fundus);
        Some(Self {
            flat: resize(&flat, SIZE, SIZE),
            places: inside(fundus).collect(),
        })
    }

    fn disc(&self) -> Option<[f32; 2]> {
        let brightness = self.standardised(0.45 * RADIUS, |x, y| {
            self.level(x, y, 0) + self.level(x, y, 1) - 256.0
        });
        // Vessels leave the disc upward and downward, as thin dark lines.
        let vessels = self.standardised(0.7 * RADIUS, |x, y| {
            let beside = [x.saturating_sub(2), x + 2].map(|x| self.level(x, y, 1));
            (beside[0].min(beside[1]) - self.level(x, y, 1)).max(0.0)
        });
        let scores: Vec<_> = brightness.iter().zip(vessels).map(|(a, b)| a + b).collect();
        let (best, disc) = self.best(&scores)?;
        let mut others = scores.iter().zip(&self.places);
        let has_rival = others
            .any(|(&score, &place)| distance(place, disc) > 2.0 * RADIUS && score > best - MARGIN);
        (!has_rival).then_some(disc)
    }

    /// Disease can hide the dark patch, and then the usual place wins.
    fn fovea(&self, disc: [f32; 2], disc_is_right: bool) -> Option<[f32; 2]> {
        let darkness = self.standardised(0.4 * RADIUS, |x, y| 128.0 - self.level(x, y, 1));
        let towards = [if disc_is_right { -1.0 } else { 1.0 }, 1.0];
        let score = |(dark, place): (&f32, &[f32; 2])| {
            let strays = [0, 1].map(|axis| {
                let (usual, spread) = TO_FOVEA[axis];
                (towards[axis] * (place[axis] - disc[axis]) / RADIUS - usual) / spread
            });
            dark - 0.25 * (strays[0].powi(2) + strays[1].powi(2))
        };
        let scores: Vec<_> = darkness.iter().zip(&self.places).map(score).collect();
        Some(self.best(&scores)?.1)
    }

    fn level(&self, x: u32, y: u32, channel: usize) -> f32 {
        self.flat.get_pixel(x.min(SIZE - 1), y)[channel].into()
    }

    fn best(&self, scores: &[f32]) -> Option<(f32, [f32; 2])> {
        let scored = scores.iter().copied().zip(self.places.iter().copied());
        scored.max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// A measure of each place, blurred, in standard deviations from its mean.
    fn standardised(&self, sigma: f32, measure: impl Fn(u32, u32) -> f32) -> Vec<f32> {
        let pixels = || self.places.iter().map(|&[x, y]| (x as u32, y as u32));
        let mut map = ImageBuffer::new(SIZE, SIZE);
        pixels().for_each(|(x, y)| map.put_pixel(x, y, Luma([measure(x, y)])));
        let map = gaussian_blur_f32(&map, sigma);
        let values: Vec<f32> = pixels().map(|(x, y)| map.get_pixel(x, y)[0]).collect();
        let middle = mean(&values);
        let squares: Vec<_> = values.iter().map(|v| (v - middle).powi(2)).collect();
        let spread = mean(&squares).sqrt().max(f32::MIN_POSITIVE);
        values.iter().map(|v| (v - middle) / spread).collect()
    }
}

/// The pixels of the field at [`SIZE`], less its rim.
fn inside(fundus: &Fundus) -> impl Iterator<Item = [f32; 2]> + use<> {
    let rows = (0..SIZE).zip(fundus.outline.shrunk(0.95).spans(SIZE));
    rows.flat_map(|(y, span)| span.map(move |x| [x as f32, y as f32]))
}

fn distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len().max(1) as f32
}
