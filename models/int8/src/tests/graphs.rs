//! Whole graphs, written, loaded, fused and run.

use proptest::prelude::*;
use rayon::prelude::*;
use tract_core::internal::*;

use super::oracle::Values;
use super::random::Random;
use crate::layer::Element;
use crate::{Cpu, Filter, Layer, LayerOp, Network, Shape, Window, write};

const SAME: Window = Window {
    size: [3, 3],
    stride: [1, 1],
    before: [1, 1],
    after: [1, 1],
};

/// A graph, and what the oracle makes of one image at each node.
struct Example {
    model: TypedModel,
    values: Vec<Values>,
    random: Random,
}

impl Example {
    /// A stem on a random image. Its output is node 2.
    fn new(seed: u64, height: usize, width: usize) -> Self {
        let mut random = Random::new(seed);
        let mut model = TypedModel::default();
        model
            .add_source("pixels", u8::fact([1, height, width, 3]))
            .unwrap();
        let image = random.values((
            Element::Pixel,
            Shape {
                height,
                width,
                channels: 3,
            },
        ));
        let mut example = Self {
            model,
            values: vec![image],
            random,
        };
        let centred = example.wire(Layer::Center, &[0]);
        example.conv(centred, Some(16), SAME);
        example
    }

    fn shape(&self, node: usize) -> Shape {
        self.values[node].operand.1
    }

    fn wire(&mut self, layer: Layer, inputs: &[usize]) -> usize {
        let values: Vec<_> = inputs.iter().map(|&input| &self.values[input]).collect();
        self.values.push(Values::of(&layer, &values));
        let outlets: Vec<OutletId> = inputs.iter().map(|&input| input.into()).collect();
        self.model
            .wire_node(
                format!("n{}", self.values.len()),
                LayerOp::from(layer),
                &outlets,
            )
            .unwrap()[0]
            .node
    }

    fn conv(&mut self, input: usize, outputs: Option<usize>, window: Window) -> usize {
        let filter = self
            .random
            .filter(self.shape(input).channels, outputs, window);
        self.wire(Layer::Conv(filter), &[input])
    }

    fn inverted_residual(&mut self, input: usize) -> usize {
        let channels = self.shape(input).channels;
        let expanded = self.conv(input, Some(48), Window::POINT);
        let filtered = self.conv(expanded, None, SAME);
        let projected = self.conv(filtered, Some(channels), Window::POINT);
        let add = self.random.add(channels);
        self.wire(add, &[projected, input])
    }

    fn dense_layer(&mut self, input: usize, growth: usize) -> usize {
        let clamp = self.random.clamp(self.shape(input).channels);
        let clamped = self.wire(clamp, &[input]);
        let bottleneck = self.conv(clamped, Some(24), Window::POINT);
        let grown = self.conv(bottleneck, Some(growth), SAME);
        self.wire(Layer::Concat, &[input, grown])
    }

    fn add_output(&mut self, node: usize) {
        let out = self.wire(
            Layer::Dequantize(vec![[0.5, 3.0]; self.shape(node).channels]),
            &[node],
        );
        self.model.outputs.push(out.into());
    }

    fn pixels(&self) -> Vec<u8> {
        self.values[0]
            .values
            .iter()
            .map(|&value| value as u8)
            .collect()
    }

    fn expected(&self) -> Vec<Tensor> {
        let real = |output: &OutletId| {
            let Values {
                operand: (_, shape),
                values,
            } = &self.values[output.node];
            let values: Vec<f32> = values
                .iter()
                .map(|&value| value as f32 * 0.5 + 3.0)
                .collect();
            let tensor =
                Tensor::from_shape(&[1, shape.height, shape.width, shape.channels], &values);
            tensor.unwrap().move_axis(3, 1).unwrap()
        };
        self.model.outputs.iter().map(real).collect()
    }

