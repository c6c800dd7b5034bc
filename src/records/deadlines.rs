//! How soon a patient should be seen.

use fovea_screening::triage::Urgency;
use jiff::ToSpan;
use jiff::civil::Date;

/// Days from screening to the hospital. The defaults are the International Council of
/// Ophthalmology's for proliferative and for severe retinopathy in low-resource settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deadlines {
    /// For an urgent referral.
    pub urgent_days: u16,
    /// For any other.
    pub routine_days: u16,
}

impl Default for Deadlines {
    fn default() -> Self {
        Self {
            urgent_days: 30,
            routine_days: 90,
        }
    }
}

impl Deadlines {
    /// The last day on which a patient who was screened on `date` attends in time.
    pub fn attend_by(self, date: Date, urgency: Urgency) -> Date {
        date.saturating_add(i64::from(self.days(urgency)).days())
    }

    /// How many days a referral allows.
    pub fn days(self, urgency: Urgency) -> u16 {
        match urgency {
            Urgency::Urgent => self.urgent_days,
            Urgency::Routine => self.routine_days,
        }
    }
}
