//! One page with everything in it: who to send, who to call back, and a slip for each patient.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::Write;

use fovea_common::html::{embedded_jpeg, head};
use fovea_common::word;
use fovea_screening::triage::Urgency;
use maud::{DOCTYPE, Markup, html};

use super::{CombinedExport, DISCLAIMER, Person, Result, notes, slips};
use crate::{CaptureRecord, Counts, Grounds, Outcome, Slip, Stamp, Store, VisitRecord};

/// Where a visit comes in the report.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum List {
    Refer,
    Recall,
    Unfinished,
    Clear,
}

pub(super) fn write(export: &CombinedExport, out: &mut dyn Write) -> Result {
    let stores = export.records.stores();
    let (mut order, mut counts) = (Vec::new(), Counts::default());
    let (mut scope, mut dates) = (BTreeSet::new(), BTreeSet::new());
    export.records.each_visit(export.days, |part, record| {
        let outcome = record.visit.outcome();
        let list = match outcome {
            Outcome::Refer(..) => List::Refer,
            Outcome::Incomplete if record.is_to_recall() => List::Recall,
            Outcome::Incomplete => List::Unfinished,
            Outcome::NoReferral => List::Clear,
        };
        let (urgency, grounds) = outcome.referral();
        if !record.visit.is_blank() {
            order.push((list, Reverse(urgency), grounds, (part, record.visit.number)));
            counts.add(&record.visit);
            scope.insert((part, record.day, place(&record)));
            dates.extend(record.stamp.date().map(String::from));
        }
        Result::Ok(())
    })?;
    order.sort();
    let mut nameless = Vec::new();
    export
        .records
        .each_capture(export.days, true, |part, capture| {
            nameless.extend(
                capture
                    .photo
                    .answer
                    .referral()
                    .map(|urgency| (Reverse(urgency), (part, capture.photo.number))),
            );
            Result::Ok(())
        })?;
    nameless.sort();

    // The page is too large to build in memory, so the tags around its long parts are written by hand.
    write!(
        out,
        "{}<html lang=\"en\">{}<body>{}",
        DOCTYPE.0,
        head("Eye screening report", include_str!("report.css")).0,
        heading(counts, nameless.len(), &scope, &dates).0
    )?;
    write!(out, "{}", notes::of(export)?.0)?;
    for (list, id, title) in [
        (List::Refer, "referrals", "Referral list, most urgent first"),
        (
            List::Recall,
            "recall",
            "Recall list: screening was not finished",
        ),
        (
            List::Unfinished,
            "unfinished",
            "Not finished yet: the day is still open",
        ),
    ] {
        let visits = order.iter().filter(|entry| entry.0 == list);
        let mut rows: Vec<_> = visits.map(|entry| (entry.1, true, entry.3)).collect();
        if list == List::Refer {
            rows.extend(
                nameless
                    .iter()
                    .map(|&(Reverse(urgency), photo)| (Reverse(Some(urgency)), false, photo)),
            );
            rows.sort_by_key(|(urgency, is_visit, _)| (*urgency, !is_visit));
        }
        if !rows.is_empty() {
            let columns = html! { thead { tr { @for column in ["Patient", "Result", "Contact", "Why"] { th { (column) } } } } };
            write!(
                out,
                "<h2>{title}</h2><table id=\"{id}\">{}<tbody>",
                columns.0
            )?;
            for (_, is_visit, (part, number)) in rows {
                let row = match is_visit {
                    true => row(export, part, &stores[part].visit(number)?),
                    false => nameless_row(export, stores[part], &stores[part].capture(number)?)?,
                };
                writeln!(out, "{}", row.0)?;
            }
            write!(out, "</tbody></table>")?;
        }
    }
    let (mut before, mut after) = (
        "<h2>Photographs with no patient</h2><div id=\"unassigned\" class=\"photographs\">",
        "",
    );
    export
        .records
        .each_capture(export.days, true, |part, capture| {
            after = "</div>";
            Result::Ok(writeln!(
                out,
                "{}{}",
                std::mem::take(&mut before),
                figure(stores[part], &capture).0
            )?)
        })?;
    write!(
        out,
        "{after}{}",
        html! { @if !order.is_empty() { h2 #slips { "Slips, one to a printed page" } } }.0
    )?;
    for (.., (part, visit)) in order {
        writeln!(out, "{}", slip(export, part, &stores[part].visit(visit)?).0)?;
    }
    Ok(writeln!(out, "</body></html>")?)
}

fn heading(
    counts: Counts,
    nameless: usize,
    scope: &BTreeSet<(usize, u32, String)>,
    dates: &BTreeSet<String>,
) -> Markup {
    html! {
        h1 { "Eye screening report" }
        @if let Some(((part, first, place), (last_part, last, _))) = scope.first().zip(scope.last()) {
            p {
                @if part != last_part { "Several stations" } @else if first == last { "Day " (first) ": " (place) } @else { "Days " (first) " to " (last) }
                @if let Some((first, last)) = dates.first().zip(dates.last()) {
                    ", " (first) @if first != last { " to " (last) }
                }
            }
        }
        p #counts {
            "Patients: " b { (counts.patients()) } ". Referred: " b { (counts.refer + nameless) }
            @if nameless > 0 { " (photographs with no patient among them: " (nameless) ")" }
            ". No referral: "
            b { (counts.no_referral) } ". Incomplete: " b { (counts.incomplete) } "."
        }
        p { small { (DISCLAIMER) } }
    }
}

fn place(record: &VisitRecord) -> String {
    let parts = [&record.setup.camp, &record.setup.station]
        .into_iter()
        .filter(|part| !part.is_empty());
    parts.cloned().collect::<Vec<_>>().join(", ")
}

fn time(stamp: &Stamp) -> String {
    let time = stamp.time.get(..16).unwrap_or_default().replace('T', " ");
    if stamp.clock_set {
        time
    } else {
        format!("{time} (the clock was not set)")
    }
}

fn contact(export: &CombinedExport, record: &VisitRecord) -> Markup {
    html! {
        @if let Some(Person { name, phone, village, .. }) = export.roster.find(&record.visit) {
            @for detail in [name, phone, village].into_iter().filter(|detail| !detail.is_empty()) { bdi { (detail) } br; }
        } @else if !export.roster.is_empty() {
            small { "not in the roster" }
        }
    }
}

/// The result in the words that the display gave it.
fn result(export: &CombinedExport, outcome: Outcome) -> Markup {
    let words = match outcome {
        Outcome::Incomplete => export.wording.incomplete,
        _ => export.wording.result(outcome.referral().0),
    };
    html! { span.result.(outcome.word()) dir="auto" { (words) } }
}

/// Each station numbers its visits from 1.
fn anchor(part: usize, record: &VisitRecord) -> String {
    match part {
        0 => format!("visit-{}", record.visit.number),
        _ => format!("visit-{part}-{}", record.visit.number),
    }
}

fn row(export: &CombinedExport, part: usize, record: &VisitRecord) -> Markup {
    html! {
        tr {
            td { a href={ "#" (anchor(part, record)) } { bdi { (record.visit.label()) } } br; small { (record.visit.code()) } }
            td { (result(export, record.visit.outcome())) }
            td { (contact(export, record)) }
            td { (record.reason()) }
        }
    }
}

/// A referred photograph that nobody has claimed, with those whose it may be.
fn nameless_row(export: &CombinedExport, store: &Store, capture: &CaptureRecord) -> Result<Markup> {
    let urgency = capture.photo.answer.referral().unwrap_or(Urgency::Routine);
    let candidates = store.visits_held_by(capture)?;
    Ok(html! {
        tr {
            td { a href="#unassigned" { "Patient not known" } br; small { "Photograph " (capture.photo.number) ", " (time(&capture.stamp)) } }
            td { (result(export, Outcome::Refer(urgency, Grounds::Disease))) }
            td { @for visit in &candidates { small { "May be " bdi { (visit.label()) } } br; } }
            td { (capture.reason) }
        }
    })
}

fn slip(export: &CombinedExport, part: usize, record: &VisitRecord) -> Markup {
    let (outcome, wording) = (record.visit.outcome(), &export.wording);
    html! {
        section.slip id=(anchor(part, record)) {
            h3 { "Patient " bdi { (record.visit.label()) } }
            p { "Code " (record.visit.code()) }
            p { (contact(export, record)) }
            p { (result(export, outcome)) }
            div.advice { @match Slip::of(&record.visit, wording.referral.deadlines) {
                Some(slip) => (slips::paragraphs(wording, &slip.advice(&wording.referral))),
                None => p { "The screening was not finished. Please come back." },
            } }
            p { (record.reason()) "." }
            div.photographs { @for capture in &record.captures { (figure(export.records.stores()[part], capture)) } }
            p { small {
                (time(&record.stamp)) ", " (place(record)) ". Model " (record.model()) ". Record " (record.id) "."
                @if record.is_corrected() { " Completed or corrected at the station." }
                br; (DISCLAIMER)
            } }
        }
    }
}

fn figure(store: &Store, capture: &CaptureRecord) -> Markup {
    let photo = &capture.photo;
    let eye = photo
        .eye
        .map_or("eye not known".into(), |eye| format!("{} eye", word(eye)));
    let photographs = store.photographs();
    let marked = photo
        .answer
        .referral()
        .and_then(|_| photographs.marked(photo.content));
    html! {
        figure {
            @if let Some(jpeg) = photographs.preview(photo.content) {
                (embedded_jpeg(&jpeg, &format!("Fundus photograph, {eye}")))
            }
            figcaption {
                "Photograph " (photo.number) ", " (eye) ": " (capture.reason) "."
                @if capture.is_purged { " The camera's file is only in a backup." }
                // On a slip, one photograph's "no referral" could be taken for the patient's.
                @if capture.visit.is_none() {
                    " " b { (word(photo.answer.decision).replace('_', " ")) } ", " (time(&capture.stamp))
                }
            }
        }
        @if let Some(jpeg) = marked {
            figure.marked {
                (embedded_jpeg(&jpeg, &format!("The same photograph, {eye}, with marks")))
                figcaption { "Photograph " (photo.number) ", marked where the model saw most of those signs. There may be others." }
            }
        }
    }
}
