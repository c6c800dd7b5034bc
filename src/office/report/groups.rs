//! The month by station, village, sex, age and camera, and who stands apart.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

pub const UNKNOWN: &str = "not known";
/// The results of fewer people than this could be traced to them.
pub const FEWEST_PEOPLE: usize = 5;
const FEWEST_VISITS: usize = 30;
/// Chance alone goes this far once in a thousand comparisons.
const STANDARD_ERRORS: f64 = 3.3;

/// What is counted of one visit.
#[derive(Clone, Copy)]
pub struct Counted {
    pub person: usize,
    pub is_ungradable: bool,
    pub is_referred: bool,
    pub has_attended: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Group {
    pub name: String,
    pub people: usize,
    /// Left out if there are too few people.
    #[serde(flatten)]
    pub results: Option<Results>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Results {
    pub visits: usize,
    pub ungradable: usize,
    pub referred: usize,
    /// Of the referred.
    pub attended: usize,
}

impl Group {
    fn of(name: &str, visits: &[Counted]) -> Self {
        let count = |is_so: fn(&&Counted) -> bool| visits.iter().filter(is_so).count();
        let people = HashSet::<_>::from_iter(visits.iter().map(|visit| visit.person)).len();
        let results = Results {
            visits: visits.len(),
            ungradable: count(|visit| visit.is_ungradable),
            referred: count(|visit| visit.is_referred),
            attended: count(|visit| visit.is_referred && visit.has_attended),
        };
        Self {
            name: name.into(),
            people,
            results: (people >= FEWEST_PEOPLE).then_some(results),
        }
    }
}

/// Visits by a name that may be in any letter case.
#[derive(Default)]
pub struct Grouping(BTreeMap<String, (String, Vec<Counted>)>);

impl Grouping {
    pub fn add(&mut self, name: Option<&str>, visit: Counted) {
        let name = name.filter(|name| !name.is_empty()).unwrap_or(UNKNOWN);
        let group = self.0.entry(name.to_lowercase());
        group
            .or_insert_with(|| (name.into(), Vec::new()))
            .1
            .push(visit);
    }

    /// Every group, by name.
    pub fn all(&self) -> Vec<Group> {
        let mut groups = Vec::from_iter(
            self.0
                .values()
                .map(|(name, visits)| Group::of(name, visits)),
        );
        groups.sort_by_key(|group| (group.name == UNKNOWN, !group.name.starts_with("under ")));
        groups
    }

    /// The largest groups, and the rest as one. A name that few people share is not shown.
    pub fn largest(&self, most: usize) -> Vec<Group> {
        let mut groups = self.all();
        groups.sort_by_key(|group| (group.name == UNKNOWN, std::cmp::Reverse(group.people)));
        let (mut shown, mut rest) = (Vec::new(), Vec::new());
        for group in groups {
            match shown.len() < most && group.results.is_some() || group.name == UNKNOWN {
                true => shown.push(group),
                false => rest.extend(&self.0[&group.name.to_lowercase()].1),
            }
        }
        shown.extend((!rest.is_empty()).then(|| Group::of("all others", &rest)));
        shown
    }
}

#[derive(Debug, Serialize)]
pub struct Outlier {
    /// `station` or `camera`.
    pub kind: &'static str,
    pub name: String,
    /// `ungradable` or `referred`.
    pub measure: &'static str,
    pub share: f64,
    /// The share among the others.
    pub others: f64,
}

/// The farthest is set aside before the rest are compared, or it would make them all look odd.
pub fn outliers(kind: &'static str, groups: &[Group]) -> Vec<Outlier> {
    let mut found = Vec::new();
    for measure in ["ungradable", "referred"] {
        let known = groups.iter().filter(|group| group.name != UNKNOWN);
        let mut left = Vec::from_iter(known.filter_map(|group| {
            let results = group.results?;
            let count = if measure == "referred" {
                results.referred
            } else {
                results.ungradable
            };
            Some((&group.name, count as f64, results.visits as f64))
        }));
        loop {
            let (all, visits) =
                (left.iter()).fold((0.0, 0.0), |sum, of| (sum.0 + of.1, sum.1 + of.2));
            let apart = left
                .iter()
                .enumerate()
                .filter_map(|(at, &(_, count, own))| {
                    let (share, others, pooled) =
                        (count / own, (all - count) / (visits - own), all / visits);
                    let error =
                        (pooled * (1.0 - pooled) * (1.0 / own + 1.0 / (visits - own))).sqrt();
                    let (gap, lower) = ((share - others).abs(), share.min(others));
                    let matters = gap >= f64::max(0.05, lower / 2.0)
                        && own.min(visits - own) >= FEWEST_VISITS as f64;
                    // Each of two is as far from the other, and the higher is the one to look at.
                    let distance = gap / error + 1e-6 * share;
                    (matters && distance >= STANDARD_ERRORS)
                        .then_some((distance, at, share, others))
                });
            let Some((_, at, share, others)) = apart.max_by(|one, other| one.0.total_cmp(&other.0))
            else {
                break;
            };
            let name = left.remove(at).0.clone();
            found.push(Outlier {
                kind,
                name,
                measure,
                share,
                others,
            });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grouping(groups: &[(&str, usize, usize)]) -> Grouping {
        let mut grouping = Grouping::default();
        for &(name, visits, ungradable) in groups {
            for person in 0..visits {
                let visit = Counted {
                    person,
                    is_ungradable: person < ungradable,
                    is_referred: false,
                    has_attended: false,
                };
                grouping.add(Some(name), visit);
            }
        }
        grouping
    }

    #[test]
    fn only_a_gap_that_is_large_and_unlikely_is_pointed_out() {
        let apart = |groups| {
            Vec::from_iter(
                outliers("", &grouping(groups).all())
                    .into_iter()
                    .map(|of| of.name),
            )
        };
        assert_eq!(
            apart(&[("a", 400, 20), ("b", 300, 90), ("c", 500, 30)]),
            ["b"]
        );
        assert_eq!(apart(&[("a", 400, 120), ("b", 300, 15)]), ["a"]);
        assert_eq!(apart(&[("a", 40, 2), ("b", 40, 7)]), [""; 0]);
        assert_eq!(apart(&[("a", 90_000, 4500), ("b", 90_000, 6300)]), [""; 0]);
    }

    #[test]
    fn a_village_of_few_people_is_not_named() {
        let groups = grouping(&[("North", 9, 1), ("NORTH", 2, 0), ("Hamlet", 2, 2)]).largest(8);
        let shown = groups
            .iter()
            .map(|group| (&*group.name, group.results.is_some()));
        assert_eq!(
            Vec::from_iter(shown),
            [("North", true), ("all others", false)]
        );
    }
}