    /// One of each block that has a fused form.
    fn typical() -> Self {
        let mut example = Self::new(1, 6, 5);
        let residual = example.inverted_residual(2);
        let first = example.dense_layer(residual, 16);
        let second = example.dense_layer(first, 16);
        example.add_output(second);
        example
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: super::config().cases / 4, ..super::config() })]

    #[test]
    fn fused_and_plain_graphs_match_the_oracle(seed: u64, height in 1..12usize, width in 1..12usize, threads in 1..5usize) {
        let mut example = Example::new(seed, height, width);
        let mut last = 2;
        for _ in 0..5 {
            let growth = [16, 16, 5][example.random.size(0..=2)];
            last = match example.random.size(0..=3) {
                0 => example.inverted_residual(last),
                1 | 2 => example.dense_layer(last, growth),
                _ => {
                    let layer = example.random.layer(example.shape(last));
                    example.wire(layer, &[last])
                }
            };
        }
        let head = example.random.filter(example.shape(last).channels, Some(3), Window::POINT);
        let sums = example.wire(Layer::Conv(Filter { rescale: Vec::new(), ..head }), &[last]);
        example.add_output(sums);
        // A second reader anywhere must keep that tensor from being fused away or grown.
        let tapped = example.random.size(1..=last);
        example.add_output(tapped);

        let (pixels, expected, tar) = (example.pixels(), example.expected(), write(&example.model).unwrap());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        for cpu in Cpu::available() {
            let network = Network::load_for(&tar, cpu).unwrap();
            pool.install(|| network.run(&vec![0; pixels.len()])).unwrap();
            prop_assert_eq!(&pool.install(|| network.run(&pixels)).unwrap(), &expected, "{:?}", cpu);
        }
        let image = Tensor::from_shape(&[1, height, width, 3], &pixels).unwrap();
        let plain = example.model.into_runnable().unwrap().run(tvec![image.into()]).unwrap();
        prop_assert_eq!(plain.into_iter().map(TValue::into_tensor).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn each_block_becomes_one_operator_and_no_concatenation_is_left() {
    let example = Example::typical();
    let network = Network::load(&write(&example.model).unwrap()).unwrap();
    let operators: Vec<_> = network
        .profile(&example.pixels())
        .unwrap()
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    let dense = "[clamp, conv, conv 3x3/1]";
    let residual = "[conv, depthwise 3x3/1, conv, add]";
    assert_eq!(
        operators,
        [
            "Source",
            "[center, conv 3x3/1]",
            residual,
            dense,
            dense,
            "[dequantize]"
        ]
    );
}

#[test]
fn runs_from_inside_rayon_tasks_do_not_disturb_one_another() {
    let example = Example::typical();
    let network = Network::load(&write(&example.model).unwrap()).unwrap();
    let images: Vec<Vec<u8>> = (0..200)
        .map(|key| example.pixels().iter().map(|byte| byte ^ key).collect())
        .collect();
    let alone: Vec<_> = images
        .iter()
        .map(|image| network.run(image).unwrap())
        .collect();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(4)
        .build()
        .unwrap();
    let together: Vec<_> = pool.install(|| {
        images
            .par_iter()
            .map(|image| network.run(image).unwrap())
            .collect()
    });
    assert_eq!(together, alone);
    assert_eq!(alone[0], example.expected());
}

#[test]
fn later_runs_reuse_the_tensors_of_the_first() {
    let example = Example::typical();
    let network = Network::load(&write(&example.model).unwrap()).unwrap();
    network.run(&example.pixels()).unwrap();
    let first = network.pooled_addresses();
    // The image, the stem's output, and one buffer for the whole dense block.
    assert_eq!(first.len(), 3);
    network.run(&example.pixels()).unwrap();
    assert_eq!(network.pooled_addresses(), first);
}

#[test]
fn writing_is_deterministic() {
    assert!(write(&Example::typical().model).unwrap() == write(&Example::typical().model).unwrap());
}

#[test]
fn an_image_of_the_wrong_size_is_refused() {
    let network = Network::load(&write(&Example::typical().model).unwrap()).unwrap();
    assert_eq!(network.input_shape(), [6, 5, 3]);
    assert!(
        network
            .run(&[0; 89])
            .unwrap_err()
            .to_string()
            .contains("6×5×3")
    );
}

#[test]
fn an_output_left_in_int8_is_refused() {
    let mut example = Example::new(1, 4, 4);
    example.model.outputs.push(2.into());
    assert!(Network::load(&write(&example.model).unwrap()).is_err());
}

#[test]
fn a_damaged_graph_is_refused_or_runs_safely() {
    let tar = write(&Example::typical().model).unwrap();
    assert!(Network::load(&[]).is_err());
    assert!(Network::load(&tar[..tar.len() / 2]).is_err());

    // The graph's text, then each tensor's header and first values, where its geometry is.
    let text = tar.windows(6).position(|word| word == b"pixels").unwrap();
    let digits = (text..)
        .take_while(|&at| tar[at] != 0)
        .filter(|&at| tar[at].is_ascii_digit());
    let tensors = (0..tar.len())
        .step_by(512)
        .filter(|&at| tar[at..].starts_with(&[0x4e, 0xef]));
    let fields = tensors
        .enumerate()
        .flat_map(|(index, at)| [at + 12, at + 128 + index % 8 * 4]);
    let refuses = |&at: &usize| {
        let mut damaged = tar.clone();
        damaged[at] ^= 3;
        let Ok(network) = Network::load(&damaged) else {
            return true;
        };
        network
            .run(&vec![7; network.input_shape().iter().product()])
            .unwrap();
        false
    };
    let places: Vec<usize> = digits.chain(fields).step_by(3).collect();
    assert!(places.into_par_iter().filter(refuses).count() > 20);
}
