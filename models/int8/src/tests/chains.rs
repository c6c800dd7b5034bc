//! Fused layers give the oracle's bits on every CPU, in any strips and bands.

use proptest::prelude::*;

use super::oracle::Values;
use super::random::Random;
use crate::engine::{Chain, Source, pitch};
use crate::layer::Element;
use crate::{Cpu, Filter, Layer, Rescale, Shape, Window};

/// What fills the bytes between pixels, which must never matter.
const JUNK: u8 = 0xa5;

fn encoded(cpu: Cpu, tensor: &Values) -> Vec<u8> {
    let (element, shape) = tensor.operand;
    let pixel = |values: &[i32]| {
        let bytes = values.iter().flat_map(|&value| match element {
            Element::Pixel => vec![value as u8],
            Element::Activation => vec![cpu.encode(value as i8)],
            Element::Sum | Element::Float => value.to_ne_bytes().to_vec(),
        });
        bytes
            .chain(std::iter::repeat(JUNK))
            .take(pitch(element, shape.channels))
            .collect::<Vec<_>>()
    };
    tensor
        .values
        .chunks(shape.channels)
        .flat_map(pixel)
        .collect()
}

fn check(
    layers: &[Layer],
    input: &Values,
    second: Option<&Values>,
    expected: &Values,
    random: &mut Random,
) {
    let (element, shape) = expected.operand;
    let used = shape.channels * if element == Element::Sum { 4 } else { 1 };
    let layers: Vec<&Layer> = layers.iter().collect();
    for cpu in Cpu::available() {
        let chain = Chain::new(
            cpu,
            &layers,
            input.operand,
            second.map(|second| second.operand),
        )
        .unwrap();
        let chain = chain.with_strip(random.size(1..=shape.height));
        let (second, expected) = (
            second.map(|second| encoded(cpu, second)),
            encoded(cpu, expected),
        );
        let mut output = vec![JUNK; expected.len()];
        chain
            .run(
                Source::Separate(&encoded(cpu, input)),
                second.as_deref(),
                &mut output,
                random.size(1..=4),
            )
            .unwrap();
        let step = pitch(element, shape.channels);
        for (pixel, (made, expected)) in output.chunks(step).zip(expected.chunks(step)).enumerate()
        {
            assert_eq!(
                made[..used],
                expected[..used],
                "pixel {pixel} of {layers:?} on {cpu:?}"
            );
        }
    }
}

proptest! {
    #![proptest_config(super::config())]

    #[test]
    fn every_cpu_matches_the_oracle(seed: u64, height in 1..12usize, width in 1..12usize, count in 1..5usize) {
        let mut random = Random::new(seed);
        let element = [Element::Pixel, Element::Activation, Element::Activation][random.size(0..=2)];
        let shape = Shape { height, width, channels: random.channels() };
        let input = random.values((element, shape));
        let (mut layers, mut second, mut output) = (Vec::new(), None, input.clone());
        for index in 0..count {
            let (element, shape) = output.operand;
            let (channels, window) = (random.channels(), random.window(shape));
            let (layer, joined) = match random.size(0..=7) {
                _ if element == Element::Pixel => (Layer::Center, None),
                0 if second.is_none() => (random.add(shape.channels), Some(shape)),
                1 if second.is_none() => (Layer::Concat, Some(shape.with_channels(channels))),
                2 if index + 1 == count => {
                    let filter = random.filter(shape.channels, Some(channels), window);
                    (Layer::Conv(Filter { rescale: Vec::new(), ..filter }), None)
                }
                _ => (random.layer(shape), None),
            };
            let joined = joined.map(|shape| random.values((Element::Activation, shape)));
            output = Values::of(&layer, &[&output].into_iter().chain(&joined).collect::<Vec<_>>());
            second = second.or(joined);
            layers.push(layer);
        }
        check(&layers, &input, second.as_ref(), &output, &mut random);
    }
}

fn one_channel(depthwise: bool, size: [usize; 2], weights: &[i8]) -> (Layer, Values) {
    let window = Window::unpadded(size);
    let rescale = vec![Rescale {
        shift: 1,
        multiplier: 256,
    }];
    let filter = Filter {
        depthwise,
        window,
        weights: weights.to_vec(),
        bias: vec![0],
        rescale,
        padding: Vec::new(),
    };
    let shape = Shape {
        height: size[0],
        width: size[1],
        channels: weights.len() / window.taps(),
    };
    (
        Layer::Conv(filter),
        Values {
            operand: (Element::Activation, shape),
            values: vec![-128; weights.len()],
        },
    )
}

#[test]
fn partial_sums_hold_at_the_limit_and_are_refused_beyond_it() {
    let cases: [(bool, [usize; 2], &[i8]); 2] = [
        (false, [1, 1], &[-128, 64, -127, 64, 0, 63, 0, 0, -9]),
        (true, [3, 3], &[-128, 85, 0, -127, 85, 0, 0, 21, -9]),
    ];
    for (depthwise, size, weights) in cases {
        let (layer, input) = one_channel(depthwise, size, weights);
        // (255 - 191 + 9) * 128 / 256, rounded half up.
        let expected = Values {
            operand: layer.output(&[input.operand]).unwrap(),
            values: vec![37],
        };
        check(&[layer], &input, None, &expected, &mut Random::new(0));

        let mut beyond = weights.to_vec();
        beyond[6] = 1;
        let (layer, input) = one_channel(depthwise, size, &beyond);
        let error = Chain::new(Cpu::best(), &[&layer], input.operand, None)
            .err()
            .unwrap();
        assert!(error.to_string().contains("overflow"), "{error}");
    }
}

/// Otherwise the other tests would pass on the portable kernels alone.
#[test]
#[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
fn neon_is_detected() {
    assert!(Cpu::best().name().starts_with("neon"));
}

#[test]
fn tensors_that_are_too_short_are_refused() {
    let (layer, input) = one_channel(false, [1, 1], &[1; 20]);
    let chain = Chain::new(Cpu::best(), &[&layer], input.operand, None).unwrap();
    assert!(
        chain
            .run(Source::Separate(&[0; 32]), None, &mut [0; 16], 1)
            .is_ok()
    );
    assert!(
        chain
            .run(Source::Separate(&[0; 31]), None, &mut [0; 16], 1)
            .is_err()
    );
    assert!(
        chain
            .run(Source::Separate(&[0; 32]), None, &mut [0; 15], 1)
            .is_err()
    );
    assert!(chain.run(Source::InPlace, None, &mut [0; 47], 1).is_err());
}
