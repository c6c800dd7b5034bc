//! The layers in tract's NNEF. Per-channel parameters travel as one table a layer, because
//! tract's loading time grows with the square of the number of tensors.

use tract_nnef::internal::*;
use tract_nnef::ser::ints;

use super::LayerOp;
use crate::{Add, Filter, Layer, Rescale, Window};

const REGISTRY: &str = "fovea_int8";

/// Serialises a graph of [`LayerOp`]s and tract's own operators as an uncompressed NNEF tar.
/// The same graph always gives the same bytes.
pub fn write(model: &TypedModel) -> TractResult<Vec<u8>> {
    framework().write_to_tar_with_config(model, Vec::new(), false, true)
}

pub(super) fn read(mut tar: &[u8]) -> TractResult<TypedModel> {
    framework().model_for_read(&mut tar)
}

fn framework() -> Nnef {
    let tensor = |name| TypeName::Scalar.tensor().named(name);
    let window =
        || ["size", "stride", "before", "after"].map(|name| TypeName::Integer.array().named(name));
    let filter = [
        &window()[..],
        &["weights", "channels", "padding"].map(tensor),
    ]
    .concat();
    let primitives: [(&str, &[Parameter], ToTract); 8] = [
        ("center", &[], |b, call| wire(b, call, Layer::Center)),
        ("conv", &filter, |b, call| read_filter(b, call, false)),
        ("depthwise", &filter, |b, call| read_filter(b, call, true)),
        ("clamp", &[tensor("channels")], |b, call| {
            let bounds = read_table(b, call, "channels")?;
            wire(b, call, Layer::Clamp(bounds))
        }),
        ("max_pool", &window(), |b, call| {
            let window = read_window(b, call)?;
            wire(b, call, Layer::MaxPool(window))
        }),
        ("add", &[tensor("second"), tensor("channels")], read_add),
        ("concat", &[tensor("second")], |b, call| {
            wire(b, call, Layer::Concat)
        }),
        ("dequantize", &[tensor("channels")], |b, call| {
            let lines = read_table(b, call, "channels")?;
            wire(b, call, Layer::Dequantize(lines))
        }),
    ];
    let mut registry = Registry::new(REGISTRY);
    for (name, parameters, read) in primitives {
        let parameters = [&[tensor("input")], parameters].concat();
        let results = [("output", TypeName::Scalar.tensor())];
        registry.register_primitive(format!("{REGISTRY}_{name}"), &parameters, &results, read);
    }
    registry.register_dumper(dump);
    tract_nnef::nnef().with_registry(registry)
}

fn table<T: Datum + Copy, const N: usize>(rows: &[[T; N]]) -> TractResult<Tensor> {
    Tensor::from_shape(&[rows.len(), N], rows.as_flattened())
}

fn dump(ast: &mut IntoAst, node: &TypedNode, op: &LayerOp) -> TractResult<Option<Arc<RValue>>> {
    let mut tensors = Vec::new();
    match &*op.0 {
        Layer::Center | Layer::Concat | Layer::MaxPool(_) => {}
        Layer::Conv(filter) => {
            let shape = [
                filter.bias.len(),
                filter.rows().next().map_or(0, <[i8]>::len),
            ];
            tensors.push(("weights", Tensor::from_shape(&shape, &filter.weights)?));
            let rows = filter.bias.iter().zip(&filter.rescale);
            let rows: Vec<_> = rows
                .map(|(&b, r)| [b, r.shift.into(), r.multiplier.into()])
                .collect();
            let sums_only = filter.bias.as_chunks::<1>().0;
            tensors.push((
                "channels",
                if rows.is_empty() {
                    table(sums_only)?
                } else {
                    table(&rows)?
                },
            ));
            if filter.window.is_padded() {
                tensors.push(("padding", table(filter.padding.as_chunks::<1>().0)?));
            }
        }
        Layer::Clamp(bounds) => tensors.push(("channels", table(bounds)?)),
        Layer::Add(terms) => {
            let row = |&Add {
                           multipliers: [a, b],
                           bias,
                       }| [bias, a.into(), b.into()];
            tensors.push((
                "channels",
                table(&terms.iter().map(row).collect::<Vec<_>>())?,
            ));
        }
        Layer::Dequantize(lines) => tensors.push(("channels", table(lines)?)),
    }

    let mut named = Vec::new();
    if let Layer::Conv(Filter { window, .. }) | Layer::MaxPool(window) = &*op.0 {
        let Window {
            size,
            stride,
            before,
            after,
        } = window;
        let pairs = [
            ("size", size),
            ("stride", stride),
            ("before", before),
            ("after", after),
        ];
        named.extend(pairs.map(|(name, pair)| (name, ints(pair))));
    }
    for (name, tensor) in tensors {
        let variable = ast.konst_variable(format!("{}_{name}", node.name), &Arc::new(tensor))?;
        named.push((name, (*variable).clone()));
    }
    let inputs: Vec<_> = node
        .inputs
        .iter()
        .map(|input| ast.mapping[input].clone())
        .collect();
    Ok(Some(invocation(
        format!("{REGISTRY}_{}", op.0.name()),
        &inputs,
        &named,
    )))
}

