//! The forms in which Keras and PyTorch export a classifier.

use fovea_lab_core::quantize::{Conventions, FloatNetwork, PixelScaling};
use prost::Message;
use tract_onnx::pb::ModelProto;

use crate::graph::{Graph, IMAGE, SIZE};
use crate::{SCALING, assert_faithful, calibration, image, quantize, values};

const CHANNELS_LAST: [i64; 3] = [SIZE as i64, SIZE as i64, 3];

/// A channels-first operation between transposes, as an exporter leaves it.
fn transposed(
    graph: &mut Graph,
    input: &str,
    operate: impl Fn(&mut Graph, &str) -> String,
) -> String {
    let first = graph.node("Transpose", &[input], &[("perm", &[0, 3, 1, 2])]);
    let made = operate(graph, &first);
    graph.node("Transpose", &[&made], &[("perm", &[0, 2, 3, 1])])
}

fn padded(graph: &mut Graph, input: &str) -> String {
    let pads = graph.integers(&[0, 0, 1, 0, 0, 1, 0, 0]);
    graph.node("Pad", &[input, &pads], &[])
}

fn pooled(graph: &mut Graph, input: &str) -> String {
    transposed(graph, input, |graph, input| {
        graph.node(
            "MaxPool",
            &[input],
            &[("kernel_shape", &[2, 2]), ("strides", &[2, 2])],
        )
    })
}

/// 4×4×6 features, channels last, by way of everything that Keras puts between layers.
fn keras_features(graph: &mut Graph) -> String {
    let input = padded(graph, IMAGE);
    let stem = transposed(graph, &input, |graph, input| {
        graph.conv(input, [3, 3], 3, 1, 1)
    });
    let stem = graph.node("Relu", &[&stem], &[]);
    let stem = padded(graph, &stem);
    let stem = pooled(graph, &stem);
    let [gain, bias] =
        [[1.5, -0.7, 0.9], [0.2, 0.4, -0.3]].map(|values| graph.constant(&[3], values.into()));
    let scaled = graph.node("Mul", &[&gain, &stem], &[]);
    let normalised = graph.node("Sub", &[&scaled, &bias], &[]);
    let small = pooled(graph, &normalised);
    let branch = transposed(graph, &small, |graph, input| {
        graph.conv(input, [3, 3], 1, 1, 1)
    });
    graph.node("Concat", &[&small, &branch], &[("axis", &[-1])])
}

fn with_dense(mut graph: Graph, flat: &str, features: i64) -> ModelProto {
    let [weights, bias] = [&[features, 4][..], &[4]].map(|dims| graph.random(dims, -0.5, 0.5));
    let products = graph.node("MatMul", &[flat, &weights], &[]);
    let logits = graph.node("Add", &[&products, &bias], &[]);
    graph.finish_taking(CHANNELS_LAST, &[&logits])
}

#[track_caller]
fn assert_all_int8(operators: Vec<String>) {
    let dequantize = operators
        .iter()
        .position(|name| name.contains("dequantize"));
    let convolutions = operators[..dequantize.unwrap()]
        .concat()
        .matches("conv")
        .count();
    assert_eq!(convolutions, 3, "{operators:?}");
}

#[test]
fn a_channels_last_network_that_flattens_keeps_its_outputs() {
    let mut graph = Graph::new();
    let features = keras_features(&mut graph);
    let shape = graph.node("Shape", &[&features], &[]);
    let [first, rest] = [0, 96].map(|value| graph.integers(&[value]));
    let batch = graph.node("Gather", &[&shape, &first], &[]);
    let dims = graph.node("Concat", &[&batch, &rest], &[("axis", &[0])]);
    let flat = graph.node("Reshape", &[&features, &dims], &[]);
    assert_all_int8(assert_faithful(with_dense(graph, &flat, 96)));
}

#[test]
fn a_channels_last_network_that_averages_keeps_its_outputs() {
    let mut graph = Graph::new();
    let features = keras_features(&mut graph);
    let flat = graph.node(
        "ReduceMean",
        &[&features],
        &[("axes", &[1, 2]), ("keepdims", &[0])],
    );
    assert_all_int8(assert_faithful(with_dense(graph, &flat, 6)));
}

