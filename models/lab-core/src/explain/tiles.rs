//! A network's input, cut into squares that can be hidden.

use fovea_screening::explain::Heatmap;
use fovea_screening::preprocess::Outline;
use image::RgbImage;

/// Tiles along a side.
const GRID: usize = 8;

pub(super) struct Tiles<'a> {
    input: &'a RgbImage,
    /// Those that lie mostly in the field.
    tiles: Vec<Tile>,
}

#[derive(Default)]
struct Tile {
    /// Its place in the grid, row by row.
    cell: usize,
    /// Its pixels of the field, as places in the input. The border is never changed.
    pixels: Vec<usize>,
}

impl<'a> Tiles<'a> {
    pub fn new(input: &'a RgbImage, outline: &Outline) -> Self {
        let side = input.width() as usize;
        let mut tiles: Vec<_> = (0..GRID * GRID)
            .map(|cell| Tile {
                cell,
                ..Tile::default()
            })
            .collect();
        for (y, span) in outline.spans(input.width()).into_iter().enumerate() {
            for x in span {
                tiles[y * GRID / side * GRID + x * GRID / side]
                    .pixels
                    .push(y * side + x);
            }
        }
        tiles.retain(|tile| 2 * tile.pixels.len() * GRID * GRID >= side * side);
        Self { input, tiles }
    }

    pub fn count(&self) -> usize {
        self.tiles.len()
    }

    /// The input with these tiles in their own mean colour: black would look like a lesion.
    pub fn hiding(&self, hidden: &[usize]) -> RgbImage {
        let mut picture = self.input.clone();
        let (pixels, _) = picture.as_chunks_mut::<3>();
        for tile in hidden.iter().map(|&index| &self.tiles[index].pixels) {
            let mean = [0, 1, 2].map(|channel| {
                let sum: usize = tile
                    .iter()
                    .map(|&at| usize::from(pixels[at][channel]))
                    .sum();
                (sum / tile.len()) as u8
            });
            tile.iter().for_each(|&at| pixels[at] = mean);
        }
        picture
    }

    /// A map's mean over each tile.
    pub fn means(&self, map: &Heatmap) -> Vec<f32> {
        let side = self.input.width() as usize;
        let value =
            |&at: &usize| map.at([at % side, at / side].map(|at| (at as f32 + 0.5) / side as f32));
        let mean =
            |tile: &Tile| tile.pixels.iter().map(value).sum::<f32>() / tile.pixels.len() as f32;
        self.tiles.iter().map(mean).collect()
    }

    /// A map of one finite value for each tile, and 0 outside them.
    pub fn map(&self, values: &[f32]) -> Heatmap {
        let mut cells = vec![0.0; GRID * GRID];
        self.tiles
            .iter()
            .zip(values)
            .for_each(|(tile, &value)| cells[tile.cell] = value);
        Heatmap::new(cells).expect("the grid is square")
    }
}