fn wire(builder: &mut ModelBuilder, call: &ResolvedInvocation, layer: Layer) -> TractResult<Value> {
    let mut inputs = vec![call.named_arg_as(builder, "input")?];
    if matches!(layer, Layer::Add(_) | Layer::Concat) {
        inputs.push(call.named_arg_as(builder, "second")?);
    }
    builder.wire(LayerOp::from(layer), &inputs)
}

fn read_table<T: Datum + Copy, const N: usize>(
    builder: &mut ModelBuilder,
    call: &ResolvedInvocation,
    name: &str,
) -> TractResult<Vec<[T; N]>> {
    let tensor: Arc<Tensor> = call.named_arg_as(builder, name)?;
    ensure!(
        matches!(tensor.shape(), &[_, columns] if columns == N),
        "`{name}` needs {N} columns"
    );
    Ok(tensor
        .try_as_plain_ram()?
        .as_slice()?
        .as_chunks()
        .0
        .to_vec())
}

fn read_window(builder: &mut ModelBuilder, call: &ResolvedInvocation) -> TractResult<Window> {
    let mut pair = |name: &str| -> TractResult<[usize; 2]> {
        let (vertical, horizontal): (i64, i64) =
            match call.named_arg_as::<TVec<i64>>(builder, name)?[..] {
                [vertical, horizontal] => (vertical, horizontal),
                _ => bail!("`{name}` needs two numbers"),
            };
        Ok([vertical.try_into()?, horizontal.try_into()?])
    };
    Ok(Window {
        size: pair("size")?,
        stride: pair("stride")?,
        before: pair("before")?,
        after: pair("after")?,
    })
}

fn read_filter(
    builder: &mut ModelBuilder,
    call: &ResolvedInvocation,
    depthwise: bool,
) -> TractResult<Value> {
    let window = read_window(builder, call)?;
    let weights: Arc<Tensor> = call.named_arg_as(builder, "weights")?;
    let weights = weights.try_as_plain_ram()?.as_slice()?.to_vec();
    let (mut bias, mut rescale, mut padding) = (Vec::new(), Vec::new(), Vec::new());
    if call
        .named_arg_as::<Arc<Tensor>>(builder, "channels")?
        .shape()
        .last()
        == Some(&1)
    {
        bias = read_table::<i32, 1>(builder, call, "channels")?.into_flattened();
    } else {
        for [start, shift, multiplier] in read_table::<i32, 3>(builder, call, "channels")? {
            bias.push(start);
            rescale.push(Rescale {
                shift: shift.try_into()?,
                multiplier: multiplier.try_into()?,
            });
        }
    }
    if window.is_padded() {
        padding = read_table::<i8, 1>(builder, call, "padding")?.into_flattened();
    }
    wire(
        builder,
        call,
        Layer::Conv(Filter {
            depthwise,
            window,
            weights,
            bias,
            rescale,
            padding,
        }),
    )
}

fn read_add(builder: &mut ModelBuilder, call: &ResolvedInvocation) -> TractResult<Value> {
    let term = |[bias, a, b]: [i32; 3]| {
        Ok(Add {
            multipliers: [a.try_into()?, b.try_into()?],
            bias,
        })
    };
    let terms = read_table(builder, call, "channels")?
        .into_iter()
        .map(term)
        .collect::<TractResult<_>>()?;
    wire(builder, call, Layer::Add(terms))
}
