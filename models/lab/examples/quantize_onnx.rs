//! Quantizes an ONNX network and reports how far its first output moves. The scripts in `bench/`
//! use it; a pack is made by `fovea-lab train`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use fovea_int8::Network;
use fovea_lab::quantize::{FloatNetwork, PixelScaling};
use indicatif::ProgressBar;
use rayon::prelude::*;

#[derive(Parser)]
struct Args {
    /// A network whose input is (pixel - 128) / 64.
    onnx: PathBuf,
    /// Images of the network's size, as RGB bytes, one after another.
    calibration: PathBuf,
    /// Where to write the NNEF tar.
    output: PathBuf,
    /// Other images in the same form, on which to compare int8 with f32.
    #[arg(long)]
    compare: Option<PathBuf>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let float = FloatNetwork::load(
        &args.onnx,
        PixelScaling {
            mean: [128.0; 3],
            std: [64.0; 3],
        },
    )?;
    let size = float.input_shape().iter().product();
    let calibration = fs::read(&args.calibration)?;
    let images: Vec<&[u8]> = calibration.chunks(size).collect();
    let tar = float.quantize(&images, &ProgressBar::no_length())?;
    fs::write(&args.output, &tar)?;

    let Some(path) = args.compare else {
        return Ok(());
    };
    let int8 = Network::load(&tar)?;
    let errors_on = |pixels: &[u8]| {
        let (exact, rounded) = (float.run(pixels)?.remove(0), int8.run(pixels)?.remove(0));
        let difference =
            &rounded.to_plain_array_view::<f32>()? - &exact.to_plain_array_view::<f32>()?;
        Ok(difference.iter().map(|error| error.abs()).collect())
    };
    let errors: Vec<Vec<f32>> = fs::read(path)?
        .par_chunks(size)
        .map(errors_on)
        .collect::<Result<_>>()?;
    let mut errors = errors.concat();
    ensure!(!errors.is_empty(), "no images to compare on");
    errors.sort_by(f32::total_cmp);
    let rms = (errors.iter().map(|error| error * error).sum::<f32>() / errors.len() as f32).sqrt();
    let (tail, worst) = (errors[errors.len() * 99 / 100], errors[errors.len() - 1]);
    println!(
        "error in the first output: rms {rms:.4}, 99th percentile {tail:.4}, worst {worst:.4}"
    );
    Ok(())
}
