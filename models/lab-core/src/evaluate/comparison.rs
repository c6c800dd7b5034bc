//! Two sets of answers for the same photographs, side by side.

use std::fmt::{self, Display, Formatter};

use fovea_screening::model::Signal;
use fovea_screening::triage::{Decision, Finding};
use serde::Serialize;

use super::figures::TopClass;
use super::outcome::{Outcome, by_source};
use super::people::People;
use super::sampling::{self, Sampling};
use super::subject::Subject;
use crate::labels::Photograph;
use crate::metrics::{self, Estimate, Weighted};
use crate::table::{Table, decimal, p_value, percent, plain};

type Pair<'a> = [&'a Outcome<'a>; 2];

/// How two packs, or two states of one, did on each group of photographs.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// What the first and the second are.
    pub models: [String; 2],
    /// Whether the photographs are a sample, and the figures weighted to stand for all visits.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub weighted: bool,
    /// The groups.
    pub groups: Vec<Pairing>,
}

/// One group of photographs.
#[derive(Debug, Serialize)]
pub struct Pairing {
    /// Its name.
    pub name: String,
    /// Why it has no figures but those of its referrals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<String>,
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
            weighted: Sampling::of(answers[0].iter().map(|answer| answer.photograph)).is_weighted(),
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
        let sampling = Sampling::of(pairs.iter().map(|pair| pair[0].photograph));
        let by_person = people
            .as_ref()
            .map(|people| Share::by_person(people, &sampling));
        let mut shares = by_person.unwrap_or_default();
        let mut add = |finding: &str, measure, is_right: &dyn Fn(&Outcome) -> Option<bool>| {
            shares.extend(Share::by_photograph(
                finding, measure, pairs, &sampling, is_right,
            ));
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
            .filter_map(|class| Ranking::new(class, pairs, &sampling));
        Self {
            name,
            withheld: sampling.withheld(),
            people: people.map(|sides| sides.map(|people| People::new(&people, &sampling))),
            auroc: auroc.collect(),
            shares,
        }
    }
}

impl Ranking {
    fn new(class: &str, pairs: &[Pair], sampling: &Sampling) -> Option<Self> {
        let cases = pairs.iter().filter_map(|[first, second]| {
            Some((first.photograph, [first.case(class)?, second.case(class)?]))
        });
        let resampled =
            sampling.resampled(cases, |sides| sides.map(|(score, label)| (score, !label)));
        let both = |cases: &[Weighted<[(f32, bool); 2]>]| {
            let auroc = |side: usize| {
                let cases = cases.iter().map(|&(sides, weight)| (sides[side], weight));
                metrics::auroc(&cases.collect::<Vec<_>>())
            };
            Some([auroc(0)?, auroc(1)?])
        };
        let change = |cases: &[_]| both(cases).map(|[first, second]| second - first);
        Some(Self {
            finding: class.into(),
            values: both(&resampled.cases)?,
            change: resampled.estimate(|[(_, label), _]| label, change)?,
        })
    }
}

impl Share {
    /// Sick people referred and healthy people cleared.
    fn by_person([first, second]: &[Vec<Subject>; 2], sampling: &Sampling) -> Vec<Self> {
        let share = |measure, among: &dyn Fn(&Subject) -> bool, right| {
            let people = first.iter().zip(second).filter(|(person, _)| among(person));
            let cases = people.map(|(first, second)| {
                let are_right = [first, second].map(|person| person.decision() == right);
                (first.photograph(), are_right)
            });
            let cases = Vec::from_iter(cases);
            // Two sources may each have a patient of the same ID.
            let sources = cases.chunk_by(|a, b| a.0.source == b.0.source);
            let patients = sources.flat_map(|cases| sampling.patients(cases.iter().copied()));
            let patients = Vec::from_iter(patients);
            Self::new("decision, by person", measure, &cases, &patients, sampling)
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
        sampling: &Sampling,
        is_right: &dyn Fn(&Outcome) -> Option<bool>,
    ) -> Option<Self> {
        let cases = pairs.iter().filter_map(|[first, second]| {
            Some((first.photograph, [is_right(first)?, is_right(second)?]))
        });
        let cases = Vec::from_iter(cases);
        let patients = sampling.patients(cases.iter().copied());
        Self::new(finding, measure, &cases, &patients, sampling)
    }

    /// The test counts patients, since it needs independent cases and a person's eyes are alike.
    fn new(
        finding: &str,
        measure: Measure,
        cases: &[(&Photograph, [bool; 2])],
        patients: &[Vec<Weighted<[bool; 2]>>],
        sampling: &Sampling,
    ) -> Option<Self> {
        let share = |side: usize| sampling.share(cases.iter().map(|case| (case.0, case.1[side])));
        Some(Self {
            finding: finding.into(),
            measure,
            values: [share(0)?, share(1)?],
            better_for: metrics::better_for(patients),
            p: sampling.p(patients),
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
        writeln!(f, "A is {first}, and B is {second}. Intervals are 95%.")?;
        let groups = self.groups.iter();
        let notes = sampling::notes(
            self.weighted,
            groups.map(|group| (&group.name, &group.withheld)),
        );
        notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        write!(f, "{people}{rankings}{shares}")
    }
}
