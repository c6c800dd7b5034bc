//! `fovea-office demo`: a month that never happened.

mod picture;
mod station;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::Date;

use crate::follow_up::{Cases, Field, Topic, after};
use crate::grades::{EyeGrade, Grade, Verdict};
use crate::import;
use crate::office::{Office, new_folder};
use crate::programme::Programme;
use crate::settings::{COMMENTED, SETTINGS};
use picture::Health;
use station::Patient;

/// Drawing more would take long, and show nothing new.
const MOST_WITH_PHOTOGRAPHS: usize = 2000;
const VILLAGES: [&str; 5] = [
    "Demo North",
    "Demo South",
    "Demo East",
    "Demo West",
    "Demo Hills",
];

#[derive(clap::Args)]
pub struct Args {
    /// A new folder, which the other commands then take as --data
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// How many visits to make. Over 2000, they have no photographs
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    visits: u32,
}

pub fn run(Args { folder, visits }: Args, today: Date) -> Result<()> {
    new_folder(&folder)?;
    let settings = COMMENTED.replace(
        "#programme = \"Eye screening\"",
        "programme = \"SYNTHETIC DEMO, not real patients\"",
    );
    std::fs::write(folder.join(SETTINGS), settings)?;
    let (month, random) = (
        today.first_of_month().checked_sub(1.month())?,
        &mut Rng::with_seed(1),
    );
    let visits = visits as usize;
    // A few come twice.
    let patients =
        Vec::from_iter((1..=visits - visits / 30).map(|number| Patient::draw(number, random)));
    let mut roster = String::from("ID,Name,Phone,Village\n");
    for Patient { id, .. } in &patients {
        roster += &format!(
            "{id},Synthetic {id},000 0000,{}\n",
            VILLAGES[random.usize(..VILLAGES.len())]
        );
    }
    let sources = folder.join("demo-stations");
    let seen = Vec::from_iter(patients.iter().cycle().take(visits));
    for (number, share) in (1..).zip(seen.chunks(visits.div_ceil(2))) {
        let camp = station::Camp {
            name: format!("demo-{number}"),
            month,
            // So that the report has something to point out.
            failing: if number == 1 { 0.04 } else { 0.18 },
            has_photographs: visits <= MOST_WITH_PHOTOGRAPHS,
        };
        camp.work(&sources.join(&camp.name), share, random)?;
    }
    std::fs::write(sources.join("roster.csv"), roster)?;

    let office = Office::create(&folder, today)?;
    import::run(
        &office,
        import::Args {
            sources: vec![sources],
        },
    )?;
    grade(&Programme::of(&office)?, &patients, random)?;
    call(&Programme::of(&office)?, random)?;
    let (data, month) = (folder.display(), month.strftime("%Y-%m"));
    println!(
        "
Every patient, photograph and grade in {data} is synthetic. Try:
    fovea-office report --data {data} --month {month}
    fovea-office follow-up --data {data}
    fovea-office review --data {data} --out packet"
    );
    Ok(())
}

/// A doctor who is always right has reached the last week of the month.
fn grade(programme: &Programme, patients: &[Patient], random: &mut Rng) -> Result<()> {
    let health =
        HashMap::<_, _>::from_iter(patients.iter().map(|patient| (&patient.id, patient.health)));
    let (office, db) = (
        programme.office,
        programme.office.db.unchecked_transaction()?,
    );
    for visit in programme
        .visits
        .iter()
        .filter(|visit| programme.awaits_doctor(visit))
    {
        let (Some(case), Some(id)) = (&visit.case, &visit.patient) else {
            continue;
        };
        let mut eye = EyeGrade {
            gradable: true,
            retinopathy: Some(0),
            ..EyeGrade::default()
        };
        let mut outcome = Verdict::Routine;
        match health[id] {
            _ if visit.date.day() > 24 && random.bool() => continue,
            _ if visit.is_ungradable => (eye, outcome) = (EyeGrade::default(), Verdict::Ungradable),
            Health::Well => outcome = Verdict::NoReferral,
            Health::Severe => (eye.retinopathy, outcome) = (Some(3), Verdict::Urgent),
            Health::Retinopathy => eye.retinopathy = Some(2),
            Health::Glaucoma => eye.glaucoma = true,
            Health::Cataract => eye.cataract = true,
        }
        office.keep_case(case, &programme.record(visit)?)?;
        office.keep_grade(&Grade {
            case: case.clone(),
            grader: "synthetic".into(),
            time: jiff::Timestamp::now(),
            eyes: ["right", "left"]
                .map(|side| (side.into(), eye.clone()))
                .into(),
            outcome,
            first_outcome: outcome,
            note: String::new(),
        })?;
    }
    Ok(db.commit()?)
}

fn call(programme: &Programme, random: &mut Rng) -> Result<()> {
    let (office, db) = (
        programme.office,
        programme.office.db.unchecked_transaction()?,
    );
    for case in Cases::of(programme)?.referrals() {
        let visit = &programme.visits[case.visit];
        let enter = |field, value: &str| {
            office.enter(visit.id, Topic::Referral, case.urgency, field, value)
        };
        let attended = after(visit.date, random.u16(3..45));
        match random.u8(..20) {
            0 => enter(Field::WhyNot, "moved away")?,
            1..4 => enter(Field::WhyNot, "no transport")?,
            4..16 if attended <= office.today => {
                enter(Field::Attended, &attended.to_string())?;
                enter(
                    Field::Treatment,
                    ["laser", "drops", "none", ""][random.usize(..4)],
                )?;
            }
            _ => continue,
        }
        enter(Field::Contacted, "yes")?;
    }
    Ok(db.commit()?)
}
