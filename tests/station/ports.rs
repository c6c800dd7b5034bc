//! A serial port, display or clock that misbehaves, and packs other than the built-in one.

use std::fs;
use std::panic::AssertUnwindSafe;
use std::process::{Command, Stdio};

use fovea::triage::Finding;

use crate::harness::{Camp, FOVEA, wait_for, write};
use crate::pack;
use crate::photos::left;
use crate::wire::Wire;

#[test]
fn screening_goes_on_without_the_port_and_the_display_and_both_catch_up() {
    let mut camp = Camp::running("");
    camp.shows(&["READY"]);
    fs::remove_file(camp.path("tty")).unwrap();
    camp.wire = Wire::plug(&camp.path("other tty"));
    fs::rename(camp.path("screen"), camp.path("old screen")).unwrap();
    write(&camp.path("screen"), b"in the way");
    camp.shoot("a.jpg", &left());
    wait_for(|| camp.captures().len() == 1, || camp.log());

    fs::remove_file(camp.path("screen")).unwrap();
    camp.wire = Wire::plug(&camp.path("tty"));
    camp.wire.expect_photo("RESULT photo=1");
    camp.wire.expect("STATUS patients=1");
    camp.shows(&["#1", "INCOMPLETE"]);
}

#[test]
fn a_port_that_nobody_reads_delays_nothing() {
    let mut camp = Camp::running("");
    // Far more lines than a terminal holds.
    (0..60).for_each(|_| camp.wire.send("STATUS"));
    (0..60).for_each(|_| camp.wire.send("RESEND 1"));
    camp.shoot("a.jpg", &left());
    camp.shows(&["#1", "INCOMPLETE"]);
    camp.wire.expect_photo("RESULT photo=1");
}

#[test]
fn noise_is_refused_and_a_missed_result_can_be_sent_again() {
    let mut camp = Camp::running("");
    camp.shoot("a.jpg", &left());
    let result = camp.wire.expect_photo("RESULT photo=1");
    for (noise, why) in [
        (&b"\xff\0\x93"[..], "unknown_command"),
        (b"$NEXT*0000", "bad_checksum"),
        (&[b'N'; 3000], "too_long"),
        (b"show 9", "no_such_visit"),
    ] {
        camp.wire.write(&[noise, b"\r"].concat());
        camp.wire.expect(&format!("ERROR why={why}"));
    }
    camp.wire.send("RESEND");
    assert_eq!(camp.wire.expect("RESULT"), result);
    assert_eq!(camp.rows(&["visit"]), ["1"]);
}

#[test]
fn an_unset_clock_is_marked_and_a_time_that_runs_backwards_reorders_nothing() {
    let mut camp = Camp::running("clock = 'ask'\ntime_zone = '+05:30'");
    camp.shows(&["CLOCK NOT SET"]);
    camp.wire.ask("ID A");
    camp.wire.ask("TIME 2026-06-02T09:00:00Z");
    camp.wire.ask("ID B");
    camp.wire.ask("TIME 2026-06-02 08:00");
    camp.wire.ask("ID C");
    camp.kill();
    camp.start();
    camp.wire.ask("ID D");
    assert_eq!(
        camp.rows(&["patient", "clock_set"]),
        ["A false", "B true", "C true", "D true"]
    );
    let times = camp.rows(&["time"]);
    assert!(
        times[1].starts_with("2026-06-02T14:3") && times[3].starts_with("2026-06-02T08:0"),
        "{times:?}"
    );
}

#[test]
fn a_referral_names_its_model_and_thresholds_and_can_get_a_second_opinion() {
    let mut camp = Camp::new("");
    write(
        &camp.path("test.fovea"),
        &pack::finding(Some(Finding::Glaucoma)),
    );
    camp.start();
    camp.shoot("a.jpg", &left());
    camp.wire
        .expect("VISIT result=refer urgency=routine grounds=disease left=refer right=unread");
    camp.shows(&["#1", "REFER", "Signs of glaucoma"]);
    camp.wire.ask("OPINION");
    camp.wire.expect("OPINION photo=1 decision=refer");
    camp.shows(&["REFER", "2nd opinion agrees"]);
    let capture = &camp.captures()[0];
    assert_eq!(capture["second_opinion"], true);
    assert_eq!(capture["record"]["thresholds"]["glaucoma"], 0.25);
    assert!(capture["file"].as_str().unwrap().ends_with("a.jpg"));
}

#[test]
fn a_research_pack_or_a_second_station_is_refused() {
    let mut camp = Camp::new("");
    write(&camp.path("own.fovea"), &pack::for_research());
    camp.fails(&["run", "--model", "own.fovea"], "research pack");
    camp.shows(&["STATION STOPPED"]);
    camp.start();
    camp.fails(&["run", "--model", "test.fovea"], "already running");
}

#[test]
fn with_no_configuration_the_built_in_pack_screens_the_sample_on_the_terminal() {
    let camp = Camp::new("");
    camp.shoot("retina.jpg", crate::photos::SAMPLE);
    let mut station = Command::new(FOVEA)
        .args([
            "run",
            "--watch",
            "camera",
            "--data",
            "data",
            "--serial",
            "none",
            "--display",
            "terminal",
        ])
        .current_dir(camp.path(""))
        .stdout(fs::File::create(camp.path("terminal")).unwrap())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let terminal = || fs::read_to_string(camp.path("terminal")).unwrap_or_default();
    let is_shown = std::panic::catch_unwind(AssertUnwindSafe(|| {
        wait_for(|| terminal().contains("#1 | "), terminal)
    }));
    station.kill().and_then(|()| station.wait()).unwrap();
    assert!(is_shown.is_ok());
    assert!(camp.captures()[0]["findings"]["referable_dr"]["probability"].is_number());
}

#[test]
fn a_bad_language_file_stops_the_station_and_the_display_says_so() {
    let camp = Camp::new("language = 'language.toml'");
    write(&camp.path("language.toml"), "ready = 'तैयार'".as_bytes());
    camp.fails(
        &["run", "--model", "test.fovea"],
        "`ready` has 'त', for which the fonts have no glyph",
    );
    camp.shows(&["STATION STOPPED"]);
}
