//! `quantize`, `evaluate`, `compare` and `explain`.

use fovea_screening::model::Pack;
use prost::Message;
use serde_json::json;

use crate::clinic::{self, BLUE, GREEN, SIZE, eye, save, share, values};
use crate::graph::Graph;
use crate::run;

/// A softmax over a blue spot, a green spot and neither.
fn classifier(activation: &str) -> Vec<u8> {
    classifier_taking(SIZE, activation)
}

fn classifier_taking(side: i64, activation: &str) -> Vec<u8> {
    let mut graph = Graph::new();
    let features = clinic::spot_features(&mut graph);
    let features = graph.node(activation, &[&features], &[]);
    let same = graph.constant(&[2, 2, 1, 1], vec![1.0, 0.0, 0.0, 1.0]);
    let features = graph.node("Conv", &[&features, &same], &[]);
    let peaks = graph.node("MaxPool", &[&features], &[("kernel_shape", &[16, 16])]);
    let flat = graph.node("Flatten", &[&peaks], &[]);
    let weights = graph.constant(&[2, 3], vec![20.0, 0.0, 0.0, 0.0, 20.0, 0.0]);
    let bias = graph.constant(&[3], vec![0.0, 0.0, 3.0]);
    let logits = graph.node("Gemm", &[&flat, &weights, &bias], &[]);
    let scores = graph.node("Softmax", &[&logits], &[]);
    graph
        .finish_taking([3, side, side], &[&scores])
        .encode_to_vec()
}

const QUANTIZE: &str = "quantize a.onnx --pixels unit --data data --out a.fovea --classes";

#[test]
fn a_classifier_with_a_free_input_size_gives_the_same_pack_once_it_has_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for patient in 0..4 {
        save(
            &path(&format!("data/{patient}.jpg")),
            &eye(patient, Some(BLUE)),
        );
    }
    let quantize =
        |option: &str, status| run(folder.path(), &format!("{QUANTIZE} a,b,c{option}"), status);
    std::fs::write(path("a.onnx"), classifier("Identity")).unwrap();
    quantize("", 0);
    let fixed = std::fs::read(path("a.fovea")).unwrap();
    std::fs::remove_file(path("a.fovea")).unwrap();

    std::fs::write(path("a.onnx"), classifier_taking(0, "Identity")).unwrap();
    assert!(quantize("", 1).1.contains("give --size"));
    let sized = format!(" --size {SIZE}");
    quantize(&sized, 0);
    assert!(std::fs::read(path("a.fovea")).unwrap() == fixed);
}

#[test]
fn anyones_classifier_becomes_a_research_pack_that_can_be_evaluated_and_explained() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let classes = [
        ("Blue spot", Some(BLUE)),
        ("green", Some(GREEN)),
        ("healthy", None),
    ];
    for patient in 0..12 {
        let (class, spot) = classes[patient % 3];
        save(
            &path(&format!("data/{class}/{patient}.jpg")),
            &eye(patient, spot),
        );
    }
    std::fs::write(path("a.onnx"), classifier("Identity")).unwrap();
    let (report, _) = run(
        folder.path(),
        &format!("{QUANTIZE} blue-spot,green,normal"),
        0,
    );
    assert_eq!(
        values(share(&report["accuracy"], "likeliest class", "accuracy")),
        [1.0, 1.0]
    );
    assert!(report["same_answer"]["count"] == 6 && report["largest_shift"].as_f64() < Some(0.05));
    assert!(Pack::open(&path("a.fovea")).unwrap().is_research());

    save(&path("data/green/<b>wrong.jpg"), &eye(20, Some(BLUE)));
    std::fs::write(path("<i>.csv"), "epoch,loss\n0.5,0.9\n1,0.4\n1.5,nan\n").unwrap();
    let (report, _) = run(
        folder.path(),
        "evaluate a.fovea --data data --html a.html --curve <i>.csv",
        0,
    );
    let source = &report["sources"][0];
    assert_eq!(
        source["top_class"]["confusion"],
        json!([[4, 0, 0, 0], [1, 4, 0, 0], [0, 0, 4, 0]])
    );
    assert_eq!(source["findings"]["green"]["sensitivity"]["value"], 0.8);
    assert_eq!(report["mistakes"][0]["finding"], "green");
    let page = std::fs::read_to_string(path("a.html")).unwrap();
    assert_eq!(
        ["<svg", "<img", "<b>wrong", "<i>"].map(|tag| page.matches(tag).count()),
        [7, 2, 0, 0]
    );
    assert!(page.contains("&lt;b&gt;wrong.jpg") && page.contains("not for patients"));

    let (report, _) = run(
        folder.path(),
        "explain a.fovea data/green/1.jpg --samples 150",
        0,
    );
    let methods = report["methods"].as_array().unwrap();
    assert!(
        methods.len() == 1 && methods[0]["method"] == "lime",
        "{report}"
    );
    assert!(
        methods[0]["fall"].as_f64() > Some(4.0) && methods[0]["beats_random"]["value"] == 1.0,
        "{report}"
    );
}

