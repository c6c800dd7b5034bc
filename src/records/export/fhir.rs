//! A FHIR R4 transaction. Every resource is PUT under a fixed ID, so sending it again doubles nothing.

use std::io::Write;

use fovea_common::word;
use fovea_screening::Eye;
use fovea_screening::triage::Finding;
use serde_json::{Value, json};

use super::{CombinedExport, DISCLAIMER, Person, Result};
use crate::{Outcome, VisitRecord};

const INTERPRETATION: &str = "http://terminology.hl7.org/CodeSystem/v3-ObservationInterpretation";

pub(super) fn write(export: &CombinedExport, out: &mut dyn Write) -> Result {
    // FHIR forbids an empty list.
    let (mut before, mut after) = (",\"entry\":[", "");
    write!(
        out,
        "{{\"resourceType\":\"Bundle\",\"type\":\"transaction\""
    )?;
    export
        .records
        .each_visit(export.days, |_, record| -> Result {
            for mut entry in Resources(&record).entries(export.roster.find(&record.visit))? {
                prune(&mut entry);
                write!(out, "{before}\n{entry}")?;
                (before, after) = (",", "\n]");
            }
            Ok(())
        })?;
    writeln!(out, "{after}}}")?;
    export.warn_of_unassigned()
}

/// The resources of one visit, each known by its role in it.
struct Resources<'a>(&'a VisitRecord);

