//! What each menu offers.

use fovea_records::{Correction, EyeOutcome, Outcome, Photo, Visit};
use fovea_screening::Eye;
use fovea_screening::triage::Urgency;

use super::dialog::{Action, Dialog, Item};
use super::{Command, Fault, Page, Station, StickTask};
use crate::readout::display::Phrase;

pub(super) const BACK: Item = Item {
    phrase: Phrase::Back,
    action: Action::Back,
};

/// Where OK alone must not give an answer.
const CHOOSE: Item = Item {
    phrase: Phrase::Choose,
    action: Action::Back,
};

pub(super) fn item(phrase: Phrase, action: Action) -> Item {
    Item { phrase, action }
}

fn correcting(phrase: Phrase, correction: Correction) -> Item {
    item(phrase, Action::Obey(Command::Correct(correction)))
}

impl Dialog {
    pub(super) fn rename(visit: u32, scanned: u32) -> Self {
        Self::Menu(
            vec![
                item(Phrase::NewPatient, Action::Back),
                item(Phrase::ChangeId, Action::Rename(visit, scanned)),
            ],
            0,
        )
    }
}

impl Station {
    /// Back comes first, so that a button pressed twice does nothing.
    pub(super) fn menu(&self) -> Vec<Item> {
        let mut items = vec![BACK];
        let question = self.day.questions().chain(&self.day.waiting).next();
        let question = question.map(|photo| {
            item(
                Phrase::WhosePhoto,
                Action::TurnTo(Page::Photo(photo.number)),
            )
        });
        items.extend(question);
        if let (Some(visit), photo) = self.shown() {
            let suspect = self
                .suspect_in(visit)
                .filter(|suspect| Some(*suspect) == photo);
            items.extend(suspect.map(|photo| {
                correcting(
                    Phrase::PhotoIsTheirs,
                    Correction::Move(photo.number, Some(visit.number)),
                )
            }));
            items.extend(
                photo
                    .into_iter()
                    .flat_map(|photo| photo_items(photo, visit)),
            );
            items.retain(|item| {
                item.phrase != Phrase::SecondOpinion || self.rules.has_second_opinion
            });
            if self.rules.care.can_print && visit.outcome() != Outcome::Incomplete {
                items.push(item(
                    Phrase::PrintSlip,
                    Action::Obey(Command::Print(visit.number)),
                ));
            }
            items.push(item(
                Phrase::PatientDetails,
                Action::AskDetails(visit.number),
            ));
            items.extend(visit_items(visit));
        }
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

    /// Whom a photograph could be of, the likeliest first.
    pub(super) fn owners(&self, number: u32) -> Vec<Item> {
        let Some((photo, now_in)) = self.day.photo(number) else {
            return vec![BACK];
        };
        let is_open_to = |visit: &&Visit| {
            [self.day.number, photo.day].contains(&visit.day)
                && now_in.is_none_or(|own| own.number != visit.number)
        };
        let mut visits: Vec<_> = self.day.all_visits().rev().filter(is_open_to).collect();
        let expected = self
            .sessions
            .expected(&self.day)
            .filter(|_| photo.day == self.day.number);
        let is_likely = |visit: &Visit| {
            Some(visit.number) == expected
                || photo.clues.id.as_ref().is_some_and(|id| visit.has_id(id))
                || visit.photos.iter().any(|other| other.is_same_eye(photo))
        };
        visits.sort_by_key(|visit| {
            (
                !is_likely(visit),
                !visit.held_by.contains(&number),
                visit.day != photo.day,
            )
        });
        let give_to = |visit: &&Visit| {
            correcting(Phrase::GiveTo, Correction::Move(number, Some(visit.number)))
        };
        let (likely, others) = visits.split_at(visits.partition_point(|visit| is_likely(visit)));
        let mut items = vec![CHOOSE];
        items.extend(likely.iter().map(give_to));
        items.push(item(
            Phrase::NewPatient,
            Action::Obey(Command::MoveToNew(number)),
        ));
        items.extend(others.iter().map(give_to));
        items.push(correcting(Phrase::NotKnown, Correction::Move(number, None)));
        items
    }

    /// The visits that could be the same patient's, the nearest first.
    pub(super) fn doubles(&self, number: u32) -> Vec<Item> {
        let day = self.day.visit(number).map(|visit| visit.day);
        let mut others: Vec<_> = (self.day.all_visits())
            .filter(|visit| Some(visit.day) == day && visit.number != number && !visit.is_blank())
            .map(|visit| visit.number)
            .collect();
        others.sort_by_key(|other| other.abs_diff(number));
        let merge = |into| {
            item(
                Phrase::SamePatient,
                Action::Obey(Command::Merge(number, into)),
            )
        };
        [CHOOSE]
            .into_iter()
            .chain(others.into_iter().map(merge))
            .collect()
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
    let referrals = [
        (Phrase::ReferAnyway, Some(Urgency::Routine)),
        (Phrase::ReferAnywayUrgent, Some(Urgency::Urgent)),
        (Phrase::UndoRefer, None),
    ];
    let mut items: Vec<_> = (referrals
        .into_iter()
        .filter(|(_, urgency)| *urgency != visit.refer_anyway))
    .map(|(phrase, urgency)| correcting(phrase, Correction::ReferAnyway(visit.number, urgency)))
    .collect();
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
    items.push(item(Phrase::Merge, Action::AskSame(visit.number)));
    items
}
