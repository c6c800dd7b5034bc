//! Backup, restore, purge and the USB stick.

#[path = "../screen/spotter.rs"]
mod spotter;

use std::fs;

use crate::harness::{Camp, write};
use crate::photos::{LEFT, left, right};
use spotter::{BLUE, outline, spotted};

/// A closed day with two photographs and an open one with a third.
fn two_days(settings: &str) -> Camp {
    let mut camp = Camp::running(settings);
    for (name, bytes) in [
        ("A_Retina_OD_1.jpg", right()),
        ("A_Retina_OS_1.jpg", left()),
        ("B_Retina_OS_1.jpg", left()),
    ] {
        if name.starts_with('B') {
            camp.wire.ask("CLOSE");
        }
        camp.shoot(name, &bytes);
        camp.wire.expect_photo("RESULT");
    }
    camp
}

fn kept(camp: &Camp, folder: &str) -> Vec<bool> {
    camp.captures()
        .iter()
        .map(|capture| {
            camp.path(folder)
                .join(capture["record"]["photograph"].as_str().unwrap())
                .exists()
        })
        .collect()
}

#[test]
fn a_backup_restores_to_the_same_records_and_overwrites_no_others() {
    let mut camp = two_days("");
    camp.succeeds(&["backup", "copy"]);
    camp.fails(&["restore", "copy"], "already running");
    camp.succeeds(&["restore", "copy", "--data", "new"]);
    for format in ["jsonl", "html"] {
        assert_eq!(
            camp.succeeds(&["export", "--format", format, "--data", "new"]),
            camp.export(format)
        );
    }
    assert_eq!(kept(&camp, "new"), [true; 3]);

    camp.wire.ask("REFER 2");
    camp.kill();
    camp.fails(&["restore", "copy"], "would be lost");
    camp.succeeds(&["backup", "copy"]);
    camp.fails(&["backup", "copy", "--data", "new"], "would be lost");
    camp.fails(&["backup", "data"], "own folder");

    // The restored station knows the files that are still on the camera.
    camp.arguments.extend(["--data".into(), "new".into()]);
    camp.start();
    camp.shoot("C_Retina_OS_1.jpg", &left());
    camp.wire.expect_photo("RESULT photo=4 visit=3");
}

#[test]
fn only_a_closed_days_photograph_with_a_sound_copy_is_purged() {
    let camp = two_days("");
    camp.fails(&["purge", "copy"], "no records in");
    camp.fails(&["purge", "data"], "own folder");
    camp.succeeds(&["backup", "copy"]);
    let copy = camp
        .path("copy")
        .join(camp.captures()[0]["record"]["photograph"].as_str().unwrap());
    fs::write(&copy, vec![0; copy.metadata().unwrap().len() as usize]).unwrap();
    camp.fails(
        &["restore", "copy", "--data", "new"],
        "damaged in the backup",
    );
    camp.fails(&["purge", "copy"], "were kept");
    assert_eq!(kept(&camp, "data"), [true, false, true]);
    camp.succeeds(&["backup", "copy"]);
    camp.succeeds(&["purge", "copy"]);
    assert_eq!(
        (kept(&camp, "data"), kept(&camp, "copy")),
        (vec![false, false, true], vec![true; 3])
    );
}

#[test]
fn the_stick_is_written_only_on_request_and_is_never_a_camera() {
    // Another file system than the records', as a stick is.
    let drive = tempfile::tempdir_in("/dev/shm").unwrap();
    let stick = drive.path().join("stick");
    let mut camp = two_days(&format!("stick = {stick:?}"));
    fs::create_dir_all(stick.join("DCIM")).unwrap();
    camp.wire.ask("EXPORT");
    camp.wire.expect("STICK task=export state=no_stick");
    camp.shows(&["NO USB STICK"]);
    fs::remove_dir(stick.join("DCIM")).unwrap();
    assert_eq!(stick.read_dir().unwrap().count(), 0);

    write(&stick.join("roster.csv"), b"id,name\nB,Test Person\n");
    for task in ["EXPORT", "PURGE"] {
        camp.wire.ask(task);
        camp.wire.expect("STICK state=safe_to_pull");
        camp.shows(&["SAFE TO PULL"]);
    }
    let folder = stick.join(&camp.rows(&["station"])[0]);
    assert!(
        fs::read_to_string(folder.join("day-0002/visits.csv"))
            .unwrap()
            .contains("Test Person")
    );
    assert_eq!(
        fs::read_to_string(folder.join("day-0001/report.html"))
            .unwrap()
            .matches("<img")
            .count(),
        2
    );
    assert_eq!(kept(&camp, "data"), [false, false, true]);
}

#[test]
fn a_referrals_marks_are_shown_reported_backed_up_and_outlive_a_purge() {
    let mut camp = Camp::new("");
    write(&camp.path("test.fovea"), &spotter::pack(true));
    camp.start();
    let is_panel_marked = |camp: &Camp| {
        let panel = image::open(camp.path("screen/screen.png")).unwrap();
        !outline(&panel.into_rgb8()).is_empty()
    };
    camp.shoot("A_Retina_OD_1.jpg", &right());
    camp.wire.expect_photo("RESULT");
    camp.shoot("A_Retina_OS_1.jpg", &spotted(&LEFT, &[(BLUE, [0.7, 0.3])]));
    camp.wire.expect_photo("RESULT");
    camp.shows(&["REFER"]);
    crate::harness::wait_for(|| is_panel_marked(&camp), || "no marks".into());

    // The second network sees nothing there, so the first one's referral and marks stand.
    let report = camp.export("html");
    assert_eq!(report.matches("<figure class=\"marked\"").count(), 1);
    camp.wire.ask("OPINION 2");
    camp.wire.expect("OPINION");
    assert!(camp.export("html") == report);

    camp.wire.ask("CLOSE");
    camp.succeeds(&["backup", "copy"]);
    camp.succeeds(&["purge", "copy"]);
    assert!(camp.succeeds(&["export", "--format", "html", "--data", "copy"]) == report);
    assert_eq!(kept(&camp, "data"), [false; 2]);
    assert_eq!(
        camp.export("html")
            .matches("<figure class=\"marked\"")
            .count(),
        1
    );
}

#[test]
fn records_of_a_later_release_are_left_alone() {
    let camp = Camp::new("");
    fs::create_dir(camp.path("data")).unwrap();
    rusqlite::Connection::open(camp.path("data/records.db"))
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    camp.fails(&["export", "--format", "csv"], "needs a newer Fovea");
    camp.fails(&["run", "--model", "test.fovea"], "needs a newer Fovea");
    camp.shows(&["STATION STOPPED"]);
}
