//! A programme's month, from two stations to `fovea-lab`, against what is known to be true.
//!
//! Each station sees patients 0 to 91, women at the first and men at the second. A patient's age
//! is 20 more than their number, which is how the test knows them on the doctor's page.

use std::fs;
use std::process::Command;

use fovea::Eye;
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::grading::{case_on_show, grade, save, sign_in};
use crate::harness::Camp;
use crate::office::{Office, copy_of, program, station, text};
use crate::photos::dark;
use crate::retina::{Retina, person};

const STATIONS: [(&str, &str); 2] = [("A", "female"), ("B", "male")];
const PATIENTS: u64 = 92;
const FALSE_ALARM: u64 = 5;
const NEVER_READ: u64 = 6;
const UNFINISHED: u64 = 7;
/// Seen in December too.
const REPEAT: u64 = 50;

fn screen(camp: &mut Camp, station: usize, number: u64) -> String {
    let ((letter, sex), [right, left]) = (STATIONS[station], person());
    let visit = camp.seat(&format!("{letter}-{number:04}"));
    camp.wire
        .ask(&format!("DETAILS {visit} age={} sex={sex}", 20 + number));
    camp.photograph(&visit, "OD", &right.jpeg());
    let lefts = match number {
        0..2 => vec![left.urgent().jpeg()],
        2..=FALSE_ALARM => vec![left.diseased().jpeg()],
        NEVER_READ => vec![dark(), dark(), dark()],
        UNFINISHED => vec![dark()],
        _ => vec![left.jpeg()],
    };
    lefts
        .iter()
        .for_each(|jpeg| camp.photograph(&visit, "OS", jpeg));
    visit
}

/// What the doctor was sent of the cleared.
#[derive(Default)]
struct Sample {
    in_january: f64,
    by_station: [f64; 2],
    /// The first of them has disease that the pack cannot see: their station and ID.
    missed: Option<(usize, String)>,
}

fn over_read(office: &Office) -> Sample {
    office.succeeds(&["review", "--out", "packet"]);
    let packet = fs::read_to_string(office.path("packet/packet.js")).unwrap();
    assert!(!packet.contains("Person") && !packet.contains("A-00"));
    let open = || Browser::open(&office.path("browser"), &office.path("packet/index.html"));
    let mut browser = open();
    sign_in(&mut browser, "Test Doctor");
    let (cases, mut sample) = (browser.eval("PACKET.cases"), Sample::default());
    for (at, case) in cases.as_array().unwrap().iter().enumerate() {
        if at == 7 {
            browser.close();
            browser = open();
        }
        assert_eq!(case["case"], case_on_show(&mut browser));
        assert_eq!(case["fovea"]["result"] == "urgent", at < 4);
        let (number, station) = (
            case["age"].as_u64().unwrap() - 20,
            usize::from(case["sex"] == "male"),
        );
        let is_cleared = case["fovea"]["result"] == "no_referral";
        let (left, outcome) = match number {
            UNFINISHED | REPEAT if is_cleared => ("0", "no_referral"),
            _ if is_cleared && sample.missed.is_none() => {
                sample.missed = Some((station, format!("{}-{number:04}", STATIONS[station].0)));
                ("0 g", "routine")
            }
            0..2 => ("3", "urgent"),
            2..=4 => ("2", "routine"),
            NEVER_READ | UNFINISHED => ("x", "ungradable"),
            _ => ("0", "no_referral"),
        };
        if is_cleared {
            // The visit in December has diabetes, and the one that finishes a recall has none.
            sample.in_january += f64::from(case["diabetes"] != true);
            sample.by_station[station.max(usize::from(case["diabetes"] == false))] += 1.0;
        }
        grade(&mut browser, &[("right", "0"), ("left", left)], outcome);
        browser.press("Enter");
    }
    let count = cases.as_array().unwrap().len();
    assert_eq!(
        count as f64,
        17.0 + sample.by_station[0] + sample.by_station[1]
    );
    let saved = save(&mut browser, &office.path("downloads"));
    assert!(
        office
            .import(&saved)
            .contains(&format!("new grades: {count} of {count}"))
    );
    assert!(office.import(&saved).contains("new grades: 0"));
    assert!(
        office
            .succeeds(&["review", "--out", "again"])
            .contains("No visit is waiting")
    );
    sample
}

