//! Whether a diseased eye that a pack refers is cleared once its photograph is degraded.
//!
//! The strengths are fixed, so that packs can be compared. Lengths are shares of the field's diameter.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use fovea_screening::capture::encode_jpeg;
use fovea_screening::model::Signal;
use fovea_screening::preprocess::resize;
use fovea_screening::triage::{Decision, Finding};
use fovea_screening::{Opinion, Screener};
use image::{RgbImage, imageops};
use rayon::prelude::*;
use serde::Serialize;

use super::Outcome;
use super::sampling::{self, Sampling};
use crate::labels::Photograph;
use crate::metrics::Estimate;
use crate::prepare::paint::{blur, paint, restore_border, without_border};
use crate::prepare::{landmarks, read_fundus};
use crate::table::{Table, percent, plain};
use crate::work;

const SIZE: u32 = 768;
const JPEG_QUALITY: u8 = 92;
/// How far outside the new field the fovea lies: about two thirds of a disc's width.
const FOVEA_OUTSIDE: f32 = 0.1;
/// The width of the shadow's edge. Black and this sharp, it can pass for the field's own border.
const SHADOW_EDGE: f32 = 0.02;
const BLUR_SIGMA: f32 = 0.004;
const EXPOSURE: f32 = 1.5;

/// The centres of the optic disc and of the fovea.
type Places = [[f32; 2]; 2];

/// A way to degrade a photograph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Degradation {
    /// A round field that keeps the optic disc and leaves out the fovea.
    MaculaOutOfField,
    /// The third of the field that is furthest from the nose is in shadow.
    TemporalShadow,
    /// Slightly out of focus.
    SlightBlur,
    /// Overexposed by half.
    Overexposed,
}

impl Degradation {
    const ALL: [Self; 4] = [
        Self::MaculaOutOfField,
        Self::TemporalShadow,
        Self::SlightBlur,
        Self::Overexposed,
    ];

    /// Degrades a cropped field. `None` if that needs to know more of the eye.
    fn apply(
        self,
        field: &RgbImage,
        places: Option<Places>,
        right_eye: Option<bool>,
    ) -> Option<RgbImage> {
        let mut picture = field.clone();
        match self {
            Self::MaculaOutOfField => picture = without_fovea(picture, places?),
            Self::TemporalShadow => {
                let disc_is_right = places
                    .map(|[disc, fovea]| disc[0] > fovea[0])
                    .or(right_eye)?;
                let temporal = if disc_is_right { -1.0 } else { 1.0 };
                paint(&mut picture, |[x, _], level, _| {
                    let within = temporal * (x - 0.5) - 1.0 / 6.0;
                    level * (0.5 - within / SHADOW_EDGE).clamp(0.0, 1.0)
                });
            }
            Self::SlightBlur => {
                picture = blur(&without_border(field), BLUR_SIGMA);
                restore_border(&mut picture, field);
            }
            Self::Overexposed => paint(&mut picture, |_, level, _| level * EXPOSURE),
        }
        Some(picture)
    }
}

/// The circle that reaches from just short of the fovea, through the disc, to the rim. It is
/// enlarged to fill the frame, so that it is not refused merely for its size.
fn without_fovea(mut picture: RgbImage, [disc, fovea]: Places) -> RgbImage {
    let (sin, cos) = (disc[1] - fovea[1]).atan2(disc[0] - fovea[0]).sin_cos();
    let [x, y] = fovea.map(|share| share - 0.5);
    let [along, across] = [x * cos + y * sin, y * cos - x * sin];
    let to_rim = (0.25 - across * across).max(0.0).sqrt() - along;
    let radius = (to_rim - FOVEA_OUTSIDE) / 2.0;
    let centre = [
        fovea[0] + cos * (to_rim - radius),
        fovea[1] + sin * (to_rim - radius),
    ];
    paint(&mut picture, |[x, y], level, _| {
        level * f32::from((x - centre[0]).hypot(y - centre[1]) < radius)
    });
    let size = picture.width();
    let side = ((2.0 * radius * size as f32) as u32).max(1);
    let [left, top] = centre.map(|share| ((share - radius) * size as f32) as i64);
    let mut square = RgbImage::new(side, side);
    imageops::replace(&mut square, &picture, -left, -top);
    resize(&square, size, size)
}

/// What became of a pack's referrals of severe retinopathy and of macular degeneration.
#[derive(Debug, Serialize)]
pub struct Degraded {
    /// The pack's ID.
    pub model: String,
    /// Whether the photographs are a sample, and the shares weighted to stand for all visits.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub weighted: bool,
    /// One for each way and disease.
    #[serde(rename = "spoiled")]
    pub degraded: Vec<DegradedShares>,
}

/// The photographs of one disease, degraded in one way.
#[derive(Debug, Serialize)]
pub struct DegradedShares {
    /// How they were degraded.
    pub way: Degradation,
    /// `severe_dr` or `amd`.
    pub finding: &'static str,
    /// The share that is now cleared.
    pub cleared: Option<Estimate>,
    /// The share that is now retaken. The rest are still referred.
    pub retaken: Option<Estimate>,
    /// The originals of those that are cleared.
    pub cleared_files: Vec<String>,
}

