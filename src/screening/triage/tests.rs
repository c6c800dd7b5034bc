use super::*;
use crate::finding::Signal;

const SIGNALS: [Signal; 5] = [
    Signal::SevereDr,
    Signal::Unclear,
    Signal::NotRetina,
    Signal::Disc,
    Signal::Macula,
];

fn names() -> impl Iterator<Item = &'static str> {
    Finding::ALL
        .map(Finding::name)
        .into_iter()
        .chain(SIGNALS.map(Signal::name))
}

fn prediction(positive: &[&str]) -> Prediction {
    let score = |name: &str| {
        let positive = positive.contains(&name);
        let probability = if positive { 0.9 } else { 0.001 };
        (
            name.into(),
            Score {
                probability,
                positive,
            },
        )
    };
    Prediction {
        scores: names().map(score).collect(),
        second_opinion: false,
    }
}

fn verdict(quality: Quality, positive: &[&str]) -> Verdict {
    Verdict::new(Kind::Clinical, quality, &prediction(positive))
}

/// Every quality with every set of positive outputs.
fn every_case() -> impl Iterator<Item = (Quality, Vec<&'static str>)> {
    let qualities = [
        Quality::Good,
        Quality::Degraded(Defect::Blurred),
        Quality::Unusable(Defect::TooDark),
    ];
    (0..1 << names().count()).flat_map(move |chosen| {
        let positive = names()
            .enumerate()
            .filter(|(bit, _)| chosen >> bit & 1 == 1);
        let positive: Vec<_> = positive.map(|(_, name)| name).collect();
        qualities.map(|quality| (quality, positive.clone()))
    })
}

#[test]
fn only_a_good_photograph_of_disc_and_macula_with_nothing_referable_clears_an_eye() {
    for (quality, positive) in every_case() {
        let verdict = verdict(quality, &positive);
        let has = |name| positive.contains(&name);
        let is_unusable = matches!(quality, Quality::Unusable(_)) || has("not_retina");
        let shows_disease = has("glaucoma") && has("disc")
            || ["referable_dr", "severe_dr", "cataract", "amd", "other"]
                .into_iter()
                .any(has);
        let is_good = quality == Quality::Good && !has("unclear") && !is_unusable;
        let expected = if shows_disease && !is_unusable {
            Decision::Refer
        } else if is_good && has("disc") && has("macula") {
            Decision::NoReferral
        } else {
            Decision::Retake
        };
        assert_eq!(verdict.decision, expected, "{quality:?} {positive:?}");
        assert_eq!(verdict.findings.is_none(), is_unusable);
        assert_eq!(verdict.urgency.is_some(), expected == Decision::Refer);
        // Two such photographs clear an eye, so neither defect may stand for any other fault.
        for (defect, lacking, shown) in [
            (Defect::DiscNotInView, "disc", "macula"),
            (Defect::MaculaNotInView, "macula", "disc"),
        ] {
            assert_eq!(
                verdict.defect == Some(defect),
                is_good && !has(lacking) && has(shown),
                "{quality:?} {positive:?}"
            );
        }
    }
}

#[test]
fn a_pack_without_the_macula_decides_as_if_it_were_always_seen() {
    for (quality, positive) in every_case().filter(|case| case.1.contains(&"macula")) {
        let mut older = prediction(&positive);
        older.scores.remove("macula");
        assert_eq!(
            Verdict::new(Kind::Clinical, quality, &older),
            verdict(quality, &positive)
        );
    }
}

#[test]
fn a_hidden_macula_cannot_rule_out_its_disease_but_can_show_it() {
    let amd = |verdict: Verdict| verdict.findings.unwrap()[&Finding::Amd].map(|amd| amd.positive);
    let quiet = verdict(Quality::Good, &["disc"]);
    assert!(quiet.reason.contains("look straight into the lens"));
    assert_eq!(amd(quiet), None);
    let diseased = verdict(Quality::Good, &["amd", "disc"]);
    assert_eq!(
        diseased.reason,
        "signs of macular degeneration; the macula is not in clear view"
    );
    assert_eq!(amd(diseased), Some(true));
    assert_eq!(
        verdict(Quality::Good, &[]).defect,
        Some(Defect::TooLittleRetina)
    );
}

