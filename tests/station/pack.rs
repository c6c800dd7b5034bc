//! A pack whose answers the tests choose, so that retraining the real one changes none of them.

use fovea::model::Pack;
use fovea::triage::Finding;
use serde_json::json;
use tract_core::internal::*;
use tract_core::ops::array::Slice;

const SIZE: usize = 448;

/// Finds `finding` in every photograph, or nothing. It tells the sample from its mirror image by
/// the brightness where a right eye's optic disc is.
pub fn finding(finding: Option<Finding>) -> Vec<u8> {
    let mut names = Finding::ALL.map(Finding::name).to_vec();
    names.extend(["unclear", "right_eye"]);
    pack(&names, finding)
}

/// Lacks most findings.
pub fn for_research() -> Vec<u8> {
    pack(&["amd"], None)
}

fn pack(names: &[&str], positive: Option<Finding>) -> Vec<u8> {
    let mut graph = TypedModel::default();
    let mut wire = graph
        .add_source("image", u8::fact([1, SIZE, SIZE, 3]))
        .unwrap();
    for (axis, (start, length)) in [(0, 1), (204, 1), (368, names.len()), (1, 1)]
        .into_iter()
        .enumerate()
    {
        wire = graph
            .wire_node(
                format!("slice{axis}"),
                Slice::new(axis, start, start + length),
                &[wire],
            )
            .unwrap()[0];
    }
    let logits = graph
        .wire_node(
            "logits",
            tract_core::ops::cast::cast(DatumType::F32),
            &[wire],
        )
        .unwrap();
    graph.select_output_outlets(&logits).unwrap();
    let graph = fovea_int8::write(&graph).unwrap();

    let output = |&name: &&str| match name {
        "right_eye" => json!({ "name": name, "scale": 1.0, "shift": -115.0 }),
        _ => {
            json!({ "name": name, "scale": 0.0, "shift": if positive.map(Finding::name) == Some(name) { 4.0 } else { -4.0 } })
        }
    };
    let outputs: Vec<_> = names.iter().map(output).collect();
    let manifest = json!({
        "format": 1,
        "name": "test",
        "preprocess": [{ "step": "crop_field", "size": SIZE }],
        "networks": [{ "name": "first", "outputs": outputs }, { "name": "second", "outputs": outputs }],
        "thresholds": names.iter().map(|name| (name.to_string(), json!(0.25))).collect::<serde_json::Map<_, _>>(),
        "second_opinion_margin": 0.5,
        "trained_on": [],
    });
    Pack::write(
        &serde_json::from_value(manifest).unwrap(),
        &[&graph, &graph],
    )
    .unwrap()
}
