//! Builds the int8 graph layer by layer, running the calibration images through it as it grows.

use anyhow::{Context, Result, ensure};
use fovea_int8::{Add, Layer, LayerOp, Shape, Window};
use indicatif::ProgressBar;
use rayon::prelude::*;
use tract_core::internal::*;

use super::backbone::{Backbone, Node};
use super::encoding::Encoding;
use super::inputs::Inputs;
use super::onnx::Onnx;
use super::operator::Operator;
use super::statistics::Observed;
use super::{PixelScaling, conv};

/// A tensor of the int8 graph.
#[derive(Clone)]
struct Wire {
    outlet: OutletId,
    encodings: Vec<Encoding>,
    /// Its value for each calibration image, until no more layers need it.
    values: Vec<TValue>,
}

impl Wire {
    fn under<'a>(&'a self, window: Window, padding: &'a [i8]) -> Result<Inputs<'a>> {
        let images = self
            .values
            .iter()
            .map(|value| value.try_as_plain_ram()?.as_slice());
        let dims = self.values[0].shape();
        let shape = Shape {
            height: dims[1],
            width: dims[2],
            channels: dims[3],
        };
        Inputs::new(images.collect::<Result<_>>()?, shape, window, padding)
    }
}

#[derive(Default)]
struct Builder {
    model: TypedModel,
}

pub(super) fn build(
    onnx: &Onnx,
    backbone: &Backbone,
    observed: &HashMap<usize, Vec<Observed>>,
    scaling: &PixelScaling,
    images: &[&[u8]],
    progress: &ProgressBar,
) -> Result<TypedModel> {
    let mut builder = Builder::default();
    let mut wires = vec![builder.image(onnx.input, scaling, images)?];
    progress.inc(1);
    for (number, node) in backbone.nodes.iter().enumerate().skip(1) {
        let inputs: Vec<&Wire> = node.inputs.iter().map(|&input| &wires[input]).collect();
        let observed = observed.get(&number).map_or(&[][..], Vec::as_slice);
        let wire = builder.node(
            node,
            &inputs,
            observed,
            backbone.last_reader(number).is_none(),
        );
        wires.push(wire.with_context(|| format!("cannot quantize {}", node.tensor))?);
        for &input in node
            .inputs
            .iter()
            .filter(|&&input| backbone.last_reader(input) == Some(number))
        {
            wires[input].values.clear();
        }
        progress.inc(1);
    }

    let (tensors, exits): (Vec<&str>, Vec<&Wire>) = backbone
        .exits
        .iter()
        .map(|(tensor, node)| (&**tensor, &wires[*node]))
        .unzip();
    builder.tail(&onnx.tail(&tensors)?, &exits)?;
    Ok(builder.model)
}

impl Builder {
    /// Short names that NNEF can spell, whatever the exporter chose.
    fn wire(
        &mut self,
        op: impl Into<Box<dyn TypedOp>>,
        inputs: &[OutletId],
    ) -> Result<TVec<OutletId>> {
        self.model
            .wire_node(format!("n{}", self.model.nodes().len()), op, inputs)
    }

    fn layer(&mut self, layer: Layer, inputs: &[&Wire], encodings: Vec<Encoding>) -> Result<Wire> {
        let op = LayerOp::from(layer);
        let outlets: Vec<_> = inputs.iter().map(|input| input.outlet).collect();
        let outlet = self.wire(op.clone(), &outlets)?[0];
        let images = (0..inputs[0].values.len()).into_par_iter();
        let evaluate = |image: usize| {
            let inputs = inputs
                .iter()
                .map(|input| input.values[image].clone())
                .collect();
            Ok(op.eval(&EvalContext::out_of_plan(), inputs)?.remove(0))
        };
        Ok(Wire {
            outlet,
            encodings,
            values: images.map(evaluate).collect::<Result<_>>()?,
        })
    }

    fn image(&mut self, shape: Shape, scaling: &PixelScaling, images: &[&[u8]]) -> Result<Wire> {
        let dims = [1, shape.height, shape.width, shape.channels];
        let values = images
            .iter()
            .map(|pixels| Ok(Tensor::from_shape(&dims, pixels)?.into()));
        let pixels = Wire {
            outlet: self.model.add_source("pixels", u8::fact(dims))?,
            encodings: Vec::new(),
            values: values.collect::<Result<_>>()?,
        };
        let encoding = |(&mean, &std): (&f32, &f32)| Encoding {
            scale: 1.0 / f64::from(std),
            offset: f64::from(128.0 - mean) / f64::from(std),
        };
        self.layer(
            Layer::Center,
            &[&pixels],
            scaling
                .mean
                .iter()
                .zip(&scaling.std)
                .map(encoding)
                .collect(),
        )
    }

