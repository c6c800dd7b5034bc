//! Rewrites a stored graph into fused operators for one CPU.

use tract_core::internal::*;
use tract_core::ops::konst::Const;

use super::LayerOp;
use super::fused::{FusedOp, Operation, Shared};
use super::layer_op::operand_of;
use crate::cpu::CHANNEL_BLOCK;
use crate::engine::{Chain, pitch};
use crate::layer::Operand;
use crate::{Cpu, Layer};

/// Layers that become one operator.
struct Group<'a> {
    layers: Vec<&'a Layer>,
    inputs: Vec<OutletId>,
    output: OutletId,
    /// Whether `output` is the concatenation of the input with what the layers make of it.
    appends: bool,
}

fn is_full_conv(layer: &Layer) -> bool {
    matches!(layer, Layer::Conv(filter) if !filter.depthwise)
}

impl Group<'_> {
    /// Whether to go on to `layer`, which would leave `height` rows.
    ///
    /// Every window after a convolution makes threads repeat some of that convolution, so a group
    /// ends at the first narrow tensor after one: the end of an inverted residual or a dense layer.
    fn can_fuse(&self, layer: &Layer, height: usize) -> bool {
        let mut after_conv = self
            .layers
            .iter()
            .skip_while(|layer| !is_full_conv(layer))
            .skip(1);
        let repeats_work = after_conv.any(|layer| layer.window().size[0] > 1);
        let last = self.layers[self.layers.len() - 1];
        match layer {
            _ if self.appends => false,
            Layer::Dequantize(_) => false,
            Layer::Add(_) | Layer::Concat => self.inputs.len() == 1,
            // A single row cannot be shared among threads.
            _ if height == 1 => false,
            _ => {
                !repeats_work
                    || (layer.window().size[0] == 1
                        && !is_full_conv(last)
                        && self.inputs.len() == 1)
            }
        }
    }
}

struct Planner<'a> {
    model: &'a TypedModel,
    /// Each group, under the node of its output.
    groups: HashMap<usize, Group<'a>>,
}

impl<'a> Planner<'a> {
    fn operand(&self, outlet: OutletId) -> TractResult<Operand> {
        operand_of(self.model.outlet_fact(outlet)?)
    }

    fn readers(&self, outlet: OutletId) -> usize {
        self.model.outlet_successors(outlet).len()
    }

    /// Whether `added` is made from `kept` alone, and nothing else needs either: a dense layer.
    fn can_append(&self, kept: OutletId, added: OutletId) -> TractResult<bool> {
        let grows = |group: &Group| group.inputs == [kept] && !group.appends;
        Ok(self.groups.get(&added.node).is_some_and(grows)
            && (self.readers(kept), self.readers(added)) == (2, 1)
            && self.operand(kept)?.1.channels.is_multiple_of(CHANNEL_BLOCK))
    }

    fn add(&mut self, node: &'a TypedNode, layer: &'a Layer) -> TractResult<()> {
        let (input, output) = (node.inputs[0], OutletId::from(node.id));
        let source = if *layer == Layer::Center {
            self.model.inputs.contains(&input)
        } else {
            self.groups.contains_key(&input.node)
        };
        ensure!(
            source
                && node.inputs[1..]
                    .iter()
                    .all(|second| self.groups.contains_key(&second.node)),
            "int8 layer {} reads a tensor that no int8 layer made",
            node.name
        );
        let height = self.operand(output).map_or(1, |(_, shape)| shape.height);
        let appends = *layer == Layer::Concat && self.can_append(input, node.inputs[1])?;
        let joins = self.readers(input) == 1
            && self
                .groups
                .get(&input.node)
                .is_some_and(|group| group.can_fuse(layer, height));
        let earlier = if appends { node.inputs[1] } else { input };
        let mut group = (appends || joins)
            .then(|| self.groups.remove(&earlier.node))
            .flatten()
            .unwrap_or(Group {
                layers: Vec::new(),
                inputs: vec![input],
                output,
                appends,
            });
        if !appends {
            group.layers.push(layer);
            group.inputs.extend(&node.inputs[1..]);
        }
        self.groups.insert(
            node.id,
            Group {
                output,
                appends,
                ..group
            },
        );
        Ok(())
    }

