//! A drawing of a retina that nobody could take for a photograph.

use fastrand::Rng;
use fovea_screening::capture::encode_jpeg;
use fovea_screening::{Eye, RgbImage};

const SIDE: u32 = 480;
/// The word that is written across each picture, in cells of 3 by 5.
const WORD: [&str; 5] = [
    "##  ### # # ###",
    "# # #   ### # #",
    "# # ##  ### # #",
    "# # #   # # # #",
    "##  ### # # ###",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Health {
    Well,
    Retinopathy,
    Severe,
    Glaucoma,
    Cataract,
}

pub fn draw(eye: Eye, health: Health, is_dark: bool, random: &mut Rng) -> Vec<u8> {
    let mut picture = RgbImage::new(SIDE, SIDE);
    let mut spot = |[x, y]: [f32; 2], radius: f32, colour: [u8; 3]| {
        let span = |at: f32| (at - radius) as u32..((at + radius) as u32 + 1).min(SIDE);
        for (column, row) in span(y).flat_map(|row| span(x).map(move |column| (column, row))) {
            if (column as f32 - x).powi(2) + (row as f32 - y).powi(2) <= radius * radius {
                picture[(column, row)].0 = colour;
            }
        }
    };
    let side = if eye == Eye::Right { 1.0 } else { -1.0 };
    let disc = [240.0 + 120.0 * side, 235.0];
    spot([240.0; 2], 232.0, [190, 85, 45]);
    spot([240.0 - 30.0 * side, 240.0], 26.0, [150, 60, 35]);
    spot(disc, 30.0, [240, 190, 120]);
    spot(
        disc,
        if health == Health::Glaucoma {
            25.0
        } else {
            9.0
        },
        [255, 245, 215],
    );
    for height in [-150.0, -90.0, 90.0, 150.0] {
        let height = height * (0.85 + 0.3 * random.f32());
        for along in (0..200).map(|step| step as f32 / 200.0) {
            let place = [
                disc[0] - side * 240.0 * along * along,
                disc[1] + height * (2.0 * along).sin(),
            ];
            spot(place, 4.0 - 2.5 * along, [125, 30, 25]);
        }
    }
    let bleeds = match health {
        Health::Severe => 60,
        Health::Retinopathy => 12,
        _ => 0,
    };
    for _ in 0..bleeds {
        spot(
            [(); 2].map(|()| 100.0 + 280.0 * random.f32()),
            4.0,
            [95, 10, 10],
        );
    }
    for (row, cells) in WORD.iter().enumerate() {
        for (column, _) in cells.match_indices('#') {
            spot(
                [184.0 + 8.0 * column as f32, 405.0 + 8.0 * row as f32],
                4.5,
                [255; 3],
            );
        }
    }
    for level in picture.iter_mut().filter(|level| **level > 0) {
        *level = match health {
            _ if is_dark => *level / 5,
            Health::Cataract => *level / 3 + 110,
            _ => *level,
        };
    }
    encode_jpeg(&picture, 80)
}
