//! Reads one ONNX node as an operation that has an int8 form.

use anyhow::{Context, Result, bail, ensure};
use fovea_int8::{Shape, Window};
use tract_onnx::pb::NodeProto;
use tract_onnx::pb::tensor_proto::DataType;

use super::onnx::Onnx;

#[derive(Clone)]
pub(super) struct FloatFilter {
    pub depthwise: bool,
    pub window: Window,
    /// For each output channel, in the order of [`fovea_int8::Filter::weights`].
    pub rows: Vec<Vec<f32>>,
    pub bias: Vec<f32>,
}

#[derive(Clone)]
pub(super) enum Operator {
    /// Passes its input on, perhaps flattened.
    Identity,
    Conv(FloatFilter),
    /// Batch normalisation: a scale and an offset for each channel.
    Normalise(Vec<[f32; 2]>),
    /// ReLU and its kin: a lowest and a highest value.
    Bound([f32; 2]),
    MaxPool(Window),
    Add,
    Concat,
}

pub(super) const UNBOUNDED: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];

struct Reader<'a> {
    onnx: &'a Onnx,
    node: &'a NodeProto,
    /// The first input, before any flattening.
    input: Shape,
}

impl Operator {
    /// The operation and the shape it gives, or why the node has no int8 form.
    /// `inputs` are the shapes of those inputs that depend on the image.
    pub fn read(onnx: &Onnx, node: &NodeProto, inputs: &[Shape]) -> Result<(Self, Shape)> {
        let input = inputs[0];
        let reader = Reader { onnx, node, input };
        let is_arithmetic = matches!(&*node.op_type, "Add" | "Sub" | "Mul" | "Div");
        let has_constant = is_arithmetic && inputs.len() == 1;
        let joins = is_arithmetic || node.op_type == "Concat";
        ensure!(
            has_constant
                || inputs.len() == if joins { node.input.len() } else { 1 }
                    && onnx.constant(&node.input[0]).is_none(),
            "it mixes constants and activations"
        );
        ensure!(node.output.len() == 1, "it has several outputs");
        let dims = onnx.dims(&node.output[0])?;
        let operator = match &*node.op_type {
            "Identity" | "Dropout" | "Flatten" | "Reshape" | "Squeeze" => {
                let flat = dims[..] == [1, input.pixels() * input.channels];
                ensure!(
                    flat || dims == onnx.dims(&node.input[0])?,
                    "it does more than flatten"
                );
                return Ok((Self::Identity, input));
            }
            "Cast" if node.get_attr::<i32>("to")? == DataType::Float as i32 => Self::Identity,
            _ if has_constant => Self::Normalise(reader.arithmetic()?),
            "Pad" if reader.floats(1)?.iter().all(|&pad| pad == 0.0) => Self::Identity,
            "Conv" => Self::Conv(reader.conv()?),
            "Gemm" | "MatMul" => Self::Conv(reader.dense()?),
            "AveragePool" => {
                let window = reader.window(reader.pair("kernel_shape")?)?;
                let counts_padding = node.get_attr_opt("count_include_pad")? == Some(1i64);
                ensure!(
                    counts_padding || !window.is_padded(),
                    "it leaves padding, or what ceil_mode adds at this input size, out of the mean"
                );
                reader.average(window)
            }
            "GlobalAveragePool" => reader.average(Window::unpadded([input.height, input.width])),
            "ReduceMean" if onnx.averages(node, [2, 3]) => {
                reader.average(Window::unpadded([input.height, input.width]))
            }
            "MaxPool" => Self::MaxPool(reader.window(reader.pair("kernel_shape")?)?),
            "BatchNormalization" => Self::Normalise(reader.normalisation()?),
            "Relu" => Self::Bound([0.0, f32::INFINITY]),
            "Clip" => Self::Bound([reader.clip_bound(0, "min")?, reader.clip_bound(1, "max")?]),
            "Max" | "Min" if node.input.len() == 2 => {
                let mut bounds = UNBOUNDED;
                bounds[usize::from(node.op_type == "Min")] = onnx
                    .scalar(&node.input[1])
                    .context("its bound is not one number")?;
                Self::Bound(bounds)
            }
            "Add" if inputs.iter().all(|&other| other == input) => Self::Add,
            "Concat" if node.get_attr::<i64>("axis")?.rem_euclid(dims.len() as i64) == 1 => {
                Self::Concat
            }
            _ => bail!("it has no int8 form"),
        };
        let output = match dims[..] {
            [1, channels, height, width] => Shape {
                height,
                width,
                channels,
            },
            [1, channels] => Shape {
                height: 1,
                width: 1,
                channels,
            },
            _ => bail!("it gives a tensor of {dims:?}"),
        };
        let window = match &operator {
            Self::Conv(FloatFilter { window, .. }) | Self::MaxPool(window) => *window,
            _ => Window::POINT,
        };
        ensure!(
            window.slide(input)?.with_channels(output.channels) == output,
            "it gives a tensor of {dims:?}"
        );
        Ok((operator, output))
    }
}

