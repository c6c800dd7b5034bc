//! The eye that a file's name gives.

use super::placeholder::is_cameras_word;
use crate::Eye;

/// An eye in a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Laterality {
    pub eye: Eye,
    /// Its word may as well be an initial, a person's name or a ward, so the picture must agree.
    pub is_weak: bool,
}

/// The eye on which a name's words agree. Weak ones count only where no other names an eye.
pub(super) fn in_name(name: &str) -> Option<Laterality> {
    let mut named = Vec::new();
    let mut before = None;
    for part in name.split(['_', '-']) {
        let words = part
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let is_in_a_name = words.clone().any(is_personal);
        for word in words {
            named.extend(in_word(word, is_in_a_name, before.is_some_and(is_personal)));
            before = Some(word);
        }
    }
    // "re-take" opens with a word that is not an eye.
    if name
        .get(..3)
        .is_some_and(|start| start.eq_ignore_ascii_case("re-"))
        && name[3..].starts_with(char::is_alphabetic)
    {
        return None;
    }
    let is_sure = named.iter().any(|named| !named.is_weak);
    named.retain(|named| named.is_weak != is_sure);
    (named.first().copied()).filter(|first| named.iter().all(|other| other.eye == first.eye))
}

/// Whether a word may be part of a person's or a place's name.
fn is_personal(word: &str) -> bool {
    word.chars().count() > 1
        && word.chars().all(char::is_alphabetic)
        && !is_cameras_word(word)
        && Eye::from_word(word).is_none()
}

/// `OS` alone, with a photograph's number as in `L1` or `OD02`, or after an ID as in `RET001OS`.
fn in_word(word: &str, is_in_a_name: bool, follows_a_name: bool) -> Option<Laterality> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (letters, number) = word.split_at(word.trim_end_matches(is_digit).len());
    // A longer number makes it an ID, as `R12` and `OD4471` are.
    let side = match (number.len(), word.find(is_digit)) {
        (0, Some(id)) => word[id..].trim_start_matches(is_digit),
        (digits, _) if digits <= letters.len().min(2) => letters,
        _ => return None,
    };
    let eye = Eye::from_word(side)?;
    let is_latin = ["od", "os", "OD", "OS"].contains(&side);
    let is_capitals = !side.contains(char::is_lowercase);
    let is_weak = match side.len() {
        3.. => false,
        2 if is_latin => false,
        // As in `Asha R` or `Tan Oi Lin`.
        length if is_in_a_name && side == word && (length == 1 || !is_capitals) => return None,
        2 => is_in_a_name || !is_capitals && side.starts_with(char::is_uppercase),
        _ => number.is_empty() || follows_a_name,
    };
    Some(Laterality { eye, is_weak })
}

#[test]
fn a_name_gives_an_eye_surely_or_weakly_or_nothing() {
    let read = |names: &'static str| {
        let read = |name| (name, in_name(name).map(|named| (named.eye, named.is_weak)));
        names.split(';').map(read)
    };
    for (names, expected) in [
        (
            "1_OI_f_1;1_oe;7 OG;1_L1;1_l2;RET001OS;OS02;12left;Asha R_OS;Asha Rao OS;Asha_R_left",
            Some((Eye::Left, false)),
        ),
        (
            "1_OD_f_1;1_r1;RET001OD;OD1;L_Kumar_RE",
            Some((Eye::Right, false)),
        ),
        (
            "1001_L;1001L;Asha_L_1001;Le_1001;1_Le_Thi_Hoa;Ward L1_1001;Camp_L1_0042;Asha Rao LE;eye L;7 l",
            Some((Eye::Left, true)),
        ),
        (
            "Test R_1001;R. Kumar;Kumar, L;R12;OD4471;PHOTOS;1_L1_R1;L_R;Oe Ken;Tan Oi Lin_1001;Hans og Grete;Nguyen Le_1;1_Os Guinness;A1b2c3oe;os_1_od",
            None,
        ),
    ] {
        read(names).for_each(|(name, found)| assert_eq!(found, expected, "{name}"));
    }
}
