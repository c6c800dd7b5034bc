//! Builds small ONNX networks with random weights.

use fastrand::Rng;
use tract_onnx::pb::attribute_proto::AttributeType;
use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::tensor_shape_proto::{Dimension, dimension};
use tract_onnx::pb::{
    AttributeProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TensorProto,
    TensorShapeProto, TypeProto, ValueInfoProto, type_proto,
};

pub const SIZE: usize = 16;
pub const IMAGE: &str = "image";

pub struct Graph {
    graph: GraphProto,
    rng: Rng,
}

/// A list of integers, or a single one for the attributes that ONNX defines so.
fn attribute(&(name, values): &(&str, &[i64])) -> AttributeProto {
    let is_single = matches!(
        name,
        "axis" | "ceil_mode" | "count_include_pad" | "group" | "keepdims" | "transB"
    );
    AttributeProto {
        name: name.into(),
        r#type: if is_single {
            AttributeType::Int
        } else {
            AttributeType::Ints
        } as i32,
        i: values[0],
        ints: values.to_vec(),
        ..Default::default()
    }
}

impl Graph {
    pub fn new() -> Self {
        Self {
            graph: GraphProto::default(),
            rng: Rng::with_seed(1),
        }
    }

    pub fn constant(&mut self, dims: &[i64], values: Vec<f32>) -> String {
        let name = format!("constant{}", self.graph.initializer.len());
        self.graph.initializer.push(TensorProto {
            name: name.clone(),
            dims: dims.to_vec(),
            data_type: DataType::Float as i32,
            float_data: values,
            ..Default::default()
        });
        name
    }

    pub fn random(&mut self, dims: &[i64], low: f32, high: f32) -> String {
        let values = (0..dims.iter().product())
            .map(|_| low + (high - low) * self.rng.f32())
            .collect();
        self.constant(dims, values)
    }

    pub fn node(&mut self, op: &str, inputs: &[&str], attributes: &[(&str, &[i64])]) -> String {
        let name = format!("/{op}.{}", self.graph.node.len());
        self.graph.node.push(NodeProto {
            name: name.clone(),
            op_type: op.into(),
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: vec![name.clone()],
            attribute: attributes.iter().map(attribute).collect(),
            ..Default::default()
        });
        name
    }

    /// A padded square convolution between two numbers of channels.
    pub fn conv(
        &mut self,
        input: &str,
        [from, to]: [i64; 2],
        size: i64,
        stride: i64,
        groups: i64,
    ) -> String {
        let reach = (6.0 / (from / groups * size * size) as f32).sqrt();
        let weights = self.random(&[to, from / groups, size, size], -reach, reach);
        let bias = self.random(&[to], -0.3, 0.3);
        let attributes: [(&str, &[i64]); 3] = [
            ("strides", &[stride; 2]),
            ("pads", &[size / 2; 4]),
            ("group", &[groups]),
        ];
        self.node("Conv", &[input, &weights, &bias], &attributes)
    }

    /// Batch normalisation, with gains of both signs as DenseNet has.
    pub fn normalise(&mut self, input: &str, channels: i64) -> String {
        let [gain, bias, mean, variance] = [(-1.0, 1.5), (-0.5, 0.5), (-0.5, 0.5), (0.5, 2.0)]
            .map(|(low, high)| self.random(&[channels], low, high));
        self.node(
            "BatchNormalization",
            &[input, &gain, &bias, &mean, &variance],
            &[],
        )
    }

    pub fn normalise_and_relu(&mut self, input: &str, channels: i64) -> String {
        let normalised = self.normalise(input, channels);
        self.node("Relu", &[&normalised], &[])
    }

    pub fn relu6(&mut self, input: &str) -> String {
        let [low, high] = [0.0, 6.0].map(|bound| self.constant(&[], vec![bound]));
        self.node("Clip", &[input, &low, &high], &[])
    }

    pub fn integers(&mut self, values: &[i64]) -> String {
        let name = self.constant(&[values.len() as i64], Vec::new());
        let tensor = self.graph.initializer.last_mut().unwrap();
        (tensor.data_type, tensor.int64_data) = (DataType::Int64 as i32, values.into());
        name
    }

    /// Pools each map into a logit, as the trainer does.
    pub fn log_mean_exp(&mut self, maps: &str) -> String {
        let peak = self.node("ReduceMax", &[maps], &[("axes", &[2, 3])]);
        let lowered = self.node("Sub", &[maps, &peak], &[]);
        let raised = self.node("Exp", &[&lowered], &[]);
        let mean = self.node("ReduceMean", &[&raised], &[("axes", &[2, 3])]);
        let log = self.node("Log", &[&mean], &[]);
        let sum = self.node("Add", &[&log, &peak], &[]);
        self.node("Flatten", &[&sum], &[])
    }

    pub fn finish(self, outputs: &[&str]) -> ModelProto {
        self.finish_taking([3, SIZE as i64, SIZE as i64], outputs)
    }

    /// The network, with the symbolic batch that many exporters write. A side of 0 is symbolic too.
    pub fn finish_taking(mut self, sides: [i64; 3], outputs: &[&str]) -> ModelProto {
        let sides = sides.map(|side| match side {
            0 => dimension::Value::DimParam("side".into()),
            _ => dimension::Value::DimValue(side),
        });
        let dims = [dimension::Value::DimParam("batch".into())]
            .into_iter()
            .chain(sides);
        let dim = dims
            .map(|value| Dimension {
                value: Some(value),
                ..Default::default()
            })
            .collect();
        let tensor = type_proto::Tensor {
            elem_type: DataType::Float as i32,
            shape: Some(TensorShapeProto { dim }),
        };
        let named = |name: &str| ValueInfoProto {
            name: name.into(),
            ..Default::default()
        };
        let kind = TypeProto {
            value: Some(type_proto::Value::TensorType(tensor)),
            ..Default::default()
        };
        self.graph.input = vec![ValueInfoProto {
            r#type: Some(kind),
            ..named(IMAGE)
        }];
        self.graph.output = outputs.iter().map(|name| named(name)).collect();
        ModelProto {
            opset_import: vec![OperatorSetIdProto {
                domain: String::new(),
                version: 17,
            }],
            graph: Some(self.graph),
            ..Default::default()
        }
    }
}
