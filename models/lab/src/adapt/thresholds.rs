//! New thresholds for the refitted outputs, and for no others.

use fovea::Opinion;
use fovea::model::{Manifest, Signal};
use fovea::triage::Finding;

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
        let scores = scored.reading(manifest, Opinion::WhenUnsure).scores;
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
