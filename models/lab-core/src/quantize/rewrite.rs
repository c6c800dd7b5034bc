//! Changes an ONNX graph node by node.

use std::collections::HashSet;

use anyhow::{Context, Result};
use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::{AttributeProto, GraphProto, NodeProto, TensorProto};

use super::attribute::integers;
use super::onnx::Onnx;

/// A graph with the constants, input and outputs of another, and the nodes added so far.
pub(super) struct Rewrite<'a> {
    pub old: &'a Onnx,
    pub graph: GraphProto,
}

impl<'a> Rewrite<'a> {
    /// Starts with no nodes.
    pub fn of(old: &'a Onnx) -> Self {
        let mut graph = old.graph().clone();
        graph.node.clear();
        Self { old, graph }
    }

    /// Starts with every node.
    pub fn after(old: &'a Onnx) -> Self {
        Self {
            old,
            graph: old.graph().clone(),
        }
    }

    /// A name that neither this rewrite nor an earlier one has used.
    pub fn fresh(&self) -> String {
        format!(
            "fovea.{}.{}.{}",
            self.old.rewrites,
            self.graph.node.len(),
            self.graph.initializer.len()
        )
    }

    /// Adds a node, and gives the name of its output.
    pub fn node(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attributes: &[AttributeProto],
    ) -> String {
        let name = self.fresh();
        self.node_named(&name, operator, inputs, attributes);
        name
    }

    pub fn node_named(
        &mut self,
        output: &str,
        operator: &str,
        inputs: &[&str],
        attributes: &[AttributeProto],
    ) {
        self.graph.node.push(NodeProto {
            name: self.fresh(),
            op_type: operator.into(),
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: vec![output.into()],
            attribute: attributes.into(),
            ..Default::default()
        });
    }

    pub fn transpose(&mut self, input: &str, order: &[i64]) -> String {
        self.node("Transpose", &[input], &[integers("perm", order)])
    }

    pub fn reshape(&mut self, input: &str, dims: &[usize]) -> String {
        let dims = self.list(dims.iter().map(|&dim| dim as i64).collect());
        self.node("Reshape", &[input, &dims], &[])
    }

    /// Adds a constant list of integers.
    pub fn list(&mut self, values: Vec<i64>) -> String {
        self.constant(TensorProto {
            dims: vec![values.len() as i64],
            data_type: DataType::Int64 as i32,
            int64_data: values,
            ..Default::default()
        })
    }

    pub fn scalar(&mut self, value: f32) -> String {
        self.constant(TensorProto {
            data_type: DataType::Float as i32,
            float_data: vec![value],
            ..Default::default()
        })
    }

    fn constant(&mut self, tensor: TensorProto) -> String {
        let name = self.fresh();
        self.graph.initializer.push(TensorProto {
            name: name.clone(),
            ..tensor
        });
        name
    }

    /// The new graph, without the nodes that no output needs.
    pub fn finish(mut self) -> Result<Onnx> {
        let mut needed: HashSet<_> = self
            .graph
            .output
            .iter()
            .map(|output| output.name.clone())
            .collect();
        self.graph.node.reverse();
        self.graph.node.retain(|node| {
            let is_needed = node.output.iter().any(|output| needed.contains(output));
            needed.extend(node.input.iter().filter(|_| is_needed).cloned());
            is_needed
        });
        self.graph.node.reverse();
        self.old
            .with_graph(self.graph)
            .context("cannot simplify the graph")
    }
}
