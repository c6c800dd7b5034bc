//! Records in the forms that programmes take. Each is written a visit at a time.

mod dhis2;
mod fhir;
mod html;
mod jsonl;
mod notes;
mod roster;
mod slips;
mod summary;
mod table;

use std::io::{self, Write};

pub use dhis2::Dhis2;
use fovea_screening::triage::Urgency;
pub use roster::{Person, Roster};

use crate::{Combined, DayFilter, Referral, SlipWord, Store, StoreError};

const DISCLAIMER: &str =
    "Fovea is a screening aid, not a certified medical device. A result is not a diagnosis.";

/// The forms of export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// A row for each patient, for a spreadsheet.
    Csv,
    /// A JSON object for each photograph.
    Jsonl,
    /// A report with the referral list, photographs and slips.
    Html,
    /// A FHIR R4 transaction bundle.
    Fhir,
    /// DHIS2 tracker events.
    Dhis2,
    /// A page of slips to print for the referred.
    Slips,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 6] = [
        Self::Csv,
        Self::Jsonl,
        Self::Html,
        Self::Fhir,
        Self::Dhis2,
        Self::Slips,
    ];

    /// What it holds, for a command's help.
    pub fn description(self) -> &'static str {
        match self {
            Self::Csv => "A row for each patient, for a spreadsheet",
            Self::Jsonl => "A JSON object for each photograph",
            Self::Html => "A report with the referral list, photographs and slips",
            Self::Fhir => "A FHIR R4 transaction bundle",
            Self::Dhis2 => "DHIS2 tracker events",
            Self::Slips => "A page of slips to print for the referred",
        }
    }

    /// The file's name on a USB stick.
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Csv => "visits.csv",
            Self::Jsonl => "captures.jsonl",
            Self::Html => "report.html",
            Self::Fhir => "fhir.json",
            Self::Dhis2 => "dhis2.json",
            Self::Slips => "slips.html",
        }
    }
}

/// Why an export failed.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The records could not be read.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The export could not be written.
    #[error(transparent)]
    Write(#[from] io::Error),
}

impl From<serde_json::Error> for ExportError {
    fn from(error: serde_json::Error) -> Self {
        Self::Write(error.into())
    }
}

type Result<T = ()> = std::result::Result<T, ExportError>;

/// What slips say, in the patients' language. The default is English.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wording<'a> {
    /// For an urgent referral.
    pub urgent: &'a str,
    /// For any other referral.
    pub refer: &'a str,
    /// For a patient who is cleared.
    pub no_referral: &'a str,
    /// For a screening that was not finished.
    pub incomplete: &'a str,
    /// Each of [`SlipWord::ALL`], in that order.
    pub slip: [&'a str; SlipWord::COUNT],
    /// What a slip says of the hospital.
    pub referral: Referral<'a>,
}

impl Default for Wording<'_> {
    fn default() -> Self {
        Self {
            urgent: "REFER URGENTLY",
            refer: "REFER",
            no_referral: "NO REFERRAL",
            incomplete: "INCOMPLETE",
            slip: SlipWord::ENGLISH,
            referral: Referral::default(),
        }
    }
}

impl<'a> Wording<'a> {
    /// The result of a referral of this urgency, or of none.
    fn result(&self, urgency: Option<Urgency>) -> &'a str {
        match urgency {
            Some(Urgency::Urgent) => self.urgent,
            Some(Urgency::Routine) => self.refer,
            None => self.no_referral,
        }
    }
}

/// What to export.
///
/// ```
/// use fovea_records::export::{Export, Format, Roster};
/// use fovea_records::{DayFilter, Store};
///
/// # let folder = tempfile::tempdir()?;
/// # let data = folder.path();
/// # Store::create(data)?;
/// let export = Export {
///     store: &Store::open(data)?,
///     days: DayFilter::All,
///     roster: &Roster::default(),
///     dhis2: &Default::default(),
///     wording: Default::default(),
/// };
/// let mut page = Vec::new();
/// export.write(Format::Html, &mut page)?;
/// assert!(String::from_utf8(page)?.contains("Eye screening report"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Export<'a> {
    /// The records.
    pub store: &'a Store,
    /// Which of them.
    pub days: DayFilter,
    /// Who the patients are.
    pub roster: &'a Roster,
    /// The DHIS2 server's names for things.
    pub dhis2: &'a Dhis2,
    /// What each slip says.
    pub wording: Wording<'a>,
}

impl Export<'_> {
    /// Writes the records as they are at this moment. The same records give the same bytes.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> Result {
        self.store.snapshot(|| {
            let export = CombinedExport {
                records: &Combined::of(vec![self.store])?,
                days: self.days,
                roster: self.roster,
                dhis2: self.dhis2,
                wording: self.wording,
                has_findings: false,
            };
            export.write(format, out)
        })
    }
}

/// An [`Export`] of any number of stations, none of which is running.
#[doc(hidden)]
pub struct CombinedExport<'a> {
    pub records: &'a Combined<'a>,
    pub days: DayFilter,
    pub roster: &'a Roster,
    pub dhis2: &'a Dhis2,
    pub wording: Wording<'a>,
    /// Whether the CSV has a column for each finding of each eye.
    pub has_findings: bool,
}

impl CombinedExport<'_> {
    /// Writes the records.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> Result {
        match format {
            Format::Csv => table::write(self, out),
            Format::Jsonl => jsonl::write(self, out),
            Format::Html => html::write(self, out),
            Format::Fhir => fhir::write(self, out),
            Format::Dhis2 => dhis2::write(self, out),
            Format::Slips => slips::write(self, out),
        }
    }

    /// For the formats that have no place for a photograph without a patient.
    fn warn_of_unassigned(&self) -> Result {
        let mut count = 0;
        self.records.each_capture(self.days, true, |_, _| {
            count += 1;
            Result::Ok(())
        })?;
        if count > 0 {
            log::warn!(
                "photographs left out for having no patient: {count}; csv, jsonl and html list them"
            );
        }
        Ok(())
    }
}
