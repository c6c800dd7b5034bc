//! A doctor's grades, which stand beside Fovea's results and change none.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use fovea_records::VisitRecord;
use fovea_screening::triage::Urgency;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::office::Office;

pub const KIND: &str = "fovea-grades";
const FORMAT: u32 = 1;

/// What the doctor would do. More is graver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    NoReferral,
    Ungradable,
    Routine,
    Urgent,
}

impl Verdict {
    pub fn referral(self) -> Option<Urgency> {
        match self {
            Self::Urgent => Some(Urgency::Urgent),
            Self::Routine => Some(Urgency::Routine),
            Self::NoReferral | Self::Ungradable => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EyeGrade {
    pub gradable: bool,
    pub retinopathy: Option<u8>,
    pub maculopathy: bool,
    pub glaucoma: bool,
    pub cataract: bool,
    pub amd: bool,
    pub other: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grade {
    pub case: String,
    pub grader: String,
    pub time: Timestamp,
    /// By `right`, `left` or `unknown`.
    pub eyes: BTreeMap<String, EyeGrade>,
    pub outcome: Verdict,
    /// The outcome before the doctor saw Fovea's answer.
    pub first_outcome: Verdict,
    pub note: String,
}

impl Grade {
    /// The outcome and the findings, in words.
    pub fn words(&self) -> String {
        let mut parts = vec![fovea_common::word(self.outcome).replace('_', " ")];
        for (side, eye) in self.eyes.iter().rev() {
            let flags = [
                (!eye.gradable, "not gradable"),
                (eye.maculopathy, "maculopathy"),
                (eye.glaucoma, "glaucoma suspect"),
                (eye.cataract, "cataract"),
                (eye.amd, "AMD"),
                (eye.other, "other"),
            ];
            let grade = eye.retinopathy.filter(|&grade| grade > 0);
            let mut found = Vec::from_iter(grade.map(|grade| format!("retinopathy {grade}")));
            found.extend(flags.iter().filter(|flag| flag.0).map(|flag| flag.1.into()));
            parts.extend((!found.is_empty()).then(|| format!("{side} eye: {}", found.join(", "))));
        }
        parts.extend((!self.note.is_empty()).then(|| self.note.clone()));
        parts.join(". ")
    }
}

/// The file that the doctor's page saves.
#[derive(Deserialize)]
struct Saved<'a> {
    format: u32,
    check: String,
    #[serde(borrow)]
    grades: &'a RawValue,
}

/// Reads a saved file, unless any of it is damaged.
pub fn parse(text: &str) -> Result<Vec<Grade>> {
    const DAMAGED: &str = "these grades are damaged or altered: ask the doctor to save them again";
    let saved: Saved = serde_json::from_str(text).context(DAMAGED)?;
    ensure!(saved.format <= FORMAT, "it needs a newer fovea-office");
    // Mail programs and editors change the ends of lines.
    let grades = saved.grades.get().replace("\r\n", "\n");
    let check = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(grades.as_bytes());
    ensure!(format!("{check:08x}") == saved.check, DAMAGED);
    let grades: Vec<Grade> = serde_json::from_str(&grades).context(DAMAGED)?;
    let is_sound = |eye: &EyeGrade| eye.retinopathy.map_or(!eye.gradable, |grade| grade <= 4);
    let mut eyes = grades.iter().flat_map(|grade| grade.eyes.values());
    ensure!(eyes.all(is_sound), DAMAGED);
    Ok(grades)
}

impl Office {
    /// Notes which photographs a case has, in case a correction moves them before it is graded.
    pub fn keep_case(&self, case: &str, record: &VisitRecord) -> Result<()> {
        let photos = record.visit.photos.iter();
        let photographs = Vec::from_iter(photos.map(|photo| photo.content.to_string())).join(" ");
        let sql = "INSERT OR IGNORE INTO cases VALUES (?1, ?2, ?3)";
        (self.db.prepare_cached(sql)?).execute([case, &record.id, &photographs])?;
        Ok(())
    }

    /// Says whether the grade is new. Its case must have been kept.
    pub fn keep_grade(&self, grade: &Grade) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO grades VALUES (?1, ?2, ?3, ?4)";
        let (time, json) = (format!("{:.3}", grade.time), serde_json::to_string(grade)?);
        let values = [&grade.case, &grade.grader, &time, &json];
        Ok(self.db.prepare_cached(sql)?.execute(values)? > 0)
    }

    /// The grade of each case: each doctor's latest, and of several doctors' the gravest.
    pub fn grades(&self) -> Result<HashMap<String, Grade>> {
        let sql = "SELECT grade, max(time) FROM grades GROUP BY case_id, grader";
        let mut grades = HashMap::<_, Grade>::new();
        for (grade, _) in self.rows::<(String, String)>(sql, [])? {
            let grade: Grade = serde_json::from_str(&grade)?;
            let known = grades.get(&grade.case);
            if known.is_none_or(|known| grade.outcome > known.outcome) {
                grades.insert(grade.case.clone(), grade);
            }
        }
        Ok(grades)
    }
}
