//! Pooling with `ceil_mode`, whose last window may hang over the edge.

use tract_onnx::pb::ModelProto;

use crate::graph::{Graph, IMAGE};
use crate::{assert_faithful, calibration, quantize};

/// A pooling of values of both signs, so that padding with zeros would show.
fn pooled(graph: &mut Graph, operator: &str, [size, stride, pad]: [i64; 3]) -> String {
    let stem = graph.conv(IMAGE, [3, 8], 3, 1, 1);
    let mut attributes = vec![
        ("kernel_shape", vec![size; 2]),
        ("strides", vec![stride; 2]),
        ("pads", vec![pad; 4]),
        ("ceil_mode", vec![1]),
    ];
    attributes.extend((operator == "AveragePool").then_some(("count_include_pad", vec![1])));
    let attributes = Vec::from_iter(attributes.iter().map(|(name, values)| (*name, &values[..])));
    graph.node(operator, &[&stem], &attributes)
}

fn between_convolutions(operator: &str, window: [i64; 3]) -> ModelProto {
    let mut graph = Graph::new();
    let small = pooled(&mut graph, operator, window);
    let maps = graph.conv(&small, [8, 4], 1, 1, 1);
    graph.finish(&[&maps])
}

#[test]
fn a_max_pool_that_rounds_up_keeps_its_outputs() {
    // The last would gain a window that starts in the padding, which ONNX leaves out.
    for window in [[3, 2, 0], [3, 2, 1], [2, 2, 0], [5, 5, 0], [3, 6, 2]] {
        assert_faithful(between_convolutions("MaxPool", window));
    }
}

#[test]
fn a_pooling_that_rounds_up_after_the_last_convolution_keeps_its_outputs() {
    for operator in ["MaxPool", "AveragePool"] {
        let mut graph = Graph::new();
        let small = pooled(&mut graph, operator, [5, 5, 0]);
        assert_faithful(graph.finish(&[&small]));
    }
}

#[test]
fn an_average_between_convolutions_may_round_up_only_where_its_windows_fit() {
    assert_faithful(between_convolutions("AveragePool", [2, 2, 0]));
    for window in [[3, 2, 0], [3, 2, 1]] {
        let error = quantize(between_convolutions("AveragePool", window), &calibration());
        let error = error.err().unwrap().to_string();
        assert!(
            error.contains("operator AveragePool") && error.contains("ceil_mode"),
            "{error}"
        );
    }
}
