//! Marks a map on its photograph.

use image::RgbImage;

use super::Heatmap;

/// No retina has this colour, so a mark cannot be taken for a lesion.
const CYAN: [f32; 3] = [0.0, 255.0, 255.0];
/// The tint at the peak: light enough to leave what lies under it readable.
const TINT: f32 = 0.3;
/// The outline follows this share of the way from the map's median to its peak.
const OUTLINED_FROM: f32 = 0.6;
/// The outline's width as a share of the side, which is one pixel on the smallest colour panel.
const LINE: f32 = 1.0 / 72.0;

/// How boldly to mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Emphasis {
    /// A tint, and a line around the strongest evidence.
    Outlined,
    /// Half the tint and no line, for a finding that was not reported.
    Faint,
}

/// The square photograph, tinted wherever one of the maps stands out from its own median.
#[doc(hidden)]
pub fn paint(photograph: &RgbImage, maps: &[&Heatmap], emphasis: Emphasis) -> RgbImage {
    let ranges: Vec<_> = maps.iter().map(|map| map.floor_and_peak()).collect();
    let side = photograph.width() as usize;
    let heat_at = |index: usize| {
        let place = [index % side, index / side].map(|at| (at as f32 + 0.5) / side as f32);
        let heats = maps.iter().zip(&ranges).map(|(map, [floor, peak])| {
            (map.at(place) - floor) / (peak - floor).max(f32::EPSILON.sqrt())
        });
        heats.fold(0.0, f32::max)
    };
    let heat: Vec<f32> = (0..side * side).map(heat_at).collect();
    let reach = (LINE * side as f32).ceil() as isize;
    // The line lies outside the region, so that it hides none of it.
    let is_on_line = |x: u32, y: u32| {
        let is_hot = |(across, down): (isize, isize)| {
            let [x, y] = [(x, across), (y, down)]
                .map(|(at, step)| (at as usize).saturating_add_signed(step).min(side - 1));
            heat[y * side + x] >= OUTLINED_FROM
        };
        let slant = reach * 5 / 7;
        let around = [-1, 1].into_iter().flat_map(|sign| {
            [(reach, 0), (0, reach), (slant, slant), (slant, -slant)]
                .map(|(across, down)| (sign * across, sign * down))
        });
        !is_hot((0, 0)) && { around }.any(is_hot)
    };

    let mut picture = photograph.clone();
    for ((x, y, pixel), &heat) in picture.enumerate_pixels_mut().zip(&heat) {
        let opacity = match emphasis {
            // The border holds no evidence, whatever a cell that overlaps it says.
            _ if pixel.0 == [0; 3] => continue,
            Emphasis::Outlined if is_on_line(x, y) => 1.0,
            Emphasis::Outlined => TINT * heat * heat,
            Emphasis::Faint => TINT * heat * heat / 2.0,
        };
        for (level, mark) in pixel.0.iter_mut().zip(CYAN) {
            *level = (f32::from(*level) * (1.0 - opacity) + mark * opacity).round() as u8;
        }
    }
    picture
}
