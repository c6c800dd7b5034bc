//! A page of slips for the referred, to print and cut up.

use std::cmp::Reverse;
use std::io::Write;

use fovea_common::html::head;
use maud::{DOCTYPE, Markup, html};

use super::{CombinedExport, Person, Result, Wording};
use crate::{Part, Slip, SlipLine};

pub(super) fn write(export: &CombinedExport, out: &mut dyn Write) -> Result {
    let (mut slips, mut unfinished) = (Vec::new(), 0);
    export.records.each_visit(export.days, |_, record| {
        let slip = Slip::of(&record.visit, export.wording.referral.deadlines);
        match slip.filter(|slip| slip.referral.is_some()) {
            // Once the day is closed, a referral on one eye is all that there will be.
            Some(slip) if record.is_closed || record.visit.is_final() => {
                slips.push((slip, export.roster.find(&record.visit)))
            }
            Some(_) => unfinished += 1,
            None => {}
        }
        Result::Ok(())
    })?;
    export.warn_of_unassigned()?;
    slips.sort_by_key(|(slip, _)| Reverse(slip.referral.map(|(urgency, _)| urgency)));
    let summary = html! {
        p #summary {
            "Slips for referred patients: " (slips.len()) "."
            @if unfinished > 0 { " Left out, since their result is not final: " (unfinished) "." }
        }
    };
    let head = head("Referral slips", include_str!("slips.css"));
    writeln!(out, "{}<html>{}<body>{}", DOCTYPE.0, head.0, summary.0)?;
    for (slip, person) in slips {
        writeln!(out, "{}", section(&export.wording, &slip, person).0)?;
    }
    Ok(writeln!(out, "</body></html>")?)
}

fn section(wording: &Wording, slip: &Slip, person: Option<&Person>) -> Markup {
    // These are handed out later, by someone who has to find the patient.
    let whose = person
        .into_iter()
        .flat_map(|person| [&person.name, &person.village]);
    html! {
        section.slip {
            @for text in whose.filter(|text| !text.is_empty()) { p.whose dir="auto" { (text) } }
            (paragraphs(wording, &slip.lines(&wording.referral)))
        }
    }
}

/// Some lines of a slip.
pub(super) fn paragraphs(wording: &Wording, lines: &[SlipLine]) -> Markup {
    let text = |part: &Part| match part {
        &Part::Word(word) => wording.slip[word as usize].to_owned(),
        &Part::Result(urgency) => wording.result(urgency).into(),
        Part::Hospital => wording.referral.hospital.into(),
        Part::ClinicDays => wording.referral.clinic_days.into(),
        Part::Patient(text) | Part::Figure(text) => text.clone(),
    };
    let joined = |parts: &[Part]| Vec::from_iter(parts.iter().map(text)).join(" ");
    html! {
        @for line in lines {
            @match line {
                SlipLine::Label(word) => p.label dir="auto" { (text(&Part::Word(*word))) },
                SlipLine::Plain(parts) => p dir="auto" { (joined(parts)) },
                SlipLine::Large(parts) => p.large.result[matches!(parts[..], [Part::Result(_)])] dir="auto" { (joined(parts)) },
            }
        }
    }
}
