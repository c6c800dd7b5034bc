//! Which visits the doctor sees, and how many of the programme's each stands for.

use fovea_records::Digest;

use crate::visits::{Answer, Visit};

const CLEARED_FOR_EACH_SAMPLED: u64 = 10;

/// Visits that are equally likely to be graded. The urgent go first, so they are their own kind.
pub const STRATA: [Answer; 4] = [
    Answer::Urgent,
    Answer::Routine,
    Answer::Incomplete,
    Answer::NoReferral,
];

/// The draw rests on the visit's random UUID alone, so it cannot be repeated until it suits.
pub fn is_chosen(visit: &Visit) -> bool {
    let draw = || Digest::of(visit.id.as_bytes()).to_uuid().as_u64_pair().1;
    visit.case.is_some()
        && match visit.answer {
            Answer::NoReferral => draw().is_multiple_of(CLEARED_FOR_EACH_SAMPLED),
            Answer::Incomplete => visit.is_ungradable,
            Answer::Routine | Answer::Urgent => true,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenth_of_the_cleared_are_chosen() {
        let cleared = (0..20_000).map(|number| Visit {
            id: uuid::Uuid::from_u128(number),
            case: Some(String::new()),
            ..Visit::default()
        });
        assert!((1880..2120).contains(&cleared.filter(is_chosen).count()));
    }
}
