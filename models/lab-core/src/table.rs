//! Tables that are written once, and print as Markdown or go into a page.

use std::fmt::{Display, Formatter, Result};

use maud::{Markup, Render, html};
use statrs::statistics::Statistics;

use crate::metrics::Estimate;

/// Rows of text under headings. One without rows shows as nothing.
pub struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
}

fn cells(cells: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    cells.into_iter().map(|cell| cell.to_string()).collect()
}

impl Table {
    /// A table with these headings.
    pub fn new(columns: impl IntoIterator<Item = impl ToString>) -> Self {
        Self {
            columns: cells(columns),
            rows: Vec::new(),
        }
    }

    /// Adds a row.
    pub fn push(&mut self, row: impl IntoIterator<Item = impl ToString>) {
        self.rows.push(cells(row));
    }
}

/// Markdown reads in a terminal and pastes into a model card.
impl Display for Table {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if self.rows.is_empty() {
            return Ok(());
        }
        writeln!(f)?;
        let rule = vec!["---".to_owned(); self.columns.len()];
        for row in [&self.columns, &rule].into_iter().chain(&self.rows) {
            let row = cells(row.iter().map(|cell| plain(cell).replace('|', "\\|")));
            writeln!(f, "| {} |", row.join(" | "))?;
        }
        Ok(())
    }
}

impl Render for Table {
    fn render(&self) -> Markup {
        html! { @if !self.rows.is_empty() {
            div.table { table {
                thead { tr { @for column in &self.columns { th { (column) } } } }
                tbody { @for row in &self.rows { tr { @for cell in row { td { (cell) } } } } }
            } }
        } }
    }
}

/// Text without the line breaks and escape codes by which a name could pass for a result.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

/// A share with its interval and count, such as `81.0 (76–85) of 263`.
pub fn percent(estimate: Option<Estimate>) -> String {
    let words = |estimate: Estimate| {
        let [low, high] = estimate.interval.map(|end| 100.0 * end);
        format!(
            "{:.1} ({low:.0}–{high:.0}) of {}",
            100.0 * estimate.value,
            estimate.count
        )
    };
    estimate.map(words).unwrap_or_default()
}

/// A figure with its interval, such as `0.912 (0.880–0.941)`.
pub fn decimal(estimate: Option<Estimate>) -> String {
    let words = |estimate: Estimate| {
        let [low, high] = estimate.interval;
        let to = if low < 0.0 { " to " } else { "–" };
        format!("{:.3} ({low:.3}{to}{high:.3})", estimate.value)
    };
    estimate.map(words).unwrap_or_default()
}

/// The mean of several shares and their standard deviation, such as `71 ± 3`.
pub fn spread(shares: &[f64]) -> Option<String> {
    (shares.len() > 1).then(|| {
        format!(
            "{:.0} ± {:.0}",
            100.0 * shares.mean(),
            100.0 * shares.std_dev()
        )
    })
}

/// A p-value, to as many places as matter.
pub fn p_value(p: f64) -> String {
    if p < 0.001 {
        "< 0.001".into()
    } else {
        format!("{p:.3}")
    }
}
