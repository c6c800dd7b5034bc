//! An ONNX graph together with the shapes and constants that tract infers for it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fovea_int8::Shape;
use tract_core::ops::unimpl::UnimplementedOp;
use tract_onnx::pb::{GraphProto, ModelProto, NodeProto, type_proto};
use tract_onnx::tract_hir::internal::*;

use super::attribute::{TO_LAST, integers};

pub(super) struct Onnx {
    proto: ModelProto,
    /// Where weights kept outside the file are.
    folder: Option<PathBuf>,
    model: InferenceModel,
    outlets: HashMap<String, OutletId>,
    pub input: Shape,
    /// How many times the graph has been rewritten.
    pub rewrites: usize,
}

impl Onnx {
    pub fn new(proto: ModelProto, folder: Option<&Path>) -> Result<Self> {
        // Declared shapes may have a symbolic batch; they all follow from the input's anyway.
        let reader = tract_onnx::onnx()
            .with_ignore_output_shapes(true)
            .with_ignore_value_info(true);
        let parsed = reader.parse(&proto, folder.and_then(Path::to_str))?;
        ensure!(
            parsed.unresolved_inputs.is_empty(),
            "nothing makes {:?}",
            parsed.unresolved_inputs
        );
        let mut model = parsed.model;
        ensure!(model.inputs.len() == 1, "the network must have one input");
        let dims = model.input_fact(0)?.shape.dims();
        let dims: Vec<_> = dims.map(|dim| dim.concretize()?.to_usize().ok()).collect();
        let is_float = model.input_fact(0)?.datum_type.concretize() == Some(DatumType::F32);
        let (height, width, is_channels_last) = match dims[..] {
            [_, Some(3), Some(height), Some(width)] if is_float => (height, width, false),
            [_, Some(height), Some(width), Some(3)] if is_float => (height, width, true),
            _ => bail!(
                "the input must be f32 RGB of a fixed height and width, with its channels first or last, not {:?}",
                model.input_fact(0)?
            ),
        };
        if is_channels_last {
            let input = model.node(model.inputs[0].node).name.clone();
            return Self::new(fed_channels_first(proto, &input), folder);
        }
        model.set_input_fact(0, f32::fact([1, 3, height, width]).into())?;
        let unknown = model.nodes().iter().find_map(|node| {
            node.op_as::<UnimplementedOp>()
                .map(|op| (op.name(), &node.name))
        });
        if let Some((operator, name)) = unknown {
            bail!("tract cannot run the operator {operator} at {name:?}");
        }
        model.analyse(false)?;
        Ok(Self {
            rewrites: 0,
            proto,
            folder: folder.map(Path::to_owned),
            model,
            outlets: parsed.outlets_by_name,
            input: Shape {
                height,
                width,
                channels: 3,
            },
        })
    }

    /// The same file with another graph.
    pub fn with_graph(&self, graph: GraphProto) -> Result<Self> {
        let proto = ModelProto {
            graph: Some(graph),
            opset_import: self.proto.opset_import.clone(),
            ..Default::default()
        };
        Ok(Self {
            rewrites: self.rewrites + 1,
            ..Self::new(proto, self.folder.as_deref())?
        })
    }

    pub fn graph(&self) -> &GraphProto {
        self.proto.graph.as_ref().expect("parsing found a graph")
    }

    pub fn input_name(&self) -> &str {
        &self.model.node(self.model.inputs[0].node).name
    }

    fn fact(&self, tensor: &str) -> Option<&InferenceFact> {
        self.model.outlet_fact(*self.outlets.get(tensor)?).ok()
    }

    /// The value of a tensor that does not depend on the image.
    pub fn constant(&self, tensor: &str) -> Option<Arc<Tensor>> {
        self.fact(tensor)?.value.concretize()
    }

    /// The value of a constant that holds one number.
    pub fn scalar(&self, tensor: &str) -> Option<f32> {
        self.constant(tensor)
            .filter(|value| value.len() == 1)?
            .cast_to_scalar()
            .ok()
    }

    pub fn integers(&self, tensor: &str) -> Result<Vec<i64>> {
        let value = self
            .constant(tensor)
            .with_context(|| format!("{tensor} is not constant"))?;
        Ok(value
            .cast_to::<i64>()?
            .try_as_plain_ram()?
            .as_slice()?
            .to_vec())
    }

    /// A list that older operator sets give as an attribute, and newer as the second input.
    pub fn listed(&self, node: &NodeProto, attribute: &str) -> Result<Vec<i64>> {
        match node.input.get(1) {
            Some(input) => self.integers(input),
            None => node.get_attr_vec(attribute),
        }
    }

    /// Whether a `ReduceMean` is over exactly these two of four axes.
    pub fn averages(&self, node: &NodeProto, axes: [i64; 2]) -> bool {
        let listed = self.listed(node, "axes").unwrap_or_default();
        let listed: Vec<_> = listed.iter().map(|axis| axis.rem_euclid(4)).collect();
        self.dims(&node.input[0]).is_ok_and(|dims| dims.len() == 4)
            && (listed == axes || listed == [axes[1], axes[0]])
    }