#[test]
fn zeros_that_could_win_a_max_pool_are_not_taken_for_padding() {
    let mut graph = Graph::new();
    let input = padded(&mut graph, IMAGE);
    let small = pooled(&mut graph, &input);
    let maps = transposed(&mut graph, &small, |graph, input| {
        graph.conv(input, [3, 3], 1, 1, 1)
    });
    let error = quantize(graph.finish_taking(CHANNELS_LAST, &[&maps]), &calibration())
        .err()
        .unwrap();
    assert!(error.to_string().contains("operator Pad"), "{error}");
}

fn classifier(ending: &str) -> ModelProto {
    let mut graph = Graph::new();
    let maps = graph.conv(IMAGE, [3, 4], 3, 1, 1);
    let logits = graph.node(
        "ReduceMean",
        &[&maps],
        &[("axes", &[2, 3]), ("keepdims", &[0])],
    );
    let scores = graph.node(ending, &[&logits], &[]);
    graph.finish(&[&scores])
}

fn probabilities(
    ending: &str,
    scaling: PixelScaling,
    conventions: Conventions,
    pixels: &[u8],
) -> Vec<f32> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, classifier(ending).encode_to_vec()).unwrap();
    let float = FloatNetwork::load_classifier(file.path(), scaling, conventions).unwrap();
    values(&float.run(pixels).unwrap()[0])
        .into_iter()
        .map(fovea_screening::model::probability)
        .collect()
}

#[track_caller]
fn assert_same(ours: &[f32], theirs: &[f32]) {
    assert!(
        ours.len() == 4 && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-4),
        "{ours:?} {theirs:?}"
    );
}

#[test]
fn every_ending_gives_the_classifiers_own_probabilities() {
    for (ending, is_multi_label, meant) in [
        ("Softmax", false, "Softmax"),
        ("LogSoftmax", false, "Softmax"),
        ("Identity", false, "Softmax"),
        ("Identity", true, "Sigmoid"),
        ("Sigmoid", false, "Sigmoid"),
    ] {
        let own = FloatNetwork::from_proto(classifier(meant), SCALING)
            .unwrap()
            .run(&image(1))
            .unwrap();
        let conventions = Conventions {
            is_multi_label,
            ..Conventions::default()
        };
        assert_same(
            &probabilities(ending, SCALING, conventions, &image(1)),
            &values(&own[0]),
        );
    }
}

#[test]
fn a_network_that_takes_blue_first_is_given_it() {
    let scaling = PixelScaling {
        mean: [100.0; 3],
        std: [50.0; 3],
    };
    let mut swapped = image(1);
    swapped.chunks_mut(3).for_each(<[u8]>::reverse);
    let takes_bgr = Conventions {
        takes_bgr: true,
        ..Conventions::default()
    };
    assert_same(
        &probabilities("Softmax", scaling, takes_bgr, &image(1)),
        &probabilities("Softmax", scaling, Conventions::default(), &swapped),
    );
}

#[test]
fn a_free_input_takes_the_size_that_is_given_and_a_fixed_one_no_other() {
    let scores = |sides: [i64; 3], size| {
        let mut graph = Graph::new();
        let planes = match sides {
            [3, ..] => IMAGE.into(),
            _ => graph.node("Transpose", &[IMAGE], &[("perm", &[0, 3, 1, 2])]),
        };
        let maps = graph.conv(&planes, [3, 4], 3, 1, 1);
        let logits = graph.node("GlobalAveragePool", &[&maps], &[]);
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(
            &file,
            graph.finish_taking(sides, &[&logits]).encode_to_vec(),
        )?;
        let conventions = Conventions {
            size,
            ..Conventions::default()
        };
        let float = FloatNetwork::load_classifier(file.path(), SCALING, conventions)?;
        float.check()?;
        anyhow::Ok(values(&float.run(&image(1))?[0]))
    };
    let fixed = scores(CHANNELS_LAST, None).unwrap();
    for sides in [[3, 0, 0], [0, 0, 3], [3, -1, -1], [3, 16, 0], CHANNELS_LAST] {
        assert_same(&scores(sides, Some(16)).unwrap(), &fixed);
    }
    for (sides, size, cause) in [
        ([3, 0, 0], None, "give --size"),
        (CHANNELS_LAST, Some(32), "fixed at 16"),
    ] {
        let error = format!("{:#}", scores(sides, size).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}
