//! A day's photographs, taken together.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use fovea_screening::camera::Profile;

use super::drift::{Drift, Shot};
use super::error::Result;
use super::open_day::{PHOTO_COLUMNS, STANDING, photo};
use super::{DayFilter, Store};

/// What a day's photographs say of the camera that took them.
pub struct Review {
    /// The day's number.
    pub day: u32,
    /// For each camera that was corrected, the dirtiest profile that was used.
    pub cameras: Vec<Profile>,
    /// Each way in which the results are far from what the pack expects.
    pub drifts: Vec<Drift>,
}

impl Store {
    /// Reviews each day that has photographs.
    pub fn review(&self, days: DayFilter) -> Result<Vec<Review>> {
        let days = days.condition_on("c");
        let sql = format!("SELECT DISTINCT day FROM captures c WHERE {days} ORDER BY day");
        let numbers = self.all(&sql, [], |row| row.get(0))?.into_iter();
        numbers.map(|day| self.review_day(day)).collect()
    }

    fn review_day(&self, day: u32) -> Result<Review> {
        // The result's own eye, since the capture's may have been corrected.
        let sql = format!(
            "SELECT {PHOTO_COLUMNS}, model, result ->> 'camera_profile',
                iif(result ->> 'eye_source' = 'model', NULL, result ->> 'eye' = clues ->> 'seen_eye')
             FROM {STANDING} JOIN setups u ON u.number = s.setup WHERE c.day = ?1 ORDER BY c.number"
        );
        let (mut model, mut used) = (String::new(), BTreeSet::<String>::new());
        let shots = self.all(&sql, [day], |row| {
            model = row.get(14)?;
            used.extend(row.get::<_, Option<_>>(15)?);
            Ok(Shot {
                answer: photo(row)?.answer,
                sides_agree: row.get(16)?,
            })
        })?;
        let mut cameras: Vec<_> = used.iter().filter_map(|id| self.profile(id)).collect();
        cameras.sort_by_key(|profile| (profile.camera.to_string(), Reverse(profile.specks())));
        cameras.dedup_by(|one, other| one.camera == other.camera);
        let is_dirty = cameras.iter().any(Profile::is_dirty);
        Ok(Review {
            day,
            drifts: Drift::all_in(&shots, self.expected(&model), is_dirty),
            cameras,
        })
    }
}
