//! A tiny recipe through PyTorch, to a pack that the device's code runs.

use std::fmt::Write;

use fovea::capture::{decode, encode_jpeg};
use fovea::model::Pack;
use fovea::triage::Finding;
use fovea::{Opinion, Screener};
use image::Rgb;

use crate::{lab, repository};

const RECIPE: &str = r#"
name = "tiny"
preprocess = [{ step = "crop_field", size = 64 }]
outputs = { amd = 1.0, unclear = 0.2 }
data = { spoiled_share = 0.1, drawn_share = 0.1, calibration_photographs = 8 }
decision = { healthy_cleared = 0.9, healthy_unclear = 0.0, second_opinion_margin = 0.0 }
teacher = { name = "resnet10t", training = { epochs = 25, batch = 16, learning_rate = 2e-3 } }
networks = [{ name = "mobilenetv2_050", training = { epochs = 25, batch = 16, learning_rate = 3e-3 }, further_training = [{ epochs = 15 }] }]
"#;

#[test]
#[ignore = "needs PyTorch"]
fn a_recipe_becomes_a_pack_that_has_learnt_and_a_second_run_trains_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let sample = decode(
        &std::fs::read(repository("samples/retina.jpg")).unwrap(),
        300,
    )
    .unwrap()
    .pixels;
    let mut table = "file,source,split,patient,amd,normal\n".to_owned();
    for index in 0..120 {
        let (mut picture, has_spot) = (sample.clone(), index % 2);
        if has_spot == 1 {
            imageproc::drawing::draw_filled_circle_mut(
                &mut picture,
                (150 + index / 2, 170),
                45,
                Rgb([250, 240, 150]),
            );
        }
        std::fs::write(
            folder.path().join(format!("{index}.jpg")),
            encode_jpeg(&picture, 90),
        )
        .unwrap();
        let split = ["train", "train", "train", "val", "test"][index as usize % 5];
        writeln!(
            table,
            "{index}.jpg,drawn,{split},{index},{has_spot},{}",
            1 - has_spot
        )
        .unwrap();
    }
    std::fs::write(folder.path().join("labels.csv"), table).unwrap();
    std::fs::write(folder.path().join("tiny.toml"), RECIPE).unwrap();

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

    let result = Screener::new(pack)
        .unwrap()
        .screen_file(&folder.path().join("9.jpg"), Opinion::WhenUnsure)
        .screening;
    assert!(result.findings.unwrap()[&Finding::Amd].unwrap().positive && result.research.is_some());
}
