//! What a patient's slip says, whether a receipt printer or a page prints it.

use fovea_screening::triage::Urgency;
use jiff::civil::Date;
use serde::Serialize;

use super::{Code, Deadlines, Outcome, Visit};
use SlipLine::{Label, Large, Plain};

/// Where referred patients go, and how soon.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Referral<'a> {
    /// How soon.
    pub deadlines: Deadlines,
    /// The hospital's name. A slip leaves it out if it is empty.
    pub hospital: &'a str,
    /// When its eye clinic is open. A slip leaves it out if it is empty.
    pub clinic_days: &'a str,
}

/// When a referred patient should be at the hospital.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Due {
    /// On or before this date.
    By(Date),
    /// Within this many days, since the clock was not set.
    Within(u16),
}

macro_rules! slip_words {
    ($($word:ident: $english:literal,)+) => {
        /// A phrase of a slip. Its [word](fovea_common::word) is its key in a language file.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        #[serde(rename_all = "snake_case")]
        pub enum SlipWord {
            $(#[doc = $english] $word,)+
        }

        impl SlipWord {
            /// How many there are.
            pub const COUNT: usize = [$($english),+].len();
            /// Every one, in order.
            pub const ALL: [Self; Self::COUNT] = [$(Self::$word),+];
            /// Each in English, in the same order.
            pub const ENGLISH: [&'static str; Self::COUNT] = [$($english),+];
        }
    };
}

slip_words! {
    SlipTitle: "Eye screening",
    SlipCode: "Your code",
    SeeDoctorSoon: "See an eye doctor as soon as possible.",
    SeeDoctor: "See an eye doctor.",
    ScreenAgain: "Be screened again in a year. See a doctor at once if your sight changes.",
    GoTo: "Go to",
    ClinicDays: "Clinic days",
    AttendBy: "Attend by",
    AttendWithin: "Attend within",
    Days: "days",
    BringSlip: "Take this slip with you.",
    ReplacesSlip: "This replaces your earlier slip.",
    NotDiagnosis: "This is a screening, not a diagnosis.",
    Jan: "Jan", Feb: "Feb", Mar: "Mar", Apr: "Apr", May: "May", Jun: "Jun",
    Jul: "Jul", Aug: "Aug", Sep: "Sep", Oct: "Oct", Nov: "Nov", Dec: "Dec",
}

/// A piece of a line. Pieces are parted by spaces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// A phrase in the patient's language.
    Word(SlipWord),
    /// The display's words for a referral of this urgency, or for none.
    Result(Option<Urgency>),
    /// The [hospital](Referral::hospital).
    Hospital,
    /// Its [clinic days](Referral::clinic_days).
    ClinicDays,
    /// The patient's number and ID, which may be any text.
    Patient(String),
    /// A number or a code.
    Figure(String),
}

impl Part {
    /// A day and its month, by name, since 5/1 is another day in another country.
    pub fn day_of(date: Date) -> [Self; 2] {
        let month = SlipWord::ALL[SlipWord::Jan as usize + date.month() as usize - 1];
        [Self::Figure(date.day().to_string()), Self::Word(month)]
    }

    fn date(date: Date) -> Vec<Self> {
        let year = Self::Figure(date.year().to_string());
        Self::day_of(date).into_iter().chain([year]).collect()
    }
}

/// A line of a slip.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SlipLine {
    /// Small print, such as what the next line is.
    Label(SlipWord),
    /// Ordinary words.
    Plain(Vec<Part>),
    /// What must be read at a glance.
    Large(Vec<Part>),
}

/// What a patient takes away.
///
/// ```
/// use fovea_records::{Deadlines, Due, Slip, Visit};
/// use fovea_screening::triage::Urgency;
///
/// let mut visit = Visit::default();
/// assert_eq!(Slip::of(&visit, Deadlines::default()), None);
/// visit.refer_anyway = Some(Urgency::Urgent);
/// let slip = Slip::of(&visit, Deadlines::default()).unwrap();
/// assert_eq!(slip.referral, Some((Urgency::Urgent, Due::Within(30))));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slip {
    /// The visit's number.
    pub visit: u32,
    /// That number, with the patient's ID.
    pub patient: String,
    /// The visit's code.
    pub code: Code,
    /// The day of the screening, if the clock was set.
    pub date: Option<Date>,
    /// How soon, if the patient is referred.
    pub referral: Option<(Urgency, Due)>,
    /// Whether the patient may hold an earlier slip that says something else.
    pub is_replacement: bool,
}

impl Slip {
    /// The slip for a visit's result as it stands, unless the visit is incomplete.
    pub fn of(visit: &Visit, deadlines: Deadlines) -> Option<Self> {
        let outcome = visit.outcome();
        let due = |urgency| match visit.date {
            Some(date) => Due::By(deadlines.attend_by(date, urgency)),
            None => Due::Within(deadlines.days(urgency)),
        };
        (outcome != Outcome::Incomplete).then(|| Self {
            visit: visit.number,
            patient: visit.label(),
            code: visit.code(),
            date: visit.date,
            referral: outcome.referral().0.map(|urgency| (urgency, due(urgency))),
            is_replacement: false,
        })
    }

    /// All that it says, from the top.
    pub fn lines(&self, referral: &Referral) -> Vec<SlipLine> {
        let mut lines = vec![saying(SlipWord::SlipTitle)];
        lines.extend(self.date.map(|date| Plain(Part::date(date))));
        lines.push(Plain(vec![Part::Patient(self.patient.clone())]));
        lines.extend([
            Label(SlipWord::SlipCode),
            Large(vec![Part::Figure(self.code.to_string())]),
        ]);
        lines.extend(self.is_replacement.then(|| saying(SlipWord::ReplacesSlip)));
        lines.push(Large(vec![Part::Result(
            self.referral.map(|(urgency, _)| urgency),
        )]));
        lines.extend(self.advice(referral));
        lines.push(Label(SlipWord::NotDiagnosis));
        lines
    }

    /// The lines that say what to do.
    pub(crate) fn advice(&self, referral: &Referral) -> Vec<SlipLine> {
        let Some((urgency, due)) = self.referral else {
            return vec![saying(SlipWord::ScreenAgain)];
        };
        let mut lines = vec![saying(match urgency {
            Urgency::Urgent => SlipWord::SeeDoctorSoon,
            Urgency::Routine => SlipWord::SeeDoctor,
        })];
        if !referral.hospital.is_empty() {
            lines.extend([Label(SlipWord::GoTo), Plain(vec![Part::Hospital])]);
        }
        if !referral.clinic_days.is_empty() {
            lines.extend([Label(SlipWord::ClinicDays), Plain(vec![Part::ClinicDays])]);
        }
        lines.extend(match due {
            Due::By(date) => [Label(SlipWord::AttendBy), Large(Part::date(date))],
            Due::Within(days) => [
                Label(SlipWord::AttendWithin),
                Large(vec![
                    Part::Figure(days.to_string()),
                    Part::Word(SlipWord::Days),
                ]),
            ],
        });
        lines.push(saying(SlipWord::BringSlip));
        lines
    }
}

fn saying(word: SlipWord) -> SlipLine {
    Plain(vec![Part::Word(word)])
}
