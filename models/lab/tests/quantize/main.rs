//! Quantizes small networks of each supported family and compares them with f32.

mod exporters;
mod graph;
mod pooling;

use fovea_int8::Network;
use fovea_lab_core::quantize::{FloatNetwork, PixelScaling};
use indicatif::ProgressBar;
use tract_onnx::pb::ModelProto;
use tract_onnx::prelude::Tensor;

use graph::{Graph, IMAGE, SIZE};

/// ImageNet's, whose zero is not a whole byte.
const SCALING: PixelScaling = PixelScaling {
    mean: [123.7, 116.3, 103.5],
    std: [58.4, 57.1, 57.4],
};

/// Noise around a colour of its own.
fn image(seed: u64) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let colour = [(); 3].map(|()| rng.u8(..128));
    (0..SIZE * SIZE * 3)
        .map(|index| colour[index % 3] + rng.u8(..128))
        .collect()
}

fn quantize(proto: ModelProto, images: &[Vec<u8>]) -> anyhow::Result<(FloatNetwork, Vec<u8>)> {
    let float = FloatNetwork::from_proto(proto, SCALING)?;
    let images: Vec<&[u8]> = images.iter().map(Vec::as_slice).collect();
    let tar = float.quantize(&images, &ProgressBar::hidden())?;
    Ok((float, tar))
}

fn calibration() -> Vec<Vec<u8>> {
    (0..24).map(image).collect()
}

fn values(tensor: &Tensor) -> Vec<f32> {
    tensor
        .to_plain_array_view::<f32>()
        .unwrap()
        .iter()
        .copied()
        .collect()
}

/// Checks each output on unseen images, against how much it differs between them, and returns the
/// operators that ran.
fn assert_faithful(proto: ModelProto) -> Vec<String> {
    let (float, tar) = quantize(proto, &calibration()).unwrap();
    let int8 = Network::load(&tar).unwrap();
    assert_eq!(int8.input_shape(), float.input_shape());
    let results: Vec<_> = (100..110)
        .map(image)
        .map(|image| (float.run(&image).unwrap(), int8.run(&image).unwrap()))
        .collect();
    let distance = |a: &Tensor, b: &Tensor| {
        assert_eq!(a.shape(), b.shape());
        values(a)
            .iter()
            .zip(values(b))
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f32>()
    };
    for output in 0..results[0].0.len() {
        let error: f32 = results
            .iter()
            .map(|(exact, rounded)| distance(&exact[output], &rounded[output]))
            .sum();
        let signal: f32 = results
            .windows(2)
            .map(|pair| distance(&pair[0].0[output], &pair[1].0[output]))
            .sum();
        let share = (error / signal).sqrt();
        assert!(
            share < 0.04,
            "output {output} is off by {share} of its variation"
        );
    }
    int8.profile(&image(0))
        .unwrap()
        .into_iter()
        .map(|(name, _)| name)
        .collect()
}

fn with_map_head(mut graph: Graph, features: &str, channels: i64) -> ModelProto {
    let maps = graph.conv(features, [channels, 5], 1, 1, 1);
    let logits = graph.log_mean_exp(&maps);
    graph.finish(&[&logits, &maps])
}

fn mobilenet() -> ModelProto {
    let mut graph = Graph::new();
    let stem = graph.conv(IMAGE, [3, 12], 3, 2, 1);
    let expanded = graph.conv(&stem, [12, 36], 1, 1, 1);
    let expanded = graph.relu6(&expanded);
    let filtered = graph.conv(&expanded, [36, 36], 3, 1, 36);
    let filtered = graph.normalise(&filtered, 36);
    let filtered = graph.relu6(&filtered);
    let projected = graph.conv(&filtered, [36, 12], 1, 1, 1);
    let sum = graph.node("Add", &[&stem, &projected], &[]);
    with_map_head(graph, &sum, 12)
}

#[test]
fn an_inverted_residual_keeps_its_outputs_and_fuses() {
    let operators = assert_faithful(mobilenet());
    assert!(
        operators.contains(&"[conv, depthwise 3x3/1, conv, add]".into()),
        "{operators:?}"
    );
}

#[test]
fn a_dense_block_keeps_its_outputs_and_needs_no_concatenation() {
    let mut graph = Graph::new();
    let stem = graph.conv(IMAGE, [3, 16], 7, 1, 1);
    let stem = graph.normalise_and_relu(&stem, 16);
    let pooling: [(&str, &[i64]); 3] = [
        ("kernel_shape", &[3, 3]),
        ("strides", &[2, 2]),
        ("pads", &[1; 4]),
    ];
    let mut parts = vec![graph.node("MaxPool", &[&stem], &pooling)];
    let features = loop {
        let joined = graph.node(
            "Concat",
            &parts.iter().map(String::as_str).collect::<Vec<_>>(),
            &[("axis", &[1])],
        );
        let channels = 16 * parts.len() as i64;
        let active = graph.normalise_and_relu(&joined, channels);
        let narrowed = graph.conv(&active, [channels, 24], 1, 1, 1);
        if parts.len() == 3 {
            break graph.node(
                "AveragePool",
                &[&narrowed],
                &[("kernel_shape", &[2, 2]), ("strides", &[2, 2])],
            );
        }
        let active = graph.normalise_and_relu(&narrowed, 24);
        parts.push(graph.conv(&active, [24, 16], 3, 1, 1));
    };
    let operators = assert_faithful(with_map_head(graph, &features, 24));
    let dense = "[clamp, conv, conv 3x3/1]";
    assert_eq!(
        operators[2..5],
        [dense, dense, "[clamp, depthwise 2x2/2, conv, conv]"]
    );
}

