//! Finds one photograph under two names, even resized, compressed again or brightened.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use fovea_screening::capture::read_file;
use fovea_screening::preprocess::{Fundus, Preprocessing, Step, resize};
use rayon::prelude::*;

use super::Photograph;
use crate::work;

const CROP: u32 = 128;
const SIDE: u32 = 32;
/// Two fingerprints that correlate this well are of one photograph. Different eyes stay under 0.7.
const ALIKE: f32 = 0.85;

/// Leaves the vessels, which no two eyes share, and takes out the lighting, which all do.
static DETAIL: LazyLock<Preprocessing> = LazyLock::new(|| {
    let steps = vec![
        Step::CropField { size: CROP },
        Step::Flatten {
            sigma: 0.06,
            gain: 1000.0,
        },
    ];
    steps.try_into().expect("the steps are valid")
});

struct Fingerprint {
    content: blake3::Hash,
    /// The middle of the field's green detail, with a mean of 0 and a length of 1. A blank has none.
    detail: Option<Vec<f32>>,
}

impl Fingerprint {
    fn of(photograph: &Photograph) -> Result<Self> {
        let bytes = read_file(&photograph.path)?;
        let flat = DETAIL.apply(&Fundus::read(&bytes, CROP)?);
        let middle =
            image::imageops::crop_imm(&flat, CROP / 5, CROP / 5, CROP * 3 / 5, CROP * 3 / 5);
        let small = resize(&middle.to_image(), SIDE, SIDE);
        let levels = small.pixels().map(|pixel| f32::from(pixel[1]));
        let mean = levels.clone().sum::<f32>() / (SIDE * SIDE) as f32;
        let length = levels
            .clone()
            .map(|level| (level - mean).powi(2))
            .sum::<f32>()
            .sqrt();
        Ok(Self {
            content: blake3::hash(&bytes),
            detail: (length > SIDE as f32)
                .then(|| levels.map(|level| (level - mean) / length).collect()),
        })
    }

    fn matches(&self, other: &Self) -> bool {
        // Stops at the first sign of a difference, which for most pairs is within a few rows.
        let are_near = |(one, other): (&Vec<f32>, &Vec<f32>)| {
            let mut distance = 0.0;
            one.iter().zip(other).all(|(one, other)| {
                distance += (one - other) * (one - other);
                distance <= 2.0 * (1.0 - ALIKE)
            })
        };
        self.content == other.content
            || self
                .detail
                .as_ref()
                .zip(other.detail.as_ref())
                .is_some_and(are_near)
    }
}

/// What opening every photograph of a data set showed. Photographs are given by their place in it.
pub struct Survey {
    /// Those that gave no picture, and why.
    pub unreadable: Vec<(usize, String)>,
    /// Each set of copies of one photograph.
    pub duplicates: Vec<Vec<usize>>,
}

impl Survey {
    /// Opens every photograph.
    pub fn new(photographs: &[Photograph]) -> Self {
        let count = photographs.len();
        let progress = work::progress(
            format!("looking for duplicates among {count} photographs"),
            count,
        );
        let read = photographs
            .par_iter()
            .map(Fingerprint::of)
            .inspect(|_| progress.inc(1));
        let (mut readable, mut unreadable) = (Vec::new(), Vec::new());
        for (index, read) in read.collect::<Vec<_>>().into_iter().enumerate() {
            match read {
                Ok(fingerprint) => readable.push((index, fingerprint)),
                Err(error) => unreadable.push((index, error.to_string())),
            }
        }
        let original = |(index, fingerprint): &(usize, Fingerprint)| {
            let first = readable
                .iter()
                .find(|earlier| earlier.1.matches(fingerprint));
            (*index, first.map_or(*index, |first| first.0))
        };
        let originals: BTreeMap<_, _> = readable.par_iter().map(original).collect();
        let mut sets: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (&index, mut first) in &originals {
            while originals[first] != *first {
                first = &originals[first];
            }
            sets.entry(first).or_default().push(index);
        }
        Self {
            unreadable,
            duplicates: sets.into_values().filter(|set| set.len() > 1).collect(),
        }
    }

    /// The readable photographs, in which patients who share a photograph have become one, so
    /// that no split by patient can part them.
    pub fn mend(&self, mut photographs: Vec<Photograph>) -> Vec<Photograph> {
        for set in &self.duplicates {
            let patients: Vec<_> = set
                .iter()
                .map(|&index| photographs[index].patient.clone())
                .collect();
            for row in photographs
                .iter_mut()
                .filter(|row| patients.contains(&row.patient))
            {
                row.patient.clone_from(&patients[0]);
            }
        }
        for (index, cause) in self.unreadable.iter().rev() {
            log::warn!(
                "left out {}: {cause}",
                photographs.remove(*index).path.display()
            );
        }
        photographs
    }
}
