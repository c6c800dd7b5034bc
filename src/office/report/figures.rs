//! A month's figures.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use fovea_common::word;
use jiff::civil::Date;
use serde::Serialize;

use super::accuracy::{Accuracy, Stratum};
use super::groups::{Counted, Group, Grouping, Outlier, outliers};
use crate::follow_up::{Cases, Kind, State, after};
use crate::grades::Verdict;
use crate::programme::Programme;
use crate::sampling::is_chosen;
use crate::visits::{Answer, Visit};

/// As many as fit on the page.
const MOST_ROWS: usize = 8;
const AGES: [(u8, &str); 4] = [
    (40, "under 40"),
    (55, "40 to 54"),
    (70, "55 to 69"),
    (u8::MAX, "70 and over"),
];

#[derive(Serialize)]
pub struct Figures {
    pub programme: String,
    /// Its first day.
    pub month: Date,
    pub made: Date,
    pub people: usize,
    /// Those who had not been screened before this month.
    pub new: usize,
    pub repeat: usize,
    pub visits: usize,
    pub undated: usize,
    pub ungradable: usize,
    pub urgent: usize,
    pub routine: usize,
    pub cleared: usize,
    pub incomplete: usize,
    /// The visits and the referrals of each day.
    pub days: Vec<[usize; 2]>,
    /// Referrals by reason. One can have several.
    pub findings: BTreeMap<String, usize>,
    pub follow_up: FollowUp,
    pub over_reading: OverReading,
    pub accuracy: Accuracy,
    pub stations: Vec<Group>,
    pub villages: Vec<Group>,
    pub sexes: Vec<Group>,
    pub ages: Vec<Group>,
    pub outliers: Vec<Outlier>,
}

/// What has become of the month's referrals, the doctor's included.
#[derive(Default, Serialize)]
pub struct FollowUp {
    pub referrals: usize,
    pub in_time: usize,
    /// Also those whose date of attendance is not known.
    pub late: usize,
    pub waiting: usize,
    pub overdue: usize,
    pub lost: usize,
    pub not_needed: usize,
    pub treated: usize,
    pub missed: usize,
}

#[derive(Serialize)]
pub struct OverReading {
    pub graded: usize,
    /// Outcomes that the doctor changed after seeing Fovea's answer.
    pub changed: usize,
    pub waiting: usize,
    /// Those of all months.
    pub backlog: usize,
    pub urgent_backlog: usize,
    pub oldest: Option<Date>,
}

