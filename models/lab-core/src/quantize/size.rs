//! Fixes the height and width of an input that was exported with them free.

use anyhow::{Context, Result, ensure};
use tract_onnx::pb::tensor_shape_proto::Dimension;
use tract_onnx::pb::tensor_shape_proto::dimension::Value;
use tract_onnx::pb::{ModelProto, type_proto};

pub(super) fn fix(proto: &mut ModelProto, size: Option<u16>) -> Result<()> {
    // An input that is no picture is refused when the graph is parsed.
    for side in sides(proto).unwrap_or_default() {
        if let Some(fixed) = length(side) {
            ensure!(
                size.is_none_or(|size| fixed == i64::from(size)),
                "its input is fixed at {fixed} pixels, which --size cannot change"
            );
        } else {
            let size = size.context(
                "its input has a free size: give --size, the side in pixels that it was trained on",
            )?;
            side.value = Some(Value::DimValue(size.into()));
        }
    }
    Ok(())
}

/// The input's height and width.
fn sides(proto: &mut ModelProto) -> Option<&mut [Dimension]> {
    let graph = proto.graph.as_mut()?;
    // Older exporters list the weights among the inputs.
    let is_weight = |name: &str| graph.initializer.iter().any(|weight| weight.name == name);
    let input = graph
        .input
        .iter_mut()
        .find(|input| !is_weight(&input.name))?;
    let type_proto::Value::TensorType(tensor) = input.r#type.as_mut()?.value.as_mut()?;
    let dims = &mut tensor.shape.as_mut()?.dim;
    match Vec::from_iter(dims.iter().map(length))[..] {
        [_, Some(3), _, _] => Some(&mut dims[2..]),
        [_, _, _, Some(3)] => Some(&mut dims[1..3]),
        _ => None,
    }
}

/// A free length is a name, nothing, or -1.
fn length(dim: &Dimension) -> Option<i64> {
    match dim.value {
        Some(Value::DimValue(length @ 1..)) => Some(length),
        _ => None,
    }
}
