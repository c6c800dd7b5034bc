//! Each reason to call a patient, and whether it still holds.

use std::collections::HashMap;

use anyhow::Result;
use fovea_screening::triage::Urgency;
use jiff::ToSpan;
use jiff::civil::Date;
use uuid::Uuid;

use super::entries::{DIED, Entry, Field, Topic};
use crate::grades::Verdict;
use crate::programme::Programme;
use crate::visits::Answer;

/// In the order in which patients are called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// The doctor's outcome is graver than what the patient was told.
    Missed,
    Urgent,
    Routine,
    Recall,
    Yearly,
}

impl Kind {
    pub fn topic(self) -> Topic {
        match self {
            Self::Missed | Self::Urgent | Self::Routine => Topic::Referral,
            Self::Recall => Topic::Recall,
            Self::Yearly => Topic::Yearly,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Open,
    /// It is not in time if that is not known.
    Attended {
        is_in_time: bool,
        is_treated: bool,
    },
    /// The patient has died, left or declined.
    Gone,
    NotNeeded,
}

pub struct Case {
    /// The visit's place in the programme.
    pub visit: usize,
    pub kind: Kind,
    pub urgency: Option<Urgency>,
    pub due: Date,
    pub state: State,
    pub entry: Entry,
}

/// The cases of each person, the most pressing first.
pub struct Cases(pub Vec<Vec<Case>>);

impl Cases {
    pub fn of(programme: &Programme) -> Result<Self> {
        let rules = Rules {
            programme,
            entries: programme.office.entries()?,
        };
        let people = programme.people.visits.iter();
        Ok(Self(people.map(|visits| rules.cases(visits)).collect()))
    }

    /// For each person who is to be called, what about. One call covers their other cases.
    pub fn calls(&self) -> impl Iterator<Item = &Case> {
        (self.0.iter()).filter_map(|cases| cases.iter().find(|case| case.state == State::Open))
    }

    pub fn referrals(&self) -> impl Iterator<Item = &Case> {
        (self.0.iter().flatten()).filter(|case| case.urgency.is_some())
    }
}

pub fn after(date: Date, days: u16) -> Date {
    date.saturating_add(i64::from(days).days())
}

struct Rules<'a> {
    programme: &'a Programme<'a>,
    entries: HashMap<(Uuid, Topic), Entry>,
}

impl Rules<'_> {
    fn cases(&self, visits: &[usize]) -> Vec<Case> {
        let mut cases = Vec::from_iter(visits.iter().filter_map(|&at| self.referral(at)));
        // One attendance answers every referral that came before it.
        let states = Vec::from_iter(cases.iter().map(|case| {
            let attendances = cases
                .iter()
                .filter_map(|other| self.attendance(case, other));
            attendances.reduce(best).unwrap_or(case.state)
        }));
        (cases.iter_mut().zip(states)).for_each(|(case, state)| case.state = state);
        let last = visits[visits.len() - 1];
        // Only the last visit can be recalled or come due, so a later one closes either.
        cases.extend(self.recall(last));
        let is_gone = |case: &Case| case.visit == last && case.state == State::Gone;
        let has_died = |case: &Case| is_gone(case) && case.entry.ending() == Some(DIED);
        if cases.iter().any(has_died) {
            let open = cases.iter_mut().filter(|case| case.state == State::Open);
            open.for_each(|case| case.state = State::Gone);
        } else if !cases.iter().any(is_gone) {
            cases.extend(self.yearly(last));
        }
        cases.sort_by_key(|case| (case.kind, std::cmp::Reverse(case.urgency), case.due));
        cases
    }

    fn referral(&self, at: usize) -> Option<Case> {
        let visit = &self.programme.visits[at];
        let told = visit.answer.referral();
        let doctor = (self.programme.grade(visit)).and_then(|grade| grade.outcome.referral());
        let urgency = told.max(doctor)?;
        let kind = match urgency {
            _ if doctor > told => Kind::Missed,
            Urgency::Urgent => Kind::Urgent,
            Urgency::Routine => Kind::Routine,
        };
        let due = (self.programme.office.settings.deadlines()).attend_by(visit.date, urgency);
        Some(self.case(at, kind, Some(urgency), due))
    }

    fn recall(&self, at: usize) -> Option<Case> {
        let (visit, office) = (&self.programme.visits[at], self.programme.office);
        let verdict = self.programme.grade(visit).map(|grade| grade.outcome);
        let is_unread = match visit.answer {
            // Today's patient may still be in the chair.
            Answer::Incomplete => {
                (visit.is_closed || visit.date < office.today)
                    && verdict.is_none_or(|verdict| verdict.referral().is_none())
            }
            Answer::NoReferral => verdict == Some(Verdict::Ungradable),
            Answer::Routine | Answer::Urgent => false,
        };
        let due = after(visit.date, office.settings.follow_up.recall_days);
        is_unread.then(|| self.case(at, Kind::Recall, None, due))
    }

    fn yearly(&self, at: usize) -> Option<Case> {
        let (visit, office) = (&self.programme.visits[at], self.programme.office);
        let due = after(visit.date, office.settings.follow_up.yearly_days);
        let is_due = due <= after(office.today, office.settings.follow_up.notice_days)
            && (visit.patient.is_some() || self.programme.contact(at).is_some());
        is_due.then(|| self.case(at, Kind::Yearly, None, due))
    }

    fn case(&self, visit: usize, kind: Kind, urgency: Option<Urgency>, due: Date) -> Case {
        let key = (self.programme.visits[visit].id, kind.topic());
        let entry = self
            .entries
            .get(&key)
            .map(|entry| entry.as_of(urgency))
            .unwrap_or_default();
        let state = match entry.ending() {
            Some(0..3) => State::Gone,
            Some(_) => State::NotNeeded,
            None => State::Open,
        };
        let mut case = Case {
            visit,
            kind,
            urgency,
            due,
            state,
            entry,
        };
        case.state = self.attendance(&case, &case).unwrap_or(state);
        case
    }

    /// What `case` becomes through the attendance that is entered for `other`.
    fn attendance(&self, case: &Case, other: &Case) -> Option<State> {
        let seen = |case: &Case| self.programme.visits[case.visit].date;
        let cell = other.entry.cell(Field::Attended)?;
        let (earliest, latest) = match cell.value.parse() {
            Ok(date) => (date, date),
            Err(_) if cell.value == "yes" => (seen(other), cell.entered),
            Err(_) => return None,
        };
        // A guessed date may be before an attendance that the visit really came after.
        let is_after = self.programme.visits[case.visit].is_dated && earliest >= seen(case);
        (is_after || case.visit == other.visit).then(|| State::Attended {
            is_in_time: latest <= case.due,
            is_treated: other.entry.treatment() == Some(true),
        })
    }
}

fn best(one: State, other: State) -> State {
    match (one, other) {
        (
            State::Attended {
                is_in_time,
                is_treated,
            },
            State::Attended {
                is_in_time: in_time,
                is_treated: treated,
            },
        ) => State::Attended {
            is_in_time: is_in_time || in_time,
            is_treated: is_treated || treated,
        },
        _ => one,
    }
}
