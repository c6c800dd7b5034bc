//! `fovea-office dataset`: the doctor's grades as a label table for `fovea-lab`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use fovea_common::spreadsheet::as_text;
use fovea_common::word;
use fovea_records::Digest;

use crate::grades::EyeGrade;
use crate::office::Office;
use crate::pictures;
use crate::programme::Programme;
use crate::sampling::{STRATA, is_chosen};
use crate::visits::Answer;

const HEADINGS: &str = "file source patient visit eye quality dr_grade referable_dr glaucoma \
    cataract amd other normal age sex sampled_as weight";

#[derive(clap::Args)]
pub struct Args {
    /// The folder to make
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(office: &Office, args: Args) -> Result<()> {
    let programme = Programme::of(office)?;
    let (visits, people) = (&programme.visits, &programme.people);
    let mut graded = Vec::new();
    for person in &people.visits {
        // Their latest word covers all of their visits.
        let consent = (person.iter().rev()).find_map(|&at| programme.details(at).consent);
        let own = person
            .iter()
            .filter(|&&at| is_chosen(&visits[at]) && consent != Some(false));
        graded.extend(own.filter_map(|&at| Some((at, programme.grade(&visits[at])?))));
    }
    ensure!(
        !graded.is_empty(),
        "no visit has been graded yet: see `fovea-office review`"
    );
    let records =
        (graded.iter()).map(|(at, grade)| Ok((&*grade.case, programme.record(&visits[*at])?)));
    let records = records.collect::<Result<Vec<_>>>()?;
    office.new_folder(&args.out)?;
    let written = graded
        .into_iter()
        .zip(pictures::write(&office.folder, &records, &args.out)?);
    let written = written.filter_map(|((at, grade), pictures)| Some((at, grade, pictures?)));
    let written = Vec::from_iter(written);

    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(HEADINGS.split(' '))?;
    for stratum in STRATA {
        let all = visits
            .iter()
            .filter(|visit| visit.answer == stratum && visit.case.is_some());
        let sample = || {
            written
                .iter()
                .filter(|case| visits[case.0].answer == stratum)
        };
        let (all, drawn) = (all.count(), sample().count());
        if drawn == 0 && all > 0 {
            let kind = word(stratum).replace('_', " ");
            log::warn!(
                "no visit with the result \"{kind}\" is graded, so nothing stands for {all} of them"
            );
        }
        for (at, grade, pictures) in sample() {
            let first = &visits[people.visits[people.of_visit[*at]][0]];
            let person = format!("p{:.12}", Digest::of(first.id.as_bytes()).to_string());
            let details = programme.details(*at);
            for picture in pictures {
                let eye = grade.eyes.get(&picture.eye).cloned().unwrap_or_default();
                let is_alone = pictures
                    .iter()
                    .filter(|other| other.eye == picture.eye)
                    .count()
                    == 1;
                let quality = match eye.gradable {
                    false => "reject",
                    // An eye's grade does not say which of its photographs could be read.
                    true if is_alone => "usable",
                    true => "",
                };
                let mut cells = vec![
                    picture.file.clone(),
                    as_text(&visits[*at].station),
                    person.clone(),
                    format!("v{}", grade.case),
                    picture.eye.replace("unknown", ""),
                    quality.into(),
                    cell(eye.retinopathy),
                ];
                cells.extend(flags(&eye).map(|flag| cell(flag.map(u8::from))));
                cells.extend([
                    cell(details.age),
                    word(details.sex),
                    sampled_as(stratum).into(),
                ]);
                cells.push(format!("{:.4}", all as f64 / drawn as f64));
                table.write_record(cells)?;
            }
        }
    }
    std::fs::write(args.out.join("labels.csv"), table.into_inner()?)?;
    println!("Graded visits in {}: {}", args.out.display(), written.len());
    Ok(())
}

/// In an eye that is not gradable, what the doctor did not see is unknown.
fn flags(eye: &EyeGrade) -> [Option<bool>; 6] {
    let others = [eye.glaucoma, eye.cataract, eye.amd, eye.other];
    let is_referable = eye.retinopathy >= Some(2) || eye.maculopathy;
    let is_normal = eye.retinopathy == Some(0) && !eye.maculopathy && !others.contains(&true);
    let [glaucoma, cataract, amd, other] = others;
    [is_referable, glaucoma, cataract, amd, other, is_normal]
        .map(|is_so| (is_so || eye.gradable).then_some(is_so))
}

fn cell(number: Option<u8>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

fn sampled_as(answer: Answer) -> &'static str {
    match answer {
        Answer::Urgent | Answer::Routine => "referred",
        Answer::Incomplete => "incomplete",
        Answer::NoReferral => "cleared",
    }
}
