//! Taking a roster, the doctor's grades or an edited sheet, whichever a file is.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use fovea_records::Source;
use fovea_records::export::Roster;

use crate::office::Office;
use crate::programme::Programme;
use crate::{follow_up, grades, joins, sheet};

pub fn take(office: &Office, file: &Path) -> Result<()> {
    ensure!(
        !Source::is_marked_by(file.file_name().unwrap_or_default()),
        "give the folder that holds this file"
    );
    let texts = sheet::texts(file)?;
    let done = match &texts[..] {
        [text]
            if text.trim_start_matches('\u{feff}').starts_with('{')
                && text.contains(grades::KIND) =>
        {
            take_grades(office, text.trim_start_matches('\u{feff}'))?
        }
        // Both sheets have a roster's columns too, so a roster comes last.
        _ if let Some(done) = follow_up::take(office, &texts)? => done,
        _ if let Some(done) = joins::take(office, &texts)? => done,
        _ => take_roster(office, &texts, true)?,
    };
    println!("{}: {done}", file.display());
    Ok(())
}

pub fn take_from_stick(office: &Office, roster: &Path) -> Result<()> {
    let done = take_roster(office, &sheet::texts(roster)?, false)?;
    println!("{}: {done}", roster.display());
    if office.key()?.is_some() {
        log::warn!(
            "{} is not sealed: keep names off the stations' sticks",
            roster.display()
        );
    }
    Ok(())
}

fn take_roster(office: &Office, texts: &[String], overrules: bool) -> Result<String> {
    let (mut people, mut causes) = (HashMap::new(), Vec::new());
    for (sheet, text) in (1..).zip(texts) {
        let place = if texts.len() > 1 {
            format!("sheet {sheet}, ")
        } else {
            String::new()
        };
        match Roster::parse(text) {
            Err(cause) => causes.push(format!("{place}{cause}")),
            Ok(roster) => {
                (roster.faults().iter()).for_each(|fault| log::warn!("left out: {place}{fault}"));
                for (id, person) in roster.people() {
                    let other = people.insert(id.to_owned(), person.clone());
                    ensure!(
                        other.is_none_or(|other| other == *person),
                        "two sheets give one ID to different people"
                    );
                }
            }
        }
    }
    if causes.len() == texts.len() {
        bail!(
            "it is not grades, a sheet from this office, or a roster ({})",
            causes.join("; ")
        );
    }
    causes
        .iter()
        .for_each(|cause| log::warn!("left out: {cause}"));
    let visits = office.visits()?.into_iter().flat_map(|station| station.1);
    let ids = HashSet::<_>::from_iter(visits.filter_map(|visit| visit.patient));
    // A spreadsheet drops a number's leading zeros, and what is left may be someone else's ID.
    for id in ids
        .iter()
        .filter(|id| id.bytes().all(|mark| mark.is_ascii_digit()))
    {
        let short = id.trim_start_matches('0');
        if !people.contains_key(id) && people.remove(short).is_some() {
            log::warn!(
                "left out: {short}, which may be {id} without its zeros. Format the IDs as text"
            );
        }
    }
    let (new, changed) = office.take_roster(&Roster::from_iter(people), overrules)?;
    Ok(format!(
        "new people in the roster: {new}; changed: {changed}"
    ))
}

fn take_grades(office: &Office, text: &str) -> Result<String> {
    let (grades, programme) = (grades::parse(text)?, Programme::of(office)?);
    let visits = programme.visits.iter();
    let current =
        HashMap::<_, _>::from_iter(visits.filter_map(|visit| Some((visit.case.as_ref()?, visit))));
    let db = office.db.unchecked_transaction()?;
    let (mut new, mut missed, mut stale) = (0, 0, 0);
    for grade in &grades {
        let visit = current.get(&grade.case);
        match visit {
            // Its packet may have been made on an earlier laptop.
            Some(visit) => office.keep_case(&grade.case, &programme.record(visit)?)?,
            None => {
                let sent =
                    office.rows::<(u8,)>("SELECT 1 FROM cases WHERE id = ?1", [&grade.case])?;
                sent.first().context(
                    "these grades are of visits that this office does not have, so none was taken",
                )?;
            }
        }
        if office.keep_grade(grade)? {
            new += 1;
            stale += usize::from(visit.is_none());
            missed += usize::from(
                visit.is_some_and(|visit| grade.outcome.referral() > visit.answer.referral()),
            );
        }
    }
    db.commit()?;
    let mut done = format!("new grades: {new} of {}", grades.len());
    if missed > 0 {
        done += &format!(
            "\n  patients whom Fovea missed or called less urgent: {missed}. Those who have not been to hospital head the next follow-up sheet"
        );
    }
    if stale > 0 {
        done += &format!(
            "\n  grades whose photographs a station has since corrected: {stale}. Those go in the next packet"
        );
    }
    Ok(done)
}
