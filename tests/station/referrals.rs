//! No referral goes missing between the camera and the programme.

use std::fs;
use std::io::Write;
use std::time::Duration;

use crate::harness::{Camp, write};
use crate::photos::{self, left, right, zip};
use crate::retina::person;

#[test]
fn nobody_whose_it_could_be_is_cleared_while_a_referral_waits() {
    let mut camp = Camp::running("");
    camp.wire.ask("ID A1");
    camp.take("1.jpg", &right(), "RESULT");
    camp.take("2.jpg", &left(), "RESULT");
    camp.take(
        "3.jpg",
        &person()[1].urgent().jpeg(),
        "UNASSIGNED urgency=urgent",
    );
    camp.kill();
    camp.start();
    for id in ["B2", "C3"] {
        camp.wire.ask(&format!("ID {id}"));
        camp.take(&format!("{id}-1.jpg"), &right(), "RESULT");
        camp.take(&format!("{id}-2.jpg"), &left(), "RESULT");
    }
    let results = |camp: &Camp| camp.rows(&["result"]).join(" ");
    assert_eq!(
        results(&camp),
        "incomplete incomplete no_referral unassigned"
    );
    camp.wire.ask("MOVE 3 NONE");
    assert_eq!(
        results(&camp),
        "incomplete incomplete no_referral unassigned"
    );
    camp.wire.ask("MOVE 3 2");
    assert_eq!(results(&camp), "no_referral refer no_referral");
}

#[test]
fn a_late_result_does_not_cover_an_urgent_one() {
    let mut camp = Camp::running("");
    let [eye, fellow] = person();
    camp.take("A1_Retina_OD_1.jpg", &right(), "RESULT");
    camp.take("B2_Retina_OD_1.jpg", &eye.urgent().jpeg(), "RESULT");
    camp.take("B2_Retina_OS_1.jpg", &fellow.jpeg(), "RESULT");
    camp.take("A1_Retina_OS_1.jpg", &left(), "RESULT patient=A1");
    camp.wire.expect("VISIT patient=A1 result=no_referral");
    camp.wire.expect("VISIT patient=B2 urgency=urgent");
    camp.shows(&["#2 B2", "REFER URGENTLY", "More results: press Up"]);
    camp.dock(&[
        ("DCIM/P0001/1.JPG", &right()),
        ("DCIM/100CANON/2.JPG", &left()),
    ]);
    (0..2).for_each(|_| _ = camp.wire.expect_photo("RESULT|UNASSIGNED"));
    camp.shows(&["#2 B2", "REFER URGENTLY", "A photo has no patient"]);
    camp.take("C3_Retina_OD_1.jpg", &right(), "RESULT");
    camp.shows(&["#4 C3", "INCOMPLETE"]);
}

#[test]
fn waiting_photographs_come_oldest_first_and_ok_alone_gives_none_away() {
    let mut camp = Camp::running("");
    camp.wire.ask("ID A1");
    camp.dock(&[("1.jpg", &right()), ("2.jpg", &left()), ("3.jpg", &right())]);
    camp.wire.expect("UNASSIGNED photo=3");
    camp.shows(&["WHOSE PHOTO?", "1/3"]);
    (0..6).for_each(|_| camp.wire.ask("SELECT"));
    assert_eq!(camp.rows(&["photographs"]), ["0", "1", "1", "1"]);
    camp.choose(&["Give to patient"]);
    camp.shows(&["WHOSE PHOTO?", "1/2"]);
    assert_eq!(camp.captures()[0]["patient"], "A1");
}

#[test]
fn a_waiting_referral_outlives_the_day_and_is_counted_until_it_is_assigned() {
    let drive = tempfile::tempdir_in("/dev/shm").unwrap();
    let mut camp = Camp::running(&format!("stick = {:?}", drive.path()));
    camp.wire.ask("ID A1");
    camp.dock(&[("1.jpg", &person()[0].urgent().jpeg())]);
    camp.wire.expect_photo("UNASSIGNED");
    camp.wire.ask("CLOSE");
    let report = camp.export("html");
    assert!(report.contains("Referred: <b>1</b>") && report.contains("Patient not known"));
    camp.use_stick("EXPORT");
    camp.wire.ask("NEXT");
    camp.wire.ask("CLOSE");
    camp.kill();
    camp.start();
    camp.shows(&["READY", "A photo has no patient"]);
    camp.choose(&["WHOSE PHOTO?"]);
    camp.choose(&["Give to patient"]);
    camp.shows(&["#1 A1", "REFER URGENTLY"]);
    assert_eq!(camp.rows(&["day", "patient", "urgency"]), ["1 A1 urgent"]);
    camp.use_stick("EXPORT");
    let table = drive
        .path()
        .join(&camp.rows(&["station"])[0])
        .join("day-0001/visits.csv");
    assert!(
        fs::read_to_string(table)
            .unwrap()
            .contains("A1,,refer,urgent")
    );
}

