//! `fovea doctor` and `fovea install-model`.

use std::fs;

use fovea::model::Pack;
use fovea::triage::Finding;

use crate::harness::{Camp, write};
use crate::pack;
use crate::photos::left;

/// Whether it passed, and the lines about each part that is not well.
fn doctor(camp: &Camp, options: &[&str]) -> (bool, String) {
    let output = camp.fovea(&[&["doctor"], options].concat());
    let report = String::from_utf8(output.stdout).unwrap();
    let unwell = report.lines().filter(|line| !line.starts_with("ok "));
    let words: Vec<_> = unwell.flat_map(str::split_whitespace).collect();
    (output.status.success(), words.join(" "))
}

#[test]
fn the_built_in_pack_passes_and_a_blank_station_is_left_blank() {
    let camp = Camp::new("");
    let (passed, unwell) = doctor(&camp, &[]);
    assert!(passed && unwell.starts_with("warn stick"), "{unwell}");
    assert!(!camp.path("data").exists());
}

#[test]
fn a_running_station_is_not_disturbed() {
    let mut camp = Camp::running("");
    camp.shoot("a.jpg", &left());
    camp.wire.expect_photo("RESULT photo=1");
    let report = camp.succeeds(&["doctor", "--model", "test.fovea"]);
    assert!(report.contains("captures: 1"), "{report}");
    camp.wire.ask("STATUS");
}

#[test]
fn each_broken_part_is_named_with_its_remedy() {
    for (settings, passes, expected) in [
        ("wacth = []", false, ["FAIL settings", "`wacth`"]),
        ("language = 'no'", false, ["FAIL settings", "`language`"]),
        ("roster = 'no'", false, ["FAIL settings", "`roster`"]),
        (
            "display = { kind = 'st7789', device = 'no' }",
            false,
            ["FAIL display", "dtparam=spi=on"],
        ),
        (
            "display = { kind = 'ssd1306', device = 'test.fovea' }",
            false,
            ["FAIL display", "`i2c_address`"],
        ),
        (
            "serial.device = 'test.fovea'",
            false,
            ["FAIL serial", "not a serial port"],
        ),
        ("printer.device = 'no'", false, ["FAIL printer", "group lp"]),
        ("buttons.devices = []", true, ["warn buttons", "gpio-key"]),
        (
            "buttons = { devices = ['buttons'], select = [] }",
            true,
            ["warn buttons", "connected for OK"],
        ),
        ("watch = ['no']", true, ["warn camera", "Dock"]),
        ("watch = ['test.fovea']", false, ["FAIL camera", "`watch`"]),
        (
            "capture_command = ['no-such-camera', '{file}']",
            false,
            ["FAIL camera", "no-such-camera"],
        ),
        ("data = 'test.fovea/in'", false, ["FAIL storage", "`data`"]),
        (
            "warn_megabytes = 4000000000",
            true,
            ["warn storage", "Free up space"],
        ),
        ("clock = 'ask'", true, ["warn clock", "Set clock"]),
    ] {
        let (passed, unwell) = doctor(&Camp::new(settings), &["--model", "test.fovea"]);
        let is_named = expected.iter().all(|words| unwell.contains(words));
        assert!(is_named && passed == passes, "{settings}: {unwell}");
    }
    let camp = Camp::new("");
    write(&camp.path("data/records.db"), &[7; 4096]);
    let (passed, unwell) = doctor(&camp, &["--model", "test.fovea"]);
    assert!(!passed && unwell.contains("fovea restore"), "{unwell}");
}

/// A well-formed pack with a right checksum, after a change to its manifest or graphs.
fn altered(alter: impl Fn(&mut fovea::model::Manifest, &mut [&[u8]; 2])) -> Vec<u8> {
    let pack = Pack::from_bytes("", pack::finding(None).into()).unwrap();
    let (mut manifest, mut graphs) = (pack.manifest.clone(), [pack.graph(0), pack.graph(1)]);
    alter(&mut manifest, &mut graphs);
    Pack::write(&manifest, &graphs).unwrap()
}

#[test]
fn a_pack_from_the_stick_is_used_after_a_restart_and_a_bad_one_never() {
    let mut camp = Camp::new("stick = 'stick'");
    camp.arguments.clear();
    camp.fails(&["install-model"], "no .fovea file");
    let good = pack::finding(Some(Finding::Glaucoma));
    write(&camp.path("stick/New.FOVEA"), &good);
    write(&camp.path("stick/._New.FOVEA"), b"a Mac's");
    assert!(camp.succeeds(&["install-model"]).contains("test@"));

    let sees_no_retina = altered(|manifest, _| {
        let threshold = manifest.thresholds.remove("right_eye").unwrap();
        manifest.thresholds.insert("not_retina".into(), threshold);
        for network in &mut manifest.networks {
            let output = (network.outputs.iter_mut())
                .find(|output| output.name == "right_eye")
                .unwrap();
            (output.name, output.shift) = ("not_retina".into(), 9.0);
        }
    });
    for (bad, cause) in [
        (good[..good.len() / 2].to_vec(), "corrupt"),
        (pack::for_research(), "research pack"),
        (altered(|_, graphs| graphs[1] = b"no graph"), "second"),
        (sees_no_retina, "a good photograph was not read"),
    ] {
        write(&camp.path("stick/bad.fovea"), &bad);
        camp.fails(&["install-model", "stick/bad.fovea"], cause);
    }
    camp.fails(&["install-model"], "there are 2 packs");
    camp.start();
    camp.shoot("a.jpg", &left());
    camp.wire.expect_photo("RESULT signs=glaucoma");
}

#[test]
fn an_installed_pack_that_decays_stops_the_station_until_it_is_removed() {
    let mut camp = Camp::new("");
    camp.succeeds(&["install-model", "test.fovea"]);
    fs::write(camp.path("data/model.fovea"), b"").unwrap();
    camp.fails(&["run"], "model.fovea is corrupt");
    camp.shows(&["STATION STOPPED"]);
    let (passed, unwell) = doctor(&camp, &[]);
    assert!(!passed && unwell.contains("FAIL model"), "{unwell}");

    camp.succeeds(&["install-model", "--built-in"]);
    camp.arguments.clear();
    camp.power_on();
    let built_in = Pack::embedded().unwrap().id();
    camp.wire.expect(&format!("HELLO model={built_in}"));
}
