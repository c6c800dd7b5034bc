//! A patient who comes back with a referral still open.

use jiff::civil::date;

use super::bench::lines;
use super::*;
use crate::readout::display::Note;

const SEEN: Option<Note> = Some(Note::Seen(Some(date(2026, 6, 2)), Urgency::Urgent));

fn a_day_later() -> Bench {
    let mut bench = Bench::printing();
    bench.send("ID CAMP-0042");
    bench.send("REFER 1 URGENT");
    assert_eq!(bench.screen.note, None);
    bench.wait(90_000);
    bench
}

#[test]
fn an_open_referral_shows_beside_todays_result_and_never_changes_it() {
    let mut bench = a_day_later();
    let sent = lines(&bench.send("ID camp-0042"));
    assert_eq!(
        sent[2..],
        ["SEEN visit=2 patient=camp-0042 date=2026-06-02 urgency=urgent"]
    );
    assert_eq!(
        (bench.words(), bench.screen.note),
        ((Phrase::Ready, Some(Phrase::TakePhoto)), SEEN)
    );
    bench.shoot(Shot::clear(Right));
    bench.shoot(Shot::clear(Left));
    assert_eq!((bench.screen.sign, bench.screen.note), (Sign::Clear, SEEN));
    assert_eq!(bench.printed.last().unwrap().referral, None);
    bench.send("NEXT");
    assert_eq!(bench.screen.note, None);
    bench.restart();
    bench.send("SHOW 2");
    assert_eq!(bench.screen.note, SEEN);
}

#[test]
fn an_open_referral_goes_with_the_id() {
    let mut bench = a_day_later();
    bench.shoot(Shot::clear(Right).of("CAMP-0042").docked());
    assert_eq!(bench.screen.note, SEEN);
    bench.send("NAME 2 CAMP-0043");
    assert_eq!(bench.screen.note, None);
    bench.send("NEXT");
    bench.send("NAME 3 CAMP-0042");
    assert_eq!(bench.screen.note, SEEN);
    bench.send("MERGE 3 2");
    assert_eq!(bench.screen.note, None);
}
