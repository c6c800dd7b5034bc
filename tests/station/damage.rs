//! A damaged card never passes in silence.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::Command;

use crate::harness::{Camp, FOVEA, wait_for};
use crate::photos::{left, right};
use crate::retina::person;

/// A cleared patient and then an urgent one, with the power off.
fn switched_off(settings: &str) -> Camp {
    let mut camp = Camp::running(settings);
    camp.wire.ask("ID CLEAR-1");
    camp.take("1.jpg", &right(), "RESULT");
    camp.take("2.jpg", &left(), "RESULT");
    camp.wire.ask("ID URGENT-2");
    camp.take("3.jpg", &person()[0].urgent().jpeg(), "RESULT");
    camp.kill();
    fs::remove_dir_all(camp.path("camera")).unwrap();
    fs::create_dir(camp.path("camera")).unwrap();
    camp
}

/// Flips a bit in the first place where a file has this text.
fn flip_bit(path: &Path, text: &str) {
    let bytes = fs::read(path).unwrap();
    let at = bytes
        .windows(text.len())
        .position(|bytes| bytes == text.as_bytes())
        .unwrap();
    let file = fs::File::options().write(true).open(path).unwrap();
    file.write_all_at(&[bytes[at] ^ 1], at as u64).unwrap();
}

/// Moves all that is in the write-ahead log into the database.
fn checkpoint(camp: &Camp) {
    let database = rusqlite::Connection::open(camp.path("data/records.db")).unwrap();
    database
        .query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
        .unwrap();
}

fn doctor(camp: &Camp) -> String {
    String::from_utf8(camp.fovea(&["doctor", "--model", "test.fovea"]).stdout).unwrap()
}

#[test]
fn damage_is_noticed_never_backed_up_and_mended_from_the_journal() {
    type Harm = fn(&Camp, &Path);
    let harms: [(&str, Harm); 6] = [
        ("a bit in the log", |camp, _| {
            flip_bit(&camp.path("data/records.db-wal"), "URGENT-2")
        }),
        ("no log", |camp, _| {
            fs::remove_file(camp.path("data/records.db-wal")).unwrap()
        }),
        ("no database", |_, database| {
            fs::remove_file(database).unwrap()
        }),
        ("an empty database", |_, database| {
            fs::write(database, b"").unwrap()
        }),
        ("a bit in a row", |camp, database| {
            checkpoint(camp);
            flip_bit(database, "CLEAR-1");
        }),
        ("zeroed pages", |camp, database| {
            checkpoint(camp);
            let file = fs::File::options().write(true).open(database).unwrap();
            file.write_all_at(&[0; 6 * 4096], 4 * 4096).unwrap();
        }),
    ];
    for (harm, do_harm) in harms {
        let mut camp = switched_off("");
        let before = [camp.export("csv"), camp.export("jsonl")];
        camp.succeeds(&["backup", "copy"]);
        let good = fs::read(camp.path("copy/records.db")).unwrap();
        do_harm(&camp, &camp.path("data/records.db"));
        assert!(
            doctor(&camp).contains("FAIL  records"),
            "{harm}: {}",
            doctor(&camp)
        );
        camp.fails(&["backup", "copy"], "damaged");
        assert!(
            fs::read(camp.path("copy/records.db")).unwrap() == good,
            "{harm}"
        );

        camp.start();
        camp.wire.expect("FAULT fault=records_rebuilt");
        camp.shows(&["RECORDS DAMAGED"]);
        assert_eq!([camp.export("csv"), camp.export("jsonl")], before, "{harm}");
        assert!(
            camp.export("html").contains("were rebuilt")
                && doctor(&camp).contains("rebuilt on day 1")
        );
        camp.wire.ask("CLOSE");
        camp.succeeds(&["backup", "copy"]);
        assert!(camp.path("data/damaged-1").exists() && doctor(&camp).contains("ok    records"));
    }
}

#[test]
fn with_the_journal_lost_too_the_photographs_are_screened_again() {
    let mut camp = switched_off("");
    for file in ["records.db", "records.db-wal", "journal"] {
        fs::remove_file(camp.path("data").join(file)).unwrap();
    }
    camp.fails(&["export", "--format", "csv"], "missing or empty");
    camp.start();
    camp.wire.expect("FAULT fault=records_rebuilt");
    wait_for(|| camp.captures().len() == 3, || camp.log());
    assert_eq!(camp.rows(&["urgency"]).concat(), "urgent");
    camp.clears_nobody();
}

#[test]
fn a_damaged_or_unfinished_journal_is_written_afresh_and_harms_nothing() {
    let mut camp = switched_off("");
    let (before, journal) = (camp.export("csv"), camp.path("data/journal"));
    flip_bit(&journal, "URGENT-2");
    assert!(doctor(&camp).contains("warn  records"));
    for cut in [0, 40] {
        let file = fs::File::options().write(true).open(&journal).unwrap();
        file.set_len(file.metadata().unwrap().len() - cut).unwrap();
        camp.start();
        assert!(doctor(&camp).contains("ok    records") && camp.export("csv") == before);
        camp.kill();
    }
    assert!(!camp.path("data/damaged-1").exists());
}