fn classifier(pooling: &str, features: i64) -> ModelProto {
    let mut graph = Graph::new();
    let stem = graph.conv(IMAGE, [3, 10], 3, 4, 1);
    let stem = graph.node("Relu", &[&stem], &[]);
    let pooled = graph.node(pooling, &[&stem], &[]);
    let flat = graph.node("Flatten", &[&pooled], &[]);
    let [first, bias, second] =
        [&[20, features][..], &[20], &[20, 4]].map(|dims| graph.random(dims, -0.3, 0.3));
    let hidden = graph.node("Gemm", &[&flat, &first, &bias], &[("transB", &[1])]);
    let hidden = graph.node("Relu", &[&hidden], &[]);
    let logits = graph.node("MatMul", &[&hidden, &second], &[]);
    let scores = graph.node("Softmax", &[&logits], &[]);
    graph.finish(&[&scores])
}

#[test]
fn classifiers_with_pooled_or_flattened_features_keep_their_outputs() {
    assert_faithful(classifier("GlobalAveragePool", 10));
    assert_faithful(classifier("Identity", 160));
}

#[test]
fn a_channel_that_calibration_barely_woke_can_still_report_a_lesion() {
    // Channel 0 sees only red above 200, which calibration passes by one level.
    let mut graph = Graph::new();
    let weights = graph.constant(&[3, 3, 1, 1], vec![1., 0., 0., 0., 1., 0., 0., 0., 1.]);
    let bias = graph.constant(
        &[3],
        vec![(SCALING.mean[0] - 200.0) / SCALING.std[0], 0.0, 0.0],
    );
    let sums = graph.node("Conv", &[IMAGE, &weights, &bias], &[]);
    let active = graph.node("Relu", &[&sums], &[]);
    let maps = graph.node("Conv", &[&active, &weights], &[]);
    let dim_red = |image: Vec<u8>| {
        image
            .iter()
            .enumerate()
            .map(|(at, &byte)| if at % 3 == 0 { byte.min(201) } else { byte })
            .collect()
    };
    let images: Vec<Vec<u8>> = calibration().into_iter().map(dim_red).collect();
    let (float, tar) = quantize(graph.finish(&[&maps]), &images).unwrap();

    let mut lesion = images[0].clone();
    lesion[0] = 230;
    let exact = values(&float.run(&lesion).unwrap()[0])[0];
    let rounded = values(&Network::load(&tar).unwrap().run(&lesion).unwrap()[0])[0];
    assert!(
        exact > 0.5 && (rounded - exact).abs() < 0.02,
        "{rounded} for {exact}"
    );
}

#[test]
fn an_operator_between_convolutions_that_has_no_int8_form_is_named() {
    let mut graph = Graph::new();
    let stem = graph.conv(IMAGE, [3, 8], 3, 1, 1);
    let gated = graph.node("Sigmoid", &[&stem], &[]);
    let active = graph.node("Relu", &[&gated], &[]);
    let error = quantize(with_map_head(graph, &active, 8), &calibration())
        .err()
        .unwrap();
    assert!(
        error
            .to_string()
            .contains("operator Sigmoid at \"/Sigmoid.1\""),
        "{error}"
    );
}

#[test]
fn weights_that_training_ruined_are_refused() {
    let mut graph = Graph::new();
    let weights = graph.constant(&[1, 3, 1, 1], vec![1.0, f32::INFINITY, 1.0]);
    let maps = graph.node("Conv", &[IMAGE, &weights], &[]);
    let error = quantize(graph.finish(&[&maps]), &calibration())
        .err()
        .unwrap();
    assert!(error.to_string().contains("not finite"), "{error}");
}

#[test]
fn missing_or_misshapen_calibration_is_refused() {
    let message = |images: &[Vec<u8>]| quantize(mobilenet(), images).err().unwrap().to_string();
    assert!(message(&[]).contains("needs calibration images"));
    assert!(message(&[vec![0; 5]]).contains("16×16 RGB pixels, not 5 bytes"));
}

#[test]
fn quantizing_twice_gives_the_same_bytes() {
    let tar = || quantize(mobilenet(), &calibration()).unwrap().1;
    assert!(tar() == tar());
}
