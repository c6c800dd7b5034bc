//! The papers' recipes, and a method that needs no trainer from its recipe to its table.

use std::collections::BTreeSet;
use std::path::Path;

use fovea_lab_core::labels::{self, Split};
use fovea_papers::{Method, Sample};
use fovea_screening::model::Pack;
use fovea_screening::{Opinion, Screener};

use crate::spots::write_spotted;
use crate::{lab, repository, run};

const BASE: &str = r#"
claim = 99
preprocess = [{ step = "crop_field", size = 64 }, { step = "auto_enhance", clipped = 0.01 }]
classes = { amd = 10, normal = 30 }
augmentation = { fill_to = 30, turns = [15] }
readers = [{ kind = "wavelets" }]
classifier = "vote"
folds = 3
"#;

fn variant(folder: &Path, name: &str, changes: &str) {
    std::fs::write(folder.join("base.toml"), BASE).unwrap();
    std::fs::write(
        folder.join(name),
        format!("extends = 'base.toml'\n{changes}"),
    )
    .unwrap();
}

#[test]
fn every_recipe_of_the_papers_is_valid_and_has_its_row_in_the_manual() {
    let manual = std::fs::read_to_string(repository("docs/methods.md")).unwrap();
    let recipes = std::fs::read_dir(repository("models/recipes/papers")).unwrap();
    let methods: Vec<_> = recipes
        .map(|file| Method::read(&file.unwrap().path()).unwrap())
        .collect();
    assert!(!methods.is_empty());
    for Method { name, claim, .. } in methods {
        let claim = claim.map(|claim| claim.to_string()).unwrap_or_default();
        assert!(manual.contains(&format!("| {name} | {claim} |")), "{name}");
    }
    Method::read(&repository("models/recipes/leak.toml")).unwrap();
}

#[test]
fn a_method_becomes_a_pack_that_the_device_runs_and_a_row_of_the_table() {
    let folder = write_spotted();
    variant(
        folder.path(),
        "near.toml",
        "classifier = { neighbours = 3 }",
    );
    let (table, _) = run(
        folder.path(),
        "methods base.toml near.toml --data . --python false",
        0,
    );
    let [vote, near, shipped] = &table["rows"].as_array().unwrap()[..] else {
        panic!("{table}");
    };
    assert_eq!(
        (vote["claim"].as_f64(), near["claim"].as_f64()),
        (Some(99.0), None)
    );
    assert_eq!(vote["folds"], serde_json::json!([1.0, 1.0, 1.0]));
    assert_eq!(
        [&vote["accuracy"]["value"], &near["accuracy"]["value"]],
        [1.0; 2]
    );
    assert_eq!(
        [&vote["accuracy"]["count"], &shipped["accuracy"]["count"]],
        [24; 2]
    );

    lab()
        .current_dir(&folder)
        .args("train near.toml --data . --no-report".split(' '))
        .assert()
        .success();
    let screener =
        Screener::new(Pack::open(&folder.path().join("work/near.fovea")).unwrap()).unwrap();
    assert_eq!(screener.pack().manifest.trained_on[0].photographs, 40);
    for (file, class) in [("9.jpg", "amd"), ("4.jpg", "normal")] {
        let screened = screener.screen_file(&folder.path().join(file), Opinion::WhenUnsure);
        assert!(screened.screening.research.unwrap()[class].probability > 0.99);
    }
}

#[test]
fn only_training_photographs_are_capped_and_copied() {
    let folder = write_spotted();
    variant(folder.path(), "fewer.toml", "classes = { amd = 4 }");
    let method = Method::read(&folder.path().join("fewer.toml")).unwrap();
    let photographs = labels::read(folder.path()).unwrap();
    let counts = |split| {
        let examples = Sample::of(&method, &photographs, split).unwrap().examples;
        assert!(
            examples
                .iter()
                .all(|example| example.photograph.split == split)
        );
        let amd: Vec<_> = examples
            .iter()
            .filter(|example| example.class == 0)
            .collect();
        let files: BTreeSet<_> = amd.iter().map(|example| &example.photograph.path).collect();
        (files.len(), amd.len(), examples.len())
    };
    assert_eq!(
        [Split::Train, Split::Test].map(counts),
        [(4, 30, 60), (12, 12, 24)]
    );
}

#[test]
fn a_recipe_that_cannot_work_says_why() {
    let folder = write_spotted();
    for (changes, why) in [
        ("head = ['dense 8']", "both a head and a classifier"),
        ("cca = 0.1", "needs exactly two readers"),
        (
            "classes = { glaucoma = 9 }",
            "photographs that show glaucoma",
        ),
        ("classes = { amd = 9999999 }", "from 2 to 5000 pictures"),
        (
            "augmentation = { each = 9223372036854775807 }",
            "from 2 to 5000 pictures",
        ),
        ("augmentation = { zoom = 1 }", "by 0.5 at most"),
        (
            "classifier = { neighbours = 100 }",
            "cannot give 100 neighbours",
        ),
        ("classifier = 'oracle'", "expected one of `forest`"),
        (
            "readers = [{ kind = 'trained', layers = [] }]",
            "folds must be 0",
        ),
        (
            "preprocess = [{ step = 'crop_field', size = 65 }]",
            "even size",
        ),
    ] {
        variant(folder.path(), "bad.toml", changes);
        let (_, error) = run(folder.path(), "methods bad.toml --data .", 1);
        assert!(error.contains(why), "{changes}: {error}");
    }
    std::fs::write(folder.path().join("loop.toml"), "extends = 'loop.toml'").unwrap();
    assert!(
        run(folder.path(), "methods loop.toml --data .", 1)
            .1
            .contains("at most 8 deep")
    );
    assert!(
        run(folder.path(), "leak base.toml --data .", 1)
            .1
            .contains("one trained network")
    );
}