#[test]
fn after_a_restore_a_days_number_comes_again_and_both_days_reach_the_stick() {
    let drive = tempfile::tempdir_in("/dev/shm").unwrap();
    let mut camp = Camp::running(&format!("stick = {:?}", drive.path()));
    camp.wire.ask("ID A1");
    camp.succeeds(&["backup", "copy"]);
    for patient in ["ID B2", "ID C3"] {
        camp.wire.ask(patient);
        camp.wire.ask("CLOSE");
        (0..2).for_each(|_| _ = camp.use_stick("EXPORT"));
        camp.kill();
        fs::remove_dir_all(camp.path("data")).unwrap();
        camp.succeeds(&["restore", "copy"]);
        camp.start();
    }
    let station = drive.path().join(&camp.rows(&["station"])[0]);
    assert_eq!(station.read_dir().unwrap().count(), 4);
    assert!(station.join("records-2/records.db").exists());
    for (day, patient) in [("day-0001", ",B2,"), ("day-0001-2", ",C3,")] {
        assert!(
            fs::read_to_string(station.join(day).join("visits.csv"))
                .unwrap()
                .contains(patient)
        );
    }
}

#[test]
fn a_purge_reads_the_drive_keeps_a_referrals_preview_and_is_accounted_for() {
    let mut camp = switched_off("");
    camp.start();
    camp.wire.ask("CLOSE");
    // Where the build is, since /tmp may be held in memory.
    let drive = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let backup = drive.path().to_str().unwrap();
    camp.succeeds(&["backup", backup]);
    let copies = walkdir::WalkDir::new(drive.path().join("photographs"))
        .into_iter()
        .flatten();
    let originals = copies.filter(|file| file.path().file_stem().unwrap().len() == 64);
    let bytes: usize = originals
        .map(|file| fs::read(file.path()).unwrap().len())
        .sum();
    // A shell's counts take in those of the children that it has waited for.
    let script = "\"$0\" purge \"$1\" --config fovea.toml >&2 && grep ^read_bytes /proc/$$/io";
    let output = Command::new("sh")
        .args(["-c", script, FOVEA, backup])
        .current_dir(camp.path(""))
        .output();
    let counted = String::from_utf8(output.unwrap().stdout).unwrap();
    let read: u64 = counted.trim().rsplit(' ').next().unwrap().parse().unwrap();
    assert!(read >= bytes as u64 + drive.path().join("records.db").metadata().unwrap().len());

    let note = format!(
        "exist only in {}: 1 to 3",
        drive.path().canonicalize().unwrap().display()
    );
    let report = camp.export("html");
    for text in [
        &report,
        &doctor(&camp),
        &camp.succeeds(&["backup", "another"]),
    ] {
        assert!(text.contains(&note), "{text}");
    }
    assert!(!camp.succeeds(&["backup", backup]).contains("exist only"));
    assert_eq!(report.matches("<img").count(), 1);

    camp.kill();
    fs::remove_file(camp.path("data/records.db")).unwrap();
    camp.start();
    assert!(
        camp.export("html").contains(&note),
        "a rebuild remembers the purge"
    );
}

#[test]
#[ignore = "needs to mount: run by tests/station/check"]
fn a_stick_that_is_mounted_is_not_safe_to_pull() {
    let mut camp = Camp::running("stick = 'stick'");
    let (drive, stick) = (
        tempfile::tempdir_in("/dev/shm").unwrap(),
        camp.path("stick"),
    );
    fs::create_dir(&stick).unwrap();
    let run = |program: &str, paths: &[&Path]| {
        assert!(
            Command::new(program)
                .args(paths)
                .status()
                .unwrap()
                .success()
        )
    };
    let mount = || run("mount", &["--bind".as_ref(), drive.path(), &stick]);
    let is_mounted = || stick.read_dir().unwrap().next().is_some();
    camp.wire.ask("ID A1");
    mount();
    let in_use = fs::File::open(&stick).unwrap();
    camp.wire.ask("EXPORT");
    camp.wire.expect("STICK state=failed");
    drop(in_use);
    camp.use_stick("EXPORT");
    assert!(!is_mounted() && drive.path().read_dir().unwrap().count() == 1);

    // As a service it leaves requests, which systemd's path units carry out.
    camp.kill();
    camp.environment = vec![("FOVEA_STICK_REQUESTS", camp.path(""))];
    camp.start();
    camp.wire.ask("BACKUP");
    for request in ["remount", "eject"] {
        wait_for(|| camp.path(request).exists(), || camp.log());
        if request == "eject" {
            run("umount", &[&stick])
        } else {
            mount()
        }
        fs::remove_file(camp.path(request)).unwrap();
    }
    camp.wire.expect("STICK task=backup state=safe_to_pull");
}
