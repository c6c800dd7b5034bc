//! Two sets of answers for the same photographs, side by side.

use std::fmt::{self, Display, Formatter};

use fovea_screening::model::Signal;
use fovea_screening::triage::{Decision, Finding};
use serde::Serialize;

use super::figures::TopClass;
use super::outcome::{Outcome, by_patient, by_source};
use super::people::People;
use super::subject::Subject;
use crate::metrics::{self, Estimate};
use crate::table::{Table, decimal, p_value, percent, plain};

type Pair<'a> = [&'a Outcome<'a>; 2];

/// How two packs, or two states of one, did on each group of photographs.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// What the first and the second are.
    pub models: [String; 2],
    /// The groups.
    pub groups: Vec<Pairing>,
}

/// One group of photographs.
#[derive(Debug, Serialize)]
pub struct Pairing {
    /// Its name.
    pub name: String,
    /// The first's and the second's figures by person, if both are screening packs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub people: Option<[People; 2]>,
    /// Each class's AUROC.
    pub auroc: Vec<Ranking>,
    /// Each share of right answers.
    pub shares: Vec<Share>,
}

/// One class's AUROC, over the photographs that got a score from both.
#[derive(Debug, Serialize)]
pub struct Ranking {
    /// The finding or class.
    pub finding: String,
    /// The first's and the second's.
    pub values: [f64; 2],
    /// The second's less the first's.
    pub change: Estimate,
}

/// What a share counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// Right answers in eyes with the finding; for the decision, diseased eyes or people referred.
    Sensitivity,
    /// Right answers in eyes without it; for the decision, healthy eyes or people cleared.
    Specificity,
    /// Right answers in all eyes.
    Accuracy,
}

/// One share of right answers, with McNemar's test of the difference.
#[derive(Debug, Serialize)]
pub struct Share {
    /// The finding or class, or which kind of decision.
    pub finding: String,
    /// What is counted.
    pub measure: Measure,
    /// The first's and the second's.
    pub values: [Estimate; 2],
    /// For how many patients the first, and the second, has more right answers than the other.
    pub better_for: [usize; 2],
    /// The chance of so uneven a split if neither is better.
    pub p: f64,
}

impl Comparison {
    /// Compares by source and split. The answers are in the same order.
    pub fn by_source(models: [String; 2], classes: &[String], answers: [&[Outcome]; 2]) -> Self {
        let pairs = answers[0].iter().zip(answers[1]);
        let pairs = pairs.map(|(first, second)| (first.photograph, [first, second]));
        let groups = by_source(pairs, |_| Some(String::new())).into_iter();
        Self {
            models,
            groups: groups
                .map(|(name, pairs)| Pairing::new(name, classes, &pairs))
                .collect(),
        }
    }
}

impl Pairing {
    /// Compares the answers about `classes`, and the decisions or a research pack's likeliest class.
    pub fn new(name: String, classes: &[String], pairs: &[Pair]) -> Self {
        let is_research = pairs.iter().flatten().any(|answer| answer.is_research);
        let people = (!is_research)
            .then(|| [0, 1].map(|side| Subject::people(pairs.iter().map(|pair| pair[side]))));
        let mut shares = people.as_ref().map(Share::by_person).unwrap_or_default();
        let mut add = |finding: &str, measure, is_right: &dyn Fn(&Outcome) -> Option<bool>| {
            shares.extend(Share::by_photograph(finding, measure, pairs, is_right));
        };
        for class in classes {
            add(class, Measure::Sensitivity, &|answer| {
                answer.is_right_about(class, true)
            });
            add(class, Measure::Specificity, &|answer| {
                answer.is_right_about(class, false)
            });
        }
        if is_research {
            add("likeliest class", Measure::Accuracy, &|answer| {
                TopClass::case(classes, answer).map(|[truth, given]| truth == given)
            });
        } else {
            add("decision", Measure::Sensitivity, &|answer| {
                answer
                    .photograph
                    .needs_referral()
                    .then_some(answer.decision == Decision::Refer)
            });
            add("decision, severe DR", Measure::Sensitivity, &|answer| {
                let is_severe = answer.photograph.label(Signal::SevereDr.name())?;
                is_severe.then_some(answer.decision == Decision::Refer)
            });
            add("decision", Measure::Specificity, &|answer| {
                answer
                    .photograph
                    .is_healthy()
                    .then_some(answer.decision == Decision::NoReferral)
            });
            add(
                "decision, partly labelled",
                Measure::Specificity,
                &|answer| {
                    let row = answer.photograph;
                    let is_labelled = Finding::REFERABLE
                        .iter()
                        .any(|finding| row.label(finding.name()).is_some());
                    let may_be_healthy =
                        is_labelled && !row.needs_referral() && row.label("normal").is_none();
                    may_be_healthy.then_some(answer.decision == Decision::NoReferral)
                },
            );
        }
        let auroc = classes
            .iter()
            .filter_map(|class| Ranking::new(class, pairs));
        Self {
            name,
            people: people.map(|sides| sides.map(|people| People::new(&people))),
            auroc: auroc.collect(),
            shares,
        }
    }
}