#[test]
fn closing_the_day_waits_for_a_photograph_on_its_way() {
    // The last stands for a rename whose two halves are reported apart.
    for (name, by_way_of) in [
        ("1.jpg", "camera/1.jpg"),
        ("1.jpg.part", "camera/1.jpg"),
        ("1.jpg.part", "outside"),
    ] {
        let mut camp = Camp::running("");
        let (bytes, path) = (person()[0].urgent().jpeg(), camp.path("camera").join(name));
        camp.wire.ask("ID A1");
        let mut file = fs::File::create(&path).unwrap();
        file.write_all(&bytes[..5000]).unwrap();
        camp.wire.send("CLOSE");
        std::thread::sleep(Duration::from_millis(700));
        // A file that first appears after the next patient's scan could be theirs.
        let is_scanned_meanwhile = by_way_of != "outside";
        if is_scanned_meanwhile {
            camp.wire.send("ID B2");
        }
        file.write_all(&bytes[5000..]).unwrap();
        drop(file);
        fs::rename(path, camp.path(by_way_of)).unwrap();
        std::thread::sleep(Duration::from_millis(20));
        fs::rename(camp.path(by_way_of), camp.path("camera/1.jpg")).unwrap();
        for line in ["RESULT patient=A1", "CLOSED refer=1", "OK command=CLOSE"] {
            camp.wire.expect(line);
        }
        if !is_scanned_meanwhile {
            camp.wire.send("ID B2");
        }
        camp.wire.expect("PATIENT patient=B2");
        assert_eq!(
            camp.rows(&["day", "patient", "result"]),
            ["1 A1 refer", "2 B2 incomplete"]
        );
    }
}

#[test]
fn after_a_referred_first_eye_the_other_is_asked_for() {
    let mut camp = Camp::running("");
    camp.take("1.jpg", &person()[0].diseased().jpeg(), "RESULT");
    camp.shows(&["REFER", "Signs of diabetic eye", "Now the left eye"]);
    camp.take("2.jpg", &left(), "RESULT");
    camp.wire.ask("ID B2");
    camp.wire.ask("SHOW 1");
    assert!(!camp.shows(&["#1", "REFER"]).contains("Now the"));
}

#[test]
fn every_picture_leaves_a_record() {
    let mut camp = Camp::running("");
    camp.wire.ask("NEXT");
    camp.take(
        "1.webp",
        b"RIFF\x24\0\0\0WEBPVP8 \x18\0\0\0",
        "RESULT decision=error",
    );
    camp.shows(&["RETAKE", "File cannot be read"]);
    camp.take(
        "IMG_2",
        b"\0\0\0\x18ftypheic\0\0\0\0mif1heic",
        "RESULT decision=error",
    );
    camp.take("3.jpg", &photos::red_free(), "SKIPPED why=not_colour");
    camp.take("4.CR2", b"II*\0", "SKIPPED why=raw");

    // One entry repeats another's bytes, and one is hidden behind another's name.
    let (same, urgent) = (right(), person()[1].urgent().jpeg());
    let mut archive = zip(&[
        ("5.jpg", same.clone()),
        ("6.jpg", same),
        ("hidden-7.jpg", urgent),
        ("hidden-8.jpg", left()),
    ]);
    while let Some(at) = archive.windows(8).position(|name| name == b"hidden-7") {
        archive[at + 7] = b'8';
    }
    camp.shoot("export.zip", &archive);
    camp.wire.expect("UNASSIGNED urgency=urgent");
    let skipped: Vec<_> = camp
        .captures()
        .iter()
        .map(|line| line["record"]["skipped"].as_str().unwrap_or("-").to_owned())
        .collect();
    assert_eq!(skipped.join(" "), "- - - - - not_colour raw duplicate");
    assert_eq!(camp.rows(&["result"])[4..], ["skipped"; 3]);
    assert_eq!(camp.export("html").matches("Pictures not used").count(), 3);
}