impl Reader<'_> {
    fn has_input(&self, input: usize) -> bool {
        self.node
            .input
            .get(input)
            .is_some_and(|name| !name.is_empty())
    }

    fn floats(&self, input: usize) -> Result<Vec<f32>> {
        let constant = self
            .node
            .input
            .get(input)
            .and_then(|name| self.onnx.constant(name));
        let constant = constant.with_context(|| format!("its input {input} is not constant"))?;
        let values = constant
            .cast_to::<f32>()?
            .try_as_plain_ram()?
            .as_slice::<f32>()?
            .to_vec();
        ensure!(
            !values.iter().any(|value| value.is_nan()),
            "its input {input} holds NaN"
        );
        Ok(values)
    }

    /// A vertical and a horizontal number, each 1 by default.
    fn pair(&self, name: &str) -> Result<[usize; 2]> {
        let numbers = self
            .node
            .get_attr_opt_vec::<usize>(name)?
            .unwrap_or(vec![1, 1]);
        numbers.try_into().ok().context("it is not two-dimensional")
    }

    fn window(&self, size: [usize; 2]) -> Result<Window> {
        ensure!(self.pair("dilations")? == [1, 1], "it is dilated");
        let stride = self.pair("strides")?;
        let same = |axis: usize, length: usize| {
            ((length.div_ceil(stride[axis]) - 1) * stride[axis] + size[axis]).saturating_sub(length)
        };
        let total = [same(0, self.input.height), same(1, self.input.width)];
        let (less, more) = (
            total.map(|total| total / 2),
            total.map(|total| total.div_ceil(2)),
        );
        let pads = self
            .node
            .get_attr_opt_vec::<usize>("pads")?
            .unwrap_or(vec![0; 4]);
        let (before, after) = match (self.node.get_attr_opt("auto_pad")?, &pads[..]) {
            (Some("SAME_UPPER"), _) => (less, more),
            (Some("SAME_LOWER"), _) => (more, less),
            (_, &[top, left, bottom, right]) => ([top, left], [bottom, right]),
            _ => bail!("it is not two-dimensional"),
        };
        Ok(Window {
            size,
            stride,
            before,
            after,
        })
    }

    /// The optional third input, which a `Gemm` may scale and broadcast.
    fn bias(&self, outputs: usize) -> Result<Vec<f32>> {
        let bias = if self.has_input(2) {
            self.floats(2)?
        } else {
            vec![0.0]
        };
        let beta = self.node.get_attr_opt("beta")?.unwrap_or(1f32);
        Ok(bias
            .iter()
            .cycle()
            .take(outputs)
            .map(|bias| bias * beta)
            .collect())
    }

    fn conv(&self) -> Result<FloatFilter> {
        let &[outputs, depth, height, width] = &self.onnx.dims(&self.node.input[1])?[..] else {
            bail!("it is not two-dimensional");
        };
        let depthwise = depth != self.input.channels;
        ensure!(
            !depthwise || (depth, outputs) == (1, self.input.channels),
            "it is grouped"
        );
        let weights = self.floats(1)?;
        let rows = weights
            .chunks(weights.len() / outputs)
            .map(|row| transposed(row, depth))
            .collect();
        Ok(FloatFilter {
            depthwise,
            window: self.window([height, width])?,
            rows,
            bias: self.bias(outputs)?,
        })
    }

    /// A dense layer is a convolution whose window is the whole of its unflattened input.
    fn dense(&self) -> Result<FloatFilter> {
        let Shape {
            height,
            width,
            channels,
        } = self.input;
        let depth = height * width * channels;
        ensure!(
            self.onnx.dims(&self.node.input[0])?[..] == [1, depth],
            "its input is not flat"
        );
        ensure!(
            self.node.get_attr_opt("transA")? != Some(1i64),
            "it transposes its input"
        );
        let alpha = self.node.get_attr_opt("alpha")?.unwrap_or(1f32);
        let mut weights: Vec<f32> = self
            .floats(1)?
            .iter()
            .map(|weight| weight * alpha)
            .collect();
        if self.node.get_attr_opt("transB")? != Some(1i64) {
            weights = transposed(&weights, depth);
        }
        let rows = weights
            .chunks(depth)
            .map(|row| transposed(row, channels))
            .collect();
        Ok(FloatFilter {
            depthwise: false,
            window: Window::unpadded([height, width]),
            rows,
            bias: self.bias(weights.len() / depth)?,
        })
    }

    fn average(&self, window: Window) -> Operator {
        let rows = vec![vec![1.0 / window.taps() as f32; window.taps()]; self.input.channels];
        Operator::Conv(FloatFilter {
            depthwise: true,
            window,
            rows,
            bias: vec![0.0; self.input.channels],
        })
    }

    fn normalisation(&self) -> Result<Vec<[f32; 2]>> {
        let epsilon = self.node.get_attr_opt("epsilon")?.unwrap_or(1e-5f32);
        let (gain, bias, mean, variance) = (
            self.floats(1)?,
            self.floats(2)?,
            self.floats(3)?,
            self.floats(4)?,
        );
        let line = |channel: usize| {
            let scale = gain[channel] / (variance[channel] + epsilon).sqrt();
            [scale, bias[channel] - mean[channel] * scale]
        };
        Ok((0..gain.len()).map(line).collect())
    }

    /// Arithmetic with one constant, or one for each channel, which is how Keras writes batch
    /// normalisation, rescaling and biases.
    fn arithmetic(&self) -> Result<Vec<[f32; 2]>> {
        let side = usize::from(self.onnx.constant(&self.node.input[0]).is_none());
        let (dims, output) = (
            self.onnx.dims(&self.node.input[side])?,
            self.onnx.dims(&self.node.output[0])?,
        );
        let values = self.floats(side)?;
        let along_channels = (dims.len() + 1)
            .checked_sub(output.len())
            .and_then(|axis| dims.get(axis));
        let channels = self.input.channels;
        ensure!(
            values.len() == 1 || (values.len(), along_channels) == (channels, Some(&channels)),
            "its constant varies across the picture"
        );
        let line = |&value: &f32| {
            Ok(match (&*self.node.op_type, side) {
                ("Add", _) => [1.0, value],
                ("Mul", _) => [value, 0.0],
                ("Sub", 0) => [-1.0, value],
                ("Sub", _) => [1.0, -value],
                ("Div", 1) => [1.0 / value, 0.0],
                _ => bail!("it divides by an activation"),
            })
        };
        values.iter().cycle().take(channels).map(line).collect()
    }

    /// An input since opset 11, an attribute before.
    fn clip_bound(&self, side: usize, attribute: &str) -> Result<f32> {
        if self.has_input(1 + side) {
            return self
                .floats(1 + side)?
                .first()
                .copied()
                .context("a bound is empty");
        }
        Ok(self
            .node
            .get_attr_opt(attribute)?
            .unwrap_or(UNBOUNDED[side]))
    }
}

/// The transpose of a matrix of `rows` rows.
fn transposed(matrix: &[f32], rows: usize) -> Vec<f32> {
    let columns = matrix.len() / rows;
    (0..matrix.len())
        .map(|index| matrix[index % rows * columns + index / rows])
        .collect()
}
