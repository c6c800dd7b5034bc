//! Enrolled stations, and what passes between them and their office.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::harness::Camp;
use crate::office::{Office, copy_of, station, text};
use crate::retina::person;

fn files(folder: &Path) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    all.filter(|file| file.file_type().is_file())
        .map(|file| file.into_path())
        .collect()
}

fn backup_on(stick: &Path) -> PathBuf {
    let records = files(stick)
        .into_iter()
        .find(|file| file.ends_with("backup/records.jsonl.age"));
    records.unwrap().parent().unwrap().into()
}

/// A station that has referred SICK-0001 urgently, and saved to its stick.
fn enrolled(office: &Office) -> (Camp, TempDir) {
    let (mut camp, stick) = station("van", "2027-01-05");
    office.succeeds(&["stick", text(stick.path())]);
    let [right, left] = person();
    camp.screen_patient("SICK-0001", [right, left.urgent()]);
    camp.wire.ask("CLOSE");
    assert!(camp.use_stick("EXPORT").is("STICK sealed=yes"));
    (camp, stick)
}

#[test]
fn enrolment_seals_the_stick_with_what_was_already_on_it() {
    let (office, (mut camp, stick)) = (Office::new(), station("van", "2027-01-05"));
    camp.screen_patient("WELL-0001", person());
    camp.wire.ask("CLOSE");
    for task in ["EXPORT", "PURGE"] {
        assert!(camp.use_stick(task).is("STICK sealed=no"));
    }
    office.succeeds(&["stick", text(stick.path())]);
    // A station that leaves and comes back finds plain files beside sealed ones of the same name.
    camp.use_stick("EXPORT");
    camp.succeeds(&["enrol", "--leave"]);
    fs::remove_file(stick.path().join("fovea-enrolment.json")).unwrap();
    assert!(camp.use_stick("EXPORT").is("STICK sealed=no"));
    office.succeeds(&["stick", text(stick.path())]);
    camp.screen_patient("WELL-0002", person());
    camp.wire.ask("CLOSE");
    assert!(camp.use_stick("PURGE").is("STICK sealed=yes"));

    for file in files(stick.path())
        .iter()
        .filter(|file| !file.ends_with("fovea-enrolment.json"))
    {
        let bytes = fs::read(file).unwrap();
        assert!(bytes.starts_with(b"age-encryption.org/v1\n"), "{file:?}");
        assert!(
            !String::from_utf8_lossy(&bytes).contains("WELL-"),
            "{file:?}"
        );
    }
    // Both patients' photographs are now on the stick alone.
    assert_eq!(files(&camp.path("data/photographs")), Vec::<PathBuf>::new());
    let said = office.import(stick.path());
    assert!(
        said.matches("new photographs: 2").count() == 2 && !said.contains("missing"),
        "{said}"
    );
    assert_eq!(
        office.visits(&["patient", "result"]),
        ["WELL-0001 no_referral", "WELL-0002 no_referral"]
    );
    camp.fails(
        &["export", "--format", "csv", "--out", text(stick.path())],
        "only sealed backups",
    );
}

#[test]
fn a_foreign_or_altered_stick_changes_nothing() {
    let office = Office::new();
    let (_camp, stick) = enrolled(&office);
    let import = ["import", text(stick.path())];
    Office::new().fails(&import, "sealed to another office");
    Office::without_keys().fails(&import, "opens only with a key");

    let records = backup_on(stick.path()).join("records.jsonl.age");
    let sound = fs::read(&records).unwrap();
    let flipped = |at: usize| [&sound[..at], &[sound[at] ^ 1], &sound[at + 1..]].concat();
    for altered in [
        flipped(3),
        flipped(sound.len() - 40),
        sound[..sound.len() - 1].into(),
        Vec::new(),
    ] {
        fs::write(&records, altered).unwrap();
        office.fails(&import, "damaged, or has been altered");
        assert_eq!(
            files(&office.path("office/stations")),
            Vec::<PathBuf>::new()
        );
    }

    // One bad photograph must not keep an urgent referral from the call list.
    fs::write(&records, sound).unwrap();
    let mut photographs = files(&backup_on(stick.path()).join("photographs"));
    photographs.retain(|file| file.file_name().unwrap().len() == 64 + ".jpg.age".len());
    fs::copy(&photographs[0], &photographs[1]).unwrap();
    office.fails(&import, "damaged or altered, and were not taken: 1");
    assert_eq!(
        office.calls(&["ID", "Call about"]),
        ["SICK-0001 URGENT referral"]
    );
}

