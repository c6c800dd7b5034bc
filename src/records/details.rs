//! What may be known of a patient beside their photographs.

use std::collections::BTreeSet;

use fovea_common::word;
use fovea_screening::Eye;
use serde::{Deserialize, Serialize};

use super::Acuity;

/// A patient's sex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sex {
    /// Female.
    Female,
    /// Male.
    Male,
    /// Any other.
    Other,
}

/// A patient's details. None is required.
///
/// ```
/// use fovea_records::{Detail, Details};
///
/// let mut details = Details::default();
/// details.set(Detail::Sex, "F")?;
/// assert_eq!(details.get(Detail::Sex).as_deref(), Some("female"));
/// assert!(details.set(Detail::Age, "1961").is_err());
/// # Ok::<(), fovea_records::BadDetail>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// In years.
    pub age: Option<u8>,
    /// Their sex.
    pub sex: Option<Sex>,
    /// Whether they have diabetes.
    pub diabetes: Option<bool>,
    /// How well the right eye sees.
    pub acuity_right: Option<Acuity>,
    /// How well the left eye sees.
    pub acuity_left: Option<Acuity>,
    /// Whether they agree to the use of their photographs beyond their own care.
    pub consent: Option<bool>,
}

/// One field of [`Details`]. Its [word](fovea_common::word) names it in the records and exports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each is the field of the same name")]
pub enum Detail {
    Age,
    Sex,
    Diabetes,
    AcuityRight,
    AcuityLeft,
    Consent,
}

impl Detail {
    /// In the order of the fields.
    pub const ALL: [Self; 6] = [
        Self::Age,
        Self::Sex,
        Self::Diabetes,
        Self::AcuityRight,
        Self::AcuityLeft,
        Self::Consent,
    ];
    /// The greatest age that is believed.
    pub const MAX_AGE: u8 = 120;

    /// An eye's acuity.
    pub fn acuity(eye: Eye) -> Self {
        match eye {
            Eye::Right => Self::AcuityRight,
            Eye::Left => Self::AcuityLeft,
        }
    }

    /// The detail that has this word.
    pub fn named(name: &str) -> Option<Self> {
        (Self::ALL.into_iter()).find(|detail| word(detail).eq_ignore_ascii_case(name))
    }
}

/// Text that is not a value of this detail. It does not quote the text, so it may be logged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", match .0 {
    Detail::Age => format!("not a number of years up to {}", Detail::MAX_AGE),
    Detail::Sex => "not female, male or other".into(),
    Detail::Diabetes | Detail::Consent => "not yes or no".into(),
    Detail::AcuityRight | Detail::AcuityLeft => super::BadAcuity.to_string(),
})]
pub struct BadDetail(pub Detail);

impl Details {
    /// Whether nothing is known.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// How well an eye sees.
    pub fn acuity(&self, eye: Eye) -> Option<Acuity> {
        match eye {
            Eye::Right => self.acuity_right,
            Eye::Left => self.acuity_left,
        }
    }

    /// A detail as text, which [`Self::set`] reads back.
    pub fn get(&self, detail: Detail) -> Option<String> {
        let answer = |is_so| if is_so { "yes" } else { "no" }.to_owned();
        match detail {
            Detail::Age => self.age.map(|age| age.to_string()),
            Detail::Sex => self.sex.map(word),
            Detail::Diabetes => self.diabetes.map(answer),
            Detail::AcuityRight => self.acuity_right.map(String::from),
            Detail::AcuityLeft => self.acuity_left.map(String::from),
            Detail::Consent => self.consent.map(answer),
        }
    }

    /// Reads a detail as people write it. Nothing, `-`, `?` or `unknown` clears it.
    pub fn set(&mut self, detail: Detail, text: &str) -> Result<(), BadDetail> {
        let text = text.trim().to_lowercase();
        let mut read = Self::default();
        if !["", "-", "?", "na", "n/a", "unknown", "not known"].contains(&&*text) {
            match detail {
                Detail::Age => read.age = age(&text),
                Detail::Sex => read.sex = sex(&text),
                Detail::Diabetes => read.diabetes = diabetes(&text),
                Detail::AcuityRight => read.acuity_right = text.parse().ok(),
                Detail::AcuityLeft => read.acuity_left = text.parse().ok(),
                Detail::Consent => read.consent = consent(&text),
            }
            if read.is_empty() {
                return Err(BadDetail(detail));
            }
        }
        self.copy(detail, &read);
        Ok(())
    }

    /// Takes one detail from others, even if they lack it.
    pub fn copy(&mut self, detail: Detail, from: &Self) {
        match detail {
            Detail::Age => self.age = from.age,
            Detail::Sex => self.sex = from.sex,
            Detail::Diabetes => self.diabetes = from.diabetes,
            Detail::AcuityRight => self.acuity_right = from.acuity_right,
            Detail::AcuityLeft => self.acuity_left = from.acuity_left,
            Detail::Consent => self.consent = from.consent,
        }
    }

    /// These details, with whatever they lack taken from `other`.
    pub fn or(&self, other: &Self) -> Self {
        Self {
            age: self.age.or(other.age),
            sex: self.sex.or(other.sex),
            diabetes: self.diabetes.or(other.diabetes),
            acuity_right: self.acuity_right.or(other.acuity_right),
            acuity_left: self.acuity_left.or(other.acuity_left),
            consent: self.consent.or(other.consent),
        }
    }
}

/// A visit's details as the station stores them. The fields are those of [`Visit`](super::Visit).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description {
    /// The details.
    pub details: Details,
    /// The eyes whose acuity is poor enough to refer.
    pub poor_acuity: BTreeSet<Eye>,
    /// The details that the roster gave.
    pub from_roster: BTreeSet<Detail>,
}

fn age(text: &str) -> Option<u8> {
    let unit = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let years = text.strip_suffix(unit)?.parse().ok()?;
    let is_years = ["", ".0", "y", "yr", "yrs", "year", "years"].contains(&unit.trim());
    (is_years && years <= Detail::MAX_AGE).then_some(years)
}

fn sex(text: &str) -> Option<Sex> {
    match text {
        "f" | "female" | "woman" => Some(Sex::Female),
        "m" | "male" | "man" => Some(Sex::Male),
        "o" | "x" | "other" => Some(Sex::Other),
        _ => None,
    }
}

fn answer(text: &str) -> Option<bool> {
    match text {
        "y" | "yes" | "true" | "1" => Some(true),
        "n" | "no" | "false" | "0" => Some(false),
        _ => None,
    }
}

fn diabetes(text: &str) -> Option<bool> {
    let is_a_type = ["type 1", "type 2", "t1dm", "t2dm"].contains(&text);
    answer(text).or(is_a_type.then_some(true))
}

fn consent(text: &str) -> Option<bool> {
    match text {
        "given" | "agreed" => Some(true),
        "refused" | "declined" => Some(false),
        _ => answer(text),
    }
}