    /// The pitch of a tensor, with room for all that will be appended to it.
    fn final_pitch(&self, mut outlet: OutletId) -> TractResult<usize> {
        while let Some(group) = self
            .groups
            .values()
            .find(|group| group.appends && group.inputs[0] == outlet)
        {
            outlet = group.output;
        }
        let (element, shape) = self.operand(outlet)?;
        Ok(pitch(element, shape.channels))
    }

    fn pack(&self, group: &Group, cpu: Cpu) -> TractResult<Operation> {
        let input = self.operand(group.inputs[0])?;
        if let [Layer::Dequantize(affine)] = group.layers[..] {
            return Ok(Operation::Dequantize {
                affine: affine.clone(),
                input,
                sign_flip: cpu.layout().sign_flip,
            });
        }
        let second = group
            .inputs
            .get(1)
            .map(|&second| self.operand(second))
            .transpose()?;
        let chain = Chain::new(cpu, &group.layers, input, second)?;
        Ok(if group.appends {
            Operation::Append(chain)
        } else {
            Operation::Chain(chain, self.final_pitch(group.output)?)
        })
    }
}

fn layer_of(node: &TypedNode) -> Option<&Layer> {
    node.op_as::<LayerOp>().map(|op| &*op.0)
}

/// The same graph with its layers fused and their weights packed. Other operators are kept.
pub(super) fn fuse(model: &TypedModel, cpu: Cpu, shared: &Arc<Shared>) -> TractResult<TypedModel> {
    // Only dequantized tensors keep the layout that the stored graph declares.
    let is_int8 = |outlet: &OutletId| {
        layer_of(model.node(outlet.node))
            .is_some_and(|layer| !matches!(layer, Layer::Dequantize(_)))
    };
    ensure!(
        !model.outputs.iter().any(is_int8),
        "an output is not dequantized"
    );
    let order = model.eval_order()?;
    let mut planner = Planner {
        model,
        groups: HashMap::new(),
    };
    for node in order.iter().map(|&id| model.node(id)) {
        match layer_of(node) {
            Some(layer) => planner.add(node, layer)?,
            None => ensure!(
                !node.inputs.iter().any(is_int8),
                "{} reads int8 values",
                node.name
            ),
        }
    }
    // Not on rayon: a caller that loads under a lock could be handed a task that wants that lock.
    let pack = |(&id, group)| {
        Ok((
            id,
            planner
                .pack(group, cpu)
                .with_context(|| model.node(id).name.clone())?,
        ))
    };
    let mut packed: HashMap<usize, Operation> = planner
        .groups
        .iter()
        .map(pack)
        .collect::<TractResult<_>>()?;

    let mut fused = TypedModel::default();
    let mut outlets = HashMap::new();
    for node in order.iter().map(|&id| model.node(id)) {
        let mapped = |inputs: &[OutletId]| {
            inputs
                .iter()
                .map(|input| outlets[input])
                .collect::<Vec<_>>()
        };
        let made = if model.inputs.contains(&node.id.into()) {
            tvec![fused.add_source(&node.name, node.outputs[0].fact.clone())?]
        } else if let Some(operation) = packed.remove(&node.id) {
            let group = &planner.groups[&node.id];
            let label = format!("{:?}", group.layers);
            let op = FusedOp {
                label,
                operation: Arc::new(operation),
                shared: shared.clone(),
            };
            fused.wire_node(&node.name, op, &mapped(&group.inputs))?
        } else if let Some(constant) = node.op_as::<Const>() {
            tvec![fused.add_const(&node.name, constant.val().clone())?]
        } else if layer_of(node).is_none() {
            fused.wire_node(&node.name, node.op.clone(), &mapped(&node.inputs))?
        } else {
            continue;
        };
        outlets.extend(
            made.into_iter()
                .enumerate()
                .map(|(slot, new)| (OutletId::new(node.id, slot), new)),
        );
    }
    fused.outputs = model.outputs.iter().map(|output| outlets[output]).collect();
    Ok(fused)
}
