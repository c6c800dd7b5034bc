//! Looks for one retina among a day's photographs.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{ALIKE, Signature, agreement};

/// A false match among the whole day must be far rarer than one between two photographs.
const SAME_IN_THE_DAY: f32 = 25.0;
const SAME_OF_LATE: f32 = 15.0;
/// The latest photographs, which are the likeliest to be of the same eye.
const OF_LATE: usize = 8;
/// Among this many of them it is looked for on its side and upside down too. Turned, an eye that
/// has just been photographed may pass for the patient's other.
const TURNED: usize = 2;
/// Earlier ones are sifted by this many landmarks, and this many of them compared in full.
const GLANCE: usize = 24;
const SHORTLIST: usize = 12;

/// The earlier photographs in which a retina was found, by their numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[doc(hidden)]
pub struct Matches {
    /// Those that show the same eye, whoever they are said to be of.
    pub same: Vec<u32>,
    /// Those that do if they are known to be of the same patient.
    pub alike: Vec<u32>,
}

impl Matches {
    /// Whether no earlier photograph is even like it, but for its `twin` in another format.
    pub fn is_new(&self, twin: Option<u32>) -> bool {
        (self.same.iter().chain(&self.alike)).all(|&photo| Some(photo) == twin)
    }
}

/// The signatures of the latest photographs, in the order in which they came.
#[derive(Default)]
#[doc(hidden)]
pub struct Gallery(VecDeque<(u32, Signature)>);

impl Gallery {
    /// How many it keeps, which bounds memory and time on a day that is never closed.
    pub const CAPACITY: usize = 2000;

    /// Adds a photograph's signature.
    pub fn add(&mut self, photo: u32, signature: Signature) {
        if self.0.len() == Self::CAPACITY {
            self.0.pop_front();
        }
        self.0.push_back((photo, signature));
    }

    /// The photographs that show this retina, mirrored or not.
    pub fn find(&self, signature: &Signature) -> Matches {
        let earlier = self.0.len().saturating_sub(OF_LATE);
        let mirrored = signature.mirrored();
        let glance = |known: &Signature| {
            let [plain, mirrored] =
                [signature, &mirrored].map(|own| agreement(own.first(GLANCE), known.first(GLANCE)));
            plain.max(mirrored)
        };
        let mut shortlist: Vec<_> = (self.0.range(..earlier))
            .map(|entry| (glance(&entry.1), entry))
            .collect();
        shortlist.sort_by(|one, other| other.0.total_cmp(&one.0));

        let mut matches = Matches::default();
        let shortlist = shortlist.into_iter().take(SHORTLIST);
        let turned: Vec<_> = signature.turns().chain(mirrored.turns()).collect();
        let latest = (earlier..self.0.len()).map(|index| {
            let is_turned = index + TURNED >= self.0.len();
            (
                &self.0[index],
                SAME_OF_LATE,
                if is_turned { &turned[..] } else { &[] },
            )
        });
        let candidates = shortlist.map(|(_, entry)| (entry, SAME_IN_THE_DAY, &[][..]));
        for ((photo, known), enough, turned) in candidates.chain(latest) {
            let mut views = [&mirrored].into_iter().chain(turned);
            let score = signature.agreement(known);
            // A person's two eyes are rough mirror images, so a faint likeness counts only one way.
            if score >= enough || views.any(|view| view.agreement(known) >= enough) {
                matches.same.push(*photo);
            } else if score >= ALIKE {
                matches.alike.push(*photo);
            }
        }
        matches
    }
}