impl Ranking {
    fn new(class: &str, pairs: &[Pair]) -> Option<Self> {
        let cases = |[first, second]: &Pair| Some([first.case(class)?, second.case(class)?]);
        let patients = by_patient(pairs.iter().map(|pair| (pair[0].photograph, cases(pair))));
        let both = |cases: &[[(f32, bool); 2]]| {
            let auroc = |side: usize| {
                metrics::auroc(&cases.iter().map(|case| case[side]).collect::<Vec<_>>())
            };
            Some([auroc(0)?, auroc(1)?])
        };
        let cases = patients.concat();
        let positives = cases.iter().filter(|case| case[0].1).count();
        Some(Self {
            finding: class.into(),
            values: both(&cases)?,
            change: metrics::by_patient(&patients, positives, |cases| {
                both(cases).map(|[first, second]| second - first)
            })?,
        })
    }
}

impl Share {
    /// Sick people referred and healthy people cleared.
    fn by_person([first, second]: &[Vec<Subject>; 2]) -> Vec<Self> {
        let share = |measure, among: &dyn Fn(&Subject) -> bool, right| {
            let people = first.iter().zip(second).filter(|(person, _)| among(person));
            let case = |(first, second): (&Subject, &Subject)| {
                vec![[first, second].map(|person| person.decision() == right)]
            };
            Self::new(
                "decision, by person",
                measure,
                &Vec::from_iter(people.map(case)),
            )
        };
        let sick = share(
            Measure::Sensitivity,
            &|person| person.is_sick(),
            Decision::Refer,
        );
        let healthy = share(
            Measure::Specificity,
            &|person| person.is_healthy(),
            Decision::NoReferral,
        );
        sick.into_iter().chain(healthy).collect()
    }

    fn by_photograph(
        finding: &str,
        measure: Measure,
        pairs: &[Pair],
        is_right: &dyn Fn(&Outcome) -> Option<bool>,
    ) -> Option<Self> {
        let case = |[first, second]: &Pair| Some([is_right(first)?, is_right(second)?]);
        let patients = by_patient(pairs.iter().map(|pair| (pair[0].photograph, case(pair))));
        Self::new(finding, measure, &patients)
    }

    /// The test counts patients, since it needs independent cases and a person's eyes are alike.
    fn new(finding: &str, measure: Measure, patients: &[Vec<[bool; 2]>]) -> Option<Self> {
        let share = |side: usize| metrics::share(patients.iter().flatten().map(|case| case[side]));
        let better_for = metrics::better_for(patients);
        Some(Self {
            finding: finding.into(),
            measure,
            values: [share(0)?, share(1)?],
            better_for,
            p: metrics::mcnemar(better_for[0], better_for[1]),
        })
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut rankings = Table::new(["photographs", "finding", "AUROC of A", "of B", "B less A"]);
        let mut shares = Table::new([
            "photographs",
            "finding",
            "measure",
            "A, %",
            "B, %",
            "patients better by A : B",
            "McNemar's p",
        ]);
        for group in &self.groups {
            for row in &group.auroc {
                let [first, second] = row.values.map(|auroc| format!("{auroc:.3}"));
                rankings.push([
                    &group.name,
                    &row.finding,
                    &first,
                    &second,
                    &decimal(Some(row.change)),
                ]);
            }
            for row in &group.shares {
                let [first, second] = row.values.map(Some).map(percent);
                let measure = format!("{:?}", row.measure).to_lowercase();
                let better = format!("{} : {}", row.better_for[0], row.better_for[1]);
                shares.push([
                    &group.name,
                    &row.finding,
                    &measure,
                    &first,
                    &second,
                    &better,
                    &p_value(row.p),
                ]);
            }
        }
        let people = People::table(self.groups.iter().flat_map(|group| {
            let sides = ["A", "B"].into_iter().zip(group.people.iter().flatten());
            sides.map(|(side, people)| (format!("{}, {side}", group.name), people))
        }));
        let [first, second] = self.models.each_ref().map(|model| plain(model));
        write!(
            f,
            "A is {first}, and B is {second}. Intervals are 95%.\n{people}{rankings}{shares}"
        )
    }
}
