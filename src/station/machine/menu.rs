//! Everything that three buttons can do: one item shows at a time, and Select chooses it.

use jiff::civil::DateTime;
use jiff::{Span, ToSpan};

use super::{Command, EARLIEST_YEAR, Fault, Page, Refusal, Station, StickTask, Turn};
use crate::Eye;
use crate::readout::display::Phrase;
use crate::record::{Correction, EyeOutcome, Photo, Visit};

/// A question that covers the page.
#[derive(Clone, Debug)]
pub(super) enum Dialog {
    /// Items, and the index of the one that shows. Each names its visit and photograph, so it
    /// cannot come to mean another while it shows.
    Menu(Vec<Item>, usize),
    /// The time so far, and the index in [`CLOCK_FIELDS`] of the part being set.
    Clock(DateTime, usize),
    /// The next ID that is scanned is this visit's.
    AwaitId(u32),
}

pub(super) const CLOCK_FIELDS: [Phrase; 5] = [
    Phrase::SetYear,
    Phrase::SetMonth,
    Phrase::SetDay,
    Phrase::SetHour,
    Phrase::SetMinute,
];

#[derive(Clone, Debug)]
pub(super) struct Item {
    pub(super) phrase: Phrase,
    pub(super) action: Action,
}

#[derive(Clone, Debug)]
pub(super) enum Action {
    Back,
    Obey(Command),
    TurnTo(Page),
    AskWhose(u32),
    AskId(u32),
    AskTime,
    Confirm(Phrase, Command),
}

const BACK: Item = Item {
    phrase: Phrase::Back,
    action: Action::Back,
};

fn item(phrase: Phrase, action: Action) -> Item {
    Item { phrase, action }
}

fn correcting(phrase: Phrase, correction: Correction) -> Item {
    item(phrase, Action::Obey(Command::Correct(correction)))
}

impl Dialog {
    /// Down is a step of 1 and Up of -1.
    pub(super) fn step(&mut self, step: isize) {
        match self {
            Self::Menu(items, index) => {
                *index = (*index as isize + step).rem_euclid(items.len() as isize) as usize
            }
            Self::Clock(time, field) => {
                let more = -step as i64;
                let spans: [Span; 5] = [
                    more.years(),
                    more.months(),
                    more.days(),
                    more.hours(),
                    more.minutes(),
                ];
                let stepped = time.saturating_add(spans[*field]);
                // Hours and minutes go round without moving the date that has been set.
                *time = match CLOCK_FIELDS[*field] {
                    Phrase::SetHour => time.date().to_datetime(stepped.time()),
                    Phrase::SetMinute => time.date().at(time.hour(), stepped.minute(), 0, 0),
                    _ => stepped,
                };
            }
            Self::AwaitId(_) => {}
        }
    }
}

impl Turn<'_> {
    pub(super) fn select(&mut self) -> Result<(), Refusal> {
        let station = &mut *self.station;
        let action = match station.dialog.take() {
            Some(Dialog::Menu(mut items, index)) => items.swap_remove(index).action,
            Some(Dialog::Clock(time, field)) if field + 1 == CLOCK_FIELDS.len() => {
                Action::Obey(Command::SetLocalTime(time))
            }
            Some(Dialog::Clock(time, field)) => {
                station.dialog = Some(Dialog::Clock(time, field + 1));
                return Ok(());
            }
            Some(Dialog::AwaitId(_)) => Action::Back,
            // The page is hidden, so the worker cannot tell whose menu this would be.
            None if station.is_working => Action::TurnTo(Page::Counts),
            None if let (None, Some(photo)) = station.shown() => Action::AskWhose(photo.number),
            None => {
                station.dialog = Some(Dialog::Menu(station.menu(), 0));
                return Ok(());
            }
        };
        station.dialog = match action {
            Action::Back => None,
            Action::Obey(command) => return self.obey(command),
            Action::TurnTo(page) => {
                self.turn_to(page);
                return Ok(());
            }
            Action::AskWhose(photo) => Some(Dialog::Menu(station.owners(photo), 0)),
            Action::AskId(visit) => Some(Dialog::AwaitId(visit)),
            Action::AskTime => Some(Dialog::Clock(
                self.now
                    .time
                    .datetime()
                    .max(jiff::civil::date(EARLIEST_YEAR, 1, 1).into()),
                0,
            )),
            Action::Confirm(phrase, command) => Some(Dialog::Menu(
                vec![BACK, item(phrase, Action::Obey(command))],
                0,
            )),
        };
        Ok(())
    }
}

