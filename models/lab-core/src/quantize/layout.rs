//! Makes a channels-last graph, as Keras exports it, channels-first throughout.
//!
//! Each channels-last tensor gets a channels-first twin, and its readers move to the twin where
//! they can. The transposes that nothing reads any more then fall away.

use std::collections::HashMap;

use anyhow::Result;
use tract_onnx::pb::NodeProto;

use super::attribute::{TO_FIRST, TO_LAST, integer, integers, set};
use super::onnx::Onnx;
use super::rewrite::Rewrite;

/// Operators that treat every axis alike.
const ELEMENTWISE: [&str; 17] = [
    "Add",
    "Cast",
    "Clip",
    "Div",
    "Dropout",
    "Elu",
    "HardSigmoid",
    "HardSwish",
    "Identity",
    "LeakyRelu",
    "Max",
    "Min",
    "Mul",
    "Relu",
    "Sigmoid",
    "Sub",
    "Tanh",
];

struct Twins<'a> {
    new: Rewrite<'a>,
    twins: HashMap<&'a str, String>,
    /// Tensors that are a channels-last one flattened, with its name.
    flattened: HashMap<&'a str, &'a str>,
}

pub(super) fn channels_first(onnx: &Onnx) -> Result<Onnx> {
    let mut pass = Twins {
        new: Rewrite::of(onnx),
        twins: HashMap::new(),
        flattened: HashMap::new(),
    };
    for node in &onnx.graph().node {
        if !pass.replace(node)? {
            pass.new.graph.node.push(node.clone());
        }
    }
    pass.new.finish()
}

impl<'a> Twins<'a> {
    /// Adds what stands for a node, unless it stays as it is.
    fn replace(&mut self, node: &'a NodeProto) -> Result<bool> {
        let old = self.new.old;
        let (Some(input), Some(output)) = (node.input.first(), node.output.first()) else {
            return Ok(false);
        };
        let is_order = |order: [i64; 4]| {
            Ok::<_, anyhow::Error>(node.get_attr_opt_slice("perm")? == Some(&order[..]))
        };
        let twin = self.twins.get(&**input).cloned();
        match (&*node.op_type, twin) {
            // Exporters ask for a shape to learn the batch, which is 1 here.
            ("Shape", _) => {
                let dims = self.new.list(old.integers(output)?);
                self.new.node_named(output, "Identity", &[&dims], &[]);
            }
            ("Transpose", Some(twin)) if is_order(TO_FIRST)? => {
                self.new.node_named(output, "Identity", &[&twin], &[])
            }
            ("Transpose", _) if is_order(TO_LAST)? => {
                self.twins.insert(output, input.clone());
                return Ok(false);
            }
            ("Reshape" | "Flatten" | "Squeeze", Some(twin))
                if matches!(old.dims(output)?[..], [1, _]) =>
            {
                if old.dims(input)?[1..3] != [1, 1] {
                    self.flattened.insert(output, input);
                    return Ok(false);
                }
                self.new.node_named(output, "Flatten", &[&twin], &[]);
            }
            ("Identity" | "Dropout", None) => {
                if let Some(&source) = self.flattened.get(&**input) {
                    self.flattened.insert(output, source);
                }
                return Ok(false);
            }
            ("MatMul" | "Gemm", _) if self.flattened.contains_key(&**input) => self.dense(node)?,
            _ => return self.twin(node),
        }
        Ok(true)
    }

    /// The same operation on the twins of its inputs, if it has one.
    fn twin(&mut self, node: &'a NodeProto) -> Result<bool> {
        let old = self.new.old;
        let is_fixed = |name: &String| name.is_empty() || old.constant(name).is_some();
        let has_twins = node
            .input
            .iter()
            .all(|name| is_fixed(name) || self.twins.contains_key(&**name));
        if !has_twins || node.input.iter().all(is_fixed) || node.output.len() != 1 {
            return Ok(false);
        }
        let moved = |axis: i64| TO_LAST[axis.rem_euclid(4) as usize];
        let mut new = node.clone();
        match &*node.op_type {
            "Concat" if !node.input.iter().any(is_fixed) => {
                set(&mut new, integer("axis", moved(node.get_attr("axis")?)))
            }
            "Pad" if node.input.len() <= 3 => {
                let pads = old.listed(node, "pads")?;
                let pads = [0, 4].map(|end| TO_FIRST.map(|axis| pads[end + axis as usize]));
                self.relist(&mut new, "pads", pads.concat());
            }
            "ReduceMean" if old.averages(node, [1, 2]) => self.relist(&mut new, "axes", vec![2, 3]),
            operator if ELEMENTWISE.contains(&operator) => {
                for name in new
                    .input
                    .iter_mut()
                    .filter(|name| !name.is_empty() && is_fixed(name))
                {
                    let dims = old.dims(name)?;
                    if !dims.is_empty() {
                        let whole = self
                            .new
                            .reshape(name, &[&[1; 4][dims.len().min(4)..], &dims].concat());
                        *name = self.new.transpose(&whole, &TO_FIRST);
                    }
                }
            }
            _ => return Ok(false),
        }
        for name in &mut new.input {
            *name = self.twins.get(&**name).unwrap_or(name).clone();
        }
        let output = &node.output[0];
        if old.dims(output)?.len() == 4 {
            let twin = self.new.fresh();
            new.output[0].clone_from(&twin);
            self.new.graph.node.push(new);
            self.new
                .node_named(output, "Transpose", &[&twin], &[integers("perm", &TO_LAST)]);
            self.twins.insert(output, twin);
        } else {
            self.new.graph.node.push(new);
        }
        Ok(true)
    }

    /// Changes a list that older operator sets give as an attribute, and newer as the second input.
    fn relist(&mut self, node: &mut NodeProto, attribute: &str, values: Vec<i64>) {
        match node.input.get_mut(1) {
            Some(input) => *input = self.new.list(values),
            None => set(node, integers(attribute, &values)),
        }
    }

    /// A dense layer on the flattened twin, with its weights in the twin's order.
    fn dense(&mut self, node: &NodeProto) -> Result<()> {
        let source = self.flattened[&*node.input[0]];
        let image = self.new.old.dims(source)?;
        let matrix = self.new.old.dims(&node.input[1])?;
        let (apart, order) = if node.get_attr_opt("transB")? == Some(1i64) {
            ([&matrix[..1], &image[1..]].concat(), TO_FIRST)
        } else {
            ([&image[1..], &matrix[1..]].concat(), [2, 0, 1, 3])
        };
        let weights = self.new.reshape(&node.input[1], &apart);
        let weights = self.new.transpose(&weights, &order);
        let mut new = node.clone();
        new.input[1] = self.new.reshape(&weights, &matrix);
        new.input[0] = self.new.node("Flatten", &[&self.twins[source]], &[]);
        self.new.graph.node.push(new);
        Ok(())
    }
}
