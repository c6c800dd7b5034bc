//! Made-up patients, and tiny networks whose right answers for them are known.

use std::fmt::Write;
use std::path::Path;
use std::sync::LazyLock;

use fovea_lab_core::quantize::{FloatNetwork, PixelScaling};
use fovea_screening::capture::{decode, encode_jpeg};
use fovea_screening::model::Pack;
use image::{Rgb, RgbImage};
use indicatif::ProgressBar;
use serde_json::json;

use crate::graph::{Graph, IMAGE};
use crate::repository;

pub const SIZE: i64 = 64;
pub const BLUE: Rgb<u8> = Rgb([90, 60, 255]);
pub const GREEN: Rgb<u8> = Rgb([90, 255, 60]);
const OUTPUTS: [&str; 8] = [
    "dr",
    "referable_dr",
    "glaucoma",
    "cataract",
    "amd",
    "other",
    "unclear",
    "disc",
];

/// The sample, with nothing in it as green or blue as a spot.
static RETINA: LazyLock<RgbImage> = LazyLock::new(|| {
    let bytes = std::fs::read(repository("samples/retina.jpg")).unwrap();
    let mut retina = decode(&bytes, 320).unwrap().pixels;
    for Rgb([_, green, blue]) in retina.pixels_mut() {
        (*green, *blue) = (140.min(*green), 110.min(*blue));
    }
    retina
});

/// Each of the first 72 patients' vessels run their own way.
pub fn eye(patient: usize, spot: Option<Rgb<u8>>) -> RgbImage {
    let (sin, cos) = (5.0 * patient as f32).to_radians().sin_cos();
    let middle = RETINA.width() as f32 / 2.0;
    let mut eye = RgbImage::from_fn(RETINA.width(), RETINA.height(), |x, y| {
        let [x, y] = [x, y].map(|at| at as f32 - middle);
        let [x, y] = [x * cos - y * sin, x * sin + y * cos].map(|at| (at + middle) as u32);
        RETINA
            .get_pixel_checked(x, y)
            .copied()
            .unwrap_or(Rgb([0; 3]))
    });
    if let Some(colour) = spot {
        // Near the rim, where the search for duplicates does not look.
        imageproc::drawing::draw_filled_circle_mut(&mut eye, (198, 42), 20, colour);
    }
    eye
}

pub fn save(path: &Path, picture: &RgbImage) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, encode_jpeg(picture, 90)).unwrap();
}

/// A folder of `patients` photographs and their table. `row` gives each one's spot and cells.
pub fn folder(
    columns: &str,
    patients: usize,
    row: impl Fn(usize) -> (Option<Rgb<u8>>, String),
) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut table = format!("file,source,{columns}\n");
    for patient in 0..patients {
        let (spot, cells) = row(patient);
        save(
            &folder.path().join(format!("{patient}.jpg")),
            &eye(patient, spot),
        );
        writeln!(table, "{patient}.jpg,camp,{cells}").unwrap();
    }
    std::fs::write(folder.path().join("labels.csv"), table).unwrap();
    folder
}

/// Features of how blue and how green each 4×4 cell is, from pixels scaled to 0 to 1.
pub fn spot_features(graph: &mut Graph) -> String {
    let weight = |index: usize| {
        if [2, 4].contains(&(index / 16)) {
            1.0 / 16.0
        } else {
            0.0
        }
    };
    let weights = graph.constant(&[2, 3, 4, 4], (0..96).map(weight).collect());
    let bias = graph.constant(&[2], vec![-0.6, -0.65]);
    let sums = graph.node("Conv", &[IMAGE, &weights, &bias], &[("strides", &[4, 4])]);
    graph.node("Relu", &[&sums], &[])
}

/// A screening pack of two networks, with every view, that takes a blue spot for `glaucoma` and
/// `amd`. A green one counts `for_green` times as much toward `amd`.
pub fn pack(for_green: f32) -> Vec<u8> {
    let mut graph = Graph::new();
    let features = spot_features(&mut graph);
    let weights = OUTPUTS.map(|name| match name {
        "amd" => [80.0, 80.0 * for_green],
        "glaucoma" | "disc" => [80.0, 0.0],
        _ => [0.0; 2],
    });
    let weights = graph.constant(&[8, 2, 1, 1], weights.concat());
    let bias = graph.constant(
        &[8],
        OUTPUTS
            .map(|name| if name == "disc" { 5.0 } else { -3.0 })
            .into(),
    );
    let maps = graph.node("Conv", &[&features, &weights, &bias], &[]);
    let logits = graph.log_mean_exp(&maps);
    let proto = graph.finish_taking([3, SIZE, SIZE], &[&logits, &maps]);
    let float = FloatNetwork::from_proto(
        proto,
        PixelScaling {
            mean: [0.0; 3],
            std: [255.0; 3],
        },
    )
    .unwrap();
    let images = [None, Some(BLUE), Some(GREEN)]
        .map(|spot| fovea_screening::preprocess::resize(&eye(0, spot), 64, 64));
    let graph = float
        .quantize(
            &images.each_ref().map(|image| &**image),
            &ProgressBar::hidden(),
        )
        .unwrap();

    let outputs = OUTPUTS.map(|name| json!({ "name": name, "scale": 1, "shift": 0 }));
    let manifest = json!({
        "format": 5, "kind": "clinical", "name": "tiny", "preprocess": [{ "step": "crop_field", "size": SIZE }], "trained_on": [],
        "networks": [
            { "name": "first", "outputs": outputs, "mirrored": true, "close_look": true },
            { "name": "second", "outputs": outputs },
        ],
        "thresholds": serde_json::Map::from_iter(OUTPUTS.map(|name| (name.into(), json!(0.5)))),
        "second_opinion_margin": 4.0,
    });
    Pack::write(
        &serde_json::from_value(manifest).unwrap(),
        &[&graph, &graph],
    )
    .unwrap()
}

/// A comparison's row for the first group.
pub fn share<'a>(
    comparison: &'a serde_json::Value,
    finding: &str,
    measure: &str,
) -> &'a serde_json::Value {
    let mut rows = comparison["groups"][0]["shares"].as_array().unwrap().iter();
    rows.find(|row| row["finding"] == finding && row["measure"] == measure)
        .unwrap()
}

/// The first's and the second's value in such a row.
pub fn values(share: &serde_json::Value) -> [f64; 2] {
    [0, 1].map(|side| share["values"][side]["value"].as_f64().unwrap())
}
