//! The tables of a report.

use std::fmt::{Display, Formatter, Result};

use super::{Eyes, Fidelity, FindingFigures, Group, People, Report, TopClass, sampling};
use crate::table::{Table, decimal, percent, plain};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(
            f,
            "Pack {}. Each figure is followed by its 95% interval.",
            plain(&self.model)
        )?;
        self.notes()
            .iter()
            .try_for_each(|note| writeln!(f, "{note}"))?;
        let mut tables = self.tables(&self.sources);
        let matrices = self
            .sources
            .iter()
            .filter_map(|group| Some(group.top_class.as_ref()?.matrix(&group.name)));
        tables.extend(matrices);
        tables.extend(self.tables(&self.subgroups));
        tables.iter().try_for_each(|table| table.fmt(f))
    }
}

impl Report {
    pub(super) fn notes(&self) -> Vec<String> {
        let groups = self.sources.iter().chain(&self.subgroups);
        sampling::notes(
            self.weighted,
            groups.map(|group| (&group.name, &group.withheld)),
        )
    }

    pub(super) fn tables(&self, groups: &[Group]) -> Vec<Table> {
        let named = || groups.iter().map(|group| (group.name.clone(), group));
        vec![
            People::table(named().filter_map(|(name, group)| Some((name, group.people.as_ref()?)))),
            Eyes::table(named().filter_map(|(name, group)| Some((name, group.eyes.as_ref()?)))),
            findings(
                groups,
                &["AUROC", "sensitivity, %", "specificity, %"],
                |of| {
                    vec![
                        decimal(of.auroc),
                        percent(of.sensitivity),
                        percent(of.specificity),
                    ]
                },
            ),
            findings(
                groups,
                &[
                    "accuracy, %",
                    "precision, %",
                    "F1",
                    "MCC",
                    "Brier score",
                    "calibration error",
                ],
                |of| {
                    let shares = [of.accuracy, of.precision].map(percent);
                    [
                        &shares[..],
                        &[of.f1, of.mcc, of.brier, of.calibration_error].map(decimal),
                    ]
                    .concat()
                },
            ),
            top_class(groups),
            self.decisions(groups),
        ]
    }

    fn decisions(&self, groups: &[Group]) -> Table {
        let names = groups.iter().map(|group| group.name.as_str());
        let mut table = Table::new(["%"].into_iter().chain(names));
        let measures = groups.iter().take(1).flat_map(|group| &group.decisions);
        for (index, &(measure, _)) in measures.enumerate() {
            let shares = groups.iter().map(|group| group.decisions[index].1);
            let applies = !self.research || ["retake", "error"].contains(&measure);
            if applies && shares.clone().any(|share| share.is_some()) {
                table.push([measure.into()].into_iter().chain(shares.map(percent)));
            }
        }
        table
    }
}

fn findings(
    groups: &[Group],
    columns: &[&str],
    cells: impl Fn(&FindingFigures) -> Vec<String>,
) -> Table {
    let mut table = Table::new(["photographs", "finding"].iter().chain(columns));
    for group in groups {
        for (finding, figures) in &group.findings {
            table.push([&group.name, finding].into_iter().chain(&cells(figures)));
        }
    }
    table
}

fn top_class(groups: &[Group]) -> Table {
    let mut table = Table::new([
        "photographs",
        "likeliest class is right, %",
        "macro F1",
        "MCC",
    ]);
    for group in groups {
        if let Some(top) = &group.top_class {
            table.push([
                group.name.clone(),
                percent(top.accuracy),
                decimal(top.macro_f1),
                decimal(top.mcc),
            ]);
        }
    }
    table
}

impl TopClass {
    pub(super) fn matrix(&self, group: &str) -> Table {
        let given = self.classes.iter().map(|class| format!("called {class}"));
        let mut table = Table::new(
            [group.into()]
                .into_iter()
                .chain(given)
                .chain(["no score".into()]),
        );
        for (class, counts) in self.classes.iter().zip(&self.confusion.counts) {
            table.push(
                [class.clone()]
                    .into_iter()
                    .chain(counts.iter().map(usize::to_string)),
            );
        }
        table
    }
}

impl FindingFigures {
    pub(super) fn matrix(&self) -> Table {
        let mut table = Table::new(["", "reported", "ruled out", "no answer"]);
        for (label, calls) in [("present", self.present), ("absent", self.absent)] {
            let counts = [calls.reported, calls.ruled_out, calls.unanswered];
            table.push(
                [label.into()]
                    .into_iter()
                    .chain(counts.map(|count| count.to_string())),
            );
        }
        table
    }
}

impl Display for Fidelity {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let mut table = Table::new([
            "finding",
            "float AUROC",
            "int8 AUROC",
            "largest change in a probability",
        ]);
        for row in &self.findings {
            let [float, int8] =
                [row.float_auroc, row.int8_auroc].map(|auroc| format!("{auroc:.4}"));
            table.push([
                row.finding.name().into(),
                float,
                int8,
                format!("{:.2}", row.largest_shift),
            ]);
        }
        writeln!(
            f,
            "{table}\nSame decision in float and int8, %: {}",
            percent(self.same_decision)
        )
    }
}
