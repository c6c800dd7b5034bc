//! All that the office knows, in memory.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use fovea_records::export::{Person, Roster};
use fovea_records::{Details, Digest, Store, VisitRecord};
use uuid::Uuid;

use crate::grades::Grade;
use crate::office::Office;
use crate::people::{Decisions, People};
use crate::sampling::is_chosen;
use crate::visits::Visit;

/// Visits are named by their places in `visits`.
pub struct Programme<'a> {
    pub office: &'a Office,
    /// In order of time.
    pub visits: Vec<Visit>,
    pub people: People,
    pub roster: Roster,
    grades: HashMap<String, Grade>,
    /// Visits that now have photographs of a case that the doctor referred before a correction.
    regraded: HashSet<Uuid>,
    /// Every station's copies, in which each visit's `copy` is a place.
    stores: Vec<Store>,
}

impl<'a> Programme<'a> {
    pub fn of(office: &'a Office) -> Result<Self> {
        let (mut visits, mut stores) = (Vec::new(), Vec::new());
        for (station, copies) in office.copies()? {
            for mut visit in office.visits_of(&station, &copies)? {
                visit.copy += stores.len();
                visits.push(visit);
            }
            for copy in copies {
                stores.push(office.store(&copy)?);
            }
        }
        visits.sort_by(|one, other| (one.date, &one.time).cmp(&(other.date, &other.time)));
        let mut decisions = Decisions::new();
        let sql = "SELECT earlier, later, is_same FROM joins";
        for (earlier, later, is_same) in office.rows::<(String, String, bool)>(sql, [])? {
            (decisions.entry(later.parse()?).or_default()).push((earlier.parse()?, is_same));
        }
        let roster = office.roster()?;
        let mut programme = Self {
            office,
            people: People::of(&visits, &roster, &decisions),
            visits,
            roster,
            grades: office.grades()?,
            regraded: HashSet::new(),
            stores,
        };
        programme.regraded = programme.find_regraded()?;
        Ok(programme)
    }

    /// Disease that the doctor saw must not be forgotten because a photograph changed patients.
    fn find_regraded(&self) -> Result<HashSet<Uuid>> {
        let current = HashSet::<_>::from_iter(self.visits.iter().flat_map(|visit| &visit.case));
        let (mut regraded, grades) = (HashSet::new(), self.grades.values());
        let referred = grades.filter(|grade| grade.outcome.referral().is_some());
        for grade in referred.filter(|grade| !current.contains(&grade.case)) {
            let sql = "SELECT photographs FROM cases WHERE id = ?1";
            for (photographs,) in self.office.rows::<(String,)>(sql, [&grade.case])? {
                for content in photographs.split(' ').filter_map(Digest::parse) {
                    for store in &self.stores {
                        regraded.extend(store.visit_with(content)?);
                    }
                }
            }
        }
        Ok(regraded)
    }

    /// The visit as its station stored it.
    pub fn record(&self, visit: &Visit) -> Result<VisitRecord> {
        Ok(self.stores[visit.copy].visit(visit.number)?)
    }

    /// Whether a station has this record, even if it is no longer a visit.
    pub fn has_record(&self, id: Uuid) -> bool {
        (self.stores.iter()).any(|store| store.has_record(&id.to_string()).unwrap_or(false))
    }

    /// The doctor's grade of the photographs that the visit now has.
    pub fn grade(&self, visit: &Visit) -> Option<&Grade> {
        self.grades.get(visit.case.as_ref()?)
    }

    pub fn awaits_doctor(&self, visit: &Visit) -> bool {
        let is_regraded = visit.case.is_some() && self.regraded.contains(&visit.id);
        (is_chosen(visit) || is_regraded) && self.grade(visit).is_none()
    }

    /// The roster's row for a visit, or else for another of the same person's.
    pub fn contact(&self, at: usize) -> Option<&Person> {
        if self.roster.is_empty() {
            return None;
        }
        let others = self.people.visits[self.people.of_visit[at]].iter().rev();
        let mut visits = [&at].into_iter().chain(others);
        visits.find_map(|&at| self.roster.find(&self.visits[at].label()))
    }

    /// What was noted at the chair, and then what the roster says.
    pub fn details(&self, at: usize) -> Details {
        let own = &self.visits[at].details;
        (self.contact(at)).map_or_else(|| own.clone(), |person| own.or(&person.details))
    }

    pub fn places(&self) -> HashMap<Uuid, usize> {
        let visits = self.visits.iter().enumerate();
        visits.map(|(at, visit)| (visit.id, at)).collect()
    }
}
