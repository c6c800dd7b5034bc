//! The attributes of ONNX nodes.

use tract_onnx::pb::attribute_proto::AttributeType;
use tract_onnx::pb::{AttributeProto, NodeProto};

/// A `Transpose`'s `perm` that puts the channels first, and one that puts them last.
pub(super) const TO_FIRST: [i64; 4] = [0, 3, 1, 2];
pub(super) const TO_LAST: [i64; 4] = [0, 2, 3, 1];

pub(super) fn integers(name: &str, values: &[i64]) -> AttributeProto {
    AttributeProto {
        name: name.into(),
        r#type: AttributeType::Ints as i32,
        ints: values.into(),
        ..Default::default()
    }
}

pub(super) fn integer(name: &str, value: i64) -> AttributeProto {
    AttributeProto {
        name: name.into(),
        r#type: AttributeType::Int as i32,
        i: value,
        ..Default::default()
    }
}

/// Sets an attribute, in place of any of its name.
pub(super) fn set(node: &mut NodeProto, attribute: AttributeProto) {
    node.attribute.retain(|other| other.name != attribute.name);
    node.attribute.push(attribute);
}