#[test]
fn two_photographs_clear_an_eye_only_if_each_shows_what_the_other_lacks() {
    let photograph = |quality, positive: &[&str]| {
        let verdict = verdict(quality, positive);
        (verdict.decision, verdict.defect)
    };
    let [whole, disc, macula, neither, diseased] = [
        &["disc", "macula"][..],
        &["disc"],
        &["macula"],
        &[],
        &["glaucoma", "disc"],
    ]
    .map(|positive| photograph(Quality::Good, positive));
    let blurred_disc = photograph(Quality::Degraded(Defect::Blurred), &["disc"]);
    let error = (Decision::Error, None);
    for (photographs, is_cleared) in [
        (&[whole][..], true),
        (&[error, whole, neither], true),
        (&[disc, macula], true),
        (&[macula, neither, disc], true),
        (&[], false),
        (&[error], false),
        (&[disc, disc], false),
        (&[macula, neither], false),
        (&[macula, blurred_disc], false),
        (&[macula, diseased], false),
        (&[whole, diseased], false),
    ] {
        assert_eq!(
            clears_eye(photographs.to_vec()),
            is_cleared,
            "{photographs:?}"
        );
    }
}

#[test]
fn a_picture_with_an_optic_disc_is_a_retina_unless_that_is_unlikely() {
    let decision = |probability, also: &[&str]| {
        let mut prediction = prediction(&[&["referable_dr", "not_retina"], also].concat());
        prediction.scores.get_mut("not_retina").unwrap().probability = probability;
        Verdict::new(Kind::Clinical, Quality::Good, &prediction).decision
    };
    assert_eq!(decision(0.4, &["disc"]), Decision::Refer);
    assert_eq!(decision(0.6, &["disc"]), Decision::Retake);
    assert_eq!(decision(0.01, &["macula"]), Decision::Retake);
}

#[test]
fn a_degraded_photograph_that_shows_disease_is_referred() {
    let verdict = verdict(
        Quality::Degraded(Defect::Blurred),
        &["cataract", "unclear", "disc", "macula"],
    );
    assert_eq!(
        (verdict.decision, verdict.urgency),
        (Decision::Refer, Some(Urgency::Routine))
    );
    assert_eq!(
        verdict.reason,
        "signs of cataract; the photograph is poor and may hide more"
    );
}

#[test]
fn severe_retinopathy_is_urgent_and_implies_the_milder_grades() {
    let verdict = verdict(Quality::Good, &["severe_dr", "amd", "disc", "macula"]);
    assert_eq!(verdict.urgency, Some(Urgency::Urgent));
    assert_eq!(
        verdict.reason,
        "signs of severe diabetic retinopathy, macular degeneration"
    );
    assert!(verdict.findings.unwrap()[&Finding::Dr].unwrap().positive);
}

#[test]
fn mild_retinopathy_only_advises_a_yearly_check() {
    assert!(
        verdict(Quality::Good, &["dr", "disc", "macula"])
            .reason
            .ends_with("check again in a year")
    );
}

#[test]
fn glaucoma_is_not_reported_without_the_disc() {
    let verdict = verdict(Quality::Good, &["glaucoma", "amd", "macula"]);
    assert_eq!(verdict.findings.unwrap()[&Finding::Glaucoma], None);
    assert!(
        verdict
            .reason
            .starts_with("signs of macular degeneration; glaucoma was not assessed")
    );
}

#[test]
fn a_research_pack_clears_neither_ungraded_retinopathy_nor_what_it_does_not_call_normal() {
    let verdict = |likeliest: &str| {
        let score = |class: &str| {
            let positive = class == likeliest;
            let probability = if positive { 0.8 } else { 0.1 };
            (
                class.into(),
                Score {
                    probability,
                    positive,
                },
            )
        };
        let prediction = Prediction {
            scores: ["dr", "haze", NORMAL].map(score).into(),
            second_opinion: false,
        };
        let verdict = Verdict::new(Kind::Research, Quality::Good, &prediction);
        (verdict.decision, verdict.reason)
    };
    assert_eq!(
        verdict("dr"),
        (Decision::Refer, "signs of diabetic retinopathy".into())
    );
    assert_eq!(
        verdict("haze"),
        (Decision::Refer, "signs of disease".into())
    );
    assert_eq!(verdict(NORMAL).0, Decision::NoReferral);
}
