//! Kills and a failing card: nothing that was shown is lost or doubled.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::harness::Camp;
use crate::photos::{dark, left};
use crate::retina::person;

/// Checks the records against every line that was heard, and that each of `files` has just one.
fn check_nothing_is_lost_or_doubled(camp: &Camp, files: usize) {
    let captures = camp.captures();
    let names: BTreeSet<_> = captures
        .iter()
        .map(|capture| capture["file"].as_str().unwrap())
        .collect();
    assert_eq!((captures.len(), names.len()), (files, files));
    let mut shown = BTreeSet::new();
    for line in camp.wire.heard.iter().filter(|line| line.is("RESULT")) {
        let photo: usize = line.fields["photo"].parse().unwrap();
        assert!(shown.insert(photo), "photo {photo} was announced twice");
        for field in ["patient", "decision"] {
            assert_eq!(captures[photo - 1][field], line.fields[field], "{line:?}");
        }
    }
    let patients: HashMap<_, _> = camp
        .rows(&["visit", "patient"])
        .iter()
        .map(|row| {
            row.split_once(' ')
                .map(|(visit, patient)| (visit.to_owned(), patient.to_owned()))
                .unwrap()
        })
        .collect();
    for line in camp
        .wire
        .heard
        .iter()
        .filter(|line| line.is("PATIENT|RESULT"))
    {
        assert_eq!(patients[&line.fields["visit"]], line.fields["patient"]);
    }
    assert_eq!(
        patients.values().collect::<BTreeSet<_>>().len(),
        patients.len(),
        "a patient has two visits"
    );
    for capture in &captures {
        let kept = camp
            .path("data")
            .join(capture["record"]["photograph"].as_str().unwrap());
        assert_eq!(
            fs::read(kept).unwrap(),
            fs::read(capture["file"].as_str().unwrap()).unwrap()
        );
    }
    let database = rusqlite::Connection::open(camp.path("data/records.db")).unwrap();
    assert_eq!(
        database.query_one("PRAGMA integrity_check", [], |row| row.get(0)),
        Ok("ok".to_owned())
    );
}

fn kill_at_random(kills: usize) {
    let mut camp = Camp::new("");
    let mut random = blake3::Hasher::new().finalize_xof();
    let mut files = 0;
    let mut eye = person()[1];
    let mut shoot = |camp: &Camp| {
        if files % 3 == 0 {
            eye = person()[1];
        }
        camp.shoot(
            &format!("P{}_Retina_OS_{files}.jpg", files / 3),
            &if files % 2 == 0 { eye.jpeg() } else { dark() },
        );
        files += 1;
        files
    };
    // Kills fall anywhere in the time from power-on to a second result, whatever the machine.
    (0..2).for_each(|_| _ = shoot(&camp));
    let started = Instant::now();
    camp.power_on();
    camp.wire.expect("RESULT photo=2");
    let (span, mut files) = (started.elapsed().mul_f32(1.2), 2);
    for round in 0..kills {
        camp.kill();
        let stored = camp.captures().len();
        while files < stored + 2 {
            files = shoot(&camp);
        }
        camp.wire.send(&format!("ID S{round}"));
        camp.power_on();
        let mut share = [0];
        random.fill(&mut share);
        let deadline = Instant::now() + span * share[0].into() / 255;
        while camp
            .wire
            .listen(deadline.saturating_duration_since(Instant::now()))
            .is_some()
        {}
    }
    camp.kill();
    camp.power_on();
    crate::harness::wait_for(|| camp.captures().len() >= files, || camp.log());
    while camp.wire.listen(Duration::from_millis(200)).is_some() {}
    check_nothing_is_lost_or_doubled(&camp, files);
    let count = |pattern| {
        camp.wire
            .heard
            .iter()
            .filter(|line| line.is(pattern))
            .count()
    };
    let set_aside = camp
        .captures()
        .iter()
        .filter(|capture| capture["decision"] == "error")
        .count();
    println!(
        "{kills} kills, {} starts completed; {files} files, {} announced, {set_aside} set aside",
        count("HELLO"),
        count("RESULT")
    );
}

#[test]
fn killed_a_few_times() {
    kill_at_random(5);
}

#[test]
#[ignore = "slow: run by tests/station/check"]
fn killed_200_times() {
    kill_at_random(200);
}

#[test]
fn a_card_that_refuses_writes_shows_no_result_until_it_has_one_stored() {
    let mut camp = Camp::running("");
    camp.shoot("A_Retina_OS_1.jpg", &left());
    camp.wire.expect_photo("RESULT photo=1");
    camp.limit_files_to(Some(40_000));
    camp.wire.send("ID B");
    camp.wire.expect("ERROR command=ID why=not_stored");
    camp.shoot("B_Retina_OS_1.jpg", &left());
    camp.wire.expect("WORKING");
    camp.shows(&["CANNOT SAVE"]);
    assert_eq!(camp.captures().len(), 1);
    camp.limit_files_to(None);
    camp.wire.expect_photo("RESULT photo=2 visit=2 patient=B");
    camp.wire.expect("CLEARED fault=card_failed");
    check_nothing_is_lost_or_doubled(&camp, 2);
}

#[test]
#[ignore = "needs a small file system: run by tests/station/check"]
fn with_the_disk_full() {
    let disk = PathBuf::from(std::env::var("FOVEA_SMALL_DISK").unwrap());
    let mut camp = Camp::new("");
    std::os::unix::fs::symlink(&disk, camp.path("data")).unwrap();
    let ballast = disk.join("ballast");
    fs::write(&ballast, vec![1; 4 << 20]).unwrap();
    camp.start();
    // The station fills the disk itself, and warns first.
    let mut files = 0;
    while !camp
        .wire
        .heard
        .iter()
        .any(|line| line.is("FAULT fault=card_full"))
    {
        camp.shoot(
            &format!("A{files}_Retina_OS_1.jpg"),
            &[left(), vec![0; 700_000]].concat(),
        );
        camp.wire.expect("RESULT|FAULT");
        files += 1;
    }
    assert!(
        camp.wire
            .heard
            .iter()
            .find(|line| line.is("FAULT"))
            .unwrap()
            .is("FAULT fault=card_low")
    );
    camp.shows(&["CARD FULL"]);
    camp.wire.ask("REFER 1");

    // Something else takes the last byte, and then the power fails.
    assert!(fs::write(disk.join("more"), vec![1; 64 << 20]).is_err());
    (0..150).for_each(|patient| camp.wire.send(&format!("ID S{patient}")));
    camp.wire.expect("ERROR why=not_stored");
    camp.wire.ask("STATUS");
    camp.kill();
    let stored = camp.captures().len();
    camp.shoot("B_Retina_OS_1.jpg", &left());
    camp.start();
    camp.wire.expect("FAULT fault=card_full");
    assert!(stored > 0 && camp.captures().len() == stored);

    [ballast, disk.join("more")]
        .iter()
        .for_each(|file| fs::remove_file(file).unwrap());
    camp.wire.expect("RESULT patient=B");
    check_nothing_is_lost_or_doubled(&camp, files + 1);
    assert_eq!(camp.rows(&["result"])[0], "refer");
}
