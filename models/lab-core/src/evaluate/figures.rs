//! The figures for one class, and for a choice among classes.

use serde::Serialize;

use super::outcome::{Outcome, by_patient};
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
    pub(super) fn new(class: &str, answers: &[&Outcome]) -> Option<Self> {
        let scores = by_patient(
            answers
                .iter()
                .map(|answer| (answer.photograph, answer.case(class))),
        );
        let calls = by_patient(answers.iter().map(|answer| {
            let call = |label: bool| [label, answer.call(class).unwrap_or(!label)].map(usize::from);
            (answer.photograph, answer.photograph.label(class).map(call))
        }));
        let (all_scores, all_calls) = (scores.concat(), calls.concat());
        let right_among = |wanted: &dyn Fn([usize; 2]) -> bool| {
            let calls = all_calls.iter().filter(|&&call| wanted(call));
            metrics::share(calls.map(|[label, call]| label == call))
        };
        let [sensitivity, specificity] =
            [1, 0].map(|wanted| right_among(&|[label, _]| label == wanted));
        let both_kinds = sensitivity.and(specificity);
        let of_calls = |figure: fn(&Confusion) -> Option<f64>| {
            both_kinds?;
            metrics::by_patient(&calls, all_calls.len(), |calls| {
                figure(&Confusion::new(2, calls))
            })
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
        let positives = all_scores.iter().filter(|case| case.1).count();
        Some(Self {
            accuracy: Some(right_among(&|_| true)?),
            auroc: metrics::by_patient(&scores, positives, metrics::auroc),
            sensitivity,
            specificity,
            precision: both_kinds.and(right_among(&|[_, call]| call == 1)),
            f1: of_calls(|confusion| confusion.f1(1)),
            mcc: of_calls(Confusion::mcc),
            brier: metrics::by_patient(&scores, all_scores.len(), metrics::brier),
            calibration_error: metrics::by_patient(
                &scores,
                all_scores.len(),
                metrics::calibration_error,
            ),
            reliability: metrics::reliability(&all_scores),
            present: row(true),
            absent: row(false),
            roc: metrics::roc(&all_scores),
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
    pub(super) fn new(classes: &[String], answers: &[&Outcome]) -> Option<Self> {
        let patients = by_patient(
            answers
                .iter()
                .map(|answer| (answer.photograph, Self::case(classes, answer))),
        );
        let cases = patients.concat();
        let matrix = |cases: &[_]| Confusion::new(classes.len() + 1, cases);
        let mut confusion = matrix(&cases);
        confusion.0.pop();
        (!cases.is_empty()).then(|| Self {
            classes: classes.into(),
            confusion,
            accuracy: metrics::share(cases.iter().map(|[truth, given]| truth == given)),
            macro_f1: metrics::by_patient(&patients, cases.len(), |cases| matrix(cases).macro_f1()),
            mcc: metrics::by_patient(&patients, cases.len(), |cases| matrix(cases).mcc()),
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
