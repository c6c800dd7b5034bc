//! The menus that take a patient's details. Each opens on what is known, so OK alone changes nothing.

use fovea_records::{Acuity, Detail, Details, Sex};

use super::Station;
use super::dialog::{Action, Dialog, Item};
use super::items::{BACK, item};
use crate::readout::display::Phrase;

/// Most patients are within a few presses of this decade.
const FIRST_DECADE: u8 = 4;

fn name(detail: Detail) -> Phrase {
    match detail {
        Detail::Age => Phrase::Age,
        Detail::Sex => Phrase::Sex,
        Detail::Diabetes => Phrase::Diabetes,
        Detail::AcuityRight => Phrase::AcuityRight,
        Detail::AcuityLeft => Phrase::AcuityLeft,
        Detail::Consent => Phrase::Consent,
    }
}

impl Station {
    /// The list of details, at Back or at the one after that which has just been given.
    pub(super) fn detail_list(&self, visit: u32, after: Option<Detail>) -> Dialog {
        let details =
            Detail::ALL.map(|detail| item(name(detail), Action::AskDetail(visit, detail)));
        let items = Vec::from_iter([BACK].into_iter().chain(details));
        let index = after.map_or(0, |detail| (detail as usize + 2) % items.len());
        Dialog::Menu(items, index)
    }

    pub(super) fn detail_values(&self, visit: u32, detail: Detail) -> Dialog {
        let known = self.details_of(visit);
        let texts = |texts: &[&str]| Vec::from_iter(texts.iter().map(|&text| text.to_owned()));
        let mut values = match detail {
            Detail::Age => return decades(visit, known.age),
            Detail::Sex => texts(&["female", "male", "other"]),
            Detail::Diabetes | Detail::Consent => texts(&["yes", "no"]),
            // A programme writes its rule in the notation of its charts.
            Detail::AcuityRight | Detail::AcuityLeft => {
                let notation = self
                    .rules
                    .care
                    .acuity_limit
                    .unwrap_or(Acuity::snellen(6, 6));
                notation.chart().map(String::from).collect()
            }
        };
        values.insert(0, String::new());
        let own = known.get(detail).unwrap_or_default();
        let index = values
            .iter()
            .position(|value| *value == own)
            .unwrap_or_else(|| {
                values.insert(1, own);
                1
            });
        let items = values.iter().map(|value| giving(visit, detail, value));
        Dialog::Menu(items.collect(), index)
    }

    pub(super) fn years(&self, visit: u32, from: u8) -> Dialog {
        let years = from..from + 10;
        let own = self.details_of(visit).age.filter(|age| years.contains(age));
        let years = years.filter(|&age| age <= Detail::MAX_AGE);
        let items = years.map(|age| giving(visit, Detail::Age, &age.to_string()));
        Dialog::Menu(items.collect(), own.map_or(0, |age| age - from).into())
    }

    /// The value that an item shows, in words or as a figure.
    pub(super) fn value_in(&self, action: &Action) -> (Option<Phrase>, Option<String>) {
        let (detail, details) = match action {
            &Action::AskDetail(visit, detail) => (detail, self.details_of(visit)),
            Action::GiveDetail(_, detail, details) => (*detail, details.clone()),
            &Action::AskYear(_, from) => {
                return (
                    None,
                    Some(format!("{from}-{}", Detail::MAX_AGE.min(from + 9))),
                );
            }
            _ => return (None, None),
        };
        let answer = |is_so| if is_so { Phrase::Yes } else { Phrase::No };
        let phrase = match detail {
            Detail::Sex => details.sex.map(|sex| match sex {
                Sex::Female => Phrase::Female,
                Sex::Male => Phrase::Male,
                Sex::Other => Phrase::OtherSex,
            }),
            Detail::Diabetes => details.diabetes.map(answer),
            Detail::Consent => details.consent.map(answer),
            _ if let Some(figure) = details.get(detail) => return (None, Some(figure)),
            _ => None,
        };
        (phrase.or(Some(Phrase::NotGiven)), None)
    }

    pub(super) fn details_of(&self, visit: u32) -> Details {
        self.day
            .visit(visit)
            .map(|visit| visit.details.clone())
            .unwrap_or_default()
    }
}

/// An age is a decade and then a year, since one list of them all would take fifty presses.
fn decades(visit: u32, own: Option<u8>) -> Dialog {
    let decades = (FIRST_DECADE..=Detail::MAX_AGE / 10).chain(0..FIRST_DECADE);
    let index = decades
        .clone()
        .position(|decade| own.is_some_and(|age| age / 10 == decade));
    let items = decades.map(|decade| item(Phrase::Age, Action::AskYear(visit, decade * 10)));
    let items = [giving(visit, Detail::Age, "")].into_iter().chain(items);
    Dialog::Menu(items.collect(), index.map_or(0, |index| index + 1))
}

fn giving(visit: u32, detail: Detail, value: &str) -> Item {
    let mut details = Details::default();
    // The values are this file's own, and a test chooses each.
    let _ = details.set(detail, value);
    item(name(detail), Action::GiveDetail(visit, detail, details))
}
