//! Referrals that are still open, so that a station can say so when the patient comes back.
//!
//! The office's list is text, a line for each referral, so that a scan needs only a search.

use std::io::{self, Read, Write};
use std::path::Path;

use fovea_common::files::{remove, write_durably};
use fovea_common::word;
use fovea_screening::triage::Urgency;
use jiff::civil::Date;
use uuid::Uuid;

use super::error::Result;
use super::seal::{Enrolment, Key, Seal, SealError, Signed};
use super::values::Word;
use super::{Digest, Store, is_lasting_id};

/// The list's name on a stick.
pub const REFERRALS: &str = "fovea-referrals.age";
pub(super) const KEPT_REFERRALS: &str = "referrals.txt";
const HEADING: &str = "fovea-referrals 1 ";
const MOST_BYTES: u64 = 32 << 20;

/// A referral whose patient is not known to have reached the hospital.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenReferral {
    /// The day of the screening, if the clock was set.
    pub date: Option<Date>,
    /// How soon the patient should be seen.
    pub urgency: Urgency,
}

/// What the office tells its stations.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct Referrals {
    /// Greater in each later list.
    pub serial: i64,
    /// By the patient's ID.
    pub open: Vec<(String, OpenReferral)>,
    /// The visits whose referral a station is no longer to show.
    pub closed: Vec<Uuid>,
}

impl Referrals {
    /// Writes the list, signed by the office and sealed to these stations.
    pub fn write(&self, path: &Path, office: &Key, stations: &[String]) -> io::Result<()> {
        let mut text = format!("{HEADING}{}\n", self.serial);
        for (id, OpenReferral { date, urgency }) in &self.open {
            let date = date.map_or("-".into(), |date| date.to_string());
            text += &format!("{}{} {date}\n", key_of(id), word(urgency));
        }
        text.extend(self.closed.iter().map(|visit| format!("closed {visit}\n")));
        let signature = office.sign(Signed::Referrals, text.as_bytes());
        Seal::new(office, stations)?.write(path, |out| write!(out, "{signature}\n{text}"))
    }
}

fn key_of(id: &str) -> String {
    let hash = Digest::of(id.to_lowercase().as_bytes()).to_string();
    format!("open {hash:.24} ")
}

fn serial_of(text: &str) -> Option<i64> {
    text.lines().next()?.strip_prefix(HEADING)?.parse().ok()
}

impl Store {
    /// Keeps the office's list, unless the station has a later one or this is not for it.
    #[doc(hidden)]
    pub fn take_referrals(&self, file: &Path) -> io::Result<()> {
        let office = Enrolment::of_station(&self.folder)?;
        let Some((office, seal)) = office.zip(Seal::of_station(&self.folder)?) else {
            return Ok(());
        };
        let signed = match seal.open(file) {
            // The office seals it only to the stations that it has heard from.
            Err(error) if SealError::is_foreign(&error) => return Ok(()),
            signed => io::read_to_string(signed?.take(MOST_BYTES))?,
        };
        let (signature, text) = signed.split_once('\n').ok_or(SealError::Altered)?;
        office.check(Signed::Referrals, text.as_bytes(), signature)?;
        let serial = serial_of(text).ok_or(SealError::Newer)?;
        if Some(serial) > serial_of(&self.kept_referrals()) {
            let path = self.folder.join(KEPT_REFERRALS);
            write_durably(&path, |file| file.write_all(text.as_bytes()))?;
        }
        Ok(())
    }

    /// The most urgent, and then the latest, of a patient's referrals from closed days and from
    /// other stations, but for those that the office has closed.
    pub fn open_referral(&self, id: &str) -> Result<Option<OpenReferral>> {
        let list = self.kept_referrals();
        let listed = list.split_once(&key_of(id)).and_then(|(_, rest)| {
            let (urgency, date) = rest.lines().next()?.split_once(' ')?;
            Some(OpenReferral {
                date: date.parse().ok(),
                urgency: Word::parse(urgency).ok()?,
            })
        });
        let mut open = Vec::from_iter(listed);
        let sql = "SELECT number FROM visits
            WHERE patient = ?1 COLLATE NOCASE AND day < (SELECT max(number) FROM days)";
        for number in self.all(sql, [is_lasting_id(id).then_some(id)], |row| row.get(0))? {
            let record = self.visit(number)?;
            if let Some(urgency) = record.visit.outcome().referral().0
                && !list.contains(&format!("closed {}", record.id))
            {
                let date = record.stamp.date().and_then(|date| date.parse().ok());
                open.push(OpenReferral { date, urgency });
            }
        }
        Ok(open
            .into_iter()
            .max_by_key(|open| (open.urgency, open.date)))
    }

    /// Ends the enrolment of the station with this data folder, and forgets its office's list.
    #[doc(hidden)]
    pub fn leave_office(data: &Path) -> io::Result<()> {
        remove(&data.join(KEPT_REFERRALS))?;
        Enrolment::leave(data)
    }

    fn kept_referrals(&self) -> String {
        std::fs::read_to_string(self.folder.join(KEPT_REFERRALS)).unwrap_or_default()
    }
}
