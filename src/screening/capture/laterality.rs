//! The eye that a file's name gives.

use super::placeholder::is_cameras_word;
use crate::Eye;

/// An eye in a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Laterality {
    pub eye: Eye,
    /// Only a lone letter says so, and that may be a person's initial.
    pub is_letter: bool,
}

/// The eye on which a name's words agree. Lone letters count only where nothing else names one.
pub(super) fn in_name(name: &str) -> Option<Laterality> {
    let words = Vec::from_iter(
        name.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty()),
    );
    // "Le Van An" and "re-take" open with a word that is not an eye.
    let opens_a_phrase = matches!(words[..], [first, second, ..]
        if ["le", "re", "oe", "og", "oi"].contains(&first.to_ascii_lowercase().as_str())
            && second.chars().all(char::is_alphabetic));
    let named = words
        .iter()
        .skip(opens_a_phrase.into())
        .filter_map(|word| in_word(word).filter(|_| word.len() > 1 || !is_initial(word, name)));
    let (letters, others): (Vec<_>, Vec<_>) = named.partition(|named| named.is_letter);
    let named = if others.is_empty() { letters } else { others };
    (named.first().copied()).filter(|first| named.iter().all(|other| other.eye == first.eye))
}

/// `OS` alone, with a photograph's number as in `L1` or `OD02`, or after an ID as in `RET001OS`.
fn in_word(word: &str) -> Option<Laterality> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (letters, number) = word.split_at(word.trim_end_matches(is_digit).len());
    // A longer number makes it an ID, as `R12` and `OD4471` are.
    let side = match number.len() {
        0 => word.rsplit(is_digit).next()?,
        digits if digits <= letters.len().min(2) => letters,
        _ => return None,
    };
    Some(Laterality {
        eye: Eye::from_word(side)?,
        is_letter: side.len() == 1 && number.is_empty(),
    })
}

/// Whether a letter stands beside a person's name, as in `Asha R` or `R. Kumar`.
fn is_initial(letter: &str, name: &str) -> bool {
    name.split(['_', '-']).any(|part| {
        let mut words = part.split([' ', '.', ',', '^']);
        let is_name = |word: &str| {
            word.len() > 1 && word.chars().all(char::is_alphabetic) && !is_cameras_word(word)
        };
        words.clone().any(|word| word == letter) && words.any(is_name)
    })
}

#[test]
fn a_name_gives_an_eye_or_only_a_letter_or_nothing() {
    let read = |names: &'static str| {
        let read = |name| {
            (
                name,
                in_name(name).map(|named| (named.eye, named.is_letter)),
            )
        };
        names.split(';').map(read)
    };
    for (names, expected) in [
        (
            "1_OI_f_1;1_oe;7 OG;1_L1;1_l2;RET001OS;OS02;12left;Asha R_OS;Asha_R_left",
            Some((Eye::Left, false)),
        ),
        (
            "1_OD_f_1;1_r1;RET001OD;OD1;L_Kumar_RE",
            Some((Eye::Right, false)),
        ),
        (
            "1001_L;1001L;Asha_L_1001;eye L;7 l",
            Some((Eye::Left, true)),
        ),
        (
            "Test R_1001;R. Kumar;Kumar, L;R12;OD4471;PHOTOS;1_L1_R1;L_R;Oe Ken;os_1_od",
            None,
        ),
    ] {
        read(names).for_each(|(name, found)| assert_eq!(found, expected, "{name}"));
    }
}
