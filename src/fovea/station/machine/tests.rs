//! The rules of a visit, played against the state machine and a real store.

mod bench;
mod details;
mod properties;
mod returning;
mod slips;

use fovea_records::{Grounds, Outcome, Skip};
use fovea_screening::Eye::{Left, Right};
use fovea_screening::triage::Urgency;

use super::*;
use crate::readout::display::Sign;
use bench::{Bench, Shot};

const NOT_EXAMINED: Outcome = Outcome::Refer(Urgency::Routine, Grounds::NotExamined);

#[test]
fn the_patient_has_the_worse_eyes_result_and_one_eye_is_never_enough() {
    let mut bench = Bench::new();
    bench.shoot(Shot::clear(Right));
    bench.shoot(Shot::clear(Right));
    assert_eq!(bench.outcome(1), Outcome::Incomplete);
    assert_eq!(bench.words(), (Phrase::Incomplete, Some(Phrase::NowLeft)));
    bench.shoot(Shot::clear(Left));
    assert_eq!(bench.outcome(1), Outcome::NoReferral);

    bench.send("NEXT");
    bench.shoot(Shot::diseased(Right, Urgency::Urgent));
    bench.shoot(Shot::clear(Right));
    bench.shoot(Shot::diseased(Left, Urgency::Routine));
    assert_eq!(
        bench.outcome(2),
        Outcome::Refer(Urgency::Urgent, Grounds::Disease)
    );
    assert_eq!(
        (bench.screen.sign, bench.screen.patient.as_deref()),
        (Sign::Urgent, Some("#2"))
    );
}

#[test]
fn an_absent_eye_completes_a_visit_but_two_do_not() {
    let mut bench = Bench::new();
    bench.send("NEXT");
    bench.send("ABSENT 1 left");
    bench.send("ABSENT 1 right");
    assert_eq!(bench.outcome(1), Outcome::Incomplete);
    bench.send("PRESENT 1 right");
    bench.shoot(Shot::clear(Right));
    assert_eq!(bench.outcome(1), Outcome::NoReferral);
}

#[test]
fn three_failures_refer_and_those_of_an_eye_since_read_are_forgiven() {
    let mut bench = Bench::new();
    for shot in [
        Shot::failed(),
        Shot::failed(),
        Shot::clear(Right),
        Shot::failed(),
        Shot::failed(),
    ] {
        bench.shoot(shot);
        assert_eq!(bench.outcome(1), Outcome::Incomplete);
    }
    assert_eq!(bench.words(), (Phrase::Retake, Some(Phrase::TooDark)));
    bench.shoot(Shot::failed());
    assert_eq!(bench.outcome(1), NOT_EXAMINED);

    (0..3).for_each(|_| _ = bench.shoot(Shot::failed().of("B")));
    bench.shoot(Shot::clear(Right).of("B"));
    assert_eq!(
        bench.outcome(2),
        NOT_EXAMINED,
        "reading one eye does not withdraw the other's referral"
    );
    bench.shoot(Shot::clear(Left).of("B"));
    assert_eq!(bench.outcome(2), Outcome::NoReferral);
}

#[test]
fn a_forgotten_next_patient_is_asked_about_and_shows_no_result() {
    let mut bench = Bench::new();
    bench.shoot(Shot::clear(Right));
    bench.shoot(Shot::clear(Left));
    assert_eq!(bench.shoot(Shot::diseased(Right, Urgency::Routine)), None);
    assert_eq!(
        (
            bench.screen.sign,
            bench.screen.patient.as_deref(),
            bench.screen.eyes
        ),
        (Sign::Question, Some("09:00"), None)
    );
    bench.choose(&[Phrase::NewPatient]);
    assert_eq!(
        bench.shoot(Shot::clear(Left)),
        Some(2),
        "the new patient is now in the chair"
    );
    assert_eq!(
        [1, 2].map(|visit| bench.outcome(visit).word()),
        ["no_referral", "refer"]
    );
}

