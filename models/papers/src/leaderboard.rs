//! The methods side by side, each beside the shipped pack on the same photographs.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::path::Path;

use anyhow::Result;
use fovea_lab_core::evaluate::{Outcome, by_patient};
use fovea_lab_core::labels::{Photograph, Split};
use fovea_lab_core::metrics::{self, Estimate};
use fovea_lab_core::table::{Table, p_value, spread};
use fovea_lab_core::{scored, work};
use fovea_screening::model::{Pack, log_odds};
use fovea_screening::triage::NORMAL;
use fovea_screening::{Opinion, Screener};
use serde::Serialize;

use super::{Fitted, ImageMeasures, Method, Sample};

const TIMED_PHOTOGRAPHS: usize = 21;

/// A table of methods.
#[derive(Debug, Default, Serialize)]
pub struct Leaderboard {
    /// Each method, and after each run of methods with the same classes, the shipped pack.
    pub rows: Vec<Entry>,
    /// For the first method with each preprocessing: the mean [`ImageMeasures`] of its `test`
    /// photographs when only cropped, and when preprocessed.
    pub filters: Vec<(String, [[f64; 4]; 2])>,
}

/// One pack on one method's photographs. Shares are from 0 to 1.
#[derive(Debug, Serialize)]
pub struct Entry {
    /// The recipe.
    pub name: String,
    /// The paper's accuracy, in per cent.
    pub claim: Option<f64>,
    /// On `test`.
    pub accuracy: Option<Estimate>,
    /// The mean of the classes' sensitivities on `test`.
    pub mean_sensitivity: Option<f64>,
    /// The same within each source that has more than one class.
    pub by_source: Vec<(String, f64)>,
    /// McNemar's test against the shipped pack, on `test`.
    pub p: Option<f64>,
    /// The mean sensitivity in each fold of `train`.
    pub folds: Vec<f64>,
    /// Each class's sensitivity on `external`.
    pub external: Vec<(String, Estimate)>,
    /// The pack's size.
    pub megabytes: f64,
    /// The median time from a `test` file to its result, on one thread.
    pub milliseconds: Option<f64>,
}

/// A photograph, its class, and the class that it was given: one past the last if none.
type Call<'a> = (&'a Photograph, [usize; 2]);

impl Leaderboard {
    /// Screens `test` and `external` with the device's own code. Answers are kept in `work`.
    pub fn new(
        methods: &[(Method, Fitted)],
        photographs: &[Photograph],
        work: &Path,
    ) -> Result<Self> {
        let mut leaderboard = Self::default();
        for alike in methods.chunk_by(|a, b| a.0.class_names() == b.0.class_names()) {
            let first = &alike[0].0;
            let mut held_out = Sample::of(first, photographs, Split::Test)?;
            held_out
                .examples
                .extend(Sample::of(first, photographs, Split::External)?.examples);
            let classes = first.class_names();
            let stand = |name: &str, pack: Pack| {
                let screener = Screener::new(pack)?;
                let calls = calls(&screener, &classes, &held_out, work)?;
                anyhow::Ok((Entry::new(name, &screener, &classes, &calls)?, calls))
            };
            let (shipped, shipped_calls) = stand("the shipped pack", shipped_for(&classes)?)?;
            for (method, fitted) in alike {
                let (entry, calls) = stand(&method.name, Pack::open(&fitted.pack)?)?;
                let both = calls.iter().zip(&shipped_calls).map(|(own, other)| {
                    let are_right = [own.1, other.1].map(|[truth, given]| truth == given);
                    let is_test = own.0.split == Split::Test;
                    (own.0, is_test.then_some((are_right, own.0.weight())))
                });
                let [one, other] = metrics::better_for(&by_patient(both));
                leaderboard.rows.push(Entry {
                    claim: method.claim,
                    folds: fitted.folds.clone(),
                    p: Some(metrics::mcnemar(one, other)),
                    ..entry
                });
            }
            leaderboard.rows.push(shipped);
        }
        let mut seen = Vec::new();
        for (method, _) in methods {
            if !seen.contains(&&method.preprocess) {
                seen.push(&method.preprocess);
                leaderboard
                    .filters
                    .extend(filter(method, photographs)?.map(|means| (method.name.clone(), means)));
            }
        }
        Ok(leaderboard)
    }
}

