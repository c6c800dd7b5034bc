//! Tiny recipes through PyTorch, to packs that the device's code runs.

use fovea_screening::model::Pack;
use fovea_screening::triage::Finding;
use fovea_screening::{Opinion, Screener};

use crate::spots::write_spotted;
use crate::{lab, run};

const RECIPE: &str = r#"
name = "tiny"
preprocess = [{ step = "crop_field", size = 64 }]
outputs = { amd = 1.0, dr = 0.2, unclear = 0.2 }
data = { degraded_share = 0.1, synthetic_share = 0.1, calibration_photographs = 8 }
decision = { healthy_cleared = 0.9, healthy_unclear = 0.0, second_opinion_margin = 0.0 }
teacher = { name = "resnet10t", training = { epochs = 25, batch = 16, learning_rate = 2e-3 } }
networks = [
    { name = "mobilenetv2_050", training = { epochs = 25, batch = 16, learning_rate = 3e-3 }, further_training = [{ epochs = 15, painted_share = 0.1, spliced_share = 0.1, feature_weight = 0.5 }] },
    { name = "densenet121", training = { epochs = 12, batch = 16, learning_rate = 1e-3 } },
]
"#;

#[test]
#[ignore = "needs PyTorch"]
fn a_recipe_becomes_a_pack_that_has_learnt_and_a_second_run_trains_nothing() {
    let folder = write_spotted();
    std::fs::write(folder.path().join("tiny.toml"), RECIPE).unwrap();
    // Lesions are painted only into eyes that were graded free of them.
    let labels = folder.path().join("labels.csv");
    let graded = std::fs::read_to_string(&labels)
        .unwrap()
        .replace('\n', ",0\n");
    std::fs::write(labels, graded.replacen(",0\n", ",dr\n", 1)).unwrap();

    let train = |more: &[&str]| {
        lab()
            .current_dir(&folder)
            .args(["train", "tiny.toml", "--data", "."])
            .args(more)
            .assert()
            .success()
    };
    let report = String::from_utf8(train(&[]).get_output().stdout.clone()).unwrap();
    assert!(report.contains("| drawn test | amd | 1.000"), "{report}");
    let path = folder.path().join("work/tiny.fovea");
    let pack = Pack::open(&path).unwrap();
    train(&["--python", "false", "--no-report"]);
    assert_eq!(Pack::open(&path).unwrap().id(), pack.id());

    // The float weights alone give the first network again.
    let stages = std::fs::read_dir(folder.path().join("work")).unwrap();
    let mut stages = stages.map(|stage| stage.unwrap().path());
    let is_last_round = |stage: &std::path::PathBuf| {
        let job = std::fs::read_to_string(stage.join("job.json"));
        job.is_ok_and(|job| job.contains("painted_share"))
    };
    let weights = stages
        .find(is_last_round)
        .unwrap()
        .join("weights.safetensors");
    std::fs::copy(weights, folder.path().join("kept.safetensors")).unwrap();
    let kept = r#"networks = [{ name = "mobilenetv2_050", start_from = "kept.safetensors", training = { epochs = 0 } }]"#;
    let untaught = &RECIPE[..RECIPE.find("teacher").unwrap()];
    std::fs::write(folder.path().join("tiny.toml"), [untaught, kept].concat()).unwrap();
    train(&["--work", "again", "--no-report"]);
    let again = Pack::open(&folder.path().join("again/tiny.fovea")).unwrap();
    assert!(again.graph(0) == pack.graph(0));

    let screener = Screener::new(pack).unwrap();
    for (opinion, is_asked) in [(Opinion::WhenUnsure, false), (Opinion::Always, true)] {
        let result = screener
            .screen_file(&folder.path().join("9.jpg"), opinion)
            .screening;
        assert_eq!(result.second_opinion, is_asked);
        assert!(result.findings.unwrap()[&Finding::Amd].unwrap().positive);
        assert!(result.research.is_some());
    }
}

#[test]
#[ignore = "needs PyTorch"]
fn a_mistake_in_a_later_round_is_named_before_anything_trains() {
    let folder = write_spotted();
    let recipe = RECIPE.replace("dr = 0.2, ", "");
    std::fs::write(folder.path().join("tiny.toml"), recipe).unwrap();
    let failed = lab()
        .current_dir(&folder)
        .args(["train", "tiny.toml", "--data", "."])
        .assert()
        .failure();
    let said = String::from_utf8_lossy(&failed.get_output().stderr);
    assert!(said.contains("painted_share needs the output dr"), "{said}");
    let mut stages = std::fs::read_dir(folder.path().join("work")).unwrap();
    assert!(!stages.any(|stage| stage.unwrap().path().join("weights.safetensors").exists()));
}

const METHODS: [(&str, &str); 3] = [
    (
        "cnn.toml",
        r#"
preprocess = [{ step = "crop_field", size = 64 }]
classes = { amd = 36, normal = 36 }
augmentation = { each = 1, rotation = 10 }
training = { epochs = 12, batch = 16, dropout = 0.1, patience = 4 }
readers = [{ kind = "trained", layers = ["conv 8", "norm", "pool", "conv 8", "pool", "flatten", "dense 16", "dropout"] }]
"#,
    ),
    (
        "fused.toml",
        r#"
extends = "cnn.toml"
readers = [{ kind = "trained", layers = ["conv 8", "pool", "flatten", "dense 16", "norm"] }, { kind = "wavelets" }]
cca = 0.1
classifier = "boosting"
"#,
    ),
    (
        "frozen.toml",
        r#"
extends = "cnn.toml"
readers = [{ kind = "frozen", layers = ["backbone mobilenetv2_100.ra_in1k", "pool", "flatten"], components = 8 }]
head = ["dense 16", "dropout"]
folds = 2
"#,
    ),
];

#[test]
#[ignore = "needs PyTorch"]
fn each_kind_of_method_learns_and_only_a_split_by_picture_leaks() {
    let folder = write_spotted();
    for (name, recipe) in METHODS {
        std::fs::write(folder.path().join(name), recipe).unwrap();
    }
    let (table, _) = run(
        folder.path(),
        "methods cnn.toml fused.toml frozen.toml --data .",
        0,
    );
    for row in 0..METHODS.len() {
        assert!(
            table["rows"][row]["accuracy"]["value"].as_f64().unwrap() > 0.9,
            "{table}"
        );
    }
    let (leak, _) = run(folder.path(), "leak cnn.toml --data .", 0);
    let seen = |split: &str| leak[split]["seen"]["value"].as_f64().unwrap();
    assert!(
        seen("by_picture") > 0.5 && seen("by_patient") == 0.0,
        "{leak}"
    );
}
