//! The layers in tract's NNEF.
//!
//! A layer is one short line, `out = fovea_int8_conv(input, "label")`, and its parameters are the
//! tensors `label_window`, `label_weights` and so on. Declaring those as NNEF variables would
//! triple the time to load, because tract's parser is slow.

use tract_nnef::internal::*;

use super::LayerOp;
use crate::{Add, Filter, Layer, Rescale, Window};

const REGISTRY: &str = "fovea_int8";

/// Serialises a graph of [`LayerOp`]s and tract's own operators as an uncompressed NNEF tar.
/// The same graph always gives the same bytes.
///
/// ```
/// # use fovea_int8::{Layer, LayerOp};
/// # use tract_core::prelude::*;
/// # let mut model = TypedModel::default();
/// # let pixels = model.add_source("pixels", u8::fact([1, 1, 2, 1]))?;
/// # let bytes = model.wire_node("center", LayerOp::from(Layer::Center), &[pixels])?;
/// # model.outputs = bytes.to_vec();
/// let tar = fovea_int8::write(&model)?;
/// assert_eq!(tar, fovea_int8::write(&model)?);
/// # anyhow::Ok(())
/// ```
pub fn write(model: &TypedModel) -> TractResult<Vec<u8>> {
    let framework = tract_nnef::nnef().with_registry(registry());
    framework.write_to_tar_with_config(model, Vec::new(), false, true)
}

/// The stored layers of what [`write()`] wrote, unfused, for a tool that changes them.
///
/// ```
/// # use fovea_int8::{Layer, LayerOp};
/// # use tract_core::prelude::*;
/// # let mut model = TypedModel::default();
/// # let pixels = model.add_source("pixels", u8::fact([1, 1, 2, 1]))?;
/// # let bytes = model.wire_node("center", LayerOp::from(Layer::Center), &[pixels])?;
/// # model.outputs = bytes.to_vec();
/// let model = fovea_int8::read(&fovea_int8::write(&model)?)?;
/// let last = model.node(model.outputs[0].node);
/// assert_eq!(last.op_as(), Some(&LayerOp::from(Layer::Center)));
/// # anyhow::Ok(())
/// ```
pub fn read(mut tar: &[u8]) -> TractResult<TypedModel> {
    // Not the default, which parses NNEF's standard library a second time for the writer's sake.
    let framework = Nnef {
        stdlib: Vec::new(),
        registries: vec![
            tract_nnef::ops::tract_nnef(),
            tract_nnef::ops::tract_core(),
            registry(),
        ],
        resource_loaders: vec![GraphNnefLoader.into_boxed(), DatLoader.into_boxed()],
        allow_extended_identifier_syntax: false,
        extern_all_constants: false,
        lazy_weights: false,
    };
    framework.model_for_read(&mut tar)
}

fn registry() -> Registry {
    let tensor = TypeName::Scalar.tensor();
    let mut registry = Registry::new(REGISTRY);
    for name in [
        "center",
        "conv",
        "depthwise",
        "clamp",
        "max_pool",
        "add",
        "concat",
        "dequantize",
    ] {
        let mut parameters = vec![tensor.clone().named("input")];
        if matches!(name, "add" | "concat") {
            parameters.push(tensor.clone().named("second"));
        }
        parameters.push(TypeName::String.named("label"));
        let results = [("output", tensor.clone())];
        registry.register_primitive(format!("{REGISTRY}_{name}"), &parameters, &results, load);
    }
    registry.register_dumper(dump);
    registry
}

fn table<T: Datum + Copy, const N: usize>(rows: &[[T; N]]) -> TractResult<Tensor> {
    Tensor::from_shape(&[rows.len(), N], rows.as_flattened())
}

fn tensors_of(layer: &Layer) -> TractResult<Vec<(&'static str, Tensor)>> {
    let mut tensors = Vec::new();
    if layer.window() != Window::POINT {
        let Window {
            size,
            stride,
            before,
            after,
        } = layer.window();
        let pairs = [size, stride, before, after].map(|pair| pair.map(|pixels| pixels as u32));
        tensors.push(("window", table(&pairs)?));
    }
    match layer {
        Layer::Center | Layer::Concat | Layer::MaxPool(_) => {}
        Layer::Conv(filter) => {
            let shape = [
                filter.bias.len(),
                filter.rows().next().map_or(0, <[i8]>::len),
            ];
            tensors.push(("weights", Tensor::from_shape(&shape, &filter.weights)?));
            tensors.push(("bias", tensor1(&filter.bias)));
            if !filter.rescale.is_empty() {
                let row = |rescale: &Rescale| [rescale.shift.into(), rescale.multiplier];
                tensors.push((
                    "rescale",
                    table(&filter.rescale.iter().map(row).collect::<Vec<_>>())?,
                ));
            }
            if !filter.padding.is_empty() {
                tensors.push(("padding", tensor1(&filter.padding)));
            }
        }
        Layer::Clamp(bounds) => tensors.push(("bounds", table(bounds)?)),
        Layer::Add(terms) => {
            let (multipliers, bias): (Vec<_>, Vec<_>) = terms
                .iter()
                .map(|term| (term.multipliers, term.bias))
                .unzip();
            tensors.extend([
                ("multipliers", table(&multipliers)?),
                ("bias", tensor1(&bias)),
            ]);
        }
        Layer::Dequantize(affine) => tensors.push(("lines", table(affine)?)),
    }
    Ok(tensors)
}

