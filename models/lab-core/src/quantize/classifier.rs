//! Gives anyone's classifier the input and output of a pack's graph: RGB in, log-odds out.

use anyhow::{Result, bail, ensure};

use super::attribute::integer;
use super::onnx::Onnx;
use super::rewrite::Rewrite;

/// Keeps a probability of 0 or 1 from becoming an infinite logit.
pub const LEAST_PROBABILITY: f32 = 1e-7;

/// What a classifier's file does not say about itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conventions {
    /// It takes blue first, as Keras's VGG and ResNet do.
    pub takes_bgr: bool,
    /// If it ends in bare logits, each is for a sigmoid of its own, not for one softmax.
    pub is_multi_label: bool,
    /// The height and width of its pictures, which it needs if its input leaves them free.
    pub size: Option<u16>,
}

/// The graph with one output, whose logistic function is each class's probability.
pub(super) fn with_log_odds(onnx: &Onnx, conventions: Conventions) -> Result<Onnx> {
    let mut new = Rewrite::after(onnx);
    new.graph.output.truncate(1);
    let Some(scores) = onnx.graph().output.first().map(|output| &*output.name) else {
        bail!("the network has no output");
    };
    let classes = match onnx.dims(scores)?[..] {
        [1, classes, ref rest @ ..] if rest.iter().all(|&dim| dim == 1) => classes,
        ref dims => bail!("its output is {dims:?}, not one score for each class"),
    };
    let (logits, is_exclusive) = match onnx.maker(scores) {
        Some(last) if matches!(&*last.op_type, "Softmax" | "LogSoftmax") => (&*last.input[0], true),
        Some(last) if last.op_type == "Sigmoid" => (&*last.input[0], false),
        _ => (scores, classes > 1 && !conventions.is_multi_label),
    };
    log::info!(
        "reading its {classes} scores as {}",
        if is_exclusive {
            "one softmax"
        } else {
            "a sigmoid each"
        }
    );
    let mut odds = new.node("Flatten", &[logits], &[]);
    if is_exclusive {
        let [one, least] = [1.0, LEAST_PROBABILITY].map(|value| new.scalar(value));
        let chance = new.node("Softmax", &[&odds], &[integer("axis", 1)]);
        let against = new.node("Sub", &[&one, &chance], &[]);
        let [chance, against] = [chance, against].map(|share| {
            let share = new.node("Max", &[&share, &least], &[]);
            new.node("Log", &[&share], &[])
        });
        odds = new.node("Sub", &[&chance, &against], &[]);
    }
    new.graph.output[0].name = odds;
    new.finish()
}

/// The graph for pictures whose channels come in the opposite order.
pub(super) fn with_channels_reversed(onnx: &Onnx) -> Result<Onnx> {
    let mut new = Rewrite::of(onnx);
    let backwards = new.list(vec![2, 1, 0]);
    let mut pictures = vec![onnx.input_name()];
    for node in &onnx.graph().node {
        let mut copy = node.clone();
        if node.input.iter().any(|input| pictures.contains(&&**input)) {
            if node.op_type == "Identity" {
                pictures.push(&node.output[0]);
            } else {
                ensure!(
                    node.op_type == "Conv" && onnx.dims(&node.input[1])?[1] == 3,
                    "a network that takes BGR must start with a convolution, not {}",
                    node.op_type
                );
                copy.input[1] = new.node(
                    "Gather",
                    &[&node.input[1], &backwards],
                    &[integer("axis", 1)],
                );
            }
        }
        new.graph.node.push(copy);
    }
    new.finish()
}
