//! A line for each capture: what `fovea screen --json` prints, as corrected, and its `record`.

use std::io::Write;

use serde_json::{Map, Value, json};

use super::{Export, Result};

pub(super) fn write(export: &Export, out: &mut dyn Write) -> Result {
    export.store.each_capture(export.days, false, |capture| {
        // Not read back as a `Screening`, so that a record outlives changes to that type.
        let mut line: Map<String, Value> = serde_json::from_str(&capture.result)?;
        let thresholds: Value = serde_json::from_str(&capture.setup.thresholds)?;
        let person = capture
            .visit
            .and_then(|visit| export.roster.find_by(capture.patient.as_deref(), visit));
        let record = json!({
            "id": capture.id,
            "photo": capture.photo.number,
            "visit": capture.visit,
            "visit_id": capture.visit_id,
            "day": capture.day,
            "time": capture.stamp.time,
            "clock_set": capture.stamp.clock_set,
            "station": capture.setup.station,
            "camp": capture.setup.camp,
            "version": capture.setup.version,
            "thresholds": thresholds,
            "photograph": capture.original,
            "corrections": export.store.corrections_to(capture.photo.number)?,
            "person": person,
        });
        let corrected = [
            ("file", json!(capture.file)),
            ("patient", json!(capture.patient)),
            ("eye", json!(capture.photo.eye)),
            ("eye_source", json!(capture.eye_source)),
            ("record", record),
        ];
        line.extend(corrected.map(|(name, value)| (name.to_owned(), value)));
        Ok(writeln!(out, "{}", Value::Object(line))?)
    })
}
