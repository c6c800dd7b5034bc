//! A patient's details, and an earlier referral, at the chair.

use std::fs;

use crate::harness::{Camp, write};
use crate::photos::{left, right};

const ROSTER: &str =
    "ID,Name,Age,Gender,VA RE,VA LE\nA,Test One,61,F,6/6,6/9\nB,Test Two,old,M,,\n";

#[test]
fn details_come_from_the_roster_as_it_changes_from_serial_and_from_the_buttons() {
    let mut camp = Camp::new("roster = 'roster.csv'\nreferral.acuity_worse_than = '6/18'");
    write(&camp.path("roster.csv"), ROSTER.as_bytes());
    camp.start();
    camp.wire.send("ID a");
    camp.wire
        .expect("VISIT visit=1 age=61 sex=female acuity_left=6/9");
    camp.take("1.jpg", &right(), "RESULT");
    camp.take("2.jpg", &left(), "RESULT");
    camp.wire
        .send("DETAILS 1 diabetes=Y acuity_right=logMAR%200.5");
    camp.wire
        .expect("VISIT result=no_referral diabetes=yes acuity_right=logMAR%200.5");
    camp.wire.send("DETAILS 1 consent=no age=200");
    camp.wire.expect("ERROR why=bad_argument");

    write(
        &camp.path("roster.csv"),
        ROSTER.replace("6/9", "6/24").as_bytes(),
    );
    camp.wire
        .expect("VISIT visit=1 result=refer urgency=routine grounds=acuity consent=-");
    let screen = camp.shows(&["REFER", "Poor eyesight"]);
    assert!(screen.contains("Attend by") && screen.contains(&camp.rows(&["code"])[0]));
    assert!(camp.log().contains("the age on line 3 is not") && !camp.log().contains("Test"));

    camp.wire.ask("ID B");
    camp.choose(&["Patient details", "Consent"]);
    camp.shows(&["Consent", "Not given"]);
    camp.wire.ask("UP");
    camp.shows(&["Consent", "No"]);
    camp.wire.send("SELECT");
    camp.wire.expect("VISIT visit=2 age=- sex=male consent=no");

    // Neither a laxer rule nor a lost roster changes a result.
    camp.kill();
    fs::remove_file(camp.path("roster.csv")).unwrap();
    let settings = fs::read_to_string(camp.path("fovea.toml")).unwrap();
    fs::write(camp.path("fovea.toml"), settings.replace("6/18", "none")).unwrap();
    camp.start();
    camp.wire.send("SHOW 1");
    camp.wire.expect("VISIT visit=1 grounds=acuity age=61");
    assert_eq!(
        camp.rows(&["grounds", "corrected"]),
        ["acuity true", " false"]
    );
}

#[test]
fn a_returning_patients_referral_is_shown_and_sent_apart_from_todays_result() {
    let mut camp = Camp::running("clock = 'ask'");
    for command in [
        "TIME 2027-01-05T09:00:00",
        "ID CAMP-0042",
        "REFER 1 URGENT",
        "CLOSE",
    ] {
        camp.wire.ask(command);
    }
    camp.wire.ask("TIME 2027-03-01T09:00:00");
    camp.wire.ask("ID CAMP-0042");
    camp.wire
        .expect("SEEN visit=2 date=2027-01-05 urgency=urgent");
    camp.shows(&["READY", "Take a photo", "Seen 5 Jan: URGENT"]);
    camp.take("1.jpg", &right(), "RESULT");
    camp.take("2.jpg", &left(), "RESULT");
    camp.wire
        .expect("VISIT visit=2 result=no_referral urgency=-");
    camp.shows(&["NO REFERRAL", "Seen 5 Jan: URGENT"]);
    camp.wire.ask("ID CAMP-0043");
    assert!(!camp.shows(&["#3 CAMP-0043"]).contains("Seen"));
}

#[test]
fn the_csv_ends_in_the_details_and_a_later_roster_fills_them_in_but_refers_nobody() {
    let mut camp = Camp::running("");
    for command in [
        "ID A",
        "DETAILS 1 age=16 consent=no",
        "ID B",
        "DETAILS 2 acuity_left=6/18",
    ] {
        camp.wire.ask(command);
    }
    write(
        &camp.path("late.csv"),
        ROSTER.replace("6/9", "HM").as_bytes(),
    );
    let table = camp.succeeds(&["export", "--format", "csv", "--roster", "late.csv"]);
    let rows = Vec::from_iter(table.lines());
    assert!(rows[0].ends_with(",code,age,sex,diabetes,acuity_right,acuity_left,consent"));
    assert!(rows[1].ends_with(",16,female,,'6/6,HM,no") && rows[1].contains("incomplete"));
    assert!(rows[2].ends_with(",,male,,,'6/18,"));
    assert!(rows[2].contains("Poor sight in the left eye (6/18)"));
}
