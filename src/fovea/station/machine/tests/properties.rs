//! What must hold after any run of events.

use fovea_records::{Detail, Visit};
use fovea_screening::Eye;
use fovea_screening::triage::{Decision, Urgency};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::bench::{Bench, Shot};
use crate::readout::display::Sign;

#[derive(Clone, Debug)]
enum Step {
    Shoot(Box<Shot>),
    Opinion(Box<Shot>, u32),
    Send(String),
    Wait(u64),
    Restart,
}

fn shot() -> impl Strategy<Value = Box<Shot>> {
    let eye = select(vec![Some(Eye::Left), Some(Eye::Right), None]);
    (eye, 0..5, 0..8, 1..9u32).prop_map(|(eye, result, origin, photo)| {
        let shot = match result {
            0 => Shot::failed(),
            1 => Shot::diseased(eye, Urgency::Routine),
            _ => Shot::clear(eye),
        };
        Box::new(match origin {
            0 => shot.of("A"),
            1 => shot.of("B").twin_of(photo),
            2 => shot.docked(),
            _ => shot,
        })
    })
}

fn step() -> impl Strategy<Value = Step> {
    let lines = "NEXT|ID [AB]|NAME [1-4] [AB]|EYE [1-8] [LR]|MOVE [1-8] ([1-4]|NEW|NONE)|(ABSENT|PRESENT) [1-4] [LR]|(UN)?REFER [1-4]|MERGE [1-4] [1-4]|DETAILS [1-4] acuity_left=(6/6|6/60|-)|PRINT [1-4]";
    prop_oneof![
           8 => shot().prop_map(Step::Shoot),
           6 => lines.prop_map(Step::Send),
           8 => "SELECT|UP|DOWN".prop_map(Step::Send),
           1 => (shot(), 1..9u32).prop_map(|(shot, photo)| Step::Opinion(shot, photo)),
           1 => select(vec![10, 200, 90_000]).prop_map(Step::Wait),
           1 => Just(Step::Restart),
    1 => Just(Step::Send("CLOSE".into())),
       ]
}

fn is_truly_clear(visit: &Visit) -> bool {
    let has = |decision, eye: Option<Eye>| {
        visit.photos.iter().any(|photo| {
            photo.answer.decision == decision && eye.is_none_or(|eye| photo.eye == Some(eye))
        })
    };
    let is_accounted_for =
        |eye| has(Decision::NoReferral, Some(eye)) || visit.absent.contains(&eye);
    [Eye::Left, Eye::Right].into_iter().all(is_accounted_for)
        && [Eye::Left, Eye::Right]
            .into_iter()
            .any(|eye| has(Decision::NoReferral, Some(eye)))
        && !has(Decision::Refer, None)
        && visit.refer_anyway.is_none()
        && (visit.details.acuity_left != "6/60".parse().ok() || visit.absent.contains(&Eye::Left))
        && visit.held_by.is_empty()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// The bench itself checks, at every step, that the records match the station's memory.
    #[test]
    fn a_result_always_has_its_patient_and_is_clear_only_if_both_eyes_are(steps in prop::collection::vec(step(), 80)) {
        let mut bench = Bench::printing();
        for step in steps {
            bench.roster("id,age\nA,41\nB,72");
            let printed = bench.printed.len();
            match step {
                Step::Shoot(shot) => _ = bench.shoot(*shot),
                Step::Opinion(shot, photo) => _ = bench.feed(shot.as_opinion_on(photo)),
                Step::Send(line) => _ = bench.send(&line),
                Step::Wait(seconds) => bench.wait(seconds),
                Step::Restart => bench.restart(),
            }
            let (screen, visits) = (&bench.screen, Vec::from_iter(bench.station.day().all_visits()));
            if matches!(screen.sign, Sign::Clear | Sign::Refer | Sign::Retake | Sign::Incomplete) {
                let visit = visits.iter().find(|visit| Some(visit.label()) == screen.patient);
                prop_assert!(visit.is_some_and(|visit| screen.sign != Sign::Clear || is_truly_clear(visit)));
                prop_assert!(visit.is_some_and(|visit| screen.photograph.is_none_or(|shown| visit.photos.iter().any(|photo| photo.content == shown.content))));
            }
            for slip in &bench.printed[printed..] {
                prop_assert!(visits.iter().any(|visit| visit.label() == slip.patient && visit.is_final()));
            }
            for visit in visits {
                let listed = visit.patient.as_ref().map(|id| if id == "A" { 41 } else { 72 });
                if visit.from_roster.contains(&Detail::Age) && visit.details.age.is_some() {
                    prop_assert_eq!(visit.details.age, listed);
                }
                if visit.is_final() {
                    let last = bench.printed.iter().rfind(|slip| slip.visit == visit.number);
                    let told = last.map(|slip| (slip.patient.clone(), slip.referral.map(|(urgency, _)| urgency)));
                    prop_assert_eq!(told, Some((visit.label(), visit.outcome().referral().0)));
                }
                prop_assert_eq!(visit.outcome().word() == "no_referral", is_truly_clear(visit));
            }
        }
    }
}