    /// The node that makes a tensor, looking past any `Identity`.
    pub fn maker(&self, tensor: &str) -> Option<&NodeProto> {
        let node = self
            .graph()
            .node
            .iter()
            .find(|node| node.output.iter().any(|output| output == tensor))?;
        if node.op_type == "Identity" {
            self.maker(&node.input[0])
        } else {
            Some(node)
        }
    }

    pub fn dims(&self, tensor: &str) -> Result<TVec<usize>> {
        let dims = self
            .fact(tensor)
            .and_then(|fact| fact.shape.as_concrete_finite().ok()?);
        dims.with_context(|| format!("the shape of {tensor} is unknown"))
    }

    /// How many times nodes and the graph's outputs name `tensor`.
    pub fn readers(&self, tensor: &str) -> usize {
        let by_nodes = self.graph().node.iter().flat_map(|node| &node.input);
        let outputs = self.graph().output.iter().map(|output| &output.name);
        by_nodes
            .chain(outputs)
            .filter(|name| *name == tensor)
            .count()
    }

    /// The float network, giving out the named tensors.
    pub fn plan(&self, outputs: &[&str]) -> Result<Arc<TypedSimplePlan>> {
        let outlets: Vec<_> = outputs.iter().map(|&name| self.outlets[name]).collect();
        self.model
            .clone()
            .with_output_outlets(&outlets)?
            .into_optimized()?
            .into_runnable()
    }

    /// The part of the network from the named tensors to its outputs.
    pub fn tail(&self, inputs: &[&str]) -> Result<TypedModel> {
        let mut tail = self.model.clone();
        let mut sources = Vec::new();
        for &name in inputs {
            let source = tail.add_source(
                format!("{name}/input"),
                f32::fact(&*self.dims(name)?).into(),
            )?;
            let cut = self.outlets[name];
            for inlet in tail.outlet_successors(cut).to_vec() {
                tail.add_edge(source, inlet)?;
            }
            tail.outputs
                .iter_mut()
                .filter(|output| **output == cut)
                .for_each(|output| *output = source);
            sources.push(source);
        }
        tail.with_input_outlets(&sources)?
            .into_compact()?
            .into_typed()?
            .into_decluttered()
    }

    /// The same function, with each average pooling moved ahead of a 1×1 convolution that feeds
    /// it. Both are linear, and DenseNet's transitions then convolve a quarter of the pixels.
    pub fn with_pooling_first(&self) -> Result<Self> {
        let mut graph = self.graph().clone();
        for (late, pool) in self.graph().node.iter().enumerate() {
            let feeds = |conv: &NodeProto| conv.output.first() == pool.input.first();
            let Some(early) = self.graph().node.iter().position(feeds) else {
                continue;
            };
            let conv = &self.graph().node[early];
            if (&*conv.op_type, &*pool.op_type) == ("Conv", "AveragePool")
                && self.dims(&conv.input[1])?.ends_with(&[1, 1])
                && self.dims(&conv.input[0])?[2..] == self.dims(&conv.output[0])?[2..]
                && self.readers(&conv.output[0]) == 1
                && pool
                    .get_attr_opt_slice::<i64>("pads")?
                    .unwrap_or_default()
                    .iter()
                    .all(|&pad| pad == 0)
                && pool
                    .get_attr_opt::<&str>("auto_pad")?
                    .is_none_or(|mode| !mode.starts_with("SAME"))
            {
                let (mut first, mut second) = (pool.clone(), conv.clone());
                std::mem::swap(&mut first.input[0], &mut second.input[0]);
                std::mem::swap(&mut first.output, &mut second.output);
                (graph.node[early], graph.node[late]) = (first, second);
            }
        }
        self.with_graph(graph)
    }
}

/// The model with a channels-first input, which is transposed into its own.
fn fed_channels_first(mut proto: ModelProto, input: &str) -> ModelProto {
    const PLANES: &str = "fovea.planes";
    let graph = proto.graph.as_mut().expect("parsing found a graph");
    for declared in graph
        .input
        .iter_mut()
        .filter(|declared| declared.name == input)
    {
        declared.name = PLANES.into();
        let kind = declared
            .r#type
            .as_mut()
            .and_then(|kind| kind.value.as_mut());
        if let Some(type_proto::Value::TensorType(type_proto::Tensor {
            shape: Some(shape), ..
        })) = kind
        {
            shape.dim[1..].rotate_right(1);
        }
    }
    let transpose = NodeProto {
        name: "fovea.pixels".into(),
        op_type: "Transpose".into(),
        input: vec![PLANES.into()],
        output: vec![input.into()],
        attribute: vec![integers("perm", &TO_LAST)],
        ..Default::default()
    };
    graph.node.insert(0, transpose);
    proto
}
