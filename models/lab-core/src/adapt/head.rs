//! The last layer of an int8 graph: reading what it is fed, computing it anew, and replacing it.

use anyhow::Result;
use fovea_int8::{Filter, Layer, LayerOp, Network, Window};
use fovea_screening::model::NetworkEntry;
use tract_core::internal::*;

use crate::quantize::round_pointwise;

/// How near a logit must be to its pooled map for that to be how the graph makes it.
const SAME_LOGIT: f32 = 1e-3;

/// A 1×1 convolution that gives a map for each output, which is then pooled into its logit.
pub(super) struct Head {
    graph: TypedModel,
    /// The nodes of the convolution and of its dequantization.
    nodes: [usize; 2],
    /// One for each output.
    pub rows: Vec<Row>,
    pooling: Pooling,
    /// The graph with the head's input as a last output.
    probe: Network,
}

/// One output's map is `scale × Σ weight × feature + offset`.
#[derive(Clone)]
pub(super) struct Row {
    weights: Vec<i8>,
    scale: f32,
    offset: f32,
    view_shares: Vec<f32>,
}

/// What the head is fed for one picture: each channel's bytes across the map.
pub(super) struct Features(Vec<i8>);

#[derive(Clone, Copy)]
enum Pooling {
    Mean,
    LogMeanExp,
}

impl Pooling {
    /// The logit, and how much it moves with each cell.
    fn of(self, map: &[f32]) -> (f32, Vec<f32>) {
        let cells = map.len() as f32;
        match self {
            Self::Mean => (
                map.iter().sum::<f32>() / cells,
                vec![1.0 / cells; map.len()],
            ),
            Self::LogMeanExp => {
                let peak = map.iter().copied().fold(f32::MIN, f32::max);
                let raised = map.iter().map(|cell| (cell - peak).exp());
                let sum: f32 = raised.clone().sum();
                (
                    (sum / cells).ln() + peak,
                    raised.map(|cell| cell / sum).collect(),
                )
            }
        }
    }
}

fn layer(node: &TypedNode) -> Option<&Layer> {
    node.op_as::<LayerOp>().map(|op| &*op.0)
}

impl Head {
    /// The graph's head, if on this picture it is seen to make the graph's logits.
    pub fn find(network: &NetworkEntry, graph: &[u8], pixels: &[u8]) -> Result<Option<Self>> {
        let graph = fovea_int8::read(graph)?;
        let parts = graph.nodes().iter().find_map(|dequantize| {
            let conv = graph.node(dequantize.inputs.first()?.node);
            match (layer(conv)?, layer(dequantize)?) {
                (Layer::Conv(filter), Layer::Dequantize(lines))
                    if filter.rescale.is_empty() && filter.window == Window::POINT =>
                {
                    Some((conv, dequantize.id, filter, lines))
                }
                _ => None,
            }
        });
        let Some((conv, dequantize, filter, lines)) = parts else {
            return Ok(None);
        };
        let channels = filter.weights.len() / lines.len();
        if lines.len() != network.outputs.len() {
            return Ok(None);
        }
        let row = |(output, &[scale, offset]): (usize, &[f32; 2])| Row {
            weights: filter.weights[output * channels..][..channels].into(),
            scale,
            offset: offset + scale * filter.bias[output] as f32,
            view_shares: network.view_shares(output),
        };
        let mut probe = graph.clone();
        let as_floats = LayerOp::from(Layer::Dequantize(vec![[1.0, 0.0]; channels]));
        let features = probe.wire_node("features", as_floats, &conv.inputs)?;
        probe.outputs.extend(features);
        let mut head = Self {
            nodes: [conv.id, dequantize],
            rows: lines.iter().enumerate().map(row).collect(),
            pooling: Pooling::Mean,
            probe: Network::load(&fovea_int8::write(&probe)?)?,
            graph,
        };
        let (outputs, features) = head.run(pixels)?;
        let logits = outputs[0].try_as_plain_ram()?.as_slice::<f32>()?;
        for pooling in [Pooling::LogMeanExp, Pooling::Mean] {
            head.pooling = pooling;
            let ours = head
                .rows
                .iter()
                .map(|row| pooling.of(&row.map(&features)).0);
            if ours
                .zip(logits)
                .all(|(ours, own)| (ours - own).abs() < SAME_LOGIT)
            {
                return Ok(Some(head));
            }
        }
        Ok(None)
    }

