//! A patient's details, and the referral for poor sight.

use super::bench::lines;
use super::*;

const ROSTER: &str = "id,age,sex,VA left\nA,61,f,6/60\nB,45,,6/6";
const POOR_SIGHT: Outcome = Outcome::Refer(Urgency::Routine, Grounds::Acuity);

#[test]
fn poor_sight_refers_by_the_rule_of_the_day_unless_the_eye_is_absent() {
    let mut bench = Bench::new();
    bench.send("NEXT");
    bench.send("DETAILS 1 acuity_right=20/40 acuity_left=6/18");
    assert_eq!(bench.words(), (Phrase::Refer, Some(Phrase::PoorSight)));
    assert_eq!(bench.screen.banner, Some(Phrase::TakePhoto));
    bench.shoot(Shot::clear(Right));
    bench.send("ABSENT 1 left");
    assert_eq!(bench.outcome(1), Outcome::NoReferral);
    bench.send("PRESENT 1 left");

    bench.care.acuity_limit = None;
    bench.restart();
    bench.send("DETAILS 1 age=70");
    assert_eq!(bench.outcome(1), POOR_SIGHT);
    bench.send("NEXT");
    bench.send("DETAILS 2 acuity_left=NPL");
    assert_eq!(bench.outcome(2), Outcome::Incomplete);
}

#[test]
fn the_rosters_details_go_with_the_id_and_the_workers_stay_with_the_visit() {
    let mut bench = Bench::new();
    bench.roster(ROSTER);
    let sent = lines(&bench.send("ID a"));
    assert!(
        sent[1].ends_with("age=61 sex=female diabetes=- acuity_right=- acuity_left=6/60 consent=-"),
        "{sent:?}"
    );
    bench.send("DETAILS 1 diabetes=yes");
    assert_eq!(bench.outcome(1), POOR_SIGHT);
    bench.restart();
    bench.send("NAME 1 C");
    assert_eq!(
        (bench.details(1), bench.outcome(1)),
        ("yes".into(), Outcome::Incomplete)
    );
    bench.roster(ROSTER);
    bench.choose_for(1, &[Phrase::AddId]);
    bench.send("ID B");
    bench.send("DOWN");
    bench.send("SELECT");
    assert_eq!([bench.details(1), bench.details(2)], ["45 yes 6/6", ""]);
    assert_eq!(bench.shoot(Shot::clear(Right).of("A").docked()), Some(3));
    assert_eq!(bench.details(3), "61 female 6/60");
}

impl Bench {
    fn choose_for(&mut self, visit: u32, items: &[Phrase]) {
        self.send(&format!("SHOW {visit}"));
        self.choose(items);
    }
}

#[test]
fn a_changed_roster_adds_and_alters_but_never_overrules_or_withdraws() {
    let mut bench = Bench::new();
    bench.send("ID A");
    bench.send("ID B");
    let sent = lines(&bench.roster(ROSTER));
    assert!(sent[0].starts_with("VISIT visit=1 patient=A result=refer"));
    assert!(sent[1].starts_with("VISIT visit=2"));
    assert_eq!(bench.screen.banner, Some(Phrase::MoreResults));
    bench.send("DETAILS 1 age=16 sex=-");
    bench.restart();
    bench.roster("id,age,sex\nA,62,f\nB,46,m");
    assert_eq!(
        [bench.details(1), bench.details(2)],
        ["16 6/60", "46 male 6/6"]
    );
}

#[test]
fn a_merge_keeps_the_graver_answer_and_only_the_kept_ids_roster() {
    let mut bench = Bench::new();
    bench.roster(ROSTER);
    for line in [
        "ID A",
        "DETAILS 1 consent=no acuity_right=HM",
        "ID B",
        "DETAILS 2 consent=yes acuity_right=6/6",
        "MERGE 1 2",
    ] {
        bench.send(line);
    }
    assert!(bench.station.day().visit(1).unwrap().is_blank());
    assert_eq!(
        (bench.details(2), bench.outcome(2)),
        ("45 HM 6/6 no".into(), POOR_SIGHT)
    );

    // With no roster to read again, its details still follow the ID.
    bench.restart();
    bench.send("NEXT");
    bench.send("MERGE 2 3");
    assert_eq!(bench.details(3), "45 HM 6/6 no");
    bench.send("NAME 3 C");
    assert_eq!(bench.details(3), "HM no");
}

#[test]
fn the_buttons_give_every_detail_and_ok_alone_changes_none() {
    let mut bench = Bench::new();
    bench.send("NEXT");
    bench.choose(&[Phrase::PatientDetails, Phrase::Age]);
    for presses in ["DDDSUUUS", "SDS", "SUS", "SDS", "SUUUS", "SDS"] {
        for press in presses.chars() {
            bench.send(match press {
                'D' => "DOWN",
                'U' => "UP",
                _ => "SELECT",
            });
        }
    }
    assert_eq!(bench.details(1), "67 female no 6/6 HM yes");
    assert_eq!(bench.screen.headline, Phrase::Back);

    bench.send("DETAILS 1 acuity_right=20/25");
    let before = bench.store.visit(1).unwrap().corrections;
    bench.choose(&[Phrase::PatientDetails, Phrase::Age]);
    assert_eq!(bench.screen.figure.as_deref(), Some("60-69"));
    (0..13).for_each(|_| _ = bench.send("SELECT"));
    assert_eq!(bench.screen.headline, Phrase::Refer);
    assert_eq!(bench.store.visit(1).unwrap().corrections, before);
}

#[test]
fn every_value_in_the_menus_is_a_different_answer() {
    let mut bench = Bench::new();
    bench.send("NEXT");
    for (detail, count) in [
        (Phrase::Age, 14),
        (Phrase::Sex, 4),
        (Phrase::Consent, 3),
        (Phrase::AcuityLeft, 13),
    ] {
        bench.choose_for(1, &[Phrase::PatientDetails, detail]);
        let mut answers = BTreeSet::new();
        for _ in 0..count {
            answers.insert((bench.screen.detail, bench.screen.figure.clone()));
            bench.send("DOWN");
        }
        assert_eq!(
            (answers.len(), bench.screen.position),
            (count, Some((1, count)))
        );
    }
}
