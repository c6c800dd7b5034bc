//! `fovea-office review`: the folder that a doctor grades in a browser.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::office::Office;
use crate::pictures;
use crate::programme::Programme;
use crate::visits::Answer;

macro_rules! files {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("page/", $name)))),+] };
}

/// The page itself comes last, so that a packet that was cut short does not open.
const PAGE: [(&str, &str); 8] = files![
    "review.css",
    "rules.js",
    "storage.js",
    "saving.js",
    "viewer.js",
    "controls.js",
    "grading.js",
    "index.html"
];

#[derive(clap::Args)]
pub struct Args {
    /// The folder to make
    #[arg(long, value_name = "PACKET")]
    out: PathBuf,
}

pub fn run(office: &Office, args: Args) -> Result<()> {
    let programme = Programme::of(office)?;
    let visits = &programme.visits;
    let mut due =
        Vec::from_iter((0..visits.len()).filter(|&at| programme.awaits_doctor(&visits[at])));
    if due.is_empty() {
        println!("No visit is waiting for the doctor.");
        return Ok(());
    }
    // The rest are mixed by their random names, so that a case's place does not give its answer away.
    due.sort_by_key(|&at| (visits[at].answer != Answer::Urgent, &visits[at].case));
    let records = due.iter().map(|&at| {
        let case = visits[at].case.as_deref().unwrap_or_default();
        Ok((case, programme.record(&visits[at])?))
    });
    let records = records.collect::<Result<Vec<_>>>()?;
    office.new_folder(&args.out)?;
    let written = pictures::write(&office.folder, &records, &args.out)?;

    let (mut cases, db) = (Vec::new(), office.db.unchecked_transaction()?);
    for ((at, (case, record)), pictures) in due.into_iter().zip(&records).zip(written) {
        let Some(pictures) = pictures else { continue };
        office.keep_case(case, record)?;
        let details = programme.details(at);
        let photographs =
            (pictures.iter()).map(|picture| json!({ "file": picture.file, "eye": picture.eye }));
        cases.push(json!({
            "case": case,
            "age": details.age,
            "sex": details.sex,
            "diabetes": details.diabetes,
            "photographs": Vec::from_iter(photographs),
            "fovea": { "result": visits[at].answer, "reason": record.reason() },
        }));
    }
    db.commit()?;
    let count = cases.len();
    ensure!(count > 0, "none of the waiting visits has its photographs");
    let name = format!("{}-{:.4}", office.today, uuid::Uuid::new_v4().to_string());
    let packet = json!({ "office": office.note("id")?, "packet": name, "made": office.today, "cases": cases });
    std::fs::write(
        args.out.join("packet.js"),
        format!("const PACKET = {packet};\n"),
    )?;
    for (name, text) in PAGE {
        std::fs::write(args.out.join(name), text)?;
    }
    println!("Visits for the doctor: {count}");
    println!(
        "Give them the whole folder, and ask them to open {}",
        args.out.join("index.html").display()
    );
    Ok(())
}
