//! Each part of a method, as it runs once it has been stored, against what `data/methods.py` kept.

use std::sync::LazyLock;

use fovea_lab_core::metrics::{likeliest, mean_sensitivity};
use fovea_papers::classifier::{Cases, Classifier};
use fovea_papers::projection::{self, matrix};
use fovea_papers::stage::{Stage, values};
use fovea_papers::{Augmentation, ImageMeasures, wavelets};
use image::{Rgb, RgbImage};
use serde_json::Value;

type Rows = Vec<Vec<f32>>;

fn stored<T: serde::de::DeserializeOwned>(key: &str) -> T {
    static REFERENCE: LazyLock<Value> =
        LazyLock::new(|| serde_json::from_str(include_str!("data/methods.json")).unwrap());
    serde_json::from_value(REFERENCE[key].clone()).unwrap()
}

fn known() -> faer::Mat<f64> {
    matrix(&stored::<Rows>("known"))
}

fn on_new_cases(stage: Stage) -> Rows {
    let read_back = fovea_int8::read(&fovea_int8::write(&stage.0).unwrap()).unwrap();
    Stage(read_back).run(&stored::<Rows>("new")).unwrap()
}

fn classified(classifier: Classifier, classes: &[usize]) -> Rows {
    on_new_cases(
        classifier
            .fit(Cases {
                features: known().as_ref(),
                classes,
            })
            .unwrap(),
    )
}

fn probabilities(classifier: Classifier) -> Rows {
    classified(classifier, &stored::<Vec<_>>("labels"))
}

/// The mean and the largest difference from the reference.
fn gaps(ours: &[f32], theirs: &[f32]) -> [f32; 2] {
    assert_eq!(ours.len(), theirs.len());
    let gaps = ours.iter().zip(theirs).map(|(a, b)| (a - b).abs());
    [
        gaps.clone().sum::<f32>() / ours.len() as f32,
        gaps.max_by(f32::total_cmp).unwrap(),
    ]
}

#[track_caller]
fn assert_near(key: &str, ours: &Rows, within: f32) {
    let [_, largest] = gaps(&ours.concat(), &stored::<Rows>(key).concat());
    assert!(largest < within, "{key} is out by {largest}");
}

/// An axis has no direction of its own.
#[track_caller]
fn assert_near_but_for_signs(key: &str, stage: Stage) {
    let (ours, theirs) = (on_new_cases(stage), stored::<Rows>(key));
    let sign = |at: usize| (ours[0][at] * theirs[0][at]).signum();
    let turned = |row: &Vec<f32>| (0..row.len()).map(|at| sign(at) * row[at]).collect();
    assert_near(key, &ours.iter().map(turned).collect(), 1e-3);
}

#[test]
fn projections() {
    let known = known();
    assert_near(
        "standardised",
        &on_new_cases(projection::standardise(known.as_ref())),
        1e-4,
    );
    assert_near_but_for_signs("pca", projection::pca(known.as_ref(), 4).unwrap());
    for (key, ridge) in [("cca", 1e-10), ("regularised_cca", 0.1)] {
        assert_near_but_for_signs(key, projection::cca(known.as_ref(), 3, ridge).unwrap());
    }
    let error = projection::pca(known.as_ref(), 8).err().unwrap();
    assert!(
        error
            .to_string()
            .contains("do not have 8 principal components")
    );
}

#[test]
fn classifiers_with_one_answer() {
    for count in [1, 10, 100] {
        let ours = probabilities(Classifier::Neighbours(count));
        assert_near(&format!("neighbours_{count}"), &ours, 1e-5);
    }
    assert_near("bayes", &probabilities(Classifier::Bayes), 1e-4);
    assert_near("logistic", &probabilities(Classifier::Logistic), 1e-3);
    let two: Vec<_> = stored::<Vec<usize>>("labels")
        .iter()
        .map(|&class| class.min(1))
        .collect();
    assert_near(
        "logistic_of_two",
        &classified(Classifier::Logistic, &two),
        1e-3,
    );
    assert_near("svm", &probabilities(Classifier::Svm), 2e-3);
}

#[test]
fn a_tree_and_the_vote_name_the_same_classes() {
    for (key, classifier) in [("tree", Classifier::Tree), ("vote", Classifier::Vote)] {
        for (ours, theirs) in probabilities(classifier)
            .iter()
            .zip(stored::<Vec<i64>>(key))
        {
            assert!(
                theirs < 0 || likeliest(ours) as i64 == theirs,
                "{key}: {ours:?}, not {theirs}"
            );
        }
    }
}

/// Bootstrap samples, and ties between splits, differ with the random generator.
#[test]
fn forests_and_boosting_agree_as_far_as_chance_lets_them() {
    for (key, classifier, within) in [
        ("forest", Classifier::Forest, [0.03, 0.15]),
        ("boosting", Classifier::Boosting, [0.005, 0.1]),
    ] {
        let gaps = gaps(
            &probabilities(classifier).concat(),
            &stored::<Rows>(key).concat(),
        );
        println!("{key} {gaps:?}");
        assert!(
            gaps[0] < within[0] && gaps[1] < within[1],
            "{key} is out by {gaps:?}"
        );
    }
}

#[test]
fn wavelets_image_measures_and_mean_sensitivity() {
    let levels: Vec<u8> = stored("picture");
    let picture = RgbImage::from_fn(16, 16, |x, y| Rgb([levels[(16 * y + x) as usize]; 3]));
    let graph = fovea_int8::write(&wavelets::haar(16).0).unwrap();
    let outputs = fovea_int8::Network::load(&graph)
        .unwrap()
        .run(&picture)
        .unwrap();
    assert!(gaps(&values(&outputs[0]).unwrap(), &stored::<Vec<_>>("wavelets"))[1] < 1e-5);

    let measures = ImageMeasures::of(&picture, &vec![0..16; 16]).listed();
    assert!(
        gaps(
            &measures.map(|measure| measure as f32),
            &stored::<Vec<_>>("measures")
        )[1] < 1e-4
    );

    let labels: Vec<usize> = stored("labels");
    let cases: Vec<_> = (0..130)
        .map(|case| [labels[case], labels[130 + case]])
        .collect();
    assert!((mean_sensitivity(&cases).unwrap() - stored::<f64>("mean_sensitivity")).abs() < 1e-5);
}

#[test]
fn a_photographs_copies_go_through_every_pose_but_its_own() {
    let mut picture = RgbImage::new(65, 65);
    picture[(52, 22)] = Rgb([255; 3]);
    let copies = Augmentation {
        turns: vec![90.0],
        ..Augmentation::default()
    };
    let brightest = |copy| {
        let copy = copies.make(&picture, 7, copy);
        let (x, y, _) = copy
            .enumerate_pixels()
            .max_by_key(|(.., pixel)| pixel[0])
            .unwrap();
        (x, y)
    };
    let mut places = [1, 2, 3].map(brightest);
    places.sort_unstable();
    assert_eq!(places, [(12, 22), (42, 12), (42, 52)]);
}