/// The shipped pack, also reporting any class that only helped its training, from even odds.
fn shipped_for(classes: &[String]) -> Result<Pack> {
    let pack = Pack::embedded()?;
    let mut manifest = pack.manifest.clone();
    for class in classes
        .iter()
        .filter(|class| pack.manifest.networks[0].position(class).is_some())
    {
        manifest.thresholds.entry(class.clone()).or_insert(0.5);
    }
    let graphs: Vec<_> = (0..manifest.networks.len())
        .map(|index| pack.graph(index))
        .collect();
    Ok(Pack::from_bytes(
        "(built in)",
        Pack::write(&manifest, &graphs)?.into(),
    )?)
}

/// The class furthest over its threshold. A pack with no output for `normal` names it when no
/// other class reaches its threshold.
fn named(answer: &Outcome, pack: &Pack, classes: &[String]) -> Option<usize> {
    let excess = |class: &String| match answer.scores.get(class) {
        Some(score) => log_odds(score.probability) - log_odds(pack.manifest.thresholds[class]),
        None if class == NORMAL => 0.0,
        None => f32::NEG_INFINITY,
    };
    (!answer.scores.is_empty())
        .then(|| metrics::likeliest(&classes.iter().map(excess).collect::<Vec<_>>()))
}

fn calls<'a>(
    screener: &Screener,
    classes: &[String],
    sample: &Sample<'a>,
    work: &Path,
) -> Result<Vec<Call<'a>>> {
    let (pack, photographs) = (screener.pack(), sample.photographs());
    let files: Vec<_> = photographs
        .iter()
        .map(|photograph| &photograph.path)
        .collect();
    let file = work::folder(work, "answers", &(pack.id(), classes, files))?.join("answers.json");
    let given = work::cached(&file, || {
        let answers = Outcome::screen(screener, &photographs);
        let given = answers
            .iter()
            .map(|answer| named(answer, pack, classes).unwrap_or(classes.len()));
        Ok(serde_json::to_vec(&given.collect::<Vec<_>>())?)
    })?;
    let given: Vec<usize> = serde_json::from_slice(&given)?;
    let calls = sample.examples.iter().zip(given);
    Ok(calls
        .map(|(example, given)| (example.photograph, [example.class, given]))
        .collect())
}

/// `None` if the method only crops.
fn filter(method: &Method, photographs: &[Photograph]) -> Result<Option<[[f64; 4]; 2]>> {
    let (preprocess, test) = (
        &method.preprocess,
        Sample::of(method, photographs, Split::Test)?.photographs(),
    );
    if Vec::from(preprocess.clone()).len() == 1 || test.is_empty() {
        return Ok(None);
    }
    let each = scored::each(&test, preprocess, "measuring the filter", |fundus| {
        let spans = fundus.outline.spans(preprocess.size());
        let pictures = [&fundus.photograph, &preprocess.apply(fundus)];
        Ok(pictures.map(|picture| ImageMeasures::of(picture, &spans).listed()))
    })?;
    let mean = |side: usize, at: usize| {
        each.iter().map(|own| own[side][at]).sum::<f64>() / each.len() as f64
    };
    Ok(Some(
        [0, 1].map(|side| std::array::from_fn(|at| mean(side, at))),
    ))
}