#[test]
fn a_restored_station_is_still_sealed_and_the_office_keeps_both_its_histories() {
    let office = Office::new();
    let (mut camp, stick) = enrolled(&office);
    let old = copy_of(stick.path());
    camp.screen_patient("LOST-0002", person());
    camp.use_stick("BACKUP");
    let backup = backup_on(old.path());
    office.succeeds(&["restore-key", text(&backup), "--out", "station.txt"]);
    let stranger = Office::new();

    for key in ["fovea-recovery-key.txt", "station.txt"] {
        camp.kill();
        fs::remove_dir_all(camp.path("data")).unwrap();
        camp.fails(&["restore", text(&backup)], "opens only with a key");
        let wrong = stranger.path("fovea-recovery-key.txt");
        camp.fails(
            &["restore", text(&backup), "--key", text(&wrong)],
            "another office",
        );
        let said = camp.succeeds(&["restore", text(&backup), "--key", text(&office.path(key))]);
        assert!(said.contains("Photographs: 2"), "{said}");
        let secret = |path| fs::read_to_string(path).unwrap();
        assert_ne!(
            secret(camp.path("data/station.key")),
            secret(office.path("office/office.key"))
        );
    }
    fs::remove_file(stick.path().join("fovea-enrolment.json")).unwrap();
    camp.start();
    camp.begin_day("2027-01-07");
    camp.screen_patient("NEXT-0003", person());
    assert!(camp.use_stick("BACKUP").is("STICK sealed=yes"));
    for source in [old.path(), stick.path(), old.path(), stick.path()] {
        office.import(source);
    }
    let mut patients = office.visits(&["patient"]);
    patients.sort();
    assert_eq!(patients, ["LOST-0002", "NEXT-0003", "SICK-0001"]);
    assert_eq!(
        office
            .succeeds(&["export", "--format", "jsonl"])
            .lines()
            .count(),
        6
    );
}

#[test]
fn an_enrolled_station_installs_only_what_its_own_office_signed() {
    let (office, stranger) = (Office::new(), Office::new());
    let (mut camp, stick) = enrolled(&office);
    let pack = camp.path("test.fovea");
    let install = ["install-model", text(&pack)];
    camp.fails(&install, "only packs that its office has signed");
    stranger.succeeds(&["sign", text(&pack)]);
    camp.fails(&install, "not signed by this station's office");
    office.succeeds(&["sign", text(&pack)]);
    let signed = fs::read(&pack).unwrap();
    fs::write(
        &pack,
        crate::pack::finding(Some(fovea::triage::Finding::Amd)),
    )
    .unwrap();
    camp.fails(&install, "has been altered since");
    assert!(!camp.path("data/model.fovea").exists());
    fs::write(&pack, signed).unwrap();
    camp.succeeds(&install);

    stranger.succeeds(&["stick", text(stick.path())]);
    camp.fails(&["enrol"], "belongs to office");
    assert!(
        camp.use_stick("BACKUP")
            .is("STICK sealed=yes warning=office")
    );
    office.import(stick.path());
}

#[test]
fn an_open_referral_reaches_the_other_station_until_the_patient_attends() {
    let office = Office::new();
    let ((mut first, stick), (mut second, other)) =
        (enrolled(&office), station("clinic", "2027-01-20"));
    office.succeeds(&["stick", text(other.path())]);
    second.use_stick("EXPORT");
    office.succeeds(&["import", text(stick.path()), text(other.path())]);
    office.succeeds(&["stick", text(other.path())]);
    let stale = fs::read(other.path().join("fovea-referrals.age")).unwrap();
    second.use_stick("EXPORT");
    second.wire.send("ID sick-0001");
    second.wire.expect("SEEN date=2027-01-05 urgency=urgent");

    office.calls(&[]);
    let sheet = fs::read_to_string(office.path("calls.csv")).unwrap();
    fs::write(
        office.path("calls.csv"),
        sheet.replace(",,,,,,2027-01-05", ",yes,25 Jan 2027,,,,2027-01-05"),
    )
    .unwrap();
    office.import(&office.path("calls.csv"));
    for (camp, stick) in [(&mut first, stick), (&mut second, other)] {
        office.succeeds(&["stick", text(stick.path())]);
        camp.use_stick("EXPORT");
        fs::write(stick.path().join("fovea-referrals.age"), &stale).unwrap();
        camp.use_stick("EXPORT");
        let store = fovea_records::Store::open(&camp.path("data")).unwrap();
        assert_eq!(store.open_referral("SICK-0001").unwrap(), None);
    }
}

#[test]
fn a_plain_stick_gives_its_corrections_and_an_older_one_undoes_none() {
    let (office, (mut camp, stick)) = (Office::without_keys(), station("van", "2027-01-05"));
    let visit = camp.screen_patient("WELL-0001", person());
    camp.use_stick("EXPORT");
    let old = copy_of(stick.path());
    let said = office.import(old.path());
    assert!(
        said.contains("photographs are missing: 2027-01-05") && said.contains("not closed"),
        "{said}"
    );
    camp.wire.ask(&format!("REFER {visit} URGENT"));
    assert!(
        office
            .import(&camp.path("data"))
            .contains("corrected visits: 1; new photographs: 2")
    );
    assert!(office.import(old.path()).contains("nothing new"));
    assert_eq!(
        office.visits(&["urgency", "right_glaucoma"]),
        ["urgent false"]
    );
}
