//! The pictures of one split that a method uses.

use std::sync::OnceLock;

use anyhow::{Result, ensure};
use fovea_lab_core::labels::{Photograph, Split};
use fovea_lab_core::prepare::read_fundus;
use fovea_lab_core::work;
use image::RgbImage;
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use super::Method;

/// The most photographs of a class in any split but `train`. It also keeps accuracy from being
/// mostly that of the commonest class.
pub const MOST_HELD_OUT: usize = 200;

/// One picture.
#[derive(Clone, Copy)]
pub struct Example<'a> {
    /// What it is made from.
    pub photograph: &'a Photograph,
    /// Its place among the method's classes.
    pub class: usize,
    /// The photograph's place in its class.
    number: usize,
    /// 0 for the photograph itself.
    pub copy: usize,
}

/// Examples, whose pictures are made when first needed.
pub struct Sample<'a> {
    method: &'a Method,
    /// In a fixed random order.
    pub examples: Vec<Example<'a>>,
    pictures: OnceLock<Vec<RgbImage>>,
}

impl<'a> Sample<'a> {
    /// The photographs of a split that show exactly one of the classes, capped at random. Those of
    /// `train` get their copies. Methods with the same classes get the same held-out photographs.
    pub fn of(method: &'a Method, photographs: &'a [Photograph], split: Split) -> Result<Self> {
        let names = method.class_names();
        let mut shuffled: Vec<_> = photographs
            .iter()
            .filter(|row| row.split == split)
            .collect();
        let mut rng = fastrand::Rng::with_seed(0);
        rng.shuffle(&mut shuffled);
        let mut examples = Vec::new();
        for (class, (name, &most)) in method.classes.iter().enumerate() {
            let members = shuffled
                .iter()
                .filter(|row| row.only_class(&names) == Some(class));
            let is_training = split == Split::Train;
            let members: Vec<_> = members
                .take(if is_training { most } else { MOST_HELD_OUT })
                .collect();
            ensure!(
                !is_training || members.len() > 1,
                "{} needs train photographs that show {name} and no other class, and there are {}",
                method.name,
                members.len()
            );
            let copies = if is_training {
                method.augmentation.count(members.len())
            } else {
                0
            };
            examples.extend((0..members.len() + copies).map(|index| Example {
                photograph: members[index % members.len()],
                class,
                number: index % members.len(),
                copy: index / members.len(),
            }));
        }
        rng.shuffle(&mut examples);
        Ok(Self::with(method, examples))
    }

    /// Some examples of a method.
    pub fn with(method: &'a Method, examples: Vec<Example<'a>>) -> Self {
        Self {
            method,
            examples,
            pictures: OnceLock::new(),
        }
    }

    /// Each example's class.
    pub fn classes(&self) -> Vec<usize> {
        self.examples.iter().map(|example| example.class).collect()
    }

    /// Each example's photograph.
    pub fn photographs(&self) -> Vec<&'a Photograph> {
        self.examples
            .iter()
            .map(|example| example.photograph)
            .collect()
    }

    /// Each example as the device preprocesses it, and then changed if it is a copy.
    pub fn pictures(&self) -> Result<&[RgbImage]> {
        if let Some(pictures) = self.pictures.get() {
            return Ok(pictures);
        }
        let Method {
            preprocess,
            augmentation,
            ..
        } = self.method;
        let count = self.examples.len();
        let progress = work::progress(format!("preparing {count} pictures"), count);
        let make = |example: &Example| {
            let picture = preprocess.apply(&read_fundus(example.photograph, preprocess.size())?);
            progress.inc(1);
            Ok(match example.copy {
                0 => picture,
                copy => augmentation.make(&picture, example.number, copy),
            })
        };
        let pictures = self.examples.par_iter().map(make).collect::<Result<_>>()?;
        Ok(self.pictures.get_or_init(|| pictures))
    }
}

/// Everything that decides the pictures and their classes, to name what is made from them.
impl Serialize for Sample<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let row = |example: &Example| {
            let Photograph {
                source,
                path,
                patient,
                ..
            } = example.photograph;
            let copy = (example.copy > 0).then_some((
                example.number,
                example.copy,
                &self.method.augmentation,
            ));
            serde_json::json!([source, patient, path.file_name(), example.class, copy])
        };
        let rows: Vec<_> = self.examples.iter().map(row).collect();
        (&self.method.preprocess, rows).serialize(to)
    }
}
