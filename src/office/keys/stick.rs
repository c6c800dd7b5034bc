//! `fovea-office stick`: what the office sends to its stations.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use fovea_records::seal::{ENROLMENT, Enrolment};
use fovea_records::{OpenReferral, REFERRALS, Referrals, is_lasting_id};

use super::recovery::{needed, warn_of_copy};
use crate::follow_up::{Cases, State};
use crate::office::Office;
use crate::programme::Programme;

const SERIAL: &str = "referrals serial";

#[derive(clap::Args)]
pub struct StickArgs {
    /// The stick's top folder
    stick: PathBuf,
}

pub fn write_stick(office: &Office, StickArgs { stick }: StickArgs) -> Result<()> {
    let key = needed(office)?;
    ensure!(
        stick.is_dir(),
        "{} is not a folder: is the stick in?",
        stick.display()
    );
    warn_of_copy(&stick);
    let mut referrals = referrals(&Programme::of(office)?)?;
    // The clock orders the lists of a laptop and its successor, and the count those of a wrong clock.
    let last = office.note(SERIAL)?.and_then(|last| last.parse().ok());
    referrals.serial = (jiff::Timestamp::now().as_millisecond()).max(last.unwrap_or(0) + 1);
    office.set_note(SERIAL, &referrals.serial.to_string())?;
    let stations = office.rows::<(String,)>("SELECT recipient FROM recipients", [])?;
    let stations = Vec::from_iter(stations.into_iter().map(|row| row.0));
    (Enrolment::to(&key).write(&stick.join(ENROLMENT)))
        .and_then(|()| referrals.write(&stick.join(REFERRALS), &key, &stations))
        .with_context(|| format!("cannot write to {}", stick.display()))?;
    println!("This stick enrols any station that saves to it.");
    println!(
        "Open referrals on it: {}. Stations that can read them, having been imported: {}.",
        referrals.open.len(),
        stations.len()
    );
    Ok(())
}

fn referrals(programme: &Programme) -> Result<Referrals> {
    // An ID that two people may share would show one's referral to the other.
    let mut owners = HashMap::new();
    for (visit, &person) in programme.visits.iter().zip(&programme.people.of_visit) {
        if let Some(id) = &visit.patient {
            let owner = owners.entry(id.to_lowercase()).or_insert(Some(person));
            owner.take_if(|owner| *owner != person);
        }
    }
    let (mut list, mut open) = (Referrals::default(), HashMap::new());
    for case in Cases::of(programme)?.referrals() {
        let visit = &programme.visits[case.visit];
        let is_shared =
            (visit.patient.as_ref()).is_some_and(|id| owners[&id.to_lowercase()].is_none());
        match case.urgency.filter(|_| case.state == State::Open) {
            Some(urgency) => {
                let referral = (urgency, visit.is_dated.then_some(visit.date));
                let gravest = open
                    .entry(programme.people.of_visit[case.visit])
                    .or_insert(referral);
                *gravest = referral.max(*gravest);
                list.closed.extend(is_shared.then_some(visit.id));
            }
            None => list.closed.push(visit.id),
        }
    }
    for (id, owner) in owners {
        if let Some(&(urgency, date)) = owner.and_then(|owner| open.get(&owner))
            && (is_lasting_id(&id) || programme.roster.by_id(&id).is_some())
        {
            list.open.push((id, OpenReferral { date, urgency }));
        }
    }
    Ok(list)
}
