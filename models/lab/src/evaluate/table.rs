//! Reports as Markdown tables, which read in a terminal and paste into a model card.

use std::fmt::{Display, Formatter, Result};

use super::{Fidelity, Group, Report};
use crate::metrics::Estimate;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(
            f,
            "Pack {}. Each figure is followed by its 95% interval.",
            self.model
        )?;
        for groups in [&self.sources, &self.subgroups] {
            if !groups.is_empty() {
                findings(f, groups)?;
                decisions(f, groups)?;
            }
        }
        Ok(())
    }
}

impl Display for Fidelity {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        header(
            f,
            &[
                "finding",
                "float AUROC",
                "int8 AUROC",
                "largest change in a probability",
            ],
        )?;
        for row in &self.findings {
            let name = row.finding.name();
            writeln!(
                f,
                "| {name} | {:.4} | {:.4} | {:.2} |",
                row.float_auroc, row.int8_auroc, row.largest_shift
            )?;
        }
        writeln!(
            f,
            "\nSame decision in float and int8, %: {}",
            percent(self.same_decision)
        )
    }
}

fn findings(f: &mut Formatter<'_>, groups: &[Group]) -> Result {
    header(
        f,
        &[
            "photographs",
            "finding",
            "AUROC",
            "sensitivity, %",
            "specificity, %",
        ],
    )?;
    for group in groups {
        for (finding, figures) in &group.findings {
            let auroc = figures.auroc.map(
                |Estimate {
                     value,
                     interval: [low, high],
                     ..
                 }| format!("{value:.3} ({low:.3}–{high:.3})"),
            );
            let [sensitivity, specificity] =
                [figures.sensitivity, figures.specificity].map(percent);
            let (name, auroc) = (finding.name(), auroc.unwrap_or_default());
            writeln!(
                f,
                "| {} | {name} | {auroc} | {sensitivity} | {specificity} |",
                group.name
            )?;
        }
    }
    Ok(())
}

fn decisions(f: &mut Formatter<'_>, groups: &[Group]) -> Result {
    let names: Vec<_> = groups.iter().map(|group| group.name.as_str()).collect();
    header(f, &[&["%"], &names[..]].concat())?;
    for (index, (measure, _)) in groups[0].decisions.iter().enumerate() {
        let cells: Vec<_> = groups
            .iter()
            .map(|group| percent(group.decisions[index].1))
            .collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            writeln!(f, "| {measure} | {} |", cells.join(" | "))?;
        }
    }
    Ok(())
}

fn header(f: &mut Formatter<'_>, columns: &[&str]) -> Result {
    writeln!(
        f,
        "\n| {} |\n|{}",
        columns.join(" | "),
        " --- |".repeat(columns.len())
    )
}

fn percent(estimate: Option<Estimate>) -> String {
    let words = |Estimate {
                     value,
                     interval: [low, high],
                     count,
                 }| {
        format!(
            "{:.1} ({:.0}–{:.0}) of {count}",
            100.0 * value,
            100.0 * low,
            100.0 * high
        )
    };
    estimate.map(words).unwrap_or_default()
}
