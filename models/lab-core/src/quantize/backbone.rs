//! The part of a network that becomes int8, with normalisation and activations folded in.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use fovea_int8::{Shape, Window};
use tract_onnx::pb::NodeProto;

use super::onnx::Onnx;
use super::operator::{FloatFilter, Operator, UNBOUNDED};

pub(super) struct Node {
    pub operator: Operator,
    /// Earlier nodes.
    pub inputs: Vec<usize>,
    /// The ONNX tensor that holds its result before `bounds` apply.
    pub tensor: String,
    /// An activation folded into a convolution or a sum.
    pub bounds: [f32; 2],
}

pub(super) struct Backbone {
    /// In order of evaluation. The first is the image.
    pub nodes: Vec<Node>,
    /// The ONNX tensors that the float tail reads, and the nodes that make them.
    pub exits: Vec<(String, usize)>,
}

/// An ONNX node with an int8 form, and those of its inputs that depend on the image.
struct Candidate<'a> {
    node: &'a NodeProto,
    inputs: Vec<&'a str>,
    operator: Operator,
}

/// The nodes that the image reaches through int8 operators alone.
fn candidates(onnx: &Onnx) -> Result<Vec<Candidate<'_>>> {
    // For each tensor that depends on the image: its shape, or what keeps it from being int8.
    let mut reached =
        HashMap::<&str, Result<Shape, String>>::from([(onnx.input_name(), Ok(onnx.input))]);
    let mut found = Vec::new();
    for node in &onnx.graph().node {
        let inputs: Vec<&str> = node
            .input
            .iter()
            .map(|name| &**name)
            .filter(|name| reached.contains_key(name))
            .collect();
        if inputs.is_empty() || node.output.iter().all(|name| onnx.constant(name).is_some()) {
            continue;
        }
        let shapes: Result<Vec<Shape>, String> =
            inputs.iter().map(|name| reached[name].clone()).collect();
        let shape = shapes.and_then(|shapes| {
            let (operator, shape) = Operator::read(onnx, node, &shapes).map_err(|why| {
                format!(
                    "cannot quantize the operator {} at {:?}: {why}",
                    node.op_type, node.name
                )
            })?;
            found.push(Candidate {
                node,
                inputs,
                operator,
            });
            Ok(shape)
        });
        if let (Err(obstacle), "Conv") = (&shape, &*node.op_type) {
            bail!("{obstacle}");
        }
        reached.extend(node.output.iter().map(|name| (&**name, shape.clone())));
    }
    Ok(found)
}

impl Backbone {
    pub fn new(onnx: &Onnx) -> Result<Self> {
        // What follows the last weights costs little, and loses nothing by staying in f32.
        let mut needed = HashSet::new();
        let mut kept = candidates(onnx)?;
        kept.reverse();
        kept.retain(|Candidate { node, inputs, .. }| {
            let output = &*node.output[0];
            let has_weights = matches!(&*node.op_type, "Conv" | "Gemm" | "MatMul");
            let keep = needed.contains(output) || (has_weights && onnx.readers(output) > 0);
            needed.extend(inputs.iter().copied().filter(|_| keep));
            keep
        });
        kept.reverse();
        ensure!(
            !kept.is_empty(),
            "the network has no convolution or dense layer to quantize"
        );

        let mut backbone = Self {
            nodes: Vec::new(),
            exits: Vec::new(),
        };
        let image = backbone.push(Operator::Identity, Vec::new(), onnx.input_name());
        let mut made_by = HashMap::from([(onnx.input_name(), image)]);
        for Candidate {
            node,
            inputs,
            operator,
        } in &kept
        {
            let sources: Vec<usize> = inputs.iter().map(|name| made_by[name]).collect();
            let mut aliases = made_by.iter().filter(|(_, made)| **made == sources[0]);
            let exclusive = aliases.all(|(name, _)| onnx.readers(name) == 1);
            made_by.insert(
                &node.output[0],
                backbone.add(operator, sources, &node.output[0], exclusive),
            );
        }

        let tensors = kept.iter().map(|candidate| &*candidate.node.output[0]);
        for tensor in std::iter::once(onnx.input_name()).chain(tensors) {
            let int8_readers = kept
                .iter()
                .flat_map(|kept| &kept.inputs)
                .filter(|&&name| name == tensor);
            if onnx.readers(tensor) > int8_readers.count() {
                backbone.exits.push((tensor.to_owned(), made_by[tensor]));
            }
        }
        Ok(backbone)
    }

    fn push(&mut self, operator: Operator, inputs: Vec<usize>, tensor: &str) -> usize {
        self.nodes.push(Node {
            operator,
            inputs,
            tensor: tensor.to_owned(),
            bounds: UNBOUNDED,
        });
        self.nodes.len() - 1
    }

    /// The node that holds the result. `exclusive` says that nothing else reads the first input.
    fn add(
        &mut self,
        operator: &Operator,
        mut inputs: Vec<usize>,
        tensor: &str,
        exclusive: bool,
    ) -> usize {
        let source = &mut self.nodes[inputs[0]];
        let foldable = exclusive && source.bounds == UNBOUNDED;
        match (operator, &mut source.operator) {
            (Operator::Identity, _) => {}
            (Operator::Normalise(lines), Operator::Conv(filter)) if foldable => {
                for ((row, bias), [scale, offset]) in
                    filter.rows.iter_mut().zip(&mut filter.bias).zip(lines)
                {
                    *bias = *bias * scale + offset;
                    row.iter_mut().for_each(|weight| *weight *= scale);
                }
                tensor.clone_into(&mut source.tensor);
            }
            (Operator::Normalise(lines), Operator::Normalise(earlier)) if exclusive => {
                for ([first_scale, first_offset], [scale, offset]) in earlier.iter_mut().zip(lines)
                {
                    (*first_scale, *first_offset) =
                        (*first_scale * scale, *first_offset * scale + offset);
                }
                tensor.clone_into(&mut source.tensor);
            }
            // ReLU6 may come as two nodes.
            (Operator::Bound([low, high]), Operator::Conv(_) | Operator::Add)
                if exclusive && low <= high =>
            {
                source.bounds = source.bounds.map(|bound| bound.clamp(*low, *high));
            }
            // The largest byte is the largest value only if the bytes are rounded anew.
            (Operator::MaxPool(_), Operator::Normalise(lines))
                if lines.iter().any(|line| line[0] < 0.0) =>
            {
                source.operator = Operator::Conv(FloatFilter {
                    depthwise: true,
                    window: Window::POINT,
                    rows: lines.iter().map(|line| vec![line[0]]).collect(),
                    bias: lines.iter().map(|line| line[1]).collect(),
                });
                return self.push(operator.clone(), inputs, tensor);
            }
            // Pair by pair, so that each dense layer extends the concatenation before it.
            (Operator::Concat, _) => {
                return inputs[1..].iter().fold(inputs[0], |first, &second| {
                    let same = |node: &Node| {
                        matches!(node.operator, Operator::Concat) && node.inputs == [first, second]
                    };
                    let known = self.nodes.iter().position(same);
                    known
                        .unwrap_or_else(|| self.push(Operator::Concat, vec![first, second], tensor))
                });
            }
            _ => {
                // The runtime fuses a sum with its first input, which should be the later one.
                inputs.sort_unstable_by(|a, b| b.cmp(a));
                return self.push(operator.clone(), inputs, tensor);
            }
        }
        inputs[0]
    }

    /// The last node that reads `node`, if any does.
    pub fn last_reader(&self, node: usize) -> Option<usize> {
        self.nodes
            .iter()
            .rposition(|reader| reader.inputs.contains(&node))
    }
}
