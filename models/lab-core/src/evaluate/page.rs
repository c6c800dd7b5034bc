//! A report as one page that needs no other file.

use anyhow::Result;
use fovea_common::html::{embedded_jpeg, head};
use fovea_common::word;
use fovea_screening::capture::encode_jpeg;
use fovea_screening::explain::{Emphasis, paint};
use fovea_screening::{Opinion, Screener};
use maud::{DOCTYPE, Markup, html};
use rayon::prelude::*;

use super::chart::Chart;
use super::{Curve, FindingFigures, Group, Mistake, Report};
use crate::table::decimal;

const QUALITY: u8 = 80;

impl Report {
    /// The page. `screener` is the one that made the report, and shows the mistakes.
    pub fn html(&self, screener: &Screener, curves: &[Curve]) -> Result<String> {
        let mistakes: Vec<_> = self
            .mistakes
            .par_iter()
            .map(|mistake| (&mistake.source, figure(screener, mistake)))
            .collect();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                (head(&format!("Evaluation of {}", self.model), include_str!("page.css")))
                body {
                    h1 { "Evaluation of " (self.model) }
                    @if self.research { p { b { "A research pack: its results are not for patients." } } }
                    p {
                        "Each figure is followed by its 95% interval. A photograph with no answer counts as a wrong call. "
                        "AUROC and calibration are over the photographs that got a score."
                    }
                    @for note in self.notes() { p { (note) } }
                    @for table in self.tables(&self.sources) { (table) }
                    @for group in &self.sources {
                        h2 { (group.name) }
                        (classes(group)?)
                        @let own: Vec<_> = mistakes.iter().filter(|(source, _)| **source == group.name).collect();
                        @if !own.is_empty() {
                            h3 { "Worst mistakes" }
                            div.row.mistakes { @for (_, figure) in own { (figure) } }
                        }
                    }
                    @if !curves.is_empty() {
                        h2 { "Training" }
                        div.row { @for curve in curves {
                            @let chart = Chart { axes: ["epoch", "loss"], line: &curve.points, dots: Vec::new(), is_unit: false };
                            figure.curve { (chart.svg()?) figcaption { (curve.name) } }
                        } }
                    }
                    @if !self.subgroups.is_empty() {
                        h2 { "By sex and age" }
                        @for table in self.tables(&self.subgroups) { (table) }
                    }
                }
            }
        };
        Ok(page.into_string())
    }
}

fn classes(group: &Group) -> Result<Markup> {
    Ok(html! {
        @if let Some(top) = &group.top_class { (top.matrix("true class")) }
        div.row { @for (class, figures) in &group.findings {
            section.class {
                h3 { (class) }
                @if !figures.roc.is_empty() { (charts(figures)?) }
                (figures.matrix())
            }
        } }
    })
}

fn charts(figures: &FindingFigures) -> Result<Markup> {
    let in_use = figures.specificity.zip(figures.sensitivity);
    let roc =
        Chart {
            axes: ["1 - specificity", "sensitivity"],
            line: &figures.roc,
            dots: Vec::from_iter(in_use.map(|(specificity, sensitivity)| {
                ([1.0 - specificity.value, sensitivity.value], 4)
            })),
            is_unit: true,
        };
    let bins = figures.reliability.iter();
    let points: Vec<_> = bins
        .clone()
        .map(|bin| [bin.predicted, bin.observed])
        .collect();
    let radii = bins.map(|bin| 2 + bin.count.ilog10() as i32 * 2);
    let reliability = Chart {
        axes: ["probability", "share that has it"],
        line: &points,
        dots: points.iter().copied().zip(radii).collect(),
        is_unit: true,
    };
    Ok(html! { div.row {
        figure { (roc.svg()?) figcaption { "AUROC " (decimal(figures.auroc)) br; "The dot is the pack's calls." } }
        figure { (reliability.svg()?) figcaption { "Calibration" br; "Larger dots hold more eyes." } }
    } })
}

/// A false alarm is outlined, to show what misled the pack. A miss is left as a grader saw it.
fn figure(screener: &Screener, mistake: &Mistake) -> Markup {
    let screened = screener.screen_file(mistake.file.as_ref(), Opinion::WhenUnsure);
    let evidence = screened
        .evidence
        .get(&mistake.finding)
        .filter(|_| !mistake.label);
    let picture = screened.photograph.map(|photograph| match evidence {
        Some(map) => paint(&photograph, &[map], Emphasis::Outlined),
        None => photograph,
    });
    html! { figure {
        @if let Some(picture) = picture { (embedded_jpeg(&encode_jpeg(&picture, QUALITY), "Fundus photograph")) }
        figcaption {
            b { @if mistake.label { "Missed " } @else { "False " } (mistake.finding) }
            (format!(": {:.3} against {:.3}, ", mistake.probability, mistake.threshold))
            (word(mistake.decision).replace('_', " "))
            br; (std::path::Path::new(&mistake.file).file_name().unwrap_or_default().display())
        }
    } }
}