#[test]
fn a_classifier_that_cannot_be_a_pack_is_refused_before_any_photograph_is_read() {
    let folder = tempfile::tempdir().unwrap();
    for (onnx, classes, cause) in [
        (classifier("Tanh"), "a,b,c", "operator Tanh"),
        (classifier("Wavelet"), "a,b,c", "Wavelet"),
        (
            classifier("Identity"),
            "a,b",
            "gives 3 scores, but 2 classes",
        ),
        (classifier("Identity"), "a,b,A", "a name of its own"),
        (b"not a network".to_vec(), "a,b,c", "cannot load a.onnx"),
    ] {
        std::fs::write(folder.path().join("a.onnx"), onnx).unwrap();
        let (_, errors) = run(folder.path(), &format!("{QUANTIZE} {classes}"), 1);
        assert!(errors.contains(cause), "{errors}");
    }
}

#[test]
fn compare_counts_patients_and_not_their_photographs() {
    let folder = clinic::folder("patient,amd", 16, |index| match index {
        ..12 => (Some(GREEN), format!("{},1", index / 2)),
        _ => (None, format!("{index},0")),
    });
    for (name, for_green) in [("a.fovea", 0.0), ("b.fovea", 1.0)] {
        std::fs::write(folder.path().join(name), clinic::pack(for_green)).unwrap();
    }
    let (comparison, _) = run(folder.path(), "compare a.fovea b.fovea --data .", 0);
    let sensitivity = share(&comparison, "amd", "sensitivity");
    assert_eq!(
        (values(sensitivity), &sensitivity["better_for"]),
        ([0.0, 1.0], &json!([0, 6]))
    );
    assert!((sensitivity["p"].as_f64().unwrap() - 2.0 / 64.0).abs() < 1e-9);
    assert_eq!(comparison["groups"][0]["auroc"][0]["change"]["value"], 0.5);
}

#[test]
fn a_referral_that_a_spoiled_copy_loses_is_counted() {
    let folder = clinic::folder("amd", 2, |_| (None, "1".into()));
    // One eye is missed even unspoiled. The other gets a spot in its temporal third, in blue alone
    // so that it does not rival the disc.
    let sample = std::fs::read(crate::repository("samples/retina.jpg")).unwrap();
    let mut spotted = fovea_screening::capture::decode(&sample, 700)
        .unwrap()
        .pixels;
    for (x, y, pixel) in spotted.enumerate_pixels_mut() {
        let is_spot = (520..600).contains(&x) && (320..400).contains(&y);
        pixel[2] = if is_spot { 255 } else { pixel[2].min(110) };
    }
    save(&folder.path().join("0.jpg"), &spotted);
    std::fs::write(folder.path().join("a.fovea"), clinic::pack(0.0)).unwrap();
    let (report, _) = run(folder.path(), "evaluate a.fovea --data . --degraded", 0);
    let rows = report["spoiled"].as_array().unwrap();
    let amd = |way| {
        rows.iter()
            .find(|row| row["way"] == way && row["finding"] == "amd")
            .unwrap()
    };
    let [lost, kept] = ["macula_out_of_field", "slight_blur"].map(amd);
    assert!(
        lost["cleared"]["value"] == 1.0 && lost["cleared"]["count"] == 1,
        "{report}"
    );
    assert!(
        lost["cleared_files"][0]
            .as_str()
            .unwrap()
            .ends_with("0.jpg")
    );
    assert!(
        kept["cleared"]["value"] == 0.0 && kept["retaken"]["value"] == 0.0,
        "{report}"
    );
}

#[test]
fn hiding_what_either_method_points_at_lowers_the_score_most() {
    let folder = clinic::folder("amd", 1, |_| (Some(BLUE), "1".into()));
    std::fs::write(folder.path().join("a.fovea"), clinic::pack(0.0)).unwrap();
    let line = "explain a.fovea lost.jpg 0.jpg --finding amd --samples 150 --out out";
    let (report, errors) = run(folder.path(), line, 1);
    assert!(errors.contains("lost.jpg"), "{errors}");
    let photograph = &report["photographs"][0];
    for method in ["map", "lime"].map(|name| &photograph["methods"][name]) {
        assert!(
            method["fall"].as_f64() > photograph["random_fall"].as_f64().map(|fall| fall + 1.0),
            "{report}"
        );
        assert!(
            folder
                .path()
                .join(method["picture"].as_str().unwrap())
                .is_file()
        );
    }
}

/// The same check with the built-in pack, on real retinopathy.
#[test]
#[ignore = "needs ../shared"]
fn the_built_in_packs_maps_pass_the_masking_check_on_shared_photographs() {
    let shared =
        std::env::var_os("FOVEA_SHARED").map_or(crate::repository("../shared"), Into::into);
    let photographs = fovea_lab_core::labels::read(&shared.join("data")).unwrap();
    let cases = photographs.iter().filter(|row| {
        row.split == fovea_lab_core::labels::Split::Val && row.label("referable_dr") == Some(true)
    });
    let explainer = fovea_lab_core::explain::Explainer::new(
        Pack::embedded().unwrap(),
        Some("referable_dr"),
        0,
        None,
    )
    .unwrap();
    let explained = cases
        .take(24)
        .filter_map(|row| explainer.explain(&row.path).ok());
    let check = &json!(fovea_lab_core::explain::Summary::new(explained.collect()))["methods"][0];
    assert!(
        check["fall"].as_f64() > check["random_fall"].as_f64() && check["p"].as_f64() < Some(0.05),
        "{check}"
    );
}