impl Station {
    /// Back comes first, so that a button pressed twice does nothing.
    fn menu(&self) -> Vec<Item> {
        let mut items = vec![BACK];
        if let (Some(visit), photo) = self.shown() {
            items.extend(
                photo
                    .into_iter()
                    .flat_map(|photo| photo_items(photo, visit)),
            );
            items.retain(|item| {
                item.phrase != Phrase::SecondOpinion || self.rules.has_second_opinion
            });
            items.extend(visit_items(visit));
        }
        items.extend(self.day.waiting.first().map(|photo| {
            item(
                Phrase::WhosePhoto,
                Action::TurnTo(Page::Photo(photo.number)),
            )
        }));
        let clock = item(Phrase::SetClock, Action::AskTime);
        let stick = |phrase, task| item(phrase, Action::Obey(Command::Stick(task)));
        items.extend([
            stick(Phrase::SaveToStick, StickTask::Export),
            stick(Phrase::BackUp, StickTask::Backup),
            item(
                Phrase::FreeSpace,
                Action::Confirm(Phrase::YesFreeSpace, Command::Stick(StickTask::Purge)),
            ),
            item(
                Phrase::CloseDay,
                Action::Confirm(Phrase::YesCloseDay, Command::CloseDay),
            ),
        ]);
        let is_wanted = self.faults.contains(&Fault::ClockNotSet) && self.shown().0.is_none();
        items.insert(if is_wanted { 1 } else { items.len() - 1 }, clock);
        items
    }

    /// Whom a photograph could be of. The first choice never joins two people: it is a patient who
    /// has been called and not photographed, or else a new one.
    fn owners(&self, photo: u32) -> Vec<Item> {
        let now_in = self
            .day
            .photo(photo)
            .and_then(|(_, visit)| visit)
            .map(|visit| visit.number);
        let expected = self
            .chair
            .expected(&self.day)
            .filter(|&visit| now_in != Some(visit));
        let give_to = |visit| correcting(Phrase::GiveTo, Correction::Move(photo, Some(visit)));
        let others = self
            .day
            .visits
            .iter()
            .rev()
            .map(|visit| visit.number)
            .filter(|&visit| ![expected, now_in].contains(&Some(visit)));
        let mut items = Vec::from_iter(expected.map(give_to));
        items.push(item(
            Phrase::NewPatient,
            Action::Obey(Command::MoveToNew(photo)),
        ));
        items.extend(others.map(give_to));
        items.extend(now_in.map(|_| correcting(Phrase::NotKnown, Correction::Move(photo, None))));
        items.push(BACK);
        items
    }
}

fn photo_items(photo: &Photo, visit: &Visit) -> Vec<Item> {
    let sides = [
        (Eye::Right, Phrase::ItIsRight),
        (Eye::Left, Phrase::ItIsLeft),
    ]
    .into_iter();
    let other_sides = sides.filter(|&(eye, _)| photo.eye != Some(eye));
    let mut items: Vec<_> = other_sides
        .map(|(eye, phrase)| correcting(phrase, Correction::Eye(photo.number, eye)))
        .collect();
    items.push(item(
        Phrase::SecondOpinion,
        Action::Obey(Command::Opinion(photo.number)),
    ));
    items.push(item(Phrase::MovePhoto, Action::AskWhose(photo.number)));
    let next = visit
        .photos
        .iter()
        .find(|other| other.number > photo.number)
        .or(visit.photos.first());
    let next = next.filter(|next| next.number != photo.number);
    items
        .extend(next.map(|next| item(Phrase::NextPhoto, Action::TurnTo(Page::Photo(next.number)))));
    items
}

fn visit_items(visit: &Visit) -> Vec<Item> {
    let phrase = if visit.refer_anyway {
        Phrase::UndoRefer
    } else {
        Phrase::ReferAnyway
    };
    let mut items = vec![correcting(
        phrase,
        Correction::ReferAnyway(visit.number, !visit.refer_anyway),
    )];
    for (eye, outcome) in visit.eye_outcomes() {
        let (phrase, is_absent) = match (outcome, eye) {
            (EyeOutcome::Refer | EyeOutcome::NoReferral, _) => continue,
            (EyeOutcome::Absent, Eye::Right) => (Phrase::HasRight, false),
            (EyeOutcome::Absent, Eye::Left) => (Phrase::HasLeft, false),
            (_, Eye::Right) => (Phrase::HasNoRight, true),
            (_, Eye::Left) => (Phrase::HasNoLeft, true),
        };
        items.push(correcting(
            phrase,
            Correction::Absent(visit.number, eye, is_absent),
        ));
    }
    items.push(item(Phrase::AddId, Action::AskId(visit.number)));
    items
}