impl Resources<'_> {
    fn entries(&self, person: Option<&Person>) -> Result<Vec<Value>> {
        let mut entries = vec![
            self.put("Patient", "patient", self.patient(person)),
            self.put("Device", "device", self.device()),
            self.put("Observation", "right", self.eye(Eye::Right)?),
            self.put("Observation", "left", self.eye(Eye::Left)?),
            self.put("DiagnosticReport", "report", self.report()),
        ];
        if let Outcome::Refer(urgency, _) = self.0.visit.outcome() {
            entries.push(self.put("ServiceRequest", "referral", self.referral(&word(urgency))));
        } else if self
            .0
            .captures
            .iter()
            .any(|capture| !capture.photo.answer.is_read())
            || self.0.is_corrected()
        {
            // An earlier export may have referred for a failed photograph, or one since moved.
            entries.push(json!({ "request": { "method": "DELETE", "url": format!("ServiceRequest/{}", self.id("referral")) } }));
        }
        Ok(entries)
    }

    fn id(&self, role: &str) -> String {
        let mut bytes = [0; 16];
        blake3::Hasher::new()
            .update(self.0.id.as_bytes())
            .update(role.as_bytes())
            .finalize_xof()
            .fill(&mut bytes);
        uuid::Builder::from_custom_bytes(bytes)
            .into_uuid()
            .to_string()
    }

    fn reference(&self, role: &str) -> Value {
        json!({ "reference": format!("urn:uuid:{}", self.id(role)) })
    }

    fn put(&self, kind: &str, role: &str, mut resource: Value) -> Value {
        let id = self.id(role);
        (resource["resourceType"], resource["id"]) = (kind.into(), id.as_str().into());
        json!({ "fullUrl": format!("urn:uuid:{id}"), "resource": resource, "request": { "method": "PUT", "url": format!("{kind}/{id}") } })
    }

    /// A time that may be wrong is left out.
    fn time(&self) -> Option<&str> {
        self.0.stamp.clock_set.then_some(&self.0.stamp.time)
    }

    fn patient(&self, person: Option<&Person>) -> Value {
        let (
            visit,
            Person {
                name,
                phone,
                village,
                ..
            },
        ) = (&self.0.visit, person.cloned().unwrap_or_default());
        json!({
            "identifier": [
                visit.patient.as_ref().map(|id| json!({ "system": "urn:fovea:patient", "value": id })),
                { "system": "urn:fovea:visit", "value": format!("{}/{}", self.0.setup.station, visit.number) },
                { "system": "urn:fovea:code", "value": visit.code().to_string() },
            ],
            "name": [{ "text": name }],
            "telecom": [(!phone.is_empty()).then(|| json!({ "system": "phone", "value": phone }))],
            "address": [{ "city": village }],
        })
    }

    fn device(&self) -> Value {
        let setup = &self.0.setup;
        json!({
            "deviceName": [{ "name": format!("Fovea {}", setup.station).trim(), "type": "user-friendly-name" }],
            "version": [
                { "type": { "text": "software" }, "value": setup.version },
                { "type": { "text": "model" }, "value": self.0.model() },
            ],
            "location": { "display": setup.camp },
            "note": [{ "text": DISCLAIMER }],
        })
    }

    fn eye(&self, eye: Eye) -> Result<Value> {
        let outcome = self.0.visit.eye_outcome(eye);
        let results = (self.0.telling_captures(Some(eye)).into_iter())
            .map(|capture| serde_json::from_str(&capture.result))
            .collect::<serde_json::Result<Vec<Value>>>()?;
        let components = Finding::ALL.map(|finding| {
            let scores = results.iter().map(|result| &result["findings"][finding.name()]);
            // Of two halves the higher counts. Probabilities order as their bits do.
            let score = scores.max_by_key(|score| score["probability"].as_f64().map(f64::to_bits))?;
            let prediction = if score["positive"].as_bool()? { "POS" } else { "NEG" };
            Some(json!({
                "code": concept("finding", finding.name(), finding.words()),
                "valueQuantity": { "value": score["probability"], "unit": "probability", "system": "http://unitsofmeasure.org", "code": "1" },
                "interpretation": [{ "coding": [{ "system": INTERPRETATION, "code": prediction }] }],
            }))
        });
        let site = if eye == Eye::Right {
            "18944008"
        } else {
            "8966001"
        };
        Ok(json!({
            "status": if outcome.is_settled() { "final" } else { "registered" },
            "code": concept("test", "eye", "Automated screening of one eye's fundus photographs"),
            "subject": self.reference("patient"),
            "device": self.reference("device"),
            "effectiveDateTime": self.time(),
            "bodySite": { "coding": [{ "system": "http://snomed.info/sct", "code": site }], "text": format!("{} eye", word(eye)) },
            "valueCodeableConcept": concept("result", &word(outcome), self.0.eye_reason(eye)),
            "component": components,
        }))
    }

    fn report(&self) -> Value {
        let outcome = self.0.visit.outcome();
        let status = match outcome {
            _ if self.0.visit.is_blank() => "entered-in-error",
            Outcome::Incomplete => "partial",
            _ => "final",
        };
        json!({
            "identifier": [{ "system": "urn:ietf:rfc:3986", "value": format!("urn:uuid:{}", self.0.id) }],
            "status": status,
            "code": concept("test", "screening", "Automated fundus screening"),
            "subject": self.reference("patient"),
            "effectiveDateTime": self.time(),
            "result": [self.reference("right"), self.reference("left")],
            "conclusion": format!("{}. {DISCLAIMER}", self.0.reason()),
            "conclusionCode": [concept("result", outcome.word(), "")],
        })
    }

    fn referral(&self, priority: &str) -> Value {
        json!({
            "status": "active",
            "intent": "proposal",
            "priority": priority,
            "code": { "text": "Examination by an eye doctor" },
            "subject": self.reference("patient"),
            "authoredOn": self.time(),
            "reasonReference": [self.reference("report")],
        })
    }
}

fn concept(system: &str, code: &str, text: &str) -> Value {
    json!({ "coding": [{ "system": format!("urn:fovea:{system}"), "code": code }], "text": text })
}

/// Removes the nulls and empty texts, lists and objects that FHIR forbids. Says whether anything is left.
fn prune(value: &mut Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(items) => {
            items.retain_mut(prune);
            !items.is_empty()
        }
        Value::Object(fields) => {
            fields.retain(|_, field| prune(field));
            !fields.is_empty()
        }
        Value::Bool(_) | Value::Number(_) => true,
    }
}