#[test]
fn an_unnamed_photograph_waits_whenever_the_chair_is_in_doubt() {
    type Doubt = fn(&mut Bench);
    let doubts: [(&str, Doubt); 6] = [
        ("an idle time", |bench| bench.wait(181)),
        ("a restart", Bench::restart),
        ("a named patient", |bench| {
            _ = bench.shoot(Shot::clear(Left).of("B"))
        }),
        ("a docked batch", |bench| {
            _ = bench.shoot(Shot::clear(Left).docked())
        }),
        ("a scan that was refused", |bench| {
            _ = bench.send(&format!("ID {}", "9".repeat(65)))
        }),
        ("a failed write", |bench| {
            bench.station.roll_back(bench.store.open_day().unwrap())
        }),
    ];
    for (doubt, raise) in doubts {
        let mut bench = Bench::new();
        bench.send("ID A");
        bench.wait(170);
        assert_eq!(bench.shoot(Shot::clear(Right)), Some(1));
        raise(&mut bench);
        assert_eq!(bench.shoot(Shot::clear(Left)), None, "after {doubt}");
    }
}

#[test]
fn a_photograph_still_being_read_stays_with_the_patient_it_was_taken_of() {
    for call in ["NEXT", "ID B"] {
        let mut bench = Bench::new();
        bench.send("NEXT");
        let taken = bench.uptime;
        bench.feed(Event::Working(true));
        bench.send(call);
        assert_eq!(bench.shoot(Shot::clear(Right).taken_at(taken)), Some(1));
        assert_eq!(bench.screen.patient.as_deref(), Some("#1"));
        assert_eq!(bench.shoot(Shot::clear(Left)), Some(2));
    }
}

#[test]
fn giving_a_photograph_to_the_last_patient_leaves_the_next_in_the_chair() {
    let mut bench = Bench::new();
    bench.shoot(Shot::clear(Right));
    bench.wait(200);
    bench.shoot(Shot::clear(Left));
    bench.send("NEXT");
    bench.send("MOVE 2 1");
    assert_eq!(bench.shoot(Shot::clear(Right)), Some(2));
}

#[test]
fn a_new_photograph_or_an_idle_time_clears_the_result() {
    let mut bench = Bench::new();
    bench.shoot(Shot::diseased(Left, Urgency::Routine));
    bench.feed(Event::Working(true));
    assert_eq!(bench.screen, Screen::new(Sign::Working, Phrase::Working));
    bench.feed(Event::Skipped(Skip::NotColour, None));
    assert_eq!(
        (bench.screen.sign, bench.screen.banner),
        (Sign::Refer, Some(Phrase::GreySkipped))
    );
    bench.wait(100);
    bench.send("STATUS");
    bench.wait(100);
    assert_eq!(
        (bench.screen.sign, &bench.screen.patient),
        (Sign::Ready, &None)
    );
}

#[test]
fn a_dicom_twin_adds_no_photograph_but_names_the_patient_unless_the_worker_has() {
    let mut bench = Bench::new();
    bench.shoot(Shot::clear(Left));
    bench.shoot(Shot::clear(Right).of("A").twin_of(1));
    let day = bench.station.day();
    assert_eq!(
        (day.last_photo, day.visit_of("A").unwrap().photos[0].eye),
        (1, Some(Right))
    );
    bench.send("NEXT");
    bench.shoot(Shot::clear(Left));
    bench.send("EYE 2 right");
    bench.shoot(Shot::diseased(Left, Urgency::Routine).of("B").twin_of(2));
    assert_eq!(
        (bench.station.day().visit_of("B"), bench.outcome(2).word()),
        (None, "refer")
    );
}

#[test]
fn a_second_opinion_can_add_a_referral_and_never_withdraw_one() {
    let mut bench = Bench::new();
    bench.shoot(Shot::clear(Left));
    for (opinion, banner) in [
        (
            Shot::diseased(Left, Urgency::Routine),
            Phrase::OpinionDiffers,
        ),
        (Shot::clear(Left), Phrase::ReferralStands),
    ] {
        assert!(bench.send("OPINION").contains(&Effect::AskOpinion(1)));
        bench.feed(opinion.as_opinion_on(1));
        assert_eq!(
            (bench.outcome(1).word(), bench.screen.banner),
            ("refer", Some(banner))
        );
    }
}

