//! Turns a pooling's `ceil_mode` into the padding that it stands for at this input size.

use anyhow::{Result, ensure};
use tract_onnx::pb::NodeProto;

use super::attribute::{integer, integers, set};
use super::onnx::Onnx;
use super::rewrite::Rewrite;

pub(super) fn as_padding(onnx: Onnx) -> Result<Onnx> {
    if !onnx.graph().node.iter().any(rounds_up) {
        return Ok(onnx);
    }
    let mut new = Rewrite::after(&onnx);
    for node in new.graph.node.iter_mut().filter(|node| rounds_up(node)) {
        pad(&onnx, node)?;
    }
    new.finish()
}

/// Automatic padding sets the output's size by itself.
fn rounds_up(node: &NodeProto) -> bool {
    matches!(&*node.op_type, "MaxPool" | "AveragePool")
        && matches!(node.get_attr_opt("ceil_mode"), Ok(Some(1i64)))
        && matches!(node.get_attr_opt("auto_pad"), Ok(None | Some("NOTSET")))
}

fn pad(onnx: &Onnx, node: &mut NodeProto) -> Result<()> {
    let (input, output) = (onnx.dims(&node.input[0])?, onnx.dims(&node.output[0])?);
    let size = node.get_attr_vec::<i64>("kernel_shape")?;
    let axes = size.len();
    let listed = |name, default| {
        node.get_attr_opt_vec::<i64>(name)
            .map(|list| list.unwrap_or(default))
    };
    let (stride, dilation) = (
        listed("strides", vec![1; axes])?,
        listed("dilations", vec![1; axes])?,
    );
    let own = listed("pads", vec![0; 2 * axes])?;
    let mut pads = own.clone();
    for axis in 0..axes {
        let last_start = (output[2 + axis] as i64 - 1) * stride[axis] - own[axis];
        let last_end = last_start + (size[axis] - 1) * dilation[axis] + 1;
        pads[axes + axis] = own[axes + axis].max(last_end - input[2 + axis] as i64);
    }
    if node.op_type == "AveragePool" && pads != own {
        // What hangs over the edge never counts towards the mean, whether or not padding does.
        ensure!(
            own.iter().all(|&pixels| pixels == 0)
                || node.get_attr_opt("count_include_pad")? != Some(1i64),
            "cannot quantize the operator AveragePool at {:?}: it counts its padding, but not what ceil_mode adds",
            node.name
        );
        set(node, integer("count_include_pad", 0));
    }
    set(node, integers("pads", &pads));
    set(node, integer("ceil_mode", 0));
    Ok(())
}
