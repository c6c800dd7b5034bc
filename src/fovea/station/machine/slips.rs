//! When a patient gets a slip.

use std::collections::BTreeMap;

use fovea_records::{Day, Slip, Visit};

use super::{Care, Effect, Refusal, Transition};

pub(super) fn final_slip(care: Care, visit: &Visit) -> Option<Slip> {
    visit.is_final().then(|| Slip::of(visit, care.deadlines))?
}

fn is_wanted(care: Care, slip: &Slip) -> bool {
    care.can_print && (care.prints_cleared || slip.referral.is_some())
}

/// The slips that were due before a restart, which must not all be printed again.
pub(super) fn given_out(care: Care, day: &Day) -> BTreeMap<u32, Slip> {
    (day.all_visits().filter_map(|visit| final_slip(care, visit)))
        .filter(|slip| is_wanted(care, slip))
        .map(|slip| (slip.visit, slip))
        .collect()
}

/// A slip as it must be printed after `last`, and whether it says anything new.
fn following(last: Option<&Slip>, mut slip: Slip) -> (Slip, bool) {
    slip.is_replacement = last.is_some_and(|last| last.is_replacement);
    let is_new = last != Some(&slip);
    slip.is_replacement |= is_new && last.is_some();
    (slip, is_new)
}

impl Transition<'_> {
    /// Prints a slip for each result that has become final, or is no longer as its slip says.
    pub(super) fn print_new_slips(&mut self) {
        let station = &mut *self.station;
        let care = station.rules.care;
        if !care.can_print {
            return;
        }
        (station.slips).retain(|&visit, _| station.day.visit(visit).is_some());
        let new: Vec<_> = (station.day.all_visits())
            .filter_map(|visit| {
                Some(following(
                    station.slips.get(&visit.number),
                    final_slip(care, visit)?,
                ))
            })
            .filter(|(slip, is_new)| *is_new && (slip.is_replacement || is_wanted(care, slip)))
            .collect();
        new.into_iter().for_each(|(slip, _)| self.print(slip));
    }

    pub(super) fn reprint(&mut self, number: u32) -> Result<(), Refusal> {
        let station = &*self.station;
        let visit = station.day.visit(number).ok_or(Refusal::NoSuchVisit)?;
        if !station.rules.care.can_print {
            return Err(Refusal::NoPrinter);
        }
        let slip = final_slip(station.rules.care, visit).ok_or(Refusal::NotFinal)?;
        self.print(following(station.slips.get(&number), slip).0);
        Ok(())
    }

    fn print(&mut self, slip: Slip) {
        self.station.slips.insert(slip.visit, slip.clone());
        self.effects.push(Effect::Print(slip));
    }
}
