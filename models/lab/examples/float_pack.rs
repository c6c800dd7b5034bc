//! Copies a pack with its first network in f32 on tract's own operators, to time beside int8.
//! The copy is a research pack, and is only for `fovea bench`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use fovea_screening::model::{Pack, Signal};
use tract_core::internal::*;
use tract_core::ops::cast::cast;
use tract_onnx::prelude::InferenceModelExt;

#[derive(Parser)]
struct Args {
    pack: PathBuf,
    /// The pack's first network, as the trainer exported it.
    onnx: PathBuf,
    output: PathBuf,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut manifest = Pack::open(&args.pack)?.manifest;
    manifest.networks.truncate(1);
    // The pixels go in unscaled, so its scores must never reach a patient.
    manifest.thresholds.remove(Signal::Unclear.name());

    let mut model = tract_onnx::onnx()
        .model_for_path(&args.onnx)?
        .into_typed()?;
    let size = manifest.preprocess.size() as usize;
    let old_input = model.inputs[0];
    let pixels = model.add_source("bytes", u8::fact([1, size, size, 3]))?;
    let planes = model.wire_node("planes", AxisOp::Move(3, 1), &[pixels])?;
    let floats = model.wire_node("floats", cast(DatumType::F32), &planes)?;
    for reader in model.outlet_successors(old_input).to_vec() {
        model.add_edge(floats[0], reader)?;
    }
    let graph = fovea_int8::write(&model.with_input_outlets(&[pixels])?.into_decluttered()?)?;
    Ok(std::fs::write(
        args.output,
        Pack::write(&manifest, &[&graph])?,
    )?)
}