    /// The graph's own outputs for a picture, and what its head was fed.
    pub fn run(&self, pixels: &[u8]) -> Result<(Vec<Tensor>, Features)> {
        let mut outputs = self.probe.run(pixels)?;
        let features = outputs.pop().expect("the probe gives the features");
        let bytes = features.try_as_plain_ram()?.as_slice::<f32>()?.iter();
        Ok((outputs, Features(bytes.map(|&byte| byte as i8).collect())))
    }

    /// The logit that the network would give from a picture's views with this row.
    pub fn logit(&self, row: &Row, views: &[Features]) -> f32 {
        let logits = row
            .views(views)
            .map(|(view, share)| share * self.pooling.of(&row.map(view)).0);
        logits.sum()
    }

    /// How [`Self::logit`] moves with each weight: the features where the row finds its evidence.
    pub fn gradient(&self, row: &Row, views: &[Features]) -> Vec<f64> {
        let mut gradient = vec![0.0; row.weights.len()];
        for (view, share) in row.views(views) {
            let (_, cells) = self.pooling.of(&row.map(view));
            for (slope, plane) in gradient.iter_mut().zip(view.0.chunks(cells.len())) {
                let terms = plane
                    .iter()
                    .zip(&cells)
                    .map(|(&byte, cell)| f32::from(byte) * cell);
                *slope += f64::from(share * terms.sum::<f32>());
            }
        }
        gradient
    }

    /// The graph with other rows in its head. Every other layer keeps its bits.
    pub fn write(&self, rows: &[Row]) -> Result<Vec<u8>> {
        let filter = Filter {
            depthwise: false,
            window: Window::POINT,
            weights: rows.iter().flat_map(|row| row.weights.clone()).collect(),
            bias: vec![0; rows.len()],
            rescale: Vec::new(),
            padding: Vec::new(),
        };
        let lines = rows.iter().map(|row| [row.scale, row.offset]).collect();
        let mut graph = self.graph.clone();
        for (node, layer) in self
            .nodes
            .into_iter()
            .zip([Layer::Conv(filter), Layer::Dequantize(lines)])
        {
            graph.node_mut(node).op = Box::new(LayerOp::from(layer));
        }
        fovea_int8::write(&graph)
    }
}

impl Row {
    /// The views that count, each with its share.
    fn views<'a>(&self, views: &'a [Features]) -> impl Iterator<Item = (&'a Features, f32)> {
        let shares = views.iter().zip(self.view_shares.iter().copied());
        shares.filter(|&(_, share)| share != 0.0)
    }

    fn map(&self, features: &Features) -> Vec<f32> {
        let mut sums = vec![0i32; features.0.len() / self.weights.len()];
        for (&weight, plane) in self.weights.iter().zip(features.0.chunks(sums.len())) {
            for (sum, &byte) in sums.iter_mut().zip(plane) {
                *sum = sum.wrapping_add(i32::from(weight) * i32::from(byte));
            }
        }
        sums.iter()
            .map(|&sum| sum as f32 * self.scale + self.offset)
            .collect()
    }

    /// The row with its weights moved and rounded again, and its value at `centre` unchanged.
    pub fn moved(&self, by: &[f64], centre: &[f64]) -> Self {
        let at_centre = |weights: &[i8], step: f64| {
            let terms = weights
                .iter()
                .zip(centre)
                .map(|(&weight, mean)| f64::from(weight) * mean);
            step * terms.sum::<f64>()
        };
        let step = f64::from(self.scale);
        let exact = self
            .weights
            .iter()
            .zip(by)
            .map(|(&weight, by)| f64::from(weight) * step + by);
        let (weights, new_step) = round_pointwise(&exact.collect::<Vec<_>>());
        Self {
            offset: self.offset
                + (at_centre(&self.weights, step) - at_centre(&weights, new_step)) as f32,
            scale: new_step as f32,
            view_shares: self.view_shares.clone(),
            weights,
        }
    }
}
