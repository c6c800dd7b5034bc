//! `--model`, with sound packs and unsound ones.

use fovea::model::{Kind, Manifest, Pack};
use fovea::triage::{Decision, Finding};

use crate::harness::{SAMPLE, fovea, screen, write};

fn changed(change: impl Fn(&mut Manifest)) -> Vec<u8> {
    let pack = Pack::embedded().unwrap();
    let mut manifest = pack.manifest.clone();
    change(&mut manifest);
    let graphs: Vec<_> = (0..pack.manifest.networks.len())
        .map(|index| pack.graph(index))
        .collect();
    Pack::write(&manifest, &graphs).unwrap()
}

fn screen_with(pack: &[u8], options: &[&str]) -> fovea::Screening {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "own.fovea", pack);
    screen(&[&[SAMPLE, "--model", path.to_str().unwrap()], options].concat()).remove(0)
}

#[test]
fn another_packs_thresholds_decide() {
    let result = screen_with(
        &changed(|manifest| *manifest.thresholds.get_mut("glaucoma").unwrap() = 1e-9),
        &[],
    );
    assert_eq!(
        (result.decision, result.reason.as_str()),
        (Decision::Refer, "signs of glaucoma")
    );
    assert_ne!(result.model, Pack::embedded().unwrap().id());
    assert_eq!(result.research, None);
}

#[test]
fn a_research_pack_is_labelled_and_what_it_lacks_is_null() {
    let result = screen_with(
        &changed(|manifest| {
            manifest.kind = Kind::Research;
            manifest.thresholds = [("haze".into(), 0.5), ("amd".into(), 0.5)].into()
        }),
        &[],
    );
    let findings = result.findings.as_ref().unwrap();
    assert!(findings[&Finding::Amd].is_some() && findings[&Finding::Glaucoma].is_none());
    assert!(
        fovea::readout::text::describe(&result)
            .contains("[research pack, not for patients; amd 0.")
    );
}

#[test]
fn an_unsound_pack_is_refused_by_name() {
    let whole = changed(|_| {});
    let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat();
    let threshold = whole
        .windows(12)
        .position(|key| key == b"\"glaucoma\": ")
        .unwrap()
        + 14;
    let shipped = Pack::embedded().unwrap();
    let packs = [
        (flipped(whole.len() / 2), "checksum does not match"),
        (flipped(threshold), "checksum does not match"),
        (whole[..whole.len() / 2].to_vec(), "is corrupt"),
        (std::fs::read(SAMPLE).unwrap(), "not a pack"),
        (Vec::new(), "not a pack"),
        (
            changed(|manifest| manifest.format = 6),
            "has format 6, newer than",
        ),
        (
            changed(|manifest| *manifest.thresholds.get_mut("amd").unwrap() = 1.5),
            "threshold for amd",
        ),
        (
            changed(|manifest| _ = manifest.thresholds.remove("cataract")),
            "it is clinical, but has no threshold for cataract",
        ),
        (
            changed(|manifest| manifest.networks[1].outputs.clear()),
            "is no output of",
        ),
        (
            changed(|manifest| {
                manifest.thresholds.remove("disc");
                manifest.networks[0]
                    .outputs
                    .retain(|output| output.name != "disc");
                manifest.networks[0].close_look = true;
            }),
            "takes a close look but has no output disc",
        ),
        (
            changed(|manifest| manifest.networks[0].outputs[0].scale = f32::MAX),
            "is beyond 1000000",
        ),
        (
            Pack::write(&shipped.manifest, &[b"graph", b"graph"]).unwrap(),
            "does not load",
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (bytes, cause) in packs {
        let path = write(folder.path(), "bad.fovea", &bytes);
        let run = fovea()
            .args(["screen", SAMPLE, "--model"])
            .arg(path)
            .assert()
            .code(1)
            .stdout("");
        let message = String::from_utf8_lossy(&run.get_output().stderr);
        assert!(
            message.contains("bad.fovea") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_second_network_has_its_say_when_asked() {
    let pack = Pack::embedded().unwrap();
    let mut manifest = pack.manifest.clone();
    let mut alarmist = manifest.networks[0].clone();
    alarmist.name = "alarmist".into();
    alarmist
        .outputs
        .iter_mut()
        .find(|output| output.name == "amd")
        .unwrap()
        .shift = 40.0;
    manifest.networks = vec![manifest.networks[0].clone(), alarmist];
    manifest.second_opinion_margin = 0.0;
    let bytes = Pack::write(&manifest, &[pack.graph(0); 2]).unwrap();
    let [unasked, asked] =
        [&[][..], &["--second-opinion"]].map(|options| screen_with(&bytes, options));
    assert_eq!(
        (unasked.decision, unasked.second_opinion),
        (Decision::NoReferral, false)
    );
    assert_eq!(
        (asked.decision, asked.second_opinion),
        (Decision::Refer, true)
    );
}

#[test]
fn the_built_in_second_network_agrees_that_the_sample_is_healthy() {
    let result = screen(&[SAMPLE, "--second-opinion"]).remove(0);
    assert_eq!(
        (result.decision, result.second_opinion),
        (Decision::NoReferral, true)
    );
}

#[test]
fn a_pack_from_before_kinds_is_clinical_only_with_every_threshold() {
    let kind = |change: fn(&mut Manifest)| {
        let mut manifest = Pack::embedded().unwrap().manifest;
        change(&mut manifest);
        let mut json = serde_json::to_value(manifest).unwrap();
        json["format"] = 4.into();
        json.as_object_mut().unwrap().remove("kind");
        Manifest::parse(json.to_string().as_bytes()).unwrap().kind
    };
    assert_eq!(kind(|_| {}), Kind::Clinical);
    assert_eq!(
        kind(|old| _ = old.thresholds.remove("unclear")),
        Kind::Research
    );
    assert_eq!(kind(|old| _ = old.thresholds.remove("amd")), Kind::Research);
    // Only the research rule refers an eye for not being normal.
    assert_eq!(
        kind(|old| _ = old.thresholds.insert("normal".into(), 0.5)),
        Kind::Research
    );
}

#[test]
fn a_pack_that_says_research_is_research_with_every_threshold() {
    let result = screen_with(&changed(|manifest| manifest.kind = Kind::Research), &[]);
    assert!(result.research.unwrap().contains_key("glaucoma"));
}
