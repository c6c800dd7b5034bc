//! Which visits are one person's.

use std::collections::HashMap;

use fovea_records::export::Roster;
use fovea_records::{is_lasting_id, is_same_id};
use uuid::Uuid;

use crate::visits::Visit;

/// People round their age, and often do not know it.
const AGE_SLACK: i16 = 5;

/// For a later visit, each earlier one that the manager has said is or is not the same person's.
pub type Decisions = HashMap<Uuid, Vec<(Uuid, bool)>>;

/// Two visits that may be one person's, and are kept apart until the manager decides.
pub struct Doubt {
    pub earlier: usize,
    pub later: usize,
    pub why: &'static str,
}

/// Visits are named by their places in a list that is in order of time.
#[derive(Default)]
pub struct People {
    /// Each person's visits, in order.
    pub visits: Vec<Vec<usize>>,
    /// The person of each visit.
    pub of_visit: Vec<usize>,
    pub doubts: Vec<Doubt>,
}

impl People {
    pub fn of(visits: &[Visit], roster: &Roster, decisions: &Decisions) -> Self {
        let mut people = Self::default();
        let (mut alike, mut places) = (HashMap::<_, Vec<usize>>::new(), HashMap::new());
        for (at, visit) in visits.iter().enumerate() {
            let Some(id) = &visit.patient else {
                people.add(at, None);
                continue;
            };
            let decided = decisions.get(&visit.id).into_iter().flatten();
            let decided = decided.filter_map(|(earlier, is_same)| {
                Some((people.of_visit[*places.get(earlier)?], *is_same))
            });
            let decided = Vec::from_iter(decided);
            let candidates = alike.entry(loose(id)).or_default();
            let mut same = decided.iter().find(|said| said.1).map(|said| said.0);
            let mut doubt = None;
            // Thousands can share a place in a queue, and only the latest few are worth asking about.
            for &person in candidates.iter().rev().take(8) {
                if same.is_none() && !decided.contains(&(person, false)) {
                    let own = &people.visits[person];
                    match doubt_of(visit, own.iter().map(|&at| &visits[at]), roster) {
                        None => same = Some(person),
                        Some(why) => _ = doubt.get_or_insert((own[own.len() - 1], why)),
                    }
                }
            }
            if same.is_none() {
                candidates.push(people.visits.len());
                let doubt = doubt.filter(|_| decided.is_empty());
                let later = at;
                (people.doubts).extend(doubt.map(|(earlier, why)| Doubt {
                    earlier,
                    later,
                    why,
                }));
            }
            people.add(at, same);
            places.insert(visit.id, at);
        }
        people
    }

    fn add(&mut self, visit: usize, person: Option<usize>) {
        self.of_visit.push(person.unwrap_or(self.visits.len()));
        match person {
            Some(person) => self.visits[person].push(visit),
            None => self.visits.push(vec![visit]),
        }
    }
}

/// An ID without its marks, letter case and leading zeros.
pub fn loose(id: &str) -> String {
    let (mut loose, mut is_in_number) = (String::new(), false);
    for letter in id.chars().flat_map(char::to_lowercase) {
        if letter.is_alphanumeric() && (letter != '0' || is_in_number) {
            loose.push(letter);
        }
        is_in_number = letter.is_ascii_digit() && (letter != '0' || is_in_number);
    }
    loose
}

/// Why a visit cannot simply be joined to a person's earlier ones.
fn doubt_of<'a>(
    visit: &Visit,
    earlier: impl DoubleEndedIterator<Item = &'a Visit>,
    roster: &Roster,
) -> Option<&'static str> {
    let id = visit.patient.as_deref().unwrap_or_default();
    let born = |visit: &Visit| Some(visit.date.year() - i16::from(visit.details.age?));
    let (mut is_spelt_so, mut doubt) = (false, None);
    for other in earlier.rev().take(20) {
        is_spelt_so |= (other.patient.as_ref()).is_some_and(|own| is_same_id(own, id));
        let sexes = visit.details.sex.zip(other.details.sex);
        let names = visit.name.as_ref().zip(other.name.as_ref());
        let years = born(visit).zip(born(other));
        doubt = doubt.or(match () {
            () if sexes.is_some_and(|(one, other)| one != other) => Some("the sexes differ"),
            () if years.is_some_and(|(one, other)| (one - other).abs() > AGE_SLACK) => {
                Some("the ages differ")
            }
            () if names.is_some_and(|(one, other)| one != other) => {
                Some("the camera's files give different names")
            }
            () => None,
        });
    }
    match is_spelt_so {
        false => Some("the IDs are spelt differently"),
        true if !is_lasting_id(id) && roster.by_id(id).is_none() => {
            Some("so short an ID may be a place in a queue")
        }
        true => doubt,
    }
}

#[cfg(test)]
mod tests {
    use fovea_records::Sex;

    use super::*;

    fn visits(seen: &[(&str, Option<Sex>, Option<u8>)]) -> Vec<Visit> {
        let visit = |(at, &(id, sex, age)): (usize, &(&str, _, _))| {
            let mut visit = Visit {
                id: Uuid::from_u128(at as u128),
                patient: (!id.is_empty()).then(|| id.into()),
                ..Visit::default()
            };
            (visit.details.sex, visit.details.age) = (sex, age);
            visit
        };
        seen.iter().enumerate().map(visit).collect()
    }

    #[test]
    fn only_sure_joins_are_made_and_the_rest_are_listed() {
        let visits = visits(&[
            ("CAMP-0042", Some(Sex::Female), Some(60)),
            ("camp-0042", None, Some(63)),
            ("CAMP 42", None, None),
            ("CAMP-0042", Some(Sex::Male), None),
            ("CAMP-0420", None, Some(60)),
            ("CAMP-0420", None, Some(30)),
            ("7", None, None),
            ("7", None, None),
            ("", None, None),
            ("", None, None),
        ]);
        let people = People::of(&visits, &Roster::default(), &Decisions::new());
        assert_eq!(people.of_visit, [0, 0, 1, 2, 3, 4, 5, 6, 7, 8]);
        let doubted = Vec::from_iter(people.doubts.iter().map(|doubt| doubt.later));
        assert_eq!(doubted, [2, 3, 5, 7]);

        let said = |earlier: usize, later: usize, is_same| {
            (visits[later].id, vec![(visits[earlier].id, is_same)])
        };
        let decisions = Decisions::from([said(1, 2, true), said(4, 5, false)]);
        let roster = Roster::parse("id,name\n7,Seven").unwrap();
        let people = People::of(&visits, &roster, &decisions);
        assert_eq!(people.of_visit, [0, 0, 0, 1, 2, 3, 4, 4, 5, 6]);
        assert_eq!(people.doubts.len(), 1);
    }
}
