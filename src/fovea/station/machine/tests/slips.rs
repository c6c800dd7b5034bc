//! When a slip is printed, and what shows in its place.

use fovea_records::Due;
use jiff::civil::date;

use super::bench::lines;
use super::*;
use crate::readout::display::Note;

/// Each slip since the last look: whose, how urgent, and whether it replaces another.
fn printed(bench: &mut Bench) -> Vec<(String, Option<Urgency>, bool)> {
    let slips = bench.printed.drain(..);
    let told = |slip: Slip| {
        (
            slip.patient,
            slip.referral.map(|referral| referral.0),
            slip.is_replacement,
        )
    };
    slips.map(told).collect()
}

#[test]
fn a_slip_waits_for_both_eyes_and_is_replaced_when_it_is_no_longer_true() {
    let mut bench = Bench::printing();
    bench.send("ID A");
    bench.shoot(Shot::diseased(Right, Urgency::Routine));
    assert_eq!(
        lines(&bench.send("PRINT 1")),
        ["ERROR command=PRINT why=not_final"]
    );
    bench.feed(Event::Worker(Command::Print(1)));
    assert_eq!(
        (bench.screen.banner, printed(&mut bench)),
        (Some(Phrase::NotFinal), vec![])
    );
    bench.shoot(Shot::clear(Left));
    bench.send("DETAILS 1 age=50");
    assert_eq!(
        printed(&mut bench),
        [("#1 A".into(), Some(Urgency::Routine), false)]
    );
    assert_eq!(bench.screen.note, None);

    bench.restart();
    bench.send("NEXT");
    bench.send("REFER 1 URGENT");
    bench.send("NAME 1 B");
    bench.choose(&[Phrase::PrintSlip]);
    let replaced =
        ["#1 A", "#1 B", "#1 B"].map(|label| (label.into(), Some(Urgency::Urgent), true));
    assert_eq!(printed(&mut bench), replaced);
}

#[test]
fn no_slip_is_printed_while_a_waiting_photograph_may_be_the_patients() {
    let mut bench = Bench::printing();
    bench.send("ID A");
    bench.shoot(Shot::diseased(Right, Urgency::Routine));
    assert_eq!(
        bench.shoot(Shot::diseased(Left, Urgency::Urgent).of("B")),
        None
    );
    bench.send("ABSENT 1 left");
    assert_eq!(printed(&mut bench), []);
    bench.send("MOVE 2 1");
    assert_eq!(
        printed(&mut bench),
        [("#1 A".into(), Some(Urgency::Urgent), false)]
    );
}

#[test]
fn a_batch_prints_nothing_until_its_last_photograph_is_read() {
    let mut bench = Bench::printing();
    bench.feed(Event::Working(true));
    for shot in [
        Shot::clear(Right),
        Shot::clear(Left),
        Shot::diseased(Left, Urgency::Routine),
    ] {
        bench.shoot(shot.of("A").docked());
    }
    assert_eq!(printed(&mut bench), []);
    bench.feed(Event::CaughtUp);
    assert_eq!(
        printed(&mut bench),
        [("#1 A".into(), Some(Urgency::Routine), false)]
    );
}

#[test]
fn where_only_the_referred_get_slips_a_withdrawn_referral_gets_one_too() {
    let mut bench = Bench::printing();
    bench.care.prints_cleared = false;
    bench.restart();
    bench.shoot(Shot::clear(Right));
    bench.shoot(Shot::clear(Left));
    bench.send("REFER 1");
    bench.send("UNREFER 1");
    assert_eq!(
        printed(&mut bench),
        [
            ("#1".into(), Some(Urgency::Routine), false),
            ("#1".into(), None, true)
        ]
    );
}

#[test]
fn without_a_printer_the_display_has_what_goes_on_a_card() {
    let mut bench = Bench::new();
    bench.send("ID A");
    bench.shoot(Shot::diseased(Right, Urgency::Urgent));
    assert_eq!((bench.screen.note, bench.screen.code), (None, None));
    bench.shoot(Shot::clear(Left));
    assert_eq!(
        bench.screen.note,
        Some(Note::Attend(Due::By(date(2026, 7, 2))))
    );
    assert_eq!(
        bench.screen.code,
        Some(bench.station.day().visits[0].code())
    );
    assert_eq!(
        lines(&bench.send("PRINT 1")),
        ["ERROR command=PRINT why=no_printer"]
    );

    bench.clock_set = false;
    bench.send("NEXT");
    bench.send("REFER 2");
    assert_eq!(
        (bench.screen.note, bench.screen.banner),
        (Some(Note::Attend(Due::Within(90))), None)
    );
    assert_eq!(printed(&mut bench), []);
}

#[test]
fn a_failed_printer_is_shown_beside_the_result_until_a_slip_prints() {
    let mut bench = Bench::printing();
    bench.send("NEXT");
    bench.send("REFER 1");
    let slip = bench.printed[0].clone();
    bench.feed(Event::Printed(slip.clone(), false));
    assert_eq!(
        (bench.words(), bench.screen.banner),
        ((Phrase::Refer, None), Some(Phrase::PrinterFailed))
    );
    assert!(matches!(bench.screen.note, Some(Note::Attend(_))));
    bench.feed(Event::Printed(slip, true));
    assert_eq!((bench.screen.banner, bench.screen.note), (None, None));
}

#[test]
fn a_stick_that_is_not_sealed_says_so_without_hiding_a_warning() {
    let mut bench = Bench::new();
    for (warning, is_sealed, detail, banner, sealed) in [
        (None, true, None, None, "yes"),
        (None, false, Some(Phrase::NotSealed), None, "no"),
        (
            Some(StickWarning::Office),
            false,
            Some(Phrase::OfficeUnused),
            Some(Phrase::NotSealed),
            "no",
        ),
    ] {
        assert!(!lines(&bench.send("EXPORT"))[0].contains("sealed"));
        let done = Event::Stick(
            StickTask::Export,
            StickResult::SafeToPull,
            warning,
            is_sealed,
        );
        assert!(lines(&bench.feed(done))[0].ends_with(&format!(" sealed={sealed}")));
        assert_eq!(
            (bench.words(), bench.screen.banner),
            ((Phrase::SafeToPull, detail), banner)
        );
    }
}
