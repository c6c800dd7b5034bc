//! Answers that are known for any sound pack on any sound board.

use anyhow::{Context, ensure};
use fovea_int8::{Cpu, Network};
use fovea_screening::capture::encode_jpeg;
use fovea_screening::model::Pack;
use fovea_screening::preprocess::Fundus;
use fovea_screening::triage::Decision;
use fovea_screening::{Opinion, SAMPLE, Screener};
use image::RgbImage;

/// Gives the pack's decision on the sample, which is its own affair as long as it reads the eye.
pub(super) fn run(pack: &Pack) -> anyhow::Result<Decision> {
    let screener = Screener::new(pack.clone())?;
    let screen = |bytes: &[u8]| {
        screener
            .screen("".as_ref(), bytes, Opinion::Always)
            .screening
    };
    let blank = encode_jpeg(&RgbImage::new(640, 480), 90);
    for (what, bytes, known) in [
        ("a blank picture", &blank[..], Decision::Retake),
        ("half a file", &SAMPLE[..SAMPLE.len() / 2], Decision::Error),
    ] {
        let decision = screen(bytes).decision;
        ensure!(decision == known, "{what} gave {decision:?}, not {known:?}");
    }
    let sample = screen(SAMPLE);
    ensure!(
        sample.findings.is_some(),
        "a good photograph was not read: {}",
        sample.reason
    );
    drop(screener);
    compare_kernels(pack)?;
    Ok(sample.decision)
}

/// Int8 arithmetic is exact, so the CPU's own kernels must give the portable ones' very bits.
fn compare_kernels(pack: &Pack) -> anyhow::Result<()> {
    let preprocess = &pack.manifest.preprocess;
    let input = preprocess.apply(&Fundus::read(SAMPLE, preprocess.size())?);
    let (fastest, portable) = (Cpu::best(), Cpu::available().pop().context("no kernels")?);
    for (index, network) in pack.manifest.networks.iter().enumerate() {
        let outputs = |cpu| Network::load_for(pack.graph(index), cpu)?.run(&input);
        ensure!(
            outputs(fastest)? == outputs(portable)?,
            "{} gives one answer with the {fastest:?} kernels and another with the {portable:?}",
            network.name
        );
    }
    Ok(())
}