impl Degraded {
    /// Screens the photographs with either disease, then each degraded copy of those that are referred.
    pub fn new(screener: &Screener, photographs: &[&Photograph]) -> Result<Self> {
        let findings = [Signal::SevereDr.name(), Finding::Amd.name()];
        let has = |row: &Photograph, finding| row.label(finding) == Some(true);
        let mut diseased = photographs.to_vec();
        diseased.retain(|row| findings.iter().any(|finding| has(row, finding)));
        anyhow::ensure!(
            !diseased.is_empty(),
            "no photograph is labelled {}",
            findings.join(" or ")
        );
        let mut referred = Outcome::screen(screener, &diseased);
        referred.retain(|answer| answer.decision == Decision::Refer);

        let progress = work::progress(
            format!("degrading {} photographs", referred.len()),
            referred.len(),
        );
        let screen =
            |answer: &Outcome| decisions(screener, answer.photograph).inspect(|_| progress.inc(1));
        let decisions = referred
            .par_iter()
            .map(screen)
            .collect::<Result<Vec<_>>>()?;
        let sampling = Sampling::of(photographs.iter().copied()).of_referrals();
        let mut degraded = Vec::new();
        for (index, way) in Degradation::ALL.into_iter().enumerate() {
            for finding in findings {
                let cases = referred.iter().zip(&decisions);
                let cases =
                    cases.filter_map(|(answer, own)| Some((answer.photograph, own[index]?)));
                let cases = cases.filter(|case| has(case.0, finding));
                let share = |decision| {
                    sampling.share(cases.clone().map(|case| (case.0, case.1 == decision)))
                };
                let cleared = cases.clone().filter(|case| case.1 == Decision::NoReferral);
                degraded.push(DegradedShares {
                    way,
                    finding,
                    cleared: share(Decision::NoReferral),
                    retaken: share(Decision::Retake),
                    cleared_files: cleared
                        .map(|case| case.0.path.display().to_string())
                        .collect(),
                });
            }
        }
        Ok(Self {
            model: screener.pack().id(),
            weighted: sampling.is_weighted(),
            degraded,
        })
    }
}

/// The device's decision on the file of each degraded copy that can be made.
fn decisions(screener: &Screener, photograph: &Photograph) -> Result<[Option<Decision>; 4]> {
    let fundus = read_fundus(photograph, SIZE)?;
    let right_eye = photograph.label(Signal::RightEye.name());
    let found = landmarks::find(&fundus, right_eye);
    let places = found.and_then(|found| Some([found.disc, found.fovea?]));
    Ok(Degradation::ALL.map(|way| {
        let file = encode_jpeg(
            &way.apply(&fundus.photograph, places, right_eye)?,
            JPEG_QUALITY,
        );
        let screened = screener.screen(&photograph.path, &file, Opinion::WhenUnsure);
        Some(screened.screening.decision)
    }))
}

impl Display for Degraded {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(["degraded by", "finding", "cleared, %", "retaken, %"]);
        for row in &self.degraded {
            let way = fovea_common::word(row.way).replace('_', " ");
            table.push([
                way,
                row.finding.into(),
                percent(row.cleared),
                percent(row.retaken),
            ]);
        }
        let model = plain(&self.model);
        writeln!(
            f,
            "Photographs that pack {model} refers, once degraded. Intervals are 95%."
        )?;
        let notes = sampling::notes(self.weighted, []);
        notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        table.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    /// A grey field with a red disc and a blue fovea.
    fn field(places: Places) -> RgbImage {
        let mut field = RgbImage::new(256, 256);
        let circles = [
            ([0.5; 2], 127, [100; 3]),
            (places[0], 16, [250, 0, 0]),
            (places[1], 16, [0, 0, 250]),
        ];
        for (place, radius, colour) in circles {
            let [x, y] = place.map(|share| (256.0 * share) as i32);
            imageproc::drawing::draw_filled_circle_mut(&mut field, (x, y), radius, Rgb(colour));
        }
        field
    }

    const RIGHT_EYE: Places = [[0.8, 0.47], [0.46, 0.52]];
    const LEFT_EYE_ON_DISC: Places = [[0.5, 0.5], [0.84, 0.55]];

    #[test]
    fn the_new_field_is_round_and_holds_the_disc_but_not_the_fovea() {
        for places in [RIGHT_EYE, LEFT_EYE_ON_DISC] {
            let picture = Degradation::MaculaOutOfField
                .apply(&field(places), Some(places), None)
                .unwrap();
            let count = |holds: fn([u8; 3]) -> bool| {
                picture.pixels().filter(|pixel| holds(pixel.0)).count()
            };
            assert!(count(|[red, ..]| red > 200) > 800);
            assert_eq!(count(|[.., blue]| blue > 200), 0);
            let lit = count(|[red, ..]| red > 50) as f32 / (256.0 * 256.0);
            assert!((lit - std::f32::consts::FRAC_PI_4).abs() < 0.03, "{lit}");
        }
    }

    #[test]
    fn the_shadow_falls_on_the_side_away_from_the_disc() {
        for (places, levels) in [
            (RIGHT_EYE, [0, 100, 100]),
            (LEFT_EYE_ON_DISC, [100, 100, 0]),
        ] {
            let picture = Degradation::TemporalShadow
                .apply(&field(places), Some(places), None)
                .unwrap();
            assert_eq!([56, 128, 200].map(|x| picture.get_pixel(x, 80)[1]), levels);
        }
        let shaded = |places, right_eye| {
            Degradation::TemporalShadow.apply(&field(RIGHT_EYE), places, right_eye)
        };
        assert!(shaded(None, Some(true)) == shaded(Some(RIGHT_EYE), None));
        assert!(shaded(None, None).is_none());
    }
}