impl Entry {
    fn new(name: &str, screener: &Screener, classes: &[String], calls: &[Call]) -> Result<Self> {
        let (test, external): (Vec<Call>, Vec<Call>) =
            calls.iter().partition(|call| call.0.split == Split::Test);
        let cases = |is_in: &dyn Fn(&Photograph) -> bool| -> Vec<_> {
            test.iter()
                .filter(|call| is_in(call.0))
                .map(|call| call.1)
                .collect()
        };
        let sources: BTreeSet<_> = test.iter().map(|call| &call.0.source).collect();
        let in_source = |source: &String| {
            let cases = cases(&|photograph| photograph.source == *source);
            let has_choice = cases.iter().any(|case| case[0] != cases[0][0]);
            Some((
                source.clone(),
                metrics::mean_sensitivity(&cases).filter(|_| has_choice)?,
            ))
        };
        let of_class = |(class, name): (usize, &String)| {
            let cases = external.iter().filter(|call| call.1[0] == class);
            Some((
                name.clone(),
                metrics::share(cases.map(|call| call.1[1] == class))?,
            ))
        };
        let timed = test.iter().take(TIMED_PHOTOGRAPHS);
        let screen = |call: &Call| screener.screen_file(&call.0.path, Opinion::WhenUnsure);
        Ok(Self {
            name: name.into(),
            claim: None,
            accuracy: metrics::share(test.iter().map(|(_, [truth, given])| truth == given)),
            mean_sensitivity: metrics::mean_sensitivity(&cases(&|_| true)),
            by_source: sources.into_iter().filter_map(in_source).collect(),
            p: None,
            folds: Vec::new(),
            external: classes.iter().enumerate().filter_map(of_class).collect(),
            megabytes: screener.pack().size() as f64 / 1e6,
            milliseconds: work::median_milliseconds(timed.map(|call| || Ok(screen(call))))?,
        })
    }
}

impl Display for Leaderboard {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let sources: BTreeSet<_> = self
            .rows
            .iter()
            .flat_map(|row| &row.by_source)
            .map(|own| &own.0)
            .collect();
        let classes: BTreeSet<_> = self
            .rows
            .iter()
            .flat_map(|row| &row.external)
            .map(|own| &own.0)
            .collect();
        let mut columns = ["recipe", "claim", "accuracy", "p", "mean sensitivity"]
            .map(String::from)
            .to_vec();
        columns.extend(sources.iter().map(|source| format!("in {source}")));
        columns.push("in folds".into());
        columns.extend(classes.iter().map(|class| format!("external {class}")));
        let mut table = Table::new(columns.into_iter().chain(["MB".into(), "ms".into()]));
        let whole = |share: Option<f64>| share.map(|share| format!("{:.0}", 100.0 * share));
        for row in &self.rows {
            let accuracy = row.accuracy.map(
                |Estimate {
                     value,
                     interval: [low, high],
                     ..
                 }| {
                    format!(
                        "{:.1} ({:.0}–{:.0})",
                        100.0 * value,
                        100.0 * low,
                        100.0 * high
                    )
                },
            );
            let mut cells = vec![
                Some(row.name.clone()),
                row.claim.map(|claim| claim.to_string()),
                accuracy,
                row.p.map(p_value),
                whole(row.mean_sensitivity),
            ];
            cells.extend(
                sources
                    .iter()
                    .map(|source| whole(listed(&row.by_source, source))),
            );
            cells.push(spread(&row.folds));
            cells.extend(
                classes
                    .iter()
                    .map(|class| whole(listed(&row.external, class).map(|own| own.value))),
            );
            cells.extend([
                Some(format!("{:.1}", row.megabytes)),
                row.milliseconds.map(|ms| format!("{ms:.0}")),
            ]);
            table.push(cells.into_iter().map(Option::unwrap_or_default));
        }
        let mut filters = Table::new([
            "filter of",
            "entropy",
            "average gradient",
            "edge intensity",
            "local contrast",
        ]);
        for (name, [before, after]) in &self.filters {
            let changes = before
                .iter()
                .zip(after)
                .map(|(before, after)| format!("{before:.2} → {after:.2}"));
            filters.push([name.clone()].into_iter().chain(changes));
        }
        write!(f, "{table}{filters}")
    }
}

fn listed<T: Copy>(list: &[(String, T)], name: &str) -> Option<T> {
    list.iter().find(|own| own.0 == name).map(|own| own.1)
}
