//! The report as one printable page.

use fovea_common::html::head;
use maud::{DOCTYPE, Markup, html};

use super::charts;
use super::figures::Figures;
use super::groups::{FEWEST_PEOPLE, Group};

const MOST_OUTLIERS: usize = 4;

pub fn of(figures: &Figures) -> Markup {
    let title = format!("{}: {}", figures.programme, figures.month.strftime("%B %Y"));
    let (follow_up, referred) = (&figures.follow_up, figures.urgent + figures.routine);
    let mut findings = Vec::from_iter(&figures.findings);
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.1));
    html! {
        (DOCTYPE)
        html lang="en" {
            (head(&title, include_str!("report.css")))
            body {
                h1 { bdi { (title) } }
                div.tiles {
                    p #people { b { (figures.people) } "people screened" small { (figures.new) " new, " (figures.repeat) " repeat" } }
                    p #ungradable { b { (share(figures.ungradable, figures.visits)) } "ungradable" small { (figures.ungradable) " of " (figures.visits) " visits" } }
                    p #referred { b { (referred) } "referred" small { (figures.urgent) " urgent, " (figures.routine) " routine" } }
                    p #attended { b { (follow_up.in_time + follow_up.late) } "reached hospital" small { (follow_up.in_time) " in time, " (follow_up.treated) " treated" } }
                    p #backlog { b { (figures.over_reading.backlog) } "await the doctor" small { (figures.over_reading.urgent_backlog) " urgent, of all months" } }
                }
                @for outlier in figures.outliers.iter().take(MOST_OUTLIERS) {
                    p.apart {
                        "The " (outlier.kind) " " b { bdi { (outlier.name) } } " stands apart: " (percent(outlier.share))
                        " of its visits were " (outlier.measure) ", against " (percent(outlier.others)) " of the others'."
                    }
                }
                @if figures.outliers.len() > MOST_OUTLIERS { p.apart { "More stand apart, and " code { "--json" } " lists them." } }
                h2 { "Visits on each day " small { "with referrals in red" } }
                (charts::days(&figures.days))
                div.columns {
                    section #results {
                        h2 { "Results" }
                        (charts::bars([
                            ("urgent referral", figures.urgent, "refer"), ("routine referral", figures.routine, "refer"),
                            ("no referral", figures.cleared, "good"), ("not finished", figures.incomplete, "plain"),
                        ]))
                        h2 { "Why referred " small { "a visit can have several reasons" } }
                        (charts::bars(findings.iter().map(|(name, count)| (name.as_str(), **count, "refer"))))
                    }
                    section id="follow-up" {
                        h2 { "What became of " (follow_up.referrals) " referrals " small { "with the doctor's own" } }
                        (charts::bars([
                            ("attended in time", follow_up.in_time, "good"), ("attended late or undated", follow_up.late, "good"),
                            ("not yet due", follow_up.waiting, "plain"), ("overdue", follow_up.overdue, "refer"),
                            ("lost", follow_up.lost, "refer"), ("closed as not needed", follow_up.not_needed, "plain"),
                        ]))
                        (accuracy(figures))
                    }
                    section { (groups("Station", &figures.stations)) (groups("Age", &figures.ages)) }
                    section { (groups("Village", &figures.villages)) (groups("Sex", &figures.sexes)) }
                }
                p { small {
                    "As known on " (figures.made) ". Rates are of visits, and attendance is of referrals. The results of fewer than "
                    (FEWEST_PEOPLE) " people are not shown. "
                    @if figures.undated > 0 { "Visits whose date is a guess: " (figures.undated) ". " }
                    "Fovea is a screening aid, not a certified medical device."
                } }
            }
        }
    }
}

fn accuracy(figures: &Figures) -> Markup {
    let (accuracy, reading) = (&figures.accuracy, &figures.over_reading);
    let rows = [
        ("sick referred", accuracy.sensitivity),
        ("healthy cleared", accuracy.specificity),
        ("referrals agreed", accuracy.precision),
    ];
    let strata = [
        ("cleared", accuracy.cleared),
        ("routine", accuracy.routine),
        ("urgent", accuracy.urgent),
    ];
    html! {
        h2 { "Fovea against the doctor " small { "weighted; 95% intervals" } }
        table.bars #accuracy { @for (name, estimate) in rows {
            tr { th { (name) } @if let Some(estimate) = estimate {
                td { (percent(estimate.value)) " " small { (format!("({:.0}–{:.0})", 100.0 * estimate.interval[0], 100.0 * estimate.interval[1])) } }
                td { (charts::interval(estimate.value, estimate.interval)) }
            } @else { td colspan="2" { "cannot be told yet" } } }
        } }
        p id="over-reading" { small {
            @if let Some((name, _)) = strata.iter().find(|(_, of)| of.visits > 0 && of.graded == 0) {
                "No " (name) " visit has been graded. "
            }
            "Graded: " (reading.graded) ", of them cleared by Fovea: " (accuracy.cleared.graded + accuracy.cleared.ungradable)
            ". Missed or called less urgent: " (figures.follow_up.missed) ". Still to grade: " (reading.waiting) "."
            @if let Some(oldest) = reading.oldest { " The backlog goes back to " (oldest) "." }
            @if reading.changed > 0 { " Changed after seeing Fovea's answer: " (reading.changed) "." }
        } }
    }
}

fn groups(title: &str, groups: &[Group]) -> Markup {
    html! {
        table.groups id=(title.to_lowercase()) {
            thead { tr { th { (title) } @for heading in ["people", "ungradable", "referred", "attended"] { td { (heading) } } } }
            @for group in groups { tr {
                th { bdi { (group.name) } }
                td { (group.people) }
                @if let Some(of) = group.results {
                    td { (share(of.ungradable, of.visits)) } td { (share(of.referred, of.visits)) } td { (share(of.attended, of.referred)) }
                } @else { td { "–" } td { "–" } td { "–" } }
            } }
        }
    }
}

fn share(count: usize, of: usize) -> String {
    match of {
        0 => "–".into(),
        _ => percent(count as f64 / of as f64),
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}
