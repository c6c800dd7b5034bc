//! New thresholds for the refitted outputs, and for no others.

use fovea_screening::Opinion;
use fovea_screening::model::{Manifest, Signal};
use fovea_screening::triage::Finding;

use super::Goal;
use crate::labels::Photograph;
use crate::scored::Scored;
use crate::tune::{self, RANGE, lowest, mean, prior, set, weighted};

/// `before` holds the photographs as `original` scores them, and `after` as `manifest` does.
pub(super) fn choose(
    manifest: &mut Manifest,
    classes: &[String],
    goal: Goal,
    (original, before): (&Manifest, &[Scored]),
    after: &[Scored],
) {
    let reports = |manifest: &Manifest, scored: &Scored, classes: &[&String]| {
        let scores = scored.prediction(manifest, Opinion::WhenUnsure).scores;
        classes.iter().any(|&class| scores[class].positive)
    };

    // Together and by one likelihood ratio, as in training.
    let deciding = deciding(classes);
    let is_free = |photograph: &Photograph| {
        let labels: Vec<_> = deciding
            .iter()
            .filter_map(|class| photograph.label(class))
            .collect();
        !labels.is_empty() && !labels.contains(&true)
    };
    let free = weighted(after, is_free);
    let priors: Vec<_> = classes
        .iter()
        .map(|class| (class, prior(after, class)))
        .collect();
    lowest(
        manifest,
        RANGE,
        |manifest, evidence| {
            priors
                .iter()
                .for_each(|&(class, prior)| set(manifest, class, prior + evidence))
        },
        |manifest| {
            !free.is_empty()
                && mean(&free, |scored| reports(manifest, scored, &deciding))
                    <= 1.0 - goal.specificity
        },
    );

    // The shared ratio would call most moderate retinopathy urgent.
    if classes.iter().any(|class| class == Signal::SevereDr.name()) {
        tune::urgent::choose(manifest, tune::goal::urgent_severe(), after);
    }

    // Specificity is never bought by taking a finding's sensitivity under the goal.
    for class in classes {
        let sensitivity = |manifest: &Manifest, scored: &[Scored]| {
            let cases = weighted(scored, |photograph| photograph.label(class) == Some(true));
            mean(&cases, |scored| reports(manifest, scored, &[class]))
        };
        let floor = sensitivity(original, before).min(goal.sensitivity);
        if sensitivity(manifest, after) < floor {
            lowest(
                manifest,
                RANGE,
                |manifest, under| set(manifest, class, -under),
                |manifest| sensitivity(manifest, after) >= floor,
            );
        }
    }
}

/// The classes whose false alarms cost a referral, or for a research pack, every disease.
fn deciding(classes: &[String]) -> Vec<&String> {
    let refers = |class: &&String| {
        Finding::REFERABLE
            .map(Finding::name)
            .contains(&class.as_str())
    };
    let referring: Vec<_> = classes.iter().filter(refers).collect();
    if referring.is_empty() {
        classes
            .iter()
            .filter(|class| *class != "normal" || classes.len() == 1)
            .collect()
    } else {
        referring
    }
}

#[cfg(test)]
mod tests {
    use fovea_screening::model::Pack;
    use fovea_screening::quality::Quality;

    use super::*;
    use crate::labels::Split;

    #[test]
    fn urgent_still_means_severe_more_often_than_not() {
        let classes = ["referable_dr", "severe_dr"].map(String::from);
        let preprocess = Pack::embedded().unwrap().manifest.preprocess;
        let mut original = crate::pack::research("test", &preprocess, &classes);
        set(&mut original, "severe_dr", 0.0);
        // 200 healthy eyes, 70 moderate and 30 severe, scored in that order.
        let photograph = |index: usize| Photograph {
            path: "unused".into(),
            source: "camp".into(),
            split: Split::Train,
            patient: index.to_string(),
            visit: None,
            quality: None,
            age: None,
            sex: None,
            labels: [("referable_dr", index >= 200), ("severe_dr", index >= 270)].into(),
        };
        let photographs = Vec::from_iter((0..300).map(photograph));
        let scored = |(index, photograph)| Scored {
            photograph,
            quality: Quality::Good,
            logits: vec![Vec::from(
                [200.0, 270.0].map(|first| (index as f32 - first) / 20.0),
            )],
        };
        let scored = Vec::from_iter(photographs.iter().enumerate().map(scored));
        let goal = Goal {
            specificity: 0.9,
            sensitivity: 0.9,
        };
        let mut adapted = original.clone();
        choose(&mut adapted, &classes, goal, (&original, &scored), &scored);
        let urgency = |scored: &Scored| scored.verdict(&adapted).urgency;
        let urgent = scored
            .iter()
            .filter(|scored| urgency(scored) == Some(fovea_screening::triage::Urgency::Urgent));
        assert!((49..=50).contains(&urgent.count()));
    }
}
