//! What a screen says, apart from how any panel shows it.

use fovea_records::{Code, Counts, Picture};
use fovea_screening::Eye;

use super::{Note, Phrase, Sign};

/// One eye's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EyeMark {
    /// Which eye.
    pub eye: Eye,
    /// Its result.
    pub sign: Sign,
    /// Whether it is the eye in the screen's photograph.
    pub is_pictured: bool,
}

/// One screen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Screen {
    /// The large icon and the colour.
    pub sign: Sign,
    /// Two or three large words.
    pub headline: Phrase,
    /// Why, or what to do.
    pub detail: Option<Phrase>,
    /// A number or time, in place of the detail.
    pub figure: Option<String>,
    /// The patient's number and ID.
    pub patient: Option<String>,
    /// The visit's code, for a patient with no ID, or one who gets a card.
    pub code: Option<Code>,
    /// Which of how many menu items or waiting photographs this is.
    pub position: Option<(usize, usize)>,
    /// The right eye and the left.
    pub eyes: Option<[EyeMark; 2]>,
    /// The day's counts, in place of the icon and detail.
    pub counts: Option<Counts>,
    /// The photograph, for colour panels.
    pub photograph: Option<Picture>,
    /// The [places](fovea_screening::camera::Profile::speck_places) of specks, drawn on a lens.
    pub specks: Vec<[i8; 2]>,
    /// A warning or news, along the bottom.
    pub banner: Option<Phrase>,
    /// More about the patient, in the place of the banner, or else of the detail, if that is free.
    pub note: Option<Note>,
}

impl Screen {
    /// A screen with only an icon and a headline.
    pub fn new(sign: Sign, headline: Phrase) -> Self {
        Self {
            sign,
            headline,
            detail: None,
            figure: None,
            patient: None,
            code: None,
            position: None,
            eyes: None,
            counts: None,
            photograph: None,
            specks: Vec::new(),
            banner: None,
            note: None,
        }
    }

    /// Adds the detail.
    pub fn with(self, detail: Phrase) -> Self {
        Self {
            detail: Some(detail),
            ..self
        }
    }
}