fn type_in_libreoffice(office: &Office, saved: &str, edits: &[&str]) {
    // Debian's own Python has LibreOffice's module.
    let mut python = Command::new("/usr/bin/python3");
    python.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/station/edit_sheet.py"
    ));
    let output = python
        .args(["calls.xlsx", saved])
        .args(edits)
        .current_dir(office.path(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[track_caller]
fn assert_near(figure: &Value, truth: f64) {
    let [value, low, high] = [
        &figure["value"],
        &figure["interval"][0],
        &figure["interval"][1],
    ]
    .map(|number| number.as_f64().unwrap());
    assert!(
        (value - truth).abs() < 1e-3 && low < high && (low..=high).contains(&value),
        "{figure} is not {truth}"
    );
}

#[test]
#[ignore = "needs Chromium and LibreOffice"]
fn slow_a_whole_month() {
    let mut office = Office::new();
    let [(mut a, stick_a), (mut b, stick_b)] =
        STATIONS.map(|(name, _)| station(name, "2026-12-15"));
    let sticks = [text(stick_a.path()), text(stick_b.path())];
    sticks
        .iter()
        .for_each(|stick| _ = office.succeeds(&["stick", stick]));
    let visit = screen(&mut a, 0, REPEAT);
    a.wire.ask(&format!("DETAILS {visit} diabetes=yes"));
    let (mut roster, mut last) = (String::from("ID,Name,Village\n"), String::new());
    for (station, camp) in [(1, &mut b), (0, &mut a)] {
        for number in 0..PATIENTS {
            if number % 23 == 0 {
                camp.begin_day(&format!(
                    "2027-01-{:02}",
                    [5, 12, 19, 26 + station][number as usize / 23]
                ));
            }
            last = screen(camp, station, number);
            let village = ["North", "South"][number as usize % 2];
            roster += &format!(
                "{}-{number:04},=Person {number},{village}\n",
                STATIONS[station].0
            );
        }
        assert!(camp.use_stick("EXPORT").is("STICK sealed=yes"));
    }
    let old = copy_of(stick_a.path());
    a.wire.ask(&format!("REFER {last}"));
    let visit = b.screen_patient("a-0007", [Eye::Right, Eye::Left].map(Retina::new));
    b.wire
        .ask(&format!("DETAILS {visit} age=27 sex=female diabetes=no"));
    for camp in [&mut a, &mut b] {
        camp.wire.ask("CLOSE");
        camp.use_stick("EXPORT");
    }

    assert!(
        office
            .import(old.path())
            .contains("A (a new station): new visits: 93, of them referred: 7")
    );
    let said = office.succeeds(&["import", sticks[0], sticks[1]]);
    assert!(
        said.contains("A: corrected visits: 1")
            && said.contains("other stations worked: 2027-01-27"),
        "{said}"
    );
    let table = office.succeeds(&["export", "--format", "csv"]);
    let said = office.succeeds(&["import", sticks[0], sticks[1], text(old.path())]);
    assert_eq!(said.matches("nothing new").count(), 3, "{said}");
    assert_eq!(office.succeeds(&["export", "--format", "csv"]), table);
    let eyes = office.visits(&["right_referable_dr", "left_referable_dr"]);
    let count = |eye: &str| eyes.iter().filter(|own| *own == eye).count();
    assert_eq!(
        ["false true", "false ", "false false"].map(count),
        [12, 4, 170]
    );
    fs::write(office.path("roster.csv"), roster).unwrap();
    office.import(&office.path("roster.csv"));

    let sample = over_read(&office);
    let (missed_at, missed) = sample.missed.clone().unwrap();
    office.today = "2027-03-10";
    let calls = office.calls(&["ID", "Call about", "Status"]);
    assert_eq!(calls[0], format!("{missed} MISSED: routine referral due"));
    assert!(
        calls[1..5]
            .iter()
            .all(|call| call.ends_with("URGENT referral 34 days overdue")),
        "{calls:?}"
    );
    // The other unfinished patient came back to the second station.
    assert_eq!(calls[16..], ["B-0007 screen again 34 days overdue"]);

    // Two people each edit a copy of one sheet.
    office.succeeds(&["follow-up", "--out", "calls.xlsx"]);
    let first = [
        "A-0000:Attended=2027-01-20",
        "A-0000:Treatment=laser",
        "A-0002:Why not=Died",
    ];
    type_in_libreoffice(&office, "first.xlsx", &first);
    let second = [
        "B-0000:Attended=Feb 20, 2027",
        "B-0000:Diagnosis==1+1",
        "B-0005:Why not=not needed",
    ];
    type_in_libreoffice(&office, "second.ods", &second);
    for (sheet, new) in [("first.xlsx", 3), ("second.ods", 3), ("first.xlsx", 0)] {
        assert!(
            office
                .succeeds(&["follow-up", sheet])
                .contains(&format!("new entries: {new}"))
        );
    }
    let calls = office.calls(&["ID", "Status", "Attended", "Diagnosis", "Name"]);
    assert_eq!(calls[13..], ["B-0000 attended 2027-02-20 '=1+1 '=Person 0"]);

    let mut figures = office.figures();
    let accuracy = figures["accuracy"].take();
    let (found, alarms, weight) = (10.0, 3.0, 168.0 / sample.in_january);
    assert_near(&accuracy["sensitivity"], found / (found + weight));
    assert_near(
        &accuracy["specificity"],
        (168.0 - weight) / (168.0 - weight + alarms),
    );
    assert_near(&accuracy["precision"], found / (found + alarms));
    let group = |name, [people, visits, ungradable, referred, attended]: [u32; 5]| json!({ "name": name, "people": people, "visits": visits, "ungradable": ungradable, "referred": referred, "attended": attended });
    let mut days = [[0; 2]; 31];
    (days[4], days[11], days[18], days[25], days[26]) =
        ([46, 14], [46, 0], [46, 0], [23, 1], [24, 0]);
    let truth = json!({
        "programme": "Eye screening", "month": "2027-01-01", "made": "2027-03-10",
        "people": 184, "new": 183, "repeat": 1, "visits": 185, "undated": 0, "ungradable": 4,
        "urgent": 4, "routine": 11, "cleared": 168, "incomplete": 2, "days": days,
        "findings": { "diabetic retinopathy": 12, "could not be examined": 2, "health worker's choice": 1 },
        "follow_up": {
            "referrals": 16, "in_time": 1, "late": 1, "waiting": 10, "overdue": 2, "lost": 1,
            "not_needed": 1, "treated": 1, "missed": 1,
        },
        "over_reading": {
            "graded": 17 + sample.in_january as u32, "changed": 0, "waiting": 0, "backlog": 0,
            "urgent_backlog": 0, "oldest": null,
        },
        "accuracy": null,
        "stations": [group("B", [93, 93, 2, 7, 1]), group("A", [92, 92, 2, 8, 1])],
        "villages": [group("North", [92, 92, 2, 8, 2]), group("South", [92, 93, 2, 7, 0])],
        "sexes": [group("female", [92, 93, 2, 8, 1]), group("male", [92, 92, 2, 7, 1])],
        "ages": [
            group("under 40", [40, 41, 4, 14, 2]), group("40 to 54", [30, 30, 0, 0, 0]),
            group("55 to 69", [30, 30, 0, 0, 0]), group("70 and over", [84, 84, 0, 1, 0]),
        ],
        "outliers": [],
    });
    assert_eq!(figures, truth);

    office.succeeds(&["report", "--month", "2027-01"]);
    let mut browser = Browser::open(&office.path("browser"), &office.path("report-2027-01.html"));
    let page = browser.eval("document.body.innerText");
    let page = page.as_str().unwrap();
    assert!(
        page.contains("183 new, 1 repeat") && !page.contains("Person") && !page.contains("-00"),
        "{page}"
    );
    browser.pdf(&office.path("report.pdf"));
    assert!(
        String::from_utf8_lossy(&fs::read(office.path("report.pdf")).unwrap())
            .contains("/Count 1\n")
    );

    office.succeeds(&["dataset", "--out", "graded"]);
    let mut lab = program("fovea-lab");
    lab.args([
        "evaluate",
        "--json",
        text(&a.path("test.fovea")),
        "--data",
        "graded",
    ]);
    let output = lab.current_dir(office.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let weight = 169.0 / (sample.by_station[0] + sample.by_station[1]);
    for station in 0..2 {
        let (people, missed) = (
            &report["sources"][station]["people"],
            f64::from(station == missed_at),
        );
        assert_near(&people["sick_referred"], 5.0 / (5.0 + missed * weight));
        // The pack clears the patient whom the first station's worker referred.
        let cleared = weight * (sample.by_station[station] - missed) + f64::from(station == 0);
        assert_near(&people["healthy_cleared"], cleared / (cleared + 1.0));
    }
}
