use super::*;

const SIGNALS: [Signal; 4] = [
    Signal::SevereDr,
    Signal::Unclear,
    Signal::NotRetina,
    Signal::Disc,
];

fn names() -> impl Iterator<Item = &'static str> {
    Finding::ALL
        .map(Finding::name)
        .into_iter()
        .chain(SIGNALS.map(Signal::name))
}

fn verdict(quality: Quality, positive: &[&str]) -> Verdict {
    let score = |name: &str| {
        (
            name.into(),
            Score {
                probability: 0.5,
                positive: positive.contains(&name),
            },
        )
    };
    Verdict::new(
        quality,
        &Reading {
            scores: names().map(score).collect(),
            second_opinion: false,
        },
    )
}

#[test]
fn only_a_good_photograph_with_nothing_referable_clears_an_eye() {
    for quality in [
        Quality::Good,
        Quality::Degraded(Defect::Blurred),
        Quality::Unusable(Defect::TooDark),
    ] {
        for chosen in 0..1 << names().count() {
            let positive: Vec<_> = names()
                .enumerate()
                .filter(|(bit, _)| chosen >> bit & 1 == 1)
                .map(|(_, name)| name)
                .collect();
            let verdict = verdict(quality, &positive);
            let is_clear =
                quality == Quality::Good && matches!(positive[..], ["disc"] | ["dr", "disc"]);
            assert_eq!(
                verdict.decision == Decision::NoReferral,
                is_clear,
                "{quality:?} {positive:?}"
            );
            let is_unusable =
                matches!(quality, Quality::Unusable(_)) || positive.contains(&"not_retina");
            assert_eq!(verdict.findings.is_none(), is_unusable);
            assert!(!is_unusable || verdict.decision == Decision::Retake);
            assert_eq!(
                verdict.urgency.is_some(),
                verdict.decision == Decision::Refer
            );
        }
    }
}

#[test]
fn a_degraded_photograph_that_shows_disease_is_referred() {
    let verdict = verdict(
        Quality::Degraded(Defect::Blurred),
        &["cataract", "unclear", "disc"],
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
    let verdict = verdict(Quality::Good, &["severe_dr", "amd", "disc"]);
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
        verdict(Quality::Good, &["dr", "disc"])
            .reason
            .ends_with("check again in a year")
    );
}

#[test]
fn glaucoma_is_not_reported_without_the_disc() {
    let verdict = verdict(Quality::Good, &["glaucoma", "amd"]);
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
        let reading = Reading {
            scores: ["dr", "haze", NORMAL].map(score).into(),
            second_opinion: false,
        };
        let verdict = Verdict::new(Quality::Good, &reading);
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
