//! A single layer as a tract operator.

use tract_core::internal::*;

use crate::engine::{Chain, Source, pitch};
use crate::layer::{Element, Operand};
use crate::{Cpu, Layer, Shape};

/// A [`Layer`] in a tract graph, on tensors of `[1, height, width, channels]`.
///
/// Evaluating it packs its weights anew; [`crate::Network`] does that once.
///
/// ```
/// use fovea_int8::{Layer, LayerOp};
/// use tract_core::prelude::*;
///
/// let mut model = TypedModel::default();
/// let pixels = model.add_source("pixels", u8::fact([1, 1, 2, 1]))?;
/// let bytes = model.wire_node("center", LayerOp::from(Layer::Center), &[pixels])?;
/// assert_eq!(model.outlet_fact(bytes[0])?.datum_type, DatumType::I8);
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct LayerOp(pub Arc<Layer>);

impl Eq for LayerOp {}

impl From<Layer> for LayerOp {
    fn from(layer: Layer) -> Self {
        Self(Arc::new(layer))
    }
}

fn operand(datum: DatumType, dims: Option<&[usize]>) -> TractResult<Operand> {
    let element = match datum {
        DatumType::U8 => Element::Pixel,
        DatumType::I8 => Element::Activation,
        DatumType::I32 => Element::Sum,
        other => bail!("an int8 layer cannot take {other:?}"),
    };
    let Some(&[1, height, width, channels]) = dims else {
        bail!("an int8 layer takes one image of a fixed size, not {dims:?}");
    };
    Ok((
        element,
        Shape {
            height,
            width,
            channels,
        },
    ))
}

pub(super) fn operand_of(fact: &TypedFact) -> TractResult<Operand> {
    operand(fact.datum_type, fact.shape.as_concrete())
}

pub(super) fn fact_of(
    (
        element,
        Shape {
            height,
            width,
            channels,
        },
    ): Operand,
) -> TypedFact {
    match element {
        Element::Pixel => u8::fact([1, height, width, channels]),
        Element::Activation => i8::fact([1, height, width, channels]),
        Element::Sum => i32::fact([1, height, width, channels]),
        Element::Float => f32::fact([1, channels, height, width]),
    }
}

/// Bytes of values in a pixel, and what they are XORed with while `cpu` holds them.
fn encoding(cpu: Cpu, (element, shape): Operand) -> (usize, u8) {
    match element {
        Element::Pixel => (shape.channels, 0),
        Element::Activation => (shape.channels, cpu.layout().sign_flip),
        Element::Sum | Element::Float => (4 * shape.channels, 0),
    }
}

/// Copies between a plain tensor and one laid out for the kernels, in either direction.
fn convert(cpu: Cpu, operand: Operand, from: &[u8], to: &mut [u8]) {
    let ((bytes, sign_flip), pixels) = (encoding(cpu, operand), operand.1.pixels());
    let from = from.chunks_exact(from.len() / pixels);
    for (to, from) in to.chunks_exact_mut(to.len() / pixels).zip(from) {
        to[..bytes]
            .iter_mut()
            .zip(from)
            .for_each(|(to, from)| *to = from ^ sign_flip);
    }
}

/// [`Layer::Dequantize`] of a tensor whose activations are XORed with `sign_flip`.
pub(super) fn dequantize(
    affine: &[[f32; 2]],
    (element, shape): Operand,
    bytes: &[u8],
    sign_flip: u8,
) -> TractResult<Tensor> {
    let pixels = bytes.chunks_exact(bytes.len() / shape.pixels());
    let mut values = Vec::with_capacity(shape.pixels() * affine.len());
    for (channel, [scale, offset]) in affine.iter().enumerate() {
        values.extend(pixels.clone().map(|pixel| {
            let code = match element {
                Element::Sum => i32::from_ne_bytes(pixel.as_chunks().0[channel]),
                _ => ((pixel[channel] ^ sign_flip) as i8).into(),
            };
            code as f32 * scale + offset
        }));
    }
    Tensor::from_shape(&[1, shape.channels, shape.height, shape.width], &values)
}

impl Op for LayerOp {
    fn name(&self) -> StaticName {
        self.0.name().into()
    }

    op_as_typed_op!();
}

impl EvalOp for LayerOp {
    op_out_of_plan!();

    fn eval(&self, _: &EvalContext, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let operands = inputs
            .iter()
            .map(|input| operand(input.datum_type(), Some(input.shape())));
        let operands = operands.collect::<TractResult<Vec<_>>>()?;
        let output = self.0.output(&operands)?;
        if let Layer::Dequantize(affine) = &*self.0 {
            return Ok(tvec![
                dequantize(affine, operands[0], inputs[0].as_bytes(), 0)?.into()
            ]);
        }

        let cpu = Cpu::best();
        let blank =
            |(element, shape): Operand| vec![0; shape.pixels() * pitch(element, shape.channels)];
        let mut stored: Vec<_> = operands.iter().copied().map(blank).collect();
        for ((&operand, input), stored) in operands.iter().zip(&inputs).zip(&mut stored) {
            convert(cpu, operand, input.as_bytes(), stored);
        }
        let mut result = blank(output);
        let chain = Chain::new(cpu, &[&self.0], operands[0], operands.get(1).copied())?;
        chain.run(
            Source::Separate(&stored[0]),
            stored.get(1).map(Vec::as_slice),
            &mut result,
            1,
        )?;

        let Shape {
            height,
            width,
            channels,
        } = output.1;
        let mut tensor =
            Tensor::zero_dt(fact_of(output).datum_type, &[1, height, width, channels])?;
        convert(cpu, output, &result, tensor.as_bytes_mut());
        Ok(tvec![tensor.into()])
    }
}

impl TypedOp for LayerOp {
    as_op!();

    fn output_facts(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TypedFact>> {
        let inputs = inputs
            .iter()
            .map(|fact| operand_of(fact))
            .collect::<TractResult<Vec<_>>>()?;
        Ok(tvec![fact_of(self.0.output(&inputs)?)])
    }
}