impl Figures {
    pub fn of(programme: &Programme, month: Date) -> Result<Self> {
        let all = &programme.visits;
        let start = all.partition_point(|visit| visit.date < month);
        let places = start..all.partition_point(|visit| visit.date <= month.last_of_month());
        // A photograph with no patient is a referral to follow up, but may be of anyone seen that day.
        let seen = Vec::from_iter(places.clone().filter(|&at| all[at].unclaimed.is_none()));
        let visits = &Vec::from_iter(seen.iter().map(|&at| &all[at]));
        let count = |is_so: &dyn Fn(&&Visit) -> bool| visits.iter().copied().filter(is_so).count();
        let people = HashSet::<_>::from_iter(seen.iter().map(|&at| programme.people.of_visit[at]));
        let new = people
            .iter()
            .filter(|person| programme.people.visits[**person][0] >= start)
            .count();

        let cases = Cases::of(programme)?;
        let referrals = cases
            .referrals()
            .filter(|case| places.contains(&case.visit));
        let referrals = HashMap::<_, _>::from_iter(referrals.map(|case| (case.visit, case)));
        let (mut follow_up, office) = (FollowUp::default(), programme.office);
        for case in referrals.values() {
            let is_lost = after(case.due, office.settings.follow_up.lost_days) < office.today;
            *match case.state {
                State::Attended {
                    is_in_time: true, ..
                } => &mut follow_up.in_time,
                State::Attended { .. } => &mut follow_up.late,
                State::NotNeeded => &mut follow_up.not_needed,
                State::Open if case.due >= office.today => &mut follow_up.waiting,
                State::Open if !is_lost => &mut follow_up.overdue,
                State::Open | State::Gone => &mut follow_up.lost,
            } += 1;
            follow_up.referrals += 1;
            follow_up.treated += usize::from(matches!(
                case.state,
                State::Attended {
                    is_treated: true,
                    ..
                }
            ));
            follow_up.missed += usize::from(case.kind == Kind::Missed);
        }

        let mut days = vec![[0; 2]; month.days_in_month() as usize];
        let mut findings = BTreeMap::new();
        let [mut stations, mut cameras, mut villages, mut sexes, mut ages] =
            <[Grouping; 5]>::default();
        for (at, visit) in seen.into_iter().zip(visits) {
            let counted = Counted {
                person: programme.people.of_visit[at],
                is_ungradable: visit.is_ungradable,
                is_referred: visit.answer.referral().is_some(),
                has_attended: (referrals.get(&at))
                    .is_some_and(|case| matches!(case.state, State::Attended { .. })),
            };
            let [seen, referred] = &mut days[visit.date.day() as usize - 1];
            (*seen, *referred) = (*seen + 1, *referred + usize::from(counted.is_referred));
            for reason in &visit.reasons {
                *findings.entry(reason.clone()).or_default() += 1;
            }
            let details = programme.details(at);
            let band = details
                .age
                .and_then(|age| AGES.iter().find(|band| age < band.0));
            stations.add(Some(&visit.station), counted);
            cameras.add(visit.camera.as_deref(), counted);
            villages.add(
                programme.contact(at).map(|person| &*person.village),
                counted,
            );
            sexes.add(Some(&word(details.sex)), counted);
            ages.add(band.map(|band| band.1), counted);
        }
        let answered = |answer| count(&|visit| visit.answer == answer);
        Ok(Self {
            programme: office.settings.programme.clone(),
            month,
            made: office.today,
            people: people.len(),
            new,
            repeat: people.len() - new,
            visits: visits.len(),
            undated: count(&|visit| !visit.is_dated),
            ungradable: count(&|visit| visit.is_ungradable),
            urgent: answered(Answer::Urgent),
            routine: answered(Answer::Routine),
            cleared: answered(Answer::NoReferral),
            incomplete: answered(Answer::Incomplete),
            days,
            findings,
            follow_up,
            over_reading: over_reading(programme, visits),
            accuracy: Accuracy::of(
                [Answer::Urgent, Answer::Routine, Answer::NoReferral]
                    .map(|answer| stratum(programme, visits, answer)),
            ),
            stations: stations.largest(MOST_ROWS),
            villages: villages.largest(MOST_ROWS),
            sexes: sexes.all(),
            ages: ages.all(),
            outliers: [
                outliers("station", &stations.all()),
                outliers("camera", &cameras.all()),
            ]
            .into_iter()
            .flatten()
            .collect(),
        })
    }
}

fn over_reading(programme: &Programme, visits: &[&Visit]) -> OverReading {
    let grades = visits.iter().filter_map(|visit| programme.grade(visit));
    let backlog = Vec::from_iter(
        programme
            .visits
            .iter()
            .filter(|visit| programme.awaits_doctor(visit)),
    );
    OverReading {
        graded: grades.clone().count(),
        changed: grades
            .filter(|grade| grade.outcome != grade.first_outcome)
            .count(),
        waiting: visits
            .iter()
            .filter(|visit| programme.awaits_doctor(visit))
            .count(),
        backlog: backlog.len(),
        urgent_backlog: backlog
            .iter()
            .filter(|visit| visit.answer == Answer::Urgent)
            .count(),
        oldest: backlog.first().map(|visit| visit.date),
    }
}

fn stratum(programme: &Programme, visits: &[&Visit], answer: Answer) -> Stratum {
    let mut stratum = Stratum::default();
    for visit in visits
        .iter()
        .filter(|visit| visit.answer == answer && visit.case.is_some())
    {
        stratum.visits += 1;
        match programme
            .grade(visit)
            .filter(|_| is_chosen(visit))
            .map(|grade| grade.outcome)
        {
            Some(Verdict::Ungradable) => stratum.ungradable += 1,
            Some(verdict) => {
                stratum.graded += 1;
                stratum.sick += usize::from(verdict.referral().is_some());
            }
            None => {}
        }
    }
    stratum
}
