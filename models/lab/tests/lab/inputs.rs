//! Label tables and recipes, sound and unsound.

use fovea_lab_core::labels;
use fovea_lab_core::recipe::Recipe;
use fovea_screening::model::Pack;
use serde_json::Value;

use crate::{lab, repository};

fn data(table: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(
        repository("samples/retina.jpg"),
        folder.path().join("a.jpg"),
    )
    .unwrap();
    std::fs::write(folder.path().join("labels.csv"), table).unwrap();
    folder
}

#[test]
fn the_shipped_pack_is_what_its_recipe_describes() {
    let (recipe, pack) = (
        Recipe::read(&repository("models/recipes/screening.toml")).unwrap(),
        Pack::embedded().unwrap(),
    );
    assert_eq!(recipe.preprocess, pack.manifest.preprocess);
    assert_eq!(
        recipe.decision.second_opinion_margin,
        pack.manifest.second_opinion_margin
    );
    for (planned, shipped) in recipe.networks.iter().zip(&pack.manifest.networks) {
        assert_eq!(planned.name, shipped.name);
        assert!(
            recipe
                .outputs
                .keys()
                .eq(shipped.outputs.iter().map(|output| &output.name))
        );
    }
    let card = std::fs::read_to_string(repository("models/screening.md")).unwrap();
    assert!(
        card.contains(&pack.id()),
        "the model card describes another pack than {}",
        pack.id()
    );
}

#[test]
fn a_missing_photograph_counts_against_the_pack() {
    let folder = data(
        "file,source,split,patient,glaucoma,normal\na.jpg,camp,test,1,0,1\nlost.jpg,camp,test,2,0,1\n",
    );
    let run = lab()
        .args(["evaluate", "--json"])
        .arg(repository("models/screening.fovea"))
        .arg("--data")
        .arg(folder.path())
        .assert()
        .success();
    let report: Value = serde_json::from_slice(&run.get_output().stdout).unwrap();
    assert_eq!(
        report["sources"][0]["findings"]["glaucoma"]["absent"]["unanswered"],
        1
    );
    let specificity = &report["sources"][0]["findings"]["glaucoma"]["specificity"];
    assert!(specificity["count"] == 2 && specificity["value"].as_f64() <= Some(0.5));
    assert!(String::from_utf8_lossy(&run.get_output().stderr).contains("lost.jpg"));
}

#[test]
fn an_empty_cell_is_unknown_however_the_table_was_saved() {
    let folder = data(
        "Labels\nFile;Source;Split;Patient;AMD;Glaucoma;DR grade;Eye\n\na.jpg;camp;Test;1;;1.0;3;OD\n;;;;;;;\n",
    );
    let rows = labels::read(folder.path()).unwrap();
    let known = [
        "amd",
        "glaucoma",
        "severe_dr",
        "proliferative_dr",
        "right_eye",
    ]
    .map(|name| rows[0].label(name));
    assert_eq!(
        (rows.len(), known),
        (1, [None, Some(true), Some(true), Some(false), Some(true)])
    );
}

#[test]
fn a_bad_label_table_is_refused_with_the_cause() {
    for (rows, cause) in [
        ("a.jpg,camp,test,1,maybe\n", "line 2: amd is \"maybe\""),
        ("a.jpg,camp,exam,1,0\n", "line 2: split is \"exam\""),
        (
            "a.jpg,camp,train,1,0\nb.jpg,camp,test,1,0\n",
            "patient 1 is in both train and test",
        ),
    ] {
        let error = labels::read(data(&format!("file,source,split,patient,amd\n{rows}")).path())
            .unwrap_err();
        assert!(format!("{error:#}").contains(cause), "{error:#}");
    }
}

#[test]
fn a_bad_recipe_is_refused_with_the_cause() {
    let shipped = std::fs::read_to_string(repository("models/recipes/screening.toml")).unwrap();
    for (right, wrong, cause) in [
        ("healthy_cleared", "healthy_clered", "healthy_clered"),
        ("size = ", "size = 99", "size from 64 to 1024"),
        ("name = \"screening\"", "name = \"../up\"", "only letters"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, shipped.replace(right, wrong)).unwrap();
        let error = Recipe::read(file.path()).unwrap_err();
        assert!(format!("{error:#}").contains(cause), "{error:#}");
    }
}
