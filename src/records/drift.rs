//! Results that are far from what a pack expects, and their likely cause.
//!
//! Nothing here moves a threshold: a camp can really be that sick.

use std::collections::BTreeMap;
use std::fmt;

use fovea_screening::model::Expected;
use fovea_screening::quality::Defect;
use fovea_screening::triage::{Decision, Finding, Urgency};

use super::PhotoResult;

/// Fewer photographs than this say nothing of a day.
const FEWEST: usize = 20;
const FEWEST_NAMED: usize = 6;
/// How far a camp's disease or its small pupils may raise each share over that of healthy eyes.
const ALLOWED: Expected = Expected {
    refer: 0.25,
    urgent: 0.1,
    retake: 0.2,
};
/// Standard deviations by which a count must pass its limit: once in a hundred days by chance.
const SURE: f32 = 2.33;

/// One photograph's result.
pub(super) struct Shot {
    pub(super) answer: PhotoResult,
    /// Whether the eye that its file names is the one that the network saw.
    pub(super) sides_agree: Option<bool>,
}

/// One way in which a day was odd.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drift {
    /// What was counted.
    pub finding: String,
    /// What is likeliest to be behind it, and what to do.
    pub cause: String,
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. Likely cause: {}", self.finding, self.cause)
    }
}

impl Drift {
    pub(super) fn all_in(shots: &[Shot], expected: Expected, is_dirty: bool) -> Vec<Self> {
        let answers = || shots.iter().map(|shot| &shot.answer);
        let read = answers().filter(|answer| answer.is_read()).count();
        let retakes: Vec<_> =
            (answers().filter(|answer| answer.decision == Decision::Retake)).collect();
        let [referred, urgent] = [Urgency::Routine, Urgency::Urgent].map(|least| {
            Vec::from_iter(answers().filter(|answer| answer.referral() >= Some(least)))
        });
        let too_many = |what: &str, some: &[&PhotoResult], of: usize, most: f32, cause| {
            (of >= FEWEST && excess(some.len(), of, most) > SURE).then(|| Self {
                finding: format!(
                    "{} of {of} photographs were {what}, where the pack expects at most {:.0}%",
                    some.len(),
                    100.0 * most
                ),
                cause,
            })
        };
        let least = expected.refer / 3.0;
        let too_few = (read >= FEWEST && excess(referred.len(), read, least) < -SURE).then(|| Self {
            finding: format!("only {} of {read} photographs were referred, where the pack expects at least {:.0}%", referred.len(), 100.0 * least),
            cause: "the pack may be missing disease on this camera. Have a doctor read some that were cleared".into(),
        });
        let named: Vec<_> = shots.iter().filter_map(|shot| shot.sides_agree).collect();
        let wrong = named.iter().filter(|agrees| !**agrees).count();
        let turned = (wrong >= FEWEST_NAMED && 4 * wrong > 3 * named.len()).then(|| Self {
            finding: format!("{wrong} of {} photographs looked like the other eye than their file named", named.len()),
            cause: "the camera is turned over. Check `orientation`, and the side of any eye that no file named".into(),
        });
        let drifts = [
            too_many(
                "referred",
                &referred,
                read,
                expected.refer + ALLOWED.refer,
                why_referred(&referred, is_dirty),
            ),
            too_many(
                "urgent",
                &urgent,
                read,
                expected.urgent + ALLOWED.urgent,
                why_referred(&urgent, is_dirty),
            ),
            too_many(
                "retakes",
                &retakes,
                read + retakes.len(),
                expected.retake + ALLOWED.retake,
                why_retaken(&retakes),
            ),
            too_few,
            turned,
        ];
        drifts.into_iter().flatten().collect()
    }
}

/// By how many standard deviations `count` of `all` is over a share.
fn excess(count: usize, all: usize, share: f32) -> f32 {
    let share = share.clamp(0.001, 0.999);
    let mean = all as f32 * share;
    (count as f32 - mean) / (mean * (1.0 - share)).sqrt()
}

/// The commonest, if at least half of `all` have it.
fn most_of<T: Ord>(items: impl Iterator<Item = T>, all: usize) -> Option<T> {
    let mut counts = BTreeMap::<_, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let (commonest, count) = counts.into_iter().max_by_key(|entry| entry.1)?;
    (2 * count >= all).then_some(commonest)
}

fn why_referred(referred: &[&PhotoResult], is_dirty: bool) -> String {
    let signs = referred.iter().flat_map(|answer| &answer.signs);
    let cause = match most_of(signs.filter(|sign| **sign != Finding::Dr), referred.len()) {
        _ if is_dirty => "the lens is dirty. Clean it",
        Some(Finding::ReferableDr) => {
            "most were for retinopathy, which specks and noise imitate. Clean the lens, and use enough flash"
        }
        Some(Finding::Cataract) => {
            "most were for cataract, which a smeared or misted lens imitates. Clean it"
        }
        Some(Finding::Glaucoma) => {
            "most were for glaucoma, which an overexposed optic disc imitates. Lower the flash"
        }
        Some(Finding::Amd | Finding::Other) => {
            "most were for signs that a reflection imitates. Look for a spot that is in every photograph"
        }
        _ => "a camera unlike those that the pack learnt from. Have the pack checked on it",
    };
    format!("{cause}. The patients may also really be that sick, so every referral stands")
}

fn why_retaken(retakes: &[&PhotoResult]) -> String {
    let defects = retakes.iter().filter_map(|answer| answer.defect);
    let mixed = "small pupils, or a new operator. Dim the room";
    most_of(defects, retakes.len())
        .map_or(mixed, Defect::advice)
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(clear: usize, others: &[(usize, Decision, Option<Urgency>)]) -> Vec<String> {
        let all = [&[(clear, Decision::NoReferral, None)], others].concat();
        let shots = all.into_iter().flat_map(|(count, decision, urgency)| {
            (0..count).map(move |_| Shot {
                answer: PhotoResult {
                    decision,
                    urgency,
                    defect: (decision == Decision::Retake).then_some(Defect::TooDark),
                    signs: Vec::from_iter(urgency.map(|_| Finding::Cataract)),
                },
                sides_agree: Some(true),
            })
        });
        let drifts = Drift::all_in(&Vec::from_iter(shots), Expected::default(), false);
        drifts.iter().map(Drift::to_string).collect()
    }

    #[test]
    fn only_a_day_far_from_the_usual_is_named_with_its_cause() {
        let routine = |count| (count, Decision::Refer, Some(Urgency::Routine));
        let urgent = |count| (count, Decision::Refer, Some(Urgency::Urgent));
        let retakes = |count| (count, Decision::Retake, None);
        assert_eq!(day(55, &[routine(33), urgent(12), retakes(35)]), [""; 0]);
        assert_eq!(day(0, &[urgent(19)]), [""; 0], "too few to tell");
        for (drifts, words) in [
            (
                day(40, &[routine(60)]),
                ["60 of 100 photographs were referred", "misted lens"],
            ),
            (
                day(70, &[urgent(30)]),
                ["30 of 100 photographs were urgent", "referral stands"],
            ),
            (
                day(40, &[routine(10), retakes(50)]),
                ["50 of 100 photographs were retakes", "raise the flash"],
            ),
            (
                day(200, &[routine(1)]),
                ["only 1 of 201", "missing disease"],
            ),
        ] {
            let is_right = drifts.len() == 1 && words.iter().all(|word| drifts[0].contains(word));
            assert!(is_right, "{drifts:?}");
        }
    }
}
