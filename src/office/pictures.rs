//! Photographs that leave the office.

use std::path::Path;

use anyhow::{Context, Result};
use fovea_records::{CaptureRecord, VisitRecord};
use fovea_screening::capture::{encode_jpeg, read_file};
use fovea_screening::preprocess::Fundus;
use rayon::prelude::*;

use crate::progress;

const QUALITY: u8 = 95;
const LARGEST_SIDE: u32 = 4096;

/// A photograph that has been written.
pub struct Picture {
    /// Its path within the folder.
    pub file: String,
    /// `right`, `left` or `unknown`.
    pub eye: String,
}

/// Writes the photographs of each case under `folder`, and gives none for a case that lacks any:
/// a grade of the rest could clear an eye that is diseased.
pub fn write(
    office: &Path,
    cases: &[(&str, VisitRecord)],
    folder: &Path,
) -> Result<Vec<Option<Vec<Picture>>>> {
    fovea_common::files::create_private_folder(&folder.join("photographs"))?;
    let bar = progress::bar("Writing photographs", Some(cases.len()));
    let write = |(case, record): &(&str, VisitRecord)| {
        bar.inc(1);
        let Some(jpegs) = jpegs_of(office, record) else {
            return Ok(None);
        };
        let mut pictures = Vec::new();
        for (number, (capture, jpeg)) in (1..).zip(jpegs) {
            let file = format!("photographs/{case}-{number}.jpg");
            std::fs::write(folder.join(&file), jpeg)
                .with_context(|| format!("cannot write {file}"))?;
            let eye = (capture.photo.eye).map_or("unknown".into(), fovea_common::word);
            pictures.push(Picture { file, eye });
        }
        Ok(Some(pictures))
    };
    let written = cases.par_iter().map(write).collect::<Result<Vec<_>>>()?;
    drop(bar);
    let lacking = written.iter().filter(|case| case.is_none()).count();
    if lacking > 0 {
        log::warn!(
            "visits left out because their photographs have not been imported or will not open: \
             {lacking}. Choose \"Back up to USB\" on the station, and import that stick"
        );
    }
    Ok(written)
}

/// Only the field is kept, at its full size, since tags and corners can hold the patient's name.
fn jpegs_of<'a>(
    office: &Path,
    record: &'a VisitRecord,
) -> Option<Vec<(&'a CaptureRecord, Vec<u8>)>> {
    let mut jpegs = Vec::new();
    for capture in &record.captures {
        let Some(original) = &capture.original else {
            continue;
        };
        let bytes = read_file(&office.join(original)).ok()?;
        (fovea_records::Digest::of(&bytes) == capture.photo.content).then_some(())?;
        // The station keeps a file that it could not decode, and asks for a retake.
        if let Ok(small) = Fundus::read(&bytes, 256) {
            let field = Fundus::read(&bytes, small.diameter.clamp(64, LARGEST_SIDE)).ok()?;
            jpegs.push((capture, encode_jpeg(&field.photograph, QUALITY)));
        }
    }
    (!jpegs.is_empty()).then_some(jpegs)
}
