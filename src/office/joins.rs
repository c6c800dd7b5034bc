//! `fovea-office joins`: the sheet on which the manager settles doubtful joins.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::office::Office;
use crate::programme::Programme;
use crate::sheet::{self, Column, Input, KEY};

const HELP: &str = "Write yes or no in the yellow column, save, and import this file. Until then these visits count as two people's.";
const COLUMNS: [Column; 7] = [
    ("Same person?", 15, Input::Text(&["yes", "no"])),
    ("Doubt", 30, Input::Given),
    ("Earlier code", 14, Input::Given),
    ("Earlier visit", 50, Input::Given),
    ("Later code", 14, Input::Given),
    ("Later visit", 50, Input::Given),
    (KEY, 22, Input::Given),
];

#[derive(clap::Args)]
pub struct Args {
    /// The sheet to write, as .xlsx or .csv [default: joins-DATE.xlsx]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(office: &Office, args: Args) -> Result<()> {
    let programme = Programme::of(office)?;
    let describe = |at: usize| {
        let visit = &programme.visits[at];
        let parts = [
            visit.patient.clone(),
            programme
                .roster
                .find(&visit.label())
                .map(|person| person.name.clone()),
            visit.details.sex.map(fovea_common::word),
            visit.details.age.map(|age| format!("aged {age}")),
            Some(format!("seen {} at {}", visit.date, visit.station)),
        ];
        let parts = parts.into_iter().flatten().filter(|part| !part.is_empty());
        [
            visit.label().code().to_string(),
            Vec::from_iter(parts).join(", "),
        ]
    };
    let rows = programme.people.doubts.iter().map(|doubt| {
        let [earlier, later] = [doubt.earlier, doubt.later].map(|at| programme.visits[at].id);
        let key = format!("{earlier}/{later}");
        let visits = [describe(doubt.earlier), describe(doubt.later)].concat();
        [vec![String::new(), doubt.why.into()], visits, vec![key]].concat()
    });
    let rows = Vec::from_iter(rows);
    if rows.is_empty() {
        println!("No join is in doubt.");
        return Ok(());
    }
    let path = sheet::write(office, (args.out, "joins"), HELP, &COLUMNS, &rows)?;
    println!("Doubtful joins in {}: {}", path.display(), rows.len());
    Ok(())
}

/// Takes the decisions, if this is such a sheet, and says what it did.
pub fn take(office: &Office, texts: &[String]) -> Result<Option<String>> {
    let Some(mut rows) = sheet::read(texts, &[COLUMNS[0].0, COLUMNS[4].0])? else {
        return Ok(None);
    };
    rows.retain(|row| !row.cells[0].is_empty());
    let programme = Programme::of(office)?;
    let places = programme.places();
    let decisions = sheet::each(&rows, |row| {
        let visit = |id: &str| Some(&programme.visits[*places.get(&id.parse().ok()?)?]);
        let pair = row.cells[2].split_once('/');
        let (earlier, later) = (pair.and_then(|(earlier, later)| visit(earlier).zip(visit(later))))
            .context("its key has been changed, or is another office's")?;
        ensure!(
            later
                .label()
                .code()
                .to_string()
                .eq_ignore_ascii_case(&row.cells[1]),
            "its code and key do not match: some columns were sorted without the rest"
        );
        let is_same = sheet::yes_or_no(&row.cells[0]).context("write yes or no")?;
        Ok((earlier.id.to_string(), later.id.to_string(), is_same))
    })?;
    let (db, count) = (office.db.unchecked_transaction()?, decisions.len());
    for decision in decisions {
        db.execute("REPLACE INTO joins VALUES (?1, ?2, ?3)", decision)?;
    }
    db.commit()?;
    Ok(Some(format!("joins settled: {count}")))
}
