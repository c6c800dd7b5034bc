//! A pack whose answers the tests choose, so that retraining the real one changes none of them.

use fovea::model::Pack;
use fovea::triage::Finding;
use serde_json::json;
use tract_core::internal::*;
use tract_core::ops::array::{MultiBroadcastTo, Slice};
use tract_core::ops::cast::cast;
use tract_core::ops::nn::{Reduce, Reducer};

const SIZE: usize = 448;

/// Finds `finding` in every photograph. It takes bright green right of the middle for a right
/// eye's optic disc, and blue there for retinopathy, which is severe if the blue is bright.
/// Lower down, bright green hides the disc from it and bright blue the macula.
pub fn finding(finding: Option<Finding>) -> Vec<u8> {
    // The outputs are the red, green and blue of the upper part and then of the lower, in turn.
    let names =
        "dr right_eye referable_dr glaucoma disc macula unclear cataract severe_dr amd other";
    pack(&names.split(' ').collect::<Vec<_>>(), finding)
}

/// Lacks most findings.
pub fn for_research() -> Vec<u8> {
    pack(&["amd"], None)
}

/// The highest level of each colour in two parts right of the middle, over and over.
fn graph(outputs: usize) -> TractResult<Vec<u8>> {
    let dims = |dims: &[usize]| dims.iter().map(|dim| dim.to_dim()).collect::<TVec<_>>();
    let steps: [Box<dyn TypedOp>; 8] = [
        Slice::new(1, 170, 430).into(),
        Slice::new(2, 250, 410).into(),
        cast(DatumType::F32).into(),
        AxisOp::Reshape(1, dims(&[260, 160]), dims(&[1, 2, 130 * 160])).into(),
        Reduce::new(tvec![3], Reducer::Max).into(),
        MultiBroadcastTo::new([1, outputs, 2, 1, 3].into()).into(),
        AxisOp::Reshape(1, dims(&[outputs, 2, 1, 3]), dims(&[6 * outputs])).into(),
        Slice::new(1, 0, outputs).into(),
    ];
    let mut graph = TypedModel::default();
    let mut wire = graph.add_source("image", u8::fact([1, SIZE, SIZE, 3]))?;
    for (index, step) in steps.into_iter().enumerate() {
        wire = graph.wire_node(format!("step{index}"), step, &[wire])?[0];
    }
    graph.select_output_outlets(&[wire])?;
    fovea_int8::write(&graph)
}

fn pack(names: &[&str], positive: Option<Finding>) -> Vec<u8> {
    let graph = graph(names.len()).unwrap();
    let output = |&name: &&str| {
        let (scale, shift) = match name {
            _ if positive.map(Finding::name) == Some(name) => (0.0, 4.0),
            "right_eye" => (1.0, -185.0),
            "referable_dr" => (1.0, -160.0),
            "severe_dr" => (1.0, -228.0),
            "disc" | "macula" => (-1.0, 200.0),
            _ => (0.0, -4.0),
        };
        json!({ "name": name, "scale": scale, "shift": shift })
    };
    let outputs: Vec<_> = names.iter().map(output).collect();
    let manifest = json!({
        "format": 5,
        "kind": if names.contains(&"unclear") { "clinical" } else { "research" },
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
