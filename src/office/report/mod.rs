//! `fovea-office report`.

mod accuracy;
mod charts;
mod figures;
mod groups;
mod page;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use fovea_common::files::write_output;
use jiff::civil::Date;

use crate::office::Office;
use crate::programme::Programme;

#[derive(clap::Args)]
pub struct Args {
    /// The month, such as 2027-01
    #[arg(long, value_parser = month)]
    month: Date,
    /// The page to write, or a folder for it [default: report-MONTH.html]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Print the figures as JSON instead
    #[arg(long, conflicts_with = "out")]
    json: bool,
}

fn month(text: &str) -> Result<Date, &'static str> {
    Date::strptime("%Y-%m-%d", format!("{text}-01"))
        .ok()
        .filter(|date| date.year() > 999)
        .ok_or("expected a year and month, such as 2027-01")
}

pub fn run(office: &Office, args: Args) -> Result<()> {
    let figures = figures::Figures::of(&Programme::of(office)?, args.month)?;
    if figures.visits == 0 {
        log::warn!("the office has no visits of that month");
    }
    if args.json {
        return Ok(writeln!(
            std::io::stdout(),
            "{:#}",
            serde_json::json!(figures)
        )?);
    }
    let mut path = args.out.clone().unwrap_or_default();
    if args.out.is_none_or(|out| out.is_dir()) {
        path.push(format!("report-{}.html", args.month.strftime("%Y-%m")));
    }
    office.check_output(&path)?;
    write_output(&path, |file| {
        file.write_all(page::of(&figures).0.as_bytes())
    })
    .with_context(|| format!("cannot write {}", path.display()))?;
    println!("{}", path.display());
    Ok(())
}
