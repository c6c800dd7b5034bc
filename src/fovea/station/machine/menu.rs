//! Everything that three buttons can do: one item shows at a time, and Select chooses it.

use std::time::Duration;

use jiff::{Span, ToSpan};

use super::dialog::{Action, Dialog};
use super::items::{BACK, item};
use super::{Command, EARLIEST_YEAR, Page, Refusal, Transition};
use crate::readout::display::Phrase;

/// A scan that comes later than this after "Add ID" is the next patient's.
const TO_SCAN: Duration = Duration::from_secs(20);

pub(super) const CLOCK_FIELDS: [Phrase; 5] = [
    Phrase::SetYear,
    Phrase::SetMonth,
    Phrase::SetDay,
    Phrase::SetHour,
    Phrase::SetMinute,
];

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
            Self::AwaitId(..) => {}
        }
    }
}

impl Transition<'_> {
    pub(super) fn expire_dialog(&mut self) {
        (self.station.dialog).take_if(
            |dialog| matches!(dialog, Dialog::AwaitId(_, until) if *until < self.now.uptime),
        );
    }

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
            Some(Dialog::AwaitId(..)) => Action::Back,
            // The page is hidden, so the worker cannot tell whose menu this would be.
            None if station.is_working => Action::TurnTo(Page::Counts),
            None if let (None, Some(photo)) = station.shown() => Action::AskWhose(photo.number),
            None => {
                station.dialog = Some(Dialog::Menu(station.menu(), 0));
                return Ok(());
            }
        };
        self.station.dialog = match action {
            Action::Back => None,
            Action::Obey(command) => return self.obey(command),
            Action::TurnTo(page) => {
                self.turn_to(page);
                return Ok(());
            }
            Action::AskWhose(photo) => Some(Dialog::Menu(station.owners(photo), 0)),
            Action::AskSame(visit) => Some(Dialog::Menu(station.doubles(visit), 0)),
            Action::AskId(visit) => Some(Dialog::AwaitId(visit, self.now.uptime + TO_SCAN)),
            Action::Rename(visit, scanned) => return self.rename(visit, scanned),
            Action::AskDetails(visit) => Some(station.detail_list(visit, None)),
            Action::AskDetail(visit, detail) => Some(station.detail_values(visit, detail)),
            Action::AskYear(visit, from) => Some(station.years(visit, from)),
            Action::GiveDetail(visit, detail, details) => {
                // Passing over a value must not make the roster's the worker's own.
                if station.details_of(visit).get(detail) != details.get(detail) {
                    self.describe(visit, &details, &[detail])?;
                }
                Some(self.station.detail_list(visit, Some(detail)))
            }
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
