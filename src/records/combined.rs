//! The records of several stations, read as one.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};

use uuid::Uuid;

use super::error::Result;
use super::{
    CaptureRecord, DayFilter, Digest, SkipRecord, Store, StoreError, VisitRecord, journal,
};

/// Copies of stations' records, of which each record is read once.
///
/// A station that was restored from an older backup has two copies that share their beginning.
#[doc(hidden)]
pub struct Combined<'a> {
    stores: Vec<&'a Store>,
    /// For each store, the UUIDs of the records that are read from another.
    shadowed: Vec<HashSet<String>>,
}

#[doc(hidden)]
impl Store {
    /// Whether these records are `other`, or a later state of it.
    pub fn covers(&self, other: &Self) -> Result<bool> {
        let _reading = self.begin_reading()?;
        if journal::position(&self.db)?.1 < journal::position(&other.db)?.1 {
            return Ok(false);
        }
        for table in ["visits", "captures", "corrections", "skips"] {
            let sql = format!("SELECT id FROM {table} ORDER BY id");
            let mut own = self
                .db
                .prepare(&format!("SELECT 1 FROM {table} WHERE id = ?1"))?;
            for id in other.all(&sql, [], |row| row.get::<_, String>(0))? {
                if !own.exists([id])? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Until what it gives is dropped, the records are read as they are now, and faster.
    pub fn begin_reading(&self) -> Result<impl Sized> {
        Ok(self.db.unchecked_transaction()?)
    }

    /// The visit that has the photograph with this content.
    pub fn visit_with(&self, content: Digest) -> Result<Option<Uuid>> {
        let sql = "SELECT v.id FROM contents k JOIN captures c ON c.number = capture
            JOIN visits v ON v.number = visit WHERE k.content = ?1";
        let ids = self.all(sql, [content], |row| row.get::<_, String>(0))?;
        Ok(ids.first().and_then(|id| id.parse().ok()))
    }

    /// The days that have a photograph which is not among these [names](super::Photographs::names).
    pub fn days_lacking(&self, names: &HashSet<OsString>) -> Result<BTreeSet<u32>> {
        let sql = "SELECT day, lower(hex(content)) || '.' || extension FROM captures
            WHERE extension IS NOT NULL";
        let kept = self
            .all(sql, [], |row| <(u32, String)>::try_from(row))?
            .into_iter();
        let lacking = kept.filter(|(_, name)| !names.contains(OsStr::new(name)));
        Ok(lacking.map(|(day, _)| day).collect())
    }
}

impl<'a> Combined<'a> {
    /// Settles which copy speaks for each record.
    pub fn of(stores: Vec<&'a Store>) -> Result<Self> {
        let mut stations = BTreeMap::<_, Vec<_>>::new();
        for (part, store) in stores.iter().enumerate() {
            let (station, serial, _) = journal::position(&store.db)?;
            (stations.entry(station).or_default()).push((Reverse(serial), part));
        }
        let shadowed = vec![HashSet::new(); stores.len()];
        let mut combined = Self { stores, shadowed };
        for mut copies in stations.into_values().filter(|copies| copies.len() > 1) {
            copies.sort();
            let newest_first = Vec::from_iter(copies.into_iter().map(|copy| copy.1));
            combined.settle_visits(&newest_first)?;
            combined.settle_pictures(&newest_first)?;
        }
        Ok(combined)
    }

    fn settle_visits(&mut self, parts: &[usize]) -> Result<()> {
        let mut holders = HashMap::<String, (usize, u32)>::new();
        for &part in parts {
            let sql = "SELECT id, number FROM visits";
            for (id, number) in self.stores[part].all(sql, [], |row| row.try_into())? {
                match holders.entry(id) {
                    Entry::Vacant(place) => _ = place.insert((part, number)),
                    Entry::Occupied(mut place) => {
                        let (holder, mut loser) = (*place.get(), (part, number));
                        if self.claim(loser, holder)? > self.claim(holder, loser)? {
                            loser = place.insert(loser);
                        }
                        self.shadowed[loser.0].insert(place.key().clone());
                    }
                }
            }
        }
        Ok(())
    }

    /// The copy that knows all that the other does is the later. If neither is, the graver is safer.
    fn claim(&self, own: (usize, u32), other: (usize, u32)) -> Result<impl Ord + use<>> {
        let sql = "SELECT id FROM captures WHERE visit = ?1 UNION ALL SELECT id FROM corrections
            WHERE visit = ?1 OR capture IN (SELECT number FROM captures WHERE visit = ?1)";
        let (store, mut knows_all) = (self.stores[own.0], true);
        for id in self.stores[other.0].all(sql, [other.1], |row| row.get::<_, String>(0))? {
            knows_all &= store.has_record(&id)?;
        }
        Ok((knows_all, store.visit(own.1)?.visit.outcome().referral().0))
    }

    /// A photograph goes with the visit that stands, or else with the newest copy.
    fn settle_pictures(&mut self, parts: &[usize]) -> Result<()> {
        let sql = "SELECT c.id, v.id FROM captures c LEFT JOIN visits v ON v.number = visit
            UNION ALL SELECT id, NULL FROM skips";
        let mut pictures = Vec::new();
        for &part in parts {
            for row in self.stores[part].all(sql, [], |row| row.try_into())? {
                let (id, visit): (String, Option<String>) = row;
                let stands = visit.is_some_and(|visit| !self.shadowed[part].contains(&visit));
                pictures.push((stands, part, id));
            }
        }
        pictures.sort_by_key(|picture| !picture.0);
        let mut seen = HashSet::new();
        for (_, part, id) in pictures {
            if !seen.insert(id.clone()) {
                self.shadowed[part].insert(id);
            }
        }
        Ok(())
    }

    /// The copies. The methods below name each by its place in this list.
    pub fn stores(&self) -> &[&'a Store] {
        &self.stores
    }

    /// As [`Store::each_visit`].
    pub fn each_visit<E: From<StoreError>>(
        &self,
        days: DayFilter,
        mut take: impl FnMut(usize, VisitRecord) -> Result<(), E>,
    ) -> Result<(), E> {
        self.parts().try_for_each(|(part, store, shadowed)| {
            store.each_visit(days, |record| match shadowed.contains(&record.id) {
                true => Ok(()),
                false => take(part, record),
            })
        })
    }

    /// As [`Store::each_capture`].
    pub fn each_capture<E: From<StoreError>>(
        &self,
        days: DayFilter,
        only_unassigned: bool,
        mut take: impl FnMut(usize, CaptureRecord) -> Result<(), E>,
    ) -> Result<(), E> {
        self.parts().try_for_each(|(part, store, shadowed)| {
            store.each_capture(days, only_unassigned, |capture| {
                match shadowed.contains(&capture.id) {
                    true => Ok(()),
                    false => take(part, capture),
                }
            })
        })
    }

    /// As [`Store::skips`].
    pub fn skips(&self, days: DayFilter) -> Result<Vec<SkipRecord>> {
        let mut all = Vec::new();
        for (_, store, shadowed) in self.parts() {
            let skips = store.skips(days)?.into_iter();
            all.extend(skips.filter(|skip| !shadowed.contains(&skip.id)));
        }
        Ok(all)
    }

    fn parts(&self) -> impl Iterator<Item = (usize, &Store, &HashSet<String>)> {
        let parts = self.stores.iter().zip(&self.shadowed).enumerate();
        parts.map(|(part, (store, shadowed))| (part, *store, shadowed))
    }
}
