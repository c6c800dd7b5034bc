//! An ONNX graph together with the shapes and constants that tract infers for it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fovea_int8::Shape;
use tract_onnx::pb::{GraphProto, ModelProto, NodeProto};
use tract_onnx::tract_hir::internal::*;

pub(super) struct Onnx {
    proto: ModelProto,
    /// Where weights kept outside the file are.
    folder: Option<PathBuf>,
    model: InferenceModel,
    outlets: HashMap<String, OutletId>,
    pub input: Shape,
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
        let &[None | Some(1), Some(3), Some(height), Some(width)] = &dims[..] else {
            bail!(
                "the input must be [1, 3, height, width], not {:?}",
                model.input_fact(0)?
            );
        };
        model.set_input_fact(0, f32::fact([1, 3, height, width]).into())?;
        model.analyse(false)?;
        Ok(Self {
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
        let mut proto = self.proto.clone();
        let graph = proto.graph.as_mut().expect("parsing found a graph");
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
        Self::new(proto, self.folder.as_deref())
    }
}
