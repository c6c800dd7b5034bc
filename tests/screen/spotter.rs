//! A pack whose evidence is known: its networks find whatever is bright in one colour channel.

use fovea::model::Pack;
use fovea::triage::Finding;
use image::{Rgb, RgbImage};
use serde_json::json;
use tract_core::internal::*;
use tract_core::ops::array::{MultiBroadcastTo, Slice};
use tract_core::ops::cast::cast;
use tract_core::ops::nn::{Reduce, Reducer};

pub const SIZE: usize = 384;
const CELLS: usize = 12;
pub const GREEN: usize = 1;
pub const BLUE: usize = 2;

/// Every output's map is the highest level of `channel` in each cell, and its logit their highest.
fn graph(channel: usize, outputs: usize) -> TractResult<Vec<u8>> {
    let dims = |dims: &[usize]| dims.iter().map(|dim| dim.to_dim()).collect::<TVec<_>>();
    let highest = |axes: &[usize]| Reduce::new(axes.into(), Reducer::Max);
    let cells = [CELLS, SIZE / CELLS, CELLS, SIZE / CELLS];
    let steps: [Box<dyn TypedOp>; 6] = [
        Slice::new(3, channel, channel + 1).into(),
        cast(DatumType::F32).into(),
        AxisOp::Reshape(0, dims(&[1, SIZE, SIZE, 1]), dims(&cells)).into(),
        highest(&[1, 3]).into(),
        AxisOp::Reshape(0, dims(&[CELLS, 1, CELLS, 1]), dims(&[1, 1, CELLS, CELLS])).into(),
        MultiBroadcastTo::new([1, outputs, CELLS, CELLS].into()).into(),
    ];
    let mut graph = TypedModel::default();
    let mut maps = graph.add_source("image", u8::fact([1, SIZE, SIZE, 3]))?;
    for (index, step) in steps.into_iter().enumerate() {
        maps = graph.wire_node(format!("step{index}"), step, &[maps])?[0];
    }
    let logits = graph.wire_node("logits", highest(&[2, 3]), &[maps])?[0];
    graph.select_output_outlets(&[logits, maps])?;
    fovea_int8::write(&graph)
}

/// Finds `amd` where the first network's blue, or the second's green, is over 200.
pub fn pack(mirrored: bool) -> Vec<u8> {
    let names = [&Finding::ALL.map(Finding::name)[..], &["unclear"]].concat();
    let output = |&name: &&str| match name {
        "amd" => json!({ "name": name, "scale": 0.1, "shift": -20.0 }),
        _ => json!({ "name": name, "scale": 0.0, "shift": -30.0 }),
    };
    let outputs: Vec<_> = names.iter().map(output).collect();
    let network = |name| json!({ "name": name, "outputs": outputs, "mirrored": mirrored });
    let manifest = json!({
        "format": 5,
        "kind": "clinical",
        "name": "spotter",
        "preprocess": [{ "step": "crop_field", "size": SIZE }],
        "networks": [network("blue"), network("green")],
        "thresholds": names.iter().map(|name| (name.to_string(), json!(0.5))).collect::<serde_json::Map<_, _>>(),
        "second_opinion_margin": 0.0,
        "trained_on": [],
    });
    let [blue, green] = [BLUE, GREEN].map(|channel| graph(channel, names.len()).unwrap());
    Pack::write(&serde_json::from_value(manifest).unwrap(), &[&blue, &green]).unwrap()
}

/// The photograph with a spot in one channel at each place, given in shares of the side.
pub fn spotted(photograph: &RgbImage, spots: &[(usize, [f32; 2])]) -> Vec<u8> {
    let mut picture = photograph.clone();
    // The optic disc must not pass for a spot.
    for Rgb([_, green, blue]) in picture.pixels_mut() {
        (*green, *blue) = (110.min(*green), 70.min(*blue));
    }
    let side = picture.width() as f32;
    for &(channel, place) in spots {
        let [x, y] = place.map(|share| (share * side) as i32);
        let colour = Rgb(std::array::from_fn(
            |at| if at == channel { 255 } else { 60 },
        ));
        imageproc::drawing::draw_filled_circle_mut(&mut picture, (x, y), side as i32 / 70, colour);
    }
    fovea::capture::encode_jpeg(&picture, 95)
}

/// The places of a picture's outline pixels, in shares of the side.
pub fn outline(picture: &RgbImage) -> Vec<[f32; 2]> {
    let is_cyan = |[red, green, blue]: [u8; 3]| red < 110 && green > 180 && blue > 180;
    let marked = picture
        .enumerate_pixels()
        .filter(|pixel| is_cyan(pixel.2.0));
    marked
        .map(|(x, y, _)| [x, y].map(|at| at as f32 / picture.width() as f32))
        .collect()
}
