//! Telling a patient's ID from what cameras write in its place.

use crate::Eye;

/// What is typed or filled in when nobody knows the ID. Taken as one, it would join every patient.
const NO_ID: &str = "anon anonymized anonymous default demo dummy emergency guest na new \
    newpatient noid noname none null patient patientid sample temp temporary test tmp unknown unnamed";
/// What cameras begin their files' names with, often ahead of a counter.
const CAMERAS: &str = "cam camera cap capture cfp color colour dsc dscf dscn eye file fundus im \
    image img pic pict picture photo pxl retina scan shot snap snapshot";

fn is_one_of(list: &str, word: &str) -> bool {
    list.split_whitespace()
        .any(|known| known.eq_ignore_ascii_case(word))
}

pub(super) fn is_cameras_word(word: &str) -> bool {
    is_one_of(CAMERAS, word)
}

/// Whether a tag or a pattern's match stands for no ID at all.
#[doc(hidden)]
pub fn is_placeholder(text: &str) -> bool {
    let letters: String = text
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .collect();
    letters.chars().all(|letter| "0xX".contains(letter)) && letters.len() != 1
        || letters == "0"
        || is_one_of(NO_ID, &letters)
}

/// Whether the start of a file's name holds nothing but a camera's own words, eyes, a date and a time.
pub(super) fn is_boilerplate(text: &str) -> bool {
    let words: Vec<_> = text
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .collect();
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    let is_cameras = |word: &&str| is_cameras_word(word);
    // A lone R or L may open an ID, as in R-12.
    let is_eye =
        |word: &&str| Eye::from_word(word).is_some() && (word.len() > 2 || digits.is_empty());
    let says_nothing = |word: &&str| {
        is_cameras(word) || is_eye(word) || digits.is_empty() && is_one_of(NO_ID, word)
    };
    let is_counted = words.iter().any(is_cameras);
    words.iter().all(says_nothing) && (digits.is_empty() || is_counted || is_date_and_time(&digits))
}

/// A date of this century, with the year first or last, and perhaps a time after it.
fn is_date_and_time(digits: &str) -> bool {
    let number = |at: usize| digits.get(at..at + 2)?.parse::<u8>().ok();
    let is_date = |century, month, day| {
        number(century) == Some(20)
            && matches!((number(month), number(day)), (Some(1..=12), Some(1..=31)))
    };
    [8, 12, 14].contains(&digits.len())
        && (is_date(0, 4, 6) || is_date(4, 2, 0) || is_date(4, 0, 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_is_no_id() {
        for text in [
            "",
            "0",
            "0000",
            "N/A",
            "Anonymous",
            "NO_ID",
            "-",
            "TEMP",
            "XXXX",
        ] {
            assert!(is_placeholder(text), "{text}");
        }
        assert!(
            !["7", "X", "CAMP-0042", "TEMP-12", "रोगी"]
                .into_iter()
                .any(is_placeholder)
        );
    }

    #[test]
    fn a_cameras_own_words_are_no_id() {
        for text in [
            "IMG",
            "Right",
            "Right_IMG",
            "20270105",
            "2027-01-05_IMG",
            "05012027_093000",
            "DSC0042",
            "OD",
        ] {
            assert!(is_boilerplate(text), "{text}");
        }
        for text in [
            "A1",
            "R-12",
            "RE12",
            "1043",
            "20270105_17",
            "Patient_12",
            "10501099",
            "Asha",
        ] {
            assert!(!is_boilerplate(text), "{text}");
        }
    }
}
