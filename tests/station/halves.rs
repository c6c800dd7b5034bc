//! An eye that is cleared by two photographs: one of its optic disc, and one of its macula.

use serde_json::Value;

use crate::harness::Camp;
use crate::photos::{dark, left, right};
use crate::retina::{Retina, person};

fn shoot(camp: &mut Camp, name: &str, half: Retina) {
    camp.take(name, &half.jpeg(), "RESULT decision=retake");
}

#[test]
fn two_halves_of_one_retina_clear_its_eye() {
    let mut camp = Camp::running("");
    let [[macula, disc], [left_macula, left_disc]] = person().map(Retina::halves);
    camp.wire.ask("ID A1");
    shoot(&mut camp, "1_OD.jpg", macula);
    camp.shows(&["RETAKE", "Look toward the nose"]);
    shoot(&mut camp, "2.jpg", disc);
    camp.wire.expect("VISIT right=no_referral left=unread");
    camp.shows(&["INCOMPLETE", "Now the left eye"]);

    // Neither of these says which eye it is, and the network does not guess.
    shoot(&mut camp, "3.jpg", left_disc);
    camp.shows(&["RETAKE", "Look into the lens"]);
    shoot(&mut camp, "4.jpg", left_macula);
    camp.wire.expect("VISIT result=incomplete left=unread");
    camp.shows(&["INCOMPLETE", "Which eye? Press OK"]);
    camp.wire.ask("EYE 4 LEFT");
    camp.shows(&["#1 A1", "NO REFERRAL"]);

    camp.kill();
    let reason = "no sign of disease that needs a doctor, in two partial views";
    assert_eq!(
        camp.rows(&["result", "reason"]),
        [format!(
            "no_referral Right eye: {reason}. Left eye: {reason}"
        )]
    );
    let bundle: Value = serde_json::from_str(&camp.export("fhir")).unwrap();
    let scores = bundle["entry"][2]["resource"]["component"].to_string();
    assert!(scores.contains("\"glaucoma\"") && scores.contains("\"amd\""));
}

#[test]
fn halves_of_two_retinas_do_not_join_whatever_their_names() {
    let mut camp = Camp::running("");
    let ([own, fellow], [strangers, _]) = (person(), person());
    camp.wire.ask("ID A1");
    shoot(&mut camp, "1_OD.jpg", own.halves()[0]);
    shoot(&mut camp, "2_OD.jpg", strangers.halves()[1]);
    camp.wire.expect("VISIT right=retake");
    shoot(&mut camp, "3_OD.jpg", fellow.halves()[1]);
    camp.wire.expect("VISIT right=not_examined");
}

#[test]
fn one_retina_in_halves_is_never_both_eyes() {
    let mut camp = Camp::running("");
    let [macula, disc] = person()[0].halves();
    camp.wire.ask("ID A1");
    for (name, half) in [
        ("1_OD", macula),
        ("2_OS", disc),
        ("3_OS", macula),
        ("4_OS", disc),
    ] {
        shoot(&mut camp, &format!("{name}.jpg"), half);
    }
    camp.wire.expect("VISIT right=no_referral left=unread");
    camp.wire.ask("EYE 4 LEFT");
    camp.clears_nobody();
}

#[test]
fn the_next_patients_halves_are_a_second_right_eye() {
    for is_named in [true, false] {
        let mut camp = Camp::running("");
        let [macula, disc] = person()[0].halves();
        camp.wire.ask("ID A1");
        camp.take("1.jpg", &right(), "RESULT patient=A1");
        shoot(
            &mut camp,
            if is_named { "2_OD.jpg" } else { "2.jpg" },
            macula,
        );
        camp.shoot("3.jpg", &disc.jpeg());
        if !is_named {
            camp.wire.expect_photo("RESULT photo=3");
            camp.wire.send("EYE 3 RIGHT");
        }
        camp.wire.expect("UNASSIGNED photo=3 why=other_eye");
        camp.take("4.jpg", &left(), "UNASSIGNED");
        camp.clears_nobody();
    }
}

#[test]
fn an_eye_is_not_given_up_on_a_half_that_one_more_photograph_completes() {
    let mut camp = Camp::running("");
    let [macula, disc] = person()[0].halves();
    camp.wire.ask("ID A1");
    camp.take("1.jpg", &dark(), "RESULT decision=retake");
    camp.take("2.jpg", &dark(), "RESULT decision=retake");
    shoot(&mut camp, "3.jpg", macula);
    camp.wire.expect("VISIT result=incomplete");
    shoot(&mut camp, "4.jpg", disc);
    camp.wire.ask("EYE 3 RIGHT");
    camp.take("5.jpg", &dark(), "RESULT decision=retake");
    camp.wire.expect("VISIT right=no_referral left=unread");

    // The same half three times is an eye that cannot be examined.
    let [macula, _] = person()[0].halves();
    camp.wire.ask("ID B2");
    for photo in 6..9 {
        shoot(&mut camp, &format!("{photo}.jpg"), macula);
    }
    camp.wire.expect("VISIT result=refer grounds=not_examined");
}

#[test]
fn a_half_that_shows_disease_refers() {
    let mut camp = Camp::running("");
    let [macula, disc] = person()[0].halves();
    camp.wire.ask("ID A1");
    shoot(&mut camp, "1_OD.jpg", macula);
    shoot(&mut camp, "2_OD.jpg", disc);
    camp.take(
        "3_OD.jpg",
        &macula.diseased().jpeg(),
        "RESULT decision=refer",
    );
    camp.wire.expect("VISIT result=refer right=refer");
}
