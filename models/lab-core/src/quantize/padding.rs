//! Folds each `Pad` into the window that reads it.

use anyhow::Result;
use tract_onnx::pb::NodeProto;

use super::attribute::{integer, integers, set};
use super::onnx::Onnx;
use super::rewrite::Rewrite;

pub(super) fn folded(onnx: &Onnx) -> Result<Onnx> {
    let mut new = Rewrite::after(onnx);
    for node in &mut new.graph.node {
        if let Some(padded) = with_its_padding(onnx, node)? {
            *node = padded;
        }
    }
    new.finish()
}

fn with_its_padding(onnx: &Onnx, node: &NodeProto) -> Result<Option<NodeProto>> {
    let is_window = matches!(&*node.op_type, "Conv" | "MaxPool" | "AveragePool");
    let pad = node
        .input
        .first()
        .filter(|_| is_window)
        .and_then(|input| onnx.maker(input));
    let Some(pad) = pad.filter(|pad| pad.op_type == "Pad" && pad.input.len() <= 3) else {
        return Ok(None);
    };
    let &[0, 0, top, left, 0, 0, bottom, right] = &onnx.listed(pad, "pads")?[..] else {
        return Ok(None);
    };
    let added = [top, left, bottom, right];
    let own = node.get_attr_opt_vec::<i64>("pads")?.unwrap_or(vec![0; 4]);
    let value = match pad.input.get(2).filter(|name| !name.is_empty()) {
        Some(name) => onnx.scalar(name),
        None => Some(pad.get_attr_opt("value")?.unwrap_or(0.0)),
    };
    let adds_zeros = pad
        .get_attr_opt("mode")?
        .is_none_or(|mode: &str| mode == "constant")
        && value == Some(0.0)
        && added.iter().all(|&pixels| pixels >= 0);
    let is_exact = match &*node.op_type {
        // A window's own padding never wins, and zeros cannot beat what ReLU gives.
        "MaxPool" => onnx
            .maker(&pad.input[0])
            .is_some_and(|maker| maker.op_type == "Relu"),
        "AveragePool" => own.iter().all(|&pixels| pixels == 0),
        _ => true,
    };
    let is_automatic = node
        .get_attr_opt("auto_pad")?
        .is_some_and(|mode: &str| mode.starts_with("SAME"));
    if !adds_zeros || !is_exact || is_automatic {
        return Ok(None);
    }
    let mut new = node.clone();
    new.input[0].clone_from(&pad.input[0]);
    new.attribute
        .retain(|attribute| attribute.name != "auto_pad");
    let pads: Vec<_> = own
        .iter()
        .zip(added)
        .map(|(own, added)| own + added)
        .collect();
    set(&mut new, integers("pads", &pads));
    if node.op_type == "AveragePool" {
        set(&mut new, integer("count_include_pad", 1));
    }
    Ok(Some(new))
}
