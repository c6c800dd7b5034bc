//! The sheet of who to call.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use fovea_common::word;

use super::cases::{Case, Cases, Kind, State, after};
use super::entries::{ENDINGS, Field, TREATMENTS};
use crate::office::Office;
use crate::programme::Programme;
use crate::sheet::{self, Column, Input, KEY};

const HELP: &str = "Fill in the yellow columns, save, and import this file. Attended takes a date, yes or no. To empty a cell, put - in it. Correct names and phones in the roster.";
pub const ID: &str = "ID";
pub const CODE: &str = "Code";
/// The heading of each [`Field`].
pub const FIELDS: [&str; 5] = ["Contacted", "Attended", "Diagnosis", "Treatment", "Why not"];
const COLUMNS: [Column; 18] = [
    ("Name", 22, Input::Given),
    ("Phone", 15, Input::Given),
    ("Village", 14, Input::Given),
    (ID, 13, Input::Given),
    ("Call about", 19, Input::Given),
    ("Status", 18, Input::Given),
    ("Due", 11, Input::Given),
    // Beside the entries and far from the key, so that sorting only some columns is noticed.
    (CODE, 14, Input::Given),
    (FIELDS[0], 12, Input::Date),
    (FIELDS[1], 12, Input::Date),
    (FIELDS[2], 20, Input::Text(&[])),
    (FIELDS[3], 20, Input::Text(&TREATMENTS)),
    (FIELDS[4], 16, Input::Text(&ENDINGS)),
    ("Screened", 11, Input::Given),
    ("Station", 12, Input::Given),
    ("Fovea said", 36, Input::Given),
    ("Doctor said", 44, Input::Given),
    (KEY, 22, Input::Given),
];

pub fn sheet(office: &Office, out: Option<PathBuf>, has_closed: bool) -> Result<()> {
    let programme = Programme::of(office)?;
    let cases = Cases::of(&programme)?;
    let mut listed = Vec::from_iter(cases.calls());
    listed.sort_by_key(|case| (case.kind, Reverse(case.urgency), case.due));
    let (calls, overdue) = (
        listed.len(),
        listed.iter().filter(|case| case.due < office.today).count(),
    );
    // Treatment often comes weeks after the first visit to the hospital.
    let awaits_treatment = |case: &Case| {
        let attended = case.entry.cell(Field::Attended).map(|cell| cell.entered);
        let lately = |date| after(date, office.settings.follow_up.lost_days) >= office.today;
        matches!(
            case.state,
            State::Attended {
                is_treated: false,
                ..
            }
        ) && case.urgency.is_some()
            && case.entry.treatment().is_none()
            && attended.is_some_and(lately)
    };
    let closed = cases
        .0
        .iter()
        .flatten()
        .filter(|case| case.state != State::Open);
    listed.extend(closed.filter(|case| has_closed || awaits_treatment(case)));
    let (people, doubts) = (&programme.people.of_visit, programme.people.doubts.iter());
    let doubted = HashSet::<_>::from_iter(
        doubts.flat_map(|doubt| [people[doubt.earlier], people[doubt.later]]),
    );
    let rows = Vec::from_iter(
        listed
            .iter()
            .map(|case| row(&programme, case, doubted.contains(&people[case.visit]))),
    );
    let path = sheet::write(office, (out, "follow-up"), HELP, &COLUMNS, &rows)?;
    println!(
        "People to call in {}: {calls}, of whom overdue: {overdue}",
        path.display()
    );
    Ok(())
}

fn row(programme: &Programme, case: &Case, is_doubted: bool) -> Vec<String> {
    let (visit, today) = (&programme.visits[case.visit], programme.office.today);
    let person = programme.contact(case.visit).cloned().unwrap_or_default();
    let about = match case.kind {
        Kind::Missed => format!("MISSED: {} referral", word(case.urgency)),
        Kind::Urgent => "URGENT referral".into(),
        Kind::Routine => "routine referral".into(),
        Kind::Recall => "screen again".into(),
        Kind::Yearly => "yearly check".into(),
    };
    let status = match (case.state, (today - case.due).get_days()) {
        (State::Open, 1) => "1 day overdue".into(),
        (State::Open, days @ 2..) => format!("{days} days overdue"),
        (State::Open, _) => "due".into(),
        (
            State::Attended {
                is_treated: true, ..
            },
            _,
        ) => "treated".into(),
        (State::Attended { .. }, _) => "attended".into(),
        (State::Gone | State::NotNeeded, _) => "closed".into(),
    };
    let mut said = word(visit.answer).replace('_', " ");
    if !visit.reasons.is_empty() {
        said += &format!(
            ": {}",
            Vec::from_iter(visit.reasons.iter().cloned()).join(", ")
        );
    }
    let name = match &visit.unclaimed {
        Some(photograph) => format!("PATIENT NOT KNOWN: {photograph}"),
        None if is_doubted => format!("{} (CHECK: this ID may be two people's)", person.name)
            .trim()
            .into(),
        None => person.name,
    };
    let revision = case.entry.0.last().map_or(0, |cell| cell.number);
    let mut cells = vec![
        name,
        person.phone,
        person.village,
        visit.patient.clone().unwrap_or_default(),
        about,
        status,
        case.due.to_string(),
        visit.label().code().to_string(),
    ];
    cells.extend(Field::ALL.map(|field| case.entry.get(field).to_owned()));
    cells.extend([
        format!(
            "{}{}",
            if visit.is_dated { "" } else { "about " },
            visit.date
        ),
        visit.station.clone(),
        said,
        programme
            .grade(visit)
            .map(|grade| grade.words())
            .unwrap_or_default(),
        format!(
            "{}/{}/{revision}/{}",
            visit.id,
            word(case.kind.topic()),
            word(case.urgency)
        ),
    ]);
    cells
}
