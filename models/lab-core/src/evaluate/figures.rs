//! The figures for one class, and for a choice among classes.

use serde::Serialize;

use super::outcome::Outcome;
use super::sampling::Sampling;
use crate::metrics::{self, Bin, Confusion, Estimate};

/// How one finding or class did. A retake or an error is a wrong call, whichever the label is.
#[derive(Debug, Serialize)]
pub struct FindingFigures {
    /// Over the photographs that got a score.
    pub auroc: Option<Estimate>,
    /// The share of eyes with the finding in which it was reported.
    pub sensitivity: Option<Estimate>,
    /// The share of eyes without it in which it was ruled out.
    pub specificity: Option<Estimate>,
    /// The share of all calls that are right.
    pub accuracy: Option<Estimate>,
    /// The share of reports that are right. Like F1 and MCC, it needs eyes of both kinds.
    pub precision: Option<Estimate>,
    /// The harmonic mean of precision and sensitivity.
    pub f1: Option<Estimate>,
    /// Matthews's correlation between label and call.
    pub mcc: Option<Estimate>,
    /// The mean squared error of the probabilities.
    pub brier: Option<Estimate>,
    /// Their expected calibration error.
    pub calibration_error: Option<Estimate>,
    /// The reliability curve.
    pub reliability: Vec<Bin>,
    /// The calls in eyes with the finding.
    pub present: Calls,
    /// The calls in eyes without it.
    pub absent: Calls,
    /// The ROC curve, which has as many points as there are photographs.
    #[serde(skip)]
    pub roc: Vec<[f64; 2]>,
}

/// One row of a finding's confusion matrix.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Calls {
    /// Positive calls.
    pub reported: usize,
    /// Negative calls.
    pub ruled_out: usize,
    /// Retakes, errors, and photographs in which it was not assessed.
    pub unanswered: usize,
}

impl FindingFigures {
    /// `None` if no photograph has a label for the class.
    pub(super) fn new<'a>(
        class: &str,
        answers: &[&Outcome<'a>],
        sampling: &Sampling,
    ) -> Option<Self> {
        let score = |answer: &&Outcome<'a>| Some((answer.photograph, answer.case(class)?));
        let scores = sampling.resampled(answers.iter().filter_map(score), |(score, label)| {
            (score, !label)
        });
        let call = |answer: &&Outcome<'a>| {
            let label = answer.photograph.label(class)?;
            let call = answer.call(class).unwrap_or(!label);
            Some((answer.photograph, [label, call].map(usize::from)))
        };
        let all_calls: Vec<_> = answers.iter().filter_map(call).collect();
        let calls =
            sampling.resampled(all_calls.iter().copied(), |[label, call]| [1 - label, call]);
        let right_among = |sampling: &Sampling, wanted: &dyn Fn([usize; 2]) -> bool| {
            let calls = all_calls.iter().filter(|call| wanted(call.1));
            sampling.share(calls.map(|&(row, [label, call])| (row, label == call)))
        };
        let [sensitivity, specificity] =
            [1, 0].map(|wanted| right_among(sampling, &|[label, _]| label == wanted));
        let occurs = |label| all_calls.iter().any(|call| call.1[0] == label);
        let has_both_kinds = occurs(0) && occurs(1);
        let precision = right_among(&sampling.of_referrals(), &|[_, call]| call == 1);
        let of_calls = |figure: fn(&Confusion) -> Option<f64>| {
            let figure = |calls: &[_]| figure(&Confusion::new(2, calls));
            has_both_kinds.then(|| calls.estimate(|_| true, figure))?
        };
        let row = |label| {
            let eyes = answers
                .iter()
                .filter(|answer| answer.photograph.label(class) == Some(label));
            let count = |call| {
                eyes.clone()
                    .filter(|answer| answer.call(class) == call)
                    .count()
            };
            Calls {
                reported: count(Some(true)),
                ruled_out: count(Some(false)),
                unanswered: count(None),
            }
        };
        (!all_calls.is_empty()).then(|| Self {
            accuracy: right_among(sampling, &|_| true),
            auroc: scores.estimate(|(_, label)| label, metrics::auroc),
            sensitivity,
            specificity,
            precision: precision.filter(|_| has_both_kinds),
            f1: of_calls(|confusion| confusion.f1(1)),
            mcc: of_calls(Confusion::mcc),
            brier: scores.estimate(|_| true, metrics::brier),
            calibration_error: scores.estimate(|_| true, metrics::calibration_error),
            reliability: metrics::reliability(&scores.cases),
            present: row(true),
            absent: row(false),
            roc: metrics::roc(&scores.cases),
        })
    }
}

/// How a research pack does when it must name one class, on photographs that have exactly one.
#[derive(Debug, Serialize)]
pub struct TopClass {
    /// The order of the matrix's rows and columns. A last column counts those with no score.
    pub classes: Vec<String>,
    /// A row for each true class.
    pub confusion: Confusion,
    /// The share whose likeliest class is the true one.
    pub accuracy: Option<Estimate>,
    /// The mean F1 of the classes that have cases.
    pub macro_f1: Option<Estimate>,
    /// Matthews's correlation, over all classes.
    pub mcc: Option<Estimate>,
}

impl TopClass {
    pub(super) fn new(
        classes: &[String],
        answers: &[&Outcome],
        sampling: &Sampling,
    ) -> Option<Self> {
        let cases = answers.iter();
        let cases =
            cases.filter_map(|answer| Some((answer.photograph, Self::case(classes, answer)?)));
        let resampled = sampling.resampled(cases.clone(), |[truth, given]| {
            [(truth + 1) % classes.len(), given]
        });
        let matrix = |cases: &[_]| Confusion::new(classes.len() + 1, cases);
        let mut confusion = matrix(&resampled.cases);
        confusion.counts.pop();
        (!resampled.cases.is_empty()).then(|| Self {
            classes: classes.into(),
            confusion,
            accuracy: sampling.share(cases.map(|(row, [truth, given])| (row, truth == given))),
            macro_f1: resampled.estimate(|_| true, |cases| matrix(cases).macro_f1()),
            mcc: resampled.estimate(|_| true, |cases| matrix(cases).mcc()),
        })
    }

    /// The true class and the likeliest, as places in `classes`, if there is a choice to make.
    pub(super) fn case(classes: &[String], answer: &Outcome) -> Option<[usize; 2]> {
        let truth = answer
            .photograph
            .only_class(classes)
            .filter(|_| classes.len() > 1)?;
        Some([truth, answer.likeliest(classes).unwrap_or(classes.len())])
    }
}