fn dump(ast: &mut IntoAst, node: &TypedNode, op: &LayerOp) -> TractResult<Option<Arc<RValue>>> {
    let label = format!("layer{}", node.id);
    for (name, tensor) in tensors_of(&op.0)? {
        ast.tensors
            .insert(Identifier(format!("{label}_{name}")), Arc::new(tensor));
    }
    let mut arguments: Vec<_> = node
        .inputs
        .iter()
        .map(|input| ast.mapping[input].clone())
        .collect();
    arguments.push(string(label).into());
    Ok(Some(invocation(
        format!("{REGISTRY}_{}", op.0.name()),
        &arguments,
        &[],
    )))
}

/// The tensors of one layer. A missing one reads as empty, and the layer's own checks catch it.
struct Stored<'a> {
    tensors: &'a HashMap<Identifier, Arc<Tensor>>,
    label: String,
}

impl Stored<'_> {
    fn list<T: Datum + Copy>(&self, name: &str) -> TractResult<Vec<T>> {
        let Some(tensor) = self
            .tensors
            .get(&Identifier(format!("{}_{name}", self.label)))
        else {
            return Ok(Vec::new());
        };
        Ok(tensor.try_as_plain_ram()?.as_slice()?.to_vec())
    }

    fn pairs<T: Datum + Copy>(&self, name: &str) -> TractResult<Vec<[T; 2]>> {
        let list = self.list(name)?;
        ensure!(list.len().is_multiple_of(2), "`{name}` needs two columns");
        Ok(list.as_chunks().0.to_vec())
    }

    fn window(&self) -> TractResult<Window> {
        match self.pairs::<u32>("window")?[..] {
            [] => Ok(Window::POINT),
            [a, b, c, d] => {
                let [size, stride, before, after] =
                    [a, b, c, d].map(|pair| pair.map(|pixels| pixels as usize));
                Ok(Window {
                    size,
                    stride,
                    before,
                    after,
                })
            }
            _ => bail!("`window` needs four rows"),
        }
    }

    fn filter(&self, depthwise: bool) -> TractResult<Filter> {
        let rescale = |[shift, multiplier]: [i16; 2]| {
            Ok(Rescale {
                shift: shift.try_into()?,
                multiplier,
            })
        };
        Ok(Filter {
            depthwise,
            window: self.window()?,
            weights: self.list("weights")?,
            bias: self.list("bias")?,
            rescale: self
                .pairs("rescale")?
                .into_iter()
                .map(rescale)
                .collect::<TractResult<_>>()?,
            padding: self.list("padding")?,
        })
    }

    fn layer(&self, name: &str) -> TractResult<Layer> {
        Ok(match name {
            "center" => Layer::Center,
            "conv" => Layer::Conv(self.filter(false)?),
            "depthwise" => Layer::Conv(self.filter(true)?),
            "clamp" => Layer::Clamp(self.pairs("bounds")?),
            "max_pool" => Layer::MaxPool(self.window()?),
            "add" => {
                let terms = self
                    .pairs("multipliers")?
                    .into_iter()
                    .zip(self.list("bias")?);
                Layer::Add(
                    terms
                        .map(|(multipliers, bias)| Add { multipliers, bias })
                        .collect(),
                )
            }
            "concat" => Layer::Concat,
            "dequantize" => Layer::Dequantize(self.pairs("lines")?),
            _ => bail!("there is no {name} layer"),
        })
    }
}

fn load(builder: &mut ModelBuilder, call: &ResolvedInvocation) -> TractResult<Value> {
    let label = call.named_arg_as(builder, "label")?;
    let stored = Stored {
        tensors: &builder.proto_model.tensors,
        label,
    };
    let layer = stored.layer(&call.invocation.id.0[REGISTRY.len() + 1..])?;
    let mut inputs = vec![call.named_arg_as(builder, "input")?];
    if layer.has_second_input() {
        inputs.push(call.named_arg_as(builder, "second")?);
    }
    builder.wire(LayerOp::from(layer), &inputs)
}
