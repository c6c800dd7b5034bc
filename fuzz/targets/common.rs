//! What more than one target needs.

/// A photograph's result, with no patient and no eye.
pub fn screening(file: &str, decision: &str) -> fovea::Screening {
    let result = serde_json::json!({
        "file": file, "decision": decision, "reason": "", "model": "", "ms": 0,
        "urgency": (decision == "refer").then_some("routine"), "second_opinion": false,
    });
    serde_json::from_value(result).unwrap()
}
