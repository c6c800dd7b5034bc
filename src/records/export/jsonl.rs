//! A line for each capture: what `fovea screen --json` prints, as corrected, and its `record`.

use std::io::Write;

use serde_json::{Map, Value, json};

use super::{CombinedExport, Result};

pub(super) fn write(export: &CombinedExport, out: &mut dyn Write) -> Result {
    export
        .records
        .each_capture(export.days, false, |part, capture| -> Result {
            // Not read back as a `Screening`, so that a record outlives changes to that type.
            let mut line: Map<String, Value> = serde_json::from_str(&capture.result)?;
            let thresholds: Value = serde_json::from_str(&capture.setup.thresholds)?;
            let person = capture.code.and_then(|code| {
                let number = capture.visit.filter(|_| capture.predates_codes);
                export
                    .roster
                    .find_by(capture.patient.as_deref(), code, number)
            });
            let record = json!({
                "id": capture.id,
                "photo": capture.photo.number,
                "visit": capture.visit,
                "visit_id": capture.visit_id,
                "code": capture.code.map(|code| code.to_string()),
                "day": capture.day,
                "time": capture.stamp.time,
                "clock_set": capture.stamp.clock_set,
                "station": capture.setup.station,
                "camp": capture.setup.camp,
                "version": capture.setup.version,
                "thresholds": thresholds,
                "photograph": capture.original,
                "purged": capture.is_purged,
                "corrections": export.records.stores()[part].corrections_to(capture.photo.number)?,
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
        })?;
    for skip in export.records.skips(export.days)? {
        let mut line: Value = serde_json::from_str(&skip.result)?;
        line["record"] = json!({
            "id": skip.id,
            "photo": null,
            "visit": null,
            "skipped": skip.why,
            "day": skip.day,
            "time": skip.stamp.time,
            "clock_set": skip.stamp.clock_set,
            "station": skip.setup.station,
            "camp": skip.setup.camp,
            "version": skip.setup.version,
        });
        writeln!(out, "{line}")?;
    }
    Ok(())
}