#[test]
fn a_batch_is_paged_through_by_patient() {
    let mut bench = Bench::new();
    for patient in ["A", "B", "A"] {
        bench.shoot(Shot::clear(Left).of(patient).docked());
    }
    assert_eq!(bench.screen.banner, Some(Phrase::MoreResults));
    bench.shoot(Shot::clear(Left).docked());
    let pages = [(); 4].map(|()| {
        bench.send("DOWN");
        (
            bench.screen.headline,
            bench.screen.patient.clone().unwrap_or_default(),
        )
    });
    let expected = [
        (Phrase::Today, ""),
        (Phrase::Incomplete, "#1 A"),
        (Phrase::Incomplete, "#2 B"),
        (Phrase::WhosePhoto, "09:00"),
    ];
    assert_eq!(
        pages,
        expected.map(|(headline, patient)| (headline, patient.to_owned()))
    );
}

#[test]
fn the_menu_does_every_correction_without_a_keyboard() {
    let mut bench = Bench::new();
    bench.shoot(Shot::clear(Left));
    bench.choose(&[Phrase::ItIsRight]);
    bench.choose(&[Phrase::HasNoLeft]);
    assert_eq!(bench.outcome(1), Outcome::NoReferral);
    bench.choose(&[Phrase::ReferAnyway]);
    assert_eq!(bench.words(), (Phrase::Refer, Some(Phrase::WorkersChoice)));
    bench.choose(&[Phrase::AddId]);
    bench.send("ID A");
    bench.choose(&[Phrase::MovePhoto, Phrase::NewPatient]);
    assert_eq!(bench.screen.patient.as_deref(), Some("#2"));
    bench.choose(&[Phrase::CloseDay, Phrase::YesCloseDay]);
    let fields: Vec<_> = bench
        .store
        .visit(1)
        .unwrap()
        .corrections
        .into_iter()
        .map(|correction| correction.field)
        .collect();
    assert_eq!(
        fields,
        ["eye", "left_absent", "refer_anyway", "patient", "visit"]
    );
    assert_eq!(bench.station.day().number, 2);
}

#[test]
fn the_clock_is_set_with_three_buttons() {
    let mut bench = Bench::new();
    bench.clock_set = false;
    bench.wait(1);
    assert_eq!(bench.screen.headline, Phrase::ClockNotSet);
    bench.choose(&[Phrase::SetClock]);
    let presses = [
        "SELECT", "UP", "SELECT", "DOWN", "SELECT", "UP", "SELECT", "DOWN", "SELECT",
    ];
    let effects: Vec<_> = presses.iter().flat_map(|press| bench.send(press)).collect();
    assert!(
        effects.contains(&Effect::SetClock("2026-07-01T10:59:00Z".parse().unwrap())),
        "{effects:?}"
    );
}

#[test]
fn a_day_that_nobody_closed_ends_at_the_first_idle_time_of_another_date() {
    let mut bench = Bench::new();
    bench.wait(15 * 3600 - 30);
    bench.shoot(Shot::clear(Right).of("A"));
    bench.wait(60);
    assert_eq!(
        bench.shoot(Shot::clear(Left).of("A")),
        Some(1),
        "midnight splits no visit"
    );
    bench.wait(200);
    assert_eq!(bench.shoot(Shot::clear(Left).of("A")), Some(2));
    assert!(bench.store.visit(1).unwrap().is_closed);
}

#[test]
fn a_clear_photograph_of_an_unknown_eye_clears_neither_until_the_worker_says_which() {
    let mut bench = Bench::new();
    bench.shoot(Shot::clear(None));
    bench.shoot(Shot::clear(Left));
    assert_eq!(
        bench.shoot(Shot::clear(Right)),
        None,
        "that may have been both eyes"
    );
    bench.send("SHOW 1");
    assert_eq!(bench.words(), (Phrase::Incomplete, Some(Phrase::WhichEye)));
    bench.choose(&[Phrase::ItIsRight]);
    assert_eq!(bench.outcome(1), Outcome::NoReferral);
}

#[test]
fn a_pack_with_one_network_offers_no_second_opinion() {
    let mut bench = Bench::new();
    bench.station.rules.has_second_opinion = false;
    bench.shoot(Shot::clear(Left));
    bench.feed(Event::Worker(Command::Press(Button::Opinion)));
    assert_eq!(
        (bench.screen.sign, bench.screen.banner),
        (Sign::Incomplete, Some(Phrase::NoOpinion))
    );
    bench.send("SELECT");
    for _ in 0..bench.screen.position.unwrap().1 {
        bench.send("DOWN");
        assert_ne!(bench.screen.headline, Phrase::SecondOpinion);
    }
}
