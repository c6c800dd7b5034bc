//! `fovea-lab quantize`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use fovea_lab_core::import::{self, Import};
use fovea_lab_core::labels::{self, Photograph, class_name};
use fovea_lab_core::quantize::{Conventions, FloatNetwork, PixelScaling};

use super::options::{ALL, Data, divide};
use super::output::{self, Format};

/// Turn an ONNX classifier from PyTorch or Keras into an int8 research pack
///
/// It reports the change in accuracy and speed, or names the operator that it cannot handle.
#[derive(clap::Args)]
pub struct Args {
    /// The classifier
    onnx: PathBuf,
    /// The names of its classes, in the order of its scores
    #[arg(long, required = true, value_delimiter = ',', value_name = "NAME")]
    classes: Vec<String>,
    /// How its training scaled the pixels
    #[arg(long, required_unless_present = "mean", conflicts_with = "mean")]
    pixels: Option<Pixels>,
    /// Instead of --pixels: what was subtracted from levels of 0 to 255, as one number or R,G,B
    #[arg(long, value_delimiter = ',', requires = "std")]
    mean: Vec<f32>,
    /// What they were then divided by
    #[arg(long, value_delimiter = ',', requires = "mean")]
    std: Vec<f32>,
    /// The side in pixels of the pictures that it was trained on, if its input leaves that free
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(64..=1024))]
    size: Option<u16>,
    /// It ends in bare logits that are each for a sigmoid, not for one softmax
    #[arg(long)]
    multi_label: bool,
    #[command(flatten)]
    data: Data,
    /// Set the int8 ranges on at most this many photographs
    #[arg(long, value_name = "N", default_value = "128", value_parser = clap::value_parser!(u16).range(1..=1024))]
    calibrate_on: u16,
    /// Where to write the pack
    #[arg(long, value_name = "PACK")]
    out: PathBuf,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Pixels {
    /// ImageNet's mean and deviation: torchvision, timm, Keras's DenseNet
    Imagenet,
    /// 0 to 1
    Unit,
    /// -1 to 1: Keras's MobileNet
    Signed,
    /// 0 to 255, for a network with its own Rescaling layer
    Raw,
    /// Blue first, less ImageNet's mean: Keras's VGG and ResNet
    Caffe,
}

impl Args {
    fn scaling(&self) -> Result<PixelScaling> {
        let by_channel = |numbers: &[f32]| match *numbers {
            _ if !numbers.iter().all(|number| number.is_finite()) => {
                bail!("--mean and --std must be finite")
            }
            [all] => Ok([all; 3]),
            [red, green, blue] => Ok([red, green, blue]),
            _ => bail!("--mean and --std each take one number or three"),
        };
        let (mean, std) = match self.pixels {
            Some(Pixels::Imagenet) => ([123.675, 116.28, 103.53], [58.395, 57.12, 57.375]),
            Some(Pixels::Unit) => ([0.0; 3], [255.0; 3]),
            Some(Pixels::Signed) => ([127.5; 3], [127.5; 3]),
            Some(Pixels::Raw) => ([0.0; 3], [1.0; 3]),
            Some(Pixels::Caffe) => ([123.68, 116.779, 103.939], [1.0; 3]),
            None => (by_channel(&self.mean)?, by_channel(&self.std)?),
        };
        ensure!(
            std.iter().all(|&std| std >= 1.0),
            "--mean and --std are in levels of 0 to 255: multiply torchvision's by 255"
        );
        Ok(PixelScaling { mean, std })
    }
}

pub fn run(args: &Args) -> Result<()> {
    output::check(&args.out, &[&args.onnx, &args.data.path])?;
    let conventions = Conventions {
        takes_bgr: args.pixels == Some(Pixels::Caffe),
        is_multi_label: args.multi_label,
        size: args.size,
    };
    let float = FloatNetwork::load_classifier(&args.onnx, args.scaling()?, conventions)?;
    let classes: Vec<_> = args.classes.iter().map(|name| class_name(name)).collect();
    let name = args.out.file_stem().unwrap_or_default().to_string_lossy();
    let manifest = import::manifest(&float, &name, &classes)?;

    if cfg!(debug_assertions) {
        log::warn!("this is a debug build, which is slow and overstates the gain in speed");
    }
    let photographs = args.data.read(&ALL)?;
    let wanted = f64::from(args.calibrate_on);
    let [fitting, measured] = divide(
        &photographs,
        None,
        (1.0 - wanted / photographs.len() as f64).max(0.5),
    );
    ensure!(
        !fitting.is_empty() && !measured.is_empty(),
        "quantizing needs photographs of at least two patients"
    );
    let import = Import::new(
        &float,
        &manifest,
        &some_of(&fitting, args.calibrate_on.into()),
        &measured,
    )?;
    args.format.print(&import)?;
    output::write(&args.out, &import.pack)
}

/// Up to `count` photographs, from every source and diagnosis in proportion.
fn some_of<'a>(photographs: &[&'a Photograph], count: usize) -> Vec<&'a Photograph> {
    let parts = labels::deal(photographs, &vec![1.0; photographs.len().div_ceil(count)]);
    let mut dealt: Vec<_> = parts.into_iter().zip(photographs).collect();
    dealt.sort_by_key(|(part, _)| *part);
    dealt
        .into_iter()
        .take(count)
        .map(|(_, &photograph)| photograph)
        .collect()
}
