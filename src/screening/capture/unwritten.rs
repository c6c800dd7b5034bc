//! Finds rows that were never written. An uncompressed file has no checksum, and a copy cut short
//! by a pulled cable or a power cut can keep its full length, with zeros for the rest.

use image::RgbImage;

use super::{CaptureError, Format};

const BLANK: &str = "part of the picture is blank, as when a copy did not finish";
/// Levels of green by which a pixel of the field differs from the border.
const LIT: u8 = 8;
/// A straight edge this long, as a share of the field's width, is not the circle's own.
const STRAIGHT: f32 = 0.45;
/// How much longer one end's edge may be than the other's, as a share of the field's width.
const UNEVEN_EDGES: f32 = 0.1;
/// How many more rows may be blank at one end than at the other, as a share of the height.
const UNEVEN_MARGINS: f32 = 0.04;

/// Refuses a picture whose field runs straight into blank rows, unless it does so evenly at both
/// ends, as a clipped field that was padded to a square does.
pub(super) fn check(picture: &RgbImage, format: Format) -> Result<(), CaptureError> {
    let rows: Vec<_> = picture.chunks(3 * picture.width() as usize).collect();
    // Zeros are green in YBR, and leave red alone in a file that is stored plane by plane.
    let greens = |y: usize| rows[y].iter().skip(1).step_by(3);
    let written: Vec<_> = (0..rows.len())
        .filter(|&y| greens(y).any(|&green| green != rows[y][1]))
        .collect();
    let (Some(&first), Some(&last)) = (written.first(), written.last()) else {
        return Ok(());
    };
    let lit = |y: usize| {
        let y = y.clamp(first, last);
        let is_lit = |green: &&u8| green.abs_diff(rows[y][1]) > LIT;
        greens(y).filter(is_lit).count() as f32
    };
    let widths = written.iter().step_by(16).map(|&y| lit(y));
    let widest = widths.fold(1.0, f32::max);
    // The row beside a blank one may be partly written, or be padding's soft edge.
    let inset = 2 + rows.len() / 200;
    let edge_above = |y: usize| lit(y.saturating_sub(inset)) / widest;
    let edge_below = |y: usize| lit(y + inset) / widest;

    let is_hole = |&[before, after]: &[usize; 2]| {
        after > before + 1 && edge_above(before).min(edge_below(after)) > STRAIGHT
    };
    let (top, bottom) = (edge_below(first), edge_above(last));
    let more_blank_on_top = (first as f32 - (rows.len() - 1 - last) as f32) / rows.len() as f32;
    let is_cut = top.max(bottom) > STRAIGHT
        && (top - bottom) * more_blank_on_top.signum() > UNEVEN_EDGES
        && more_blank_on_top.abs() > UNEVEN_MARGINS;
    if written.array_windows().any(is_hole) || is_cut {
        return Err(CaptureError::damaged(format, BLANK));
    }
    Ok(())
}

/// Refuses compressed data that has a long run of zeros. Its decoder would make a picture of them.
pub(super) fn check_compressed(data: &[u8], format: Format) -> Result<(), CaptureError> {
    // A wide black border codes as several hundred zeros, though not at the end.
    match data.ends_with(&[0; 512]) || memchr::memmem::find(data, &[0; 4096]).is_some() {
        true => Err(CaptureError::damaged(format, BLANK)),
        false => Ok(()),
    }
}

/// For lossless data that ends in zeros. They may code a plain border, or else smear the last rows
/// that were written down to the end.
pub(super) fn check_ends_in_border(picture: &RgbImage, format: Format) -> Result<(), CaptureError> {
    let last = picture.rows().next_back().into_iter().flatten();
    let is_plain = last
        .clone()
        .zip(last.skip(1))
        .all(|(left, right)| left == right);
    is_plain.ok_or_else(|| CaptureError::damaged(format, BLANK))?;
    check(picture, format)
}

#[test]
fn detail_in_the_last_row_alone_is_not_a_fault_of_the_file() {
    let picture = RgbImage::from_fn(32, 32, |x, y| image::Rgb([(x * (y / 31)) as u8; 3]));
    assert!(check(&picture, Format::Bmp).is_ok());
}