    /// `is_last` says that only the float tail reads the node.
    fn node(
        &mut self,
        node: &Node,
        inputs: &[&Wire],
        observed: &[Observed],
        is_last: bool,
    ) -> Result<Wire> {
        let input = inputs[0];
        let encodings = input.encodings.iter();
        let (layer, encodings) = match &node.operator {
            Operator::Identity => return Ok(input.clone()),
            Operator::Normalise(lines) => {
                let encodings = encodings
                    .zip(lines)
                    .map(|(encoding, &line)| encoding.through(line));
                return Ok(Wire {
                    encodings: encodings.collect(),
                    ..input.clone()
                });
            }
            Operator::Conv(filter) => {
                let zeros = encodings.map(|encoding| encoding.byte(0.0));
                let padding: Vec<i8> = zeros.filter(|_| filter.window.is_padded()).collect();
                let inputs = input.under(filter.window, &padding)?;
                let wanted =
                    (!is_last || filter.depthwise).then(|| Encoding::choose(observed, node.bounds));
                let (filter, encodings) = conv::quantize(filter, &inputs, &input.encodings, wanted);
                (Layer::Conv(filter), encodings)
            }
            Operator::Bound(bounds) => {
                let sample = input.under(Window::POINT, &[])?.sample();
                let channels = encodings.zip(sample.columns());
                let (limits, encodings) = channels
                    .map(|(encoding, bytes)| encoding.bounded(*bounds, bytes.into_iter().copied()))
                    .unzip();
                (Layer::Clamp(limits), encodings)
            }
            Operator::MaxPool(window) => {
                ensure!(
                    encodings.clone().all(|encoding| encoding.scale >= 0.0),
                    "MaxPool follows a normalisation that reverses the order of values"
                );
                (Layer::MaxPool(*window), input.encodings.clone())
            }
            Operator::Add => {
                let channels = encodings
                    .zip(&inputs[1].encodings)
                    .zip(Encoding::choose(observed, node.bounds));
                let (terms, encodings) = channels
                    .map(|((&first, &second), sum)| add([first, second], sum))
                    .unzip();
                (Layer::Add(terms), encodings)
            }
            Operator::Concat => (
                Layer::Concat,
                encodings.chain(&inputs[1].encodings).copied().collect(),
            ),
        };
        self.layer(layer, inputs, encodings)
    }

    /// Dequantizes `exits` and feeds them to a copy of `tail`.
    fn tail(&mut self, tail: &TypedModel, exits: &[&Wire]) -> Result<()> {
        let mut outlets = HashMap::new();
        for (&source, exit) in tail.inputs.iter().zip(exits) {
            let lines = exit
                .encodings
                .iter()
                .map(|line| [line.scale as f32, line.offset as f32]);
            let mut real = self.wire(
                LayerOp::from(Layer::Dequantize(lines.collect())),
                &[exit.outlet],
            )?;
            let (made, read) = (
                &self.model.outlet_fact(real[0])?.shape,
                &tail.outlet_fact(source)?.shape,
            );
            if made != read {
                real = self.wire(AxisOp::Reshape(0, made.to_tvec(), read.to_tvec()), &real)?;
            }
            outlets.insert(source, real[0]);
        }
        for node in tail.eval_order()?.into_iter().map(|id| tail.node(id)) {
            if !tail.inputs.contains(&node.id.into()) {
                let inputs: Vec<_> = node.inputs.iter().map(|input| outlets[input]).collect();
                let made = self.wire(node.op.clone(), &inputs)?.into_iter().enumerate();
                outlets.extend(made.map(|(slot, outlet)| (OutletId::new(node.id, slot), outlet)));
            }
        }
        self.model.outputs = tail.outputs.iter().map(|output| outlets[output]).collect();
        Ok(())
    }
}

/// One channel of a residual sum, and its encoding, which is about the `wanted` one.
fn add(inputs: [Encoding; 2], wanted: Encoding) -> (Add, Encoding) {
    let one = f64::from(1 << Add::SHIFT);
    let coarsest = inputs[0].scale.abs().max(inputs[1].scale.abs());
    let sum = wanted.at_least(coarsest * one / f64::from(i16::MAX));
    let multipliers = inputs.map(|input| (input.scale / sum.scale * one).round() as i16);
    let bias = (inputs[0].offset + inputs[1].offset - sum.offset) / sum.scale + 0.5;
    (
        Add {
            multipliers,
            bias: (bias * one).round() as i32,
        },
        sum,
    )
}