#[test]
fn a_picture_or_an_archive_of_an_unlisted_kind_leaves_a_record() {
    let mut camp = Camp::running("");
    camp.take("1.SRW", b"II*\0", "SKIPPED why=raw");
    camp.take("2.dat", b"GIF89a\x01\0\x01\0", "RESULT decision=error");
    camp.take("3.7z", b"7z\xbc\xaf\x27\x1c", "RESULT decision=error");
    assert!(camp.export("jsonl").contains("no archive but ZIP"));
    assert_eq!(camp.captures().len(), 3);
}

#[test]
fn two_visits_are_merged_and_a_workers_referral_can_be_urgent() {
    let mut camp = Camp::running("");
    camp.wire.ask("NEXT");
    camp.take("1.jpg", &right(), "RESULT visit=1");
    camp.wire.ask("ID B2");
    camp.take("2.jpg", &left(), "RESULT visit=2");
    camp.choose(&["Merge two visits", "Same patient as"]);
    camp.shows(&["#1 B2", "NO REFERRAL"]);
    camp.choose(&["Refer urgently"]);
    camp.shows(&["REFER URGENTLY", "Referred by worker"]);

    camp.wire.ask("NEXT");
    camp.take("3.jpg", &person()[0].diseased().jpeg(), "RESULT visit=3");
    camp.wire.ask("NEXT");
    camp.wire.ask("REFER 4 URGENT");
    camp.wire.ask("MERGE 4 3");
    assert_eq!(
        camp.rows(&["visit", "patient", "urgency", "photographs"]),
        ["1 B2 urgent 2", "2   0", "3  urgent 1", "4   0"]
    );
}

#[test]
fn a_faulty_roster_blocks_no_export() {
    let drive = tempfile::tempdir_in("/dev/shm").unwrap();
    let mut camp = Camp::running(&format!("stick = {:?}", drive.path()));
    ["ID A1", "ID B2", "CLOSE"]
        .iter()
        .for_each(|line| camp.wire.ask(line));
    let roster = drive.path().join("roster.csv");
    let table = drive
        .path()
        .join(&camp.rows(&["station"])[0])
        .join("day-0001/visits.csv");
    for (saved, names) in [
        (&b"\xff\xfe"[..], 0),
        (b"id,name\nA1,Test One\nB2,Test Two\nb2,Test Three\n", 1),
    ] {
        write(&roster, saved);
        assert!(camp.use_stick("EXPORT").is("STICK warning=roster"));
        camp.shows(&["SAFE TO PULL", "Check the roster"]);
        let written = fs::read_to_string(&table).unwrap();
        assert_eq!(
            (written.lines().count(), written.matches("Test ").count()),
            (3, names)
        );
    }
    let output = camp.fovea(&[
        "export",
        "--format",
        "html",
        "--roster",
        roster.to_str().unwrap(),
    ]);
    assert!(output.status.success());
    for text in [output.stdout, output.stderr] {
        assert!(
            String::from_utf8(text)
                .unwrap()
                .contains("lines 3 and 4 give one ID")
        );
    }
}

#[test]
fn a_code_finds_one_visit_among_all_stations_and_restores() {
    let mut camps = [(); 2].map(|()| Camp::running("roster = 'roster.csv'"));
    camps[0].succeeds(&["backup", "copy"]);
    let seat = |camp: &mut Camp| {
        camp.wire.send("NEXT");
        let code = camp.wire.expect("PATIENT visit=1").fields["code"].clone();
        camp.shows(&["#1", &code]);
        camp.wire.ask("REFER 1");
        code
    };
    let [first, second] = camps.each_mut().map(seat);
    let mistyped = second.replacen(|_| true, if second.starts_with('7') { "8" } else { "7" }, 1);
    let roster = format!(
        "id,name\n#1,Test Number\n{},Test One\n{mistyped},Test Two\n",
        first.to_lowercase().replace('-', " ")
    );
    camps
        .iter()
        .for_each(|camp| write(&camp.path("roster.csv"), roster.as_bytes()));
    assert_eq!(
        camps[0].rows(&["code", "name"]),
        [format!("{first} Test One")]
    );
    assert_eq!(camps[1].rows(&["code", "name"]), [format!("{second} ")]);

    camps[0].kill();
    fs::remove_dir_all(camps[0].path("data")).unwrap();
    camps[0].succeeds(&["restore", "copy"]);
    camps[0].start();
    assert_ne!(seat(&mut camps[0]), first);
}
