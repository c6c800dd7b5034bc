//! The close look at the optic disc, and packs from before there was one.

use fovea::model::Pack;
use fovea::triage::{Decision, Finding};
use fovea::{Opinion, Screener};
use fovea_int8::Tensor;
use image::{Rgb, RgbImage};
use serde_json::json;

use crate::harness::SAMPLE;

/// These packs are never to be written again. Each finds `amd` in any photograph.
#[test]
fn packs_of_earlier_formats_still_screen() {
    for format in [1, 2, 3] {
        let path = format!(
            "{}/tests/screen/data/format-{format}.fovea",
            env!("CARGO_MANIFEST_DIR")
        );
        let pack = Pack::open(path.as_ref()).unwrap();
        assert_eq!(pack.manifest.format, format);
        let screened = Screener::new(pack)
            .unwrap()
            .screen_file(SAMPLE.as_ref(), Opinion::Always);
        assert_eq!(screened.screening.decision, Decision::Refer);
        assert!(
            screened.screening.findings.unwrap()[&Finding::Amd]
                .unwrap()
                .positive
        );
    }
}

#[test]
fn the_close_up_is_of_the_unmirrored_disc_and_counts_for_half_of_glaucoma_alone() {
    let outputs =
        ["disc", "glaucoma", "amd"].map(|name| json!({ "name": name, "scale": 1, "shift": 0 }));
    let entry = json!({ "name": "test", "outputs": outputs, "mirrored": true, "close_look": true });
    let entry: fovea::model::NetworkEntry = serde_json::from_value(entry).unwrap();
    let input = RgbImage::from_fn(64, 64, |x, y| Rgb([4 * x as u8, 4 * y as u8, 0]));
    let mut middles = Vec::new();
    let run = |view: &RgbImage| {
        let turn = middles.len();
        middles.push(view.get_pixel(32, 32).0);
        let mut maps = [0f32; 3 * 16];
        maps[[4 + 2, 4 + 1, 0][turn]] = 50.0;
        Ok(vec![
            Tensor::from_shape(&[1, 3], &[[1f32, 3.0, 10.0][turn]; 3])?,
            Tensor::from_shape(&[1, 3, 4, 4], &maps)?,
        ])
    };
    assert_eq!(entry.infer(&input, run).unwrap().logits, [2.0, 6.0, 2.0]);
    // Column 2.25 and row 1.25 of 4 are the pixel (36, 20).
    assert!(
        middles[2][0].abs_diff(4 * 36) <= 2 && middles[2][1].abs_diff(4 * 20) <= 2,
        "{middles:?}"
    );

    let without_maps = entry.infer(&input, |_| Ok(vec![Tensor::from_shape(&[3], &[0f32; 3])?]));
    assert!(without_maps.is_err_and(|error| error.to_string().contains("no map")));
}
