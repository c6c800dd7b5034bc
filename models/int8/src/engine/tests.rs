//! What the kernels rely on is refused where it does not hold.

use std::sync::Arc;

use super::conv::Conv;
use super::depthwise::{Depthwise, Depthwise3x3};
use super::pipeline::Pipeline;
use super::stage::Stage;
use crate::layer::{CheckedFilter, Element};
use crate::{Cpu, Filter, Layer, Rescale, Shape, Window};

fn square(side: usize, channels: usize) -> Shape {
    Shape {
        height: side,
        width: side,
        channels,
    }
}

/// From `inputs` channels to one, under an unpadded square window.
fn filter(side: usize, inputs: usize) -> Filter {
    Filter {
        depthwise: false,
        window: Window::unpadded([side, side]),
        weights: vec![0; side * side * inputs],
        bias: vec![0],
        rescale: vec![Rescale::default()],
        padding: Vec::new(),
    }
}

fn stages(filter: Filter, input: Shape) -> anyhow::Result<Vec<Arc<Stage>>> {
    let (mut stages, inputs) = (Vec::new(), [(Element::Activation, input)]);
    Stage::push(&mut stages, Cpu::best(), &Layer::Conv(filter), &inputs)?;
    Ok(stages.into_iter().map(Arc::new).collect())
}

#[test]
fn a_filter_that_does_not_fit_its_input_is_refused() {
    for (input, fits) in [
        (square(3, 8), true),
        (square(3, 9), false),
        (square(2, 8), false),
    ] {
        assert_eq!(CheckedFilter::new(&filter(3, 8), input).is_ok(), fits);
        assert_eq!(stages(filter(3, 8), input).is_ok(), fits);
    }
}

#[test]
fn each_kernel_refuses_the_other_kind_of_filter() {
    for depthwise in [false, true] {
        let filter = Filter {
            depthwise,
            ..filter(3, 1)
        };
        let filter = &CheckedFilter::new(&filter, square(3, 1)).unwrap();
        assert_eq!(Conv::new(Cpu::best(), filter).is_err(), depthwise);
        assert_eq!(Depthwise3x3::new(Cpu::best(), filter).is_some(), depthwise);
        assert_eq!(Depthwise::new(filter).is_some(), depthwise);
    }
}

#[test]
fn weights_that_are_too_large_once_packed_are_refused() {
    let error = stages(filter(1025, 8), square(1025, 8)).err().unwrap();
    assert!(error.to_string().contains("too large"), "{error}");
}

#[test]
fn stages_that_do_not_fit_one_another_are_refused() {
    let fits =
        |stages: &[&Arc<Stage>]| Pipeline::new(stages.iter().copied().cloned().collect()).is_ok();
    let [copy, im2col, conv] = &stages(filter(3, 3), square(4, 3)).unwrap()[..] else {
        panic!("three channels need im2col");
    };
    assert!(fits(&[copy, im2col, conv]));
    assert!(!fits(&[]));
    assert!(!fits(&[im2col, conv]), "im2col reads beyond a tensor");
    assert!(!fits(&[copy, im2col]), "im2col writes beyond a tensor");
    assert!(!fits(&[copy, conv]), "the shapes differ");

    let point = |filter| stages(filter, square(2, 1)).unwrap().remove(0);
    let (bytes, sums) = (
        point(filter(1, 1)),
        point(Filter {
            rescale: Vec::new(),
            ..filter(1, 1)
        }),
    );
    assert!(fits(&[&bytes, &sums]));
    assert!(!fits(&[&sums, &bytes]), "a ring has no room for sums");
}
