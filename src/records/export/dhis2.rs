//! A flat payload for DHIS2's `POST /api/tracker`: an event of an event program for each visit.

use std::collections::BTreeMap;
use std::io::Write;

use serde::Deserialize;
use serde_json::json;

use super::summary::NAMES;
use super::{CombinedExport, Result};

const UID_ALPHABET: &[u8; 62] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/// A DHIS2 server's codes or UIDs for the program and its parts.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Dhis2 {
    program: String,
    program_stage: String,
    org_unit: Option<String>,
    data_elements: BTreeMap<Column, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Column(String);

impl TryFrom<String> for Column {
    type Error = String;

    fn try_from(name: String) -> std::result::Result<Self, String> {
        NAMES
            .contains(&name.as_str())
            .then_some(Self(name))
            .ok_or(format!("expected one of {}", NAMES.join(", ")))
    }
}

impl Default for Dhis2 {
    fn default() -> Self {
        Self {
            program: "FOVEA".into(),
            program_stage: "FOVEA_SCREENING".into(),
            org_unit: None,
            data_elements: BTreeMap::new(),
        }
    }
}

impl Dhis2 {
    fn data_element(&self, name: &str) -> Option<String> {
        let by_default = self
            .data_elements
            .is_empty()
            .then(|| format!("FOVEA_{}", name.to_uppercase()));
        self.data_elements
            .get(&Column(name.into()))
            .cloned()
            .or(by_default)
    }
}

pub(super) fn write(export: &CombinedExport, out: &mut dyn Write) -> Result {
    let names = export.dhis2;
    let mut separator = "";
    write!(out, "{{\"events\":[")?;
    export.records.each_visit(export.days, |_, record| -> Result {
        // A null removes the value that an earlier export sent.
        let values = NAMES.into_iter().zip(record.summary()).filter_map(|(name, value)| {
            Some(json!({ "dataElement": names.data_element(name)?, "value": Some(value).filter(|value| !value.is_empty()) }))
        });
        let camp = Some(&record.setup.camp).filter(|camp| !camp.is_empty());
        let event = json!({
            "event": uid(&record.id),
            "program": names.program,
            "programStage": names.program_stage,
            "orgUnit": names.org_unit.as_ref().or(camp).unwrap_or(&record.setup.station),
            // DHIS2's times have no zone.
            "occurredAt": record.stamp.time.get(..19),
            // A completed event could not be corrected by sending it again.
            "status": "ACTIVE",
            "dataValues": values.collect::<Vec<_>>(),
        });
        Ok(write!(out, "{}\n{event}", std::mem::replace(&mut separator, ","))?)
    })?;
    writeln!(out, "\n]}}")?;
    export.warn_of_unassigned()
}

/// A letter and ten letters or digits, always the same for one record.
fn uid(id: &str) -> String {
    let hash = blake3::hash(id.as_bytes());
    let choices = [52].into_iter().chain([62; 10]);
    choices
        .zip(hash.as_bytes())
        .map(|(choices, &byte)| char::from(UID_ALPHABET[usize::from(byte) % choices]))
        .collect()
}
