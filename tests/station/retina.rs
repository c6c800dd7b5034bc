//! Drawn retinas, each with vessels of its own, which the tests' pack reads as it is told to.

use std::cell::Cell;
use std::f32::consts::TAU;

use fastrand::Rng;
use fovea::Eye;
use fovea::capture::encode_jpeg;
use image::{Rgb, RgbImage};
use imageproc::drawing::draw_filled_circle_mut;

use crate::photos::unique;

const SIDE: u32 = 480;
const MIDDLE: f32 = SIDE as f32 / 2.0;
const RADIUS: f32 = 228.0;
/// How far the optic disc is from the middle.
const DISC: f32 = 150.0;

/// One eye, and how it is photographed.
#[derive(Clone, Copy, Debug)]
pub struct Retina {
    seed: u64,
    pub eye: Eye,
    /// The blue of a spot that the pack takes for disease.
    lesion: Option<u8>,
    /// The colour of a spot by which the pack finds a part of the retina to be hidden.
    hidden: Option<[u8; 3]>,
    /// How far the camera is turned towards the disc, in pixels, and about its own axis, in radians.
    view: (f32, f32),
}

/// Someone who has not been seen before: their right eye and their left.
pub fn person() -> [Retina; 2] {
    [Eye::Right, Eye::Left].map(Retina::new)
}

impl Retina {
    /// Each test has a thread of its own, and so draws the same eyes every time.
    pub fn new(eye: Eye) -> Self {
        thread_local!(static DRAWN: Cell<u64> = const { Cell::new(0) });
        let seed = DRAWN.replace(DRAWN.get() + 1);
        Self {
            seed,
            eye,
            lesion: None,
            hidden: None,
            view: (0.0, 0.0),
        }
    }

    pub fn diseased(self) -> Self {
        Self {
            lesion: Some(190),
            ..self
        }
    }

    pub fn urgent(self) -> Self {
        Self {
            lesion: Some(255),
            ..self
        }
    }

    /// Two retakes: one that lacks only the optic disc, and one that lacks only the macula.
    pub fn halves(self) -> [Self; 2] {
        [
            self.hiding([100, 255, 50]),
            self.second_field().hiding([100, 100, 255]),
        ]
    }

    /// A retake that shows its vessels, but neither the disc nor the macula.
    pub fn poor(self) -> Self {
        self.hiding([100, 255, 255])
    }

    fn hiding(self, colour: [u8; 3]) -> Self {
        Self {
            hidden: Some(colour),
            ..self
        }
    }

    /// The same eye from another angle.
    pub fn seen(self, shift: f32, turn: f32) -> Self {
        Self {
            view: (shift, turn),
            ..self
        }
    }

    /// The field that is centred nearer the disc.
    pub fn second_field(self) -> Self {
        self.seen(100.0, 0.1)
    }

    /// No two calls give the same bytes.
    pub fn jpeg(self) -> Vec<u8> {
        unique(&encode_jpeg(&self.picture(), 90))
    }

    pub fn picture(self) -> RgbImage {
        let mut picture = RgbImage::from_pixel(SIDE, SIDE, Rgb([200, 100, 50]));
        let mut random = Rng::with_seed(self.seed);
        for trunk in 0..7 {
            let heading = (trunk as f32 + random.f32()) / 7.0 * TAU;
            self.draw_vessel(&mut picture, &mut random, [DISC, 0.0], heading, 3.4);
        }
        draw_filled_circle_mut(
            &mut picture,
            self.place([DISC, 0.0]),
            20,
            Rgb([250, 220, 110]),
        );
        if let Some(blue) = self.lesion {
            draw_filled_circle_mut(&mut picture, (300, 290), 9, Rgb([100, 100, blue]));
        }
        if let Some(colour) = self.hidden {
            draw_filled_circle_mut(&mut picture, (300, 370), 9, Rgb(colour));
        }
        for (x, y, pixel) in picture.enumerate_pixels_mut() {
            if (x as f32 - MIDDLE).hypot(y as f32 - MIDDLE) > RADIUS {
                *pixel = Rgb([0; 3]);
            }
        }
        picture
    }

    fn draw_vessel(
        self,
        picture: &mut RgbImage,
        random: &mut Rng,
        mut at: [f32; 2],
        mut heading: f32,
        mut width: f32,
    ) {
        let mut bend = 0.0;
        while width > 1.3 && at[0].hypot(at[1]) < 1.6 * RADIUS {
            bend = 0.9 * bend + 0.05 * (random.f32() - 0.5);
            heading += bend;
            at = [at[0] + 2.0 * heading.cos(), at[1] + 2.0 * heading.sin()];
            width *= 0.998;
            draw_filled_circle_mut(
                picture,
                self.place(at),
                (width - 0.3) as i32,
                Rgb([160, 60, 35]),
            );
            if random.f32() < 0.025 {
                let turn = if random.bool() { 0.9 } else { -0.9 };
                self.draw_vessel(picture, random, at, heading + turn, width * 0.62);
            }
        }
    }

    fn place(self, [x, y]: [f32; 2]) -> (i32, i32) {
        let (x, (sine, cosine)) = (x - self.view.0, self.view.1.sin_cos());
        let side = if self.eye == Eye::Right { 1.0 } else { -1.0 };
        let [x, y] = [side * (x * cosine - y * sine), x * sine + y * cosine];
        ((MIDDLE + x) as i32, (MIDDLE + y) as i32)
    }
}
