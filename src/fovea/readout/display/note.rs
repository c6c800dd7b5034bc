//! Lines of the display that have a date or a number among their words.

use fovea_records::{Due, Part, SlipWord};
use fovea_screening::triage::Urgency;
use jiff::civil::{Date, date};

use super::Phrase;

/// More about the patient who is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    /// When they are due at the hospital, for the worker to write on a card.
    Attend(Due),
    /// A referral from an earlier day that is still open.
    Seen(Option<Date>, Urgency),
}

/// A piece of a note.
pub(super) enum Piece {
    Phrase(Phrase),
    Part(Part),
    Colon,
}

impl Note {
    pub(super) fn pieces(self) -> Vec<Piece> {
        let word = |word| Piece::Part(Part::Word(word));
        let dated = |first, date| {
            [first]
                .into_iter()
                .chain(Part::day_of(date).map(Piece::Part))
        };
        // Not the words of today's results, which an old one must not pass for.
        let was = |urgency| match urgency {
            Urgency::Urgent => [Piece::Colon, Piece::Phrase(Phrase::WasUrgent)],
            Urgency::Routine => [Piece::Colon, Piece::Phrase(Phrase::WasReferred)],
        };
        match self {
            Self::Attend(Due::By(date)) => dated(word(SlipWord::AttendBy), date).collect(),
            Self::Attend(Due::Within(days)) => vec![
                word(SlipWord::AttendWithin),
                Piece::Part(Part::Figure(days.to_string())),
                word(SlipWord::Days),
            ],
            Self::Seen(Some(date), urgency) => {
                (dated(Piece::Phrase(Phrase::Seen), date).chain(was(urgency))).collect()
            }
            Self::Seen(None, urgency) => ([Piece::Phrase(Phrase::SeenEarlier)]
                .into_iter()
                .chain(was(urgency)))
            .collect(),
        }
    }

    /// The longest of each form, which a language must have room for.
    pub(super) fn longest() -> impl Iterator<Item = Self> {
        let dates = (1..=12).map(|month| date(2000, month, 28));
        let seen = (dates.clone().map(Some).chain([None])).flat_map(|date| {
            [Urgency::Urgent, Urgency::Routine].map(|urgency| Self::Seen(date, urgency))
        });
        (dates
            .map(Due::By)
            .chain([Due::Within(365)])
            .map(Self::Attend))
        .chain(seen)
    }
}
