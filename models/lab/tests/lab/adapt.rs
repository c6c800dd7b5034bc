//! `adapt` and `compare --folds`, for a camera that shows some lesions green and not blue.

use fovea_screening::model::{Model, Pack};
use tempfile::TempDir;

use crate::clinic::{self, BLUE, GREEN, share, values};
use crate::run;

/// Of every four patients one has a blue spot and one a green. `has_amd` is given the spot, and
/// whether the patient is held out.
fn camp(has_amd: impl Fn(Option<image::Rgb<u8>>, bool) -> bool) -> TempDir {
    let folder = clinic::folder("split,amd", 72, |patient| {
        let (spot, is_held_out) = (
            [None, Some(BLUE), None, Some(GREEN)][patient % 4],
            patient >= 44,
        );
        let split = if is_held_out { "test" } else { "train" };
        (
            spot,
            format!("{split},{}", u8::from(has_amd(spot, is_held_out))),
        )
    });
    std::fs::write(folder.path().join("a.fovea"), clinic::pack(0.0)).unwrap();
    folder
}

#[test]
fn the_head_learns_what_no_threshold_could_and_other_findings_keep_their_bits() {
    let folder = camp(|spot, _| spot.is_some());
    let (report, _) = run(folder.path(), "adapt a.fovea --data . --out b.fovea", 0);
    assert_eq!(report["refitted"], serde_json::json!(["amd"]));
    assert_eq!(
        values(share(&report["held_out"], "amd", "sensitivity")),
        [0.5, 1.0]
    );
    assert_eq!(
        values(share(&report["held_out"], "amd", "specificity")),
        [1.0, 1.0]
    );

    let [before, after] = ["a.fovea", "b.fovea"]
        .map(|name| Model::load(Pack::open(&folder.path().join(name)).unwrap()).unwrap());
    assert_eq!(report["held_out"]["models"][1], after.pack().id());
    let input = fovea_screening::preprocess::resize(&clinic::eye(0, Some(GREEN)), 64, 64);
    for network in 0..2 {
        let outputs =
            |model: &Model| {
                let manifest = &model.pack().manifest;
                let outputs = manifest.networks[network]
                    .outputs
                    .iter()
                    .zip(model.logits(network, &input).unwrap());
                Vec::from_iter(outputs.map(|(output, logit)| {
                    (output.clone(), logit, manifest.thresholds[&output.name])
                }))
            };
        for (old, new) in outputs(&before).into_iter().zip(outputs(&after)) {
            assert!(
                if old.0.name == "amd" {
                    new.1 > old.1
                } else {
                    new == old
                },
                "{old:?} {new:?}"
            );
        }
    }

    let (folds, _) = run(
        folder.path(),
        "compare a.fovea --data . --split train --folds 3",
        0,
    );
    let [as_it_is, refitted] = values(share(&folds, "amd", "sensitivity"));
    assert!(as_it_is == 0.5 && refitted > 0.7, "{folds}");
    assert_eq!(folds["groups"][3]["name"], "fold 3");
}

#[test]
fn a_pack_that_is_worse_on_the_held_out_patients_is_not_written() {
    let folder = camp(|spot, is_held_out| spot == Some(BLUE) || spot.is_some() && !is_held_out);
    let (report, errors) = run(folder.path(), "adapt a.fovea --data . --out b.fovea", 1);
    assert!(
        errors.contains("is worse") && report["objections"][0].is_string(),
        "{errors}"
    );
    assert!(!folder.path().join("b.fovea").exists());
}

#[test]
fn what_cannot_give_a_sound_pack_is_refused_with_the_cause() {
    let folder = camp(|spot, _| spot.is_none());
    for (options, status, cause) in [
        ("--out b.fovea", 1, "check the labels"),
        (
            "--out b.fovea --hold-out 0.05",
            1,
            "nothing can be refitted",
        ),
        ("--out b.fovea --hold-out 50", 2, "between 0 and 1"),
        (
            "--out b.fovea --source clinic",
            1,
            "it has camp test, camp train",
        ),
        ("--out a.fovea", 1, "is an input"),
        ("--out no/b.fovea", 1, "a folder that exists"),
    ] {
        let (_, errors) = run(
            folder.path(),
            &format!("adapt a.fovea --data . {options}"),
            status,
        );
        assert!(errors.contains(cause), "{options}: {errors}");
    }
    assert!(!folder.path().join("b.fovea").exists());
}
