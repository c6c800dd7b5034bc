//! The lines that the station reads.

use fovea_records::{Correction, Detail, Details};
use fovea_screening::Eye;
use fovea_screening::triage::Urgency;
use jiff::Timestamp;

use super::{checksum, hexadecimal, unescape};
use crate::command::{Button, Command, Refusal, StickTask};

/// What a line asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// A command for the station, with its name for the reply.
    Command(String, Command),
    /// Send the kept lines again from this number, or from the last photograph's result.
    Resend(Option<u32>),
    /// One of the station's own lines, echoed. A reply would echo for ever.
    Echo,
}

impl Request {
    /// Reads `$BODY*CRC`, or a bare `BODY` as a person types it.
    pub fn parse(line: &[u8]) -> Result<Self, Refusal> {
        if let [b'$', b'0'..=b'9', ..] = line {
            return Ok(Self::Echo);
        }
        let line = str::from_utf8(line).map_err(|_| Refusal::UnknownCommand)?;
        let body = unframe(line.trim()).ok_or(Refusal::BadChecksum)?;
        let (name, rest) = split_word(body);
        let name = name.to_ascii_uppercase();
        if name == "RESEND" {
            let first = (!rest.is_empty()).then(|| rest.parse()).transpose();
            return first.map(Self::Resend).map_err(|_| Refusal::BadArgument);
        }
        let command = command(&name, rest)
            .ok_or(Refusal::UnknownCommand)?
            .ok_or(Refusal::BadArgument)?;
        Ok(Self::Command(name, command))
    }
}

/// Either mark of a frame calls for the whole of it, so that noise cannot make a framed line a bare one.
fn unframe(line: &str) -> Option<&str> {
    if !line.contains(['$', '*']) {
        return Some(line);
    }
    let (body, sum) = line.strip_prefix('$')?.rsplit_once('*')?;
    (sum.len() == 4 && hexadecimal(sum)? == checksum(body.as_bytes())).then_some(body)
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_once(' ')
        .map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// `None` for an unknown name, and `Some(None)` for wrong arguments.
fn command(name: &str, rest: &str) -> Option<Option<Command>> {
    let bare = |command| rest.is_empty().then_some(command);
    let (first, second) = split_word(rest);
    let (only, number) = (rest.parse().ok(), first.parse().ok());
    let with_eye = number.zip(Eye::from_word(second));
    let correct = |correction: Option<Correction>| correction.map(Command::Correct);
    Some(match name {
        "NEXT" => bare(Command::Press(Button::Next)),
        "SELECT" => bare(Command::Press(Button::Select)),
        "UP" => bare(Command::Press(Button::Up)),
        "DOWN" => bare(Command::Press(Button::Down)),
        "CAPTURE" => bare(Command::Press(Button::Capture)),
        "OPINION" => bare(Command::Press(Button::Opinion)).or(only.map(Command::Opinion)),
        "ID" => unescape(rest).map(Command::Id),
        "NAME" => correct(
            number
                .zip(unescape(second))
                .map(|(visit, id)| Correction::Name(visit, id)),
        ),
        "DETAILS" => number.and_then(|visit| details(visit, second)),
        "PRINT" => only.map(Command::Print),
        "SHOW" => only.map(Command::Show),
        "EYE" => correct(with_eye.map(|(photo, eye)| Correction::Eye(photo, eye))),
        "ABSENT" | "PRESENT" => {
            correct(with_eye.map(|(visit, eye)| Correction::Absent(visit, eye, name == "ABSENT")))
        }
        "REFER" if second.eq_ignore_ascii_case("URGENT") => {
            correct(number.map(|visit| Correction::ReferAnyway(visit, Some(Urgency::Urgent))))
        }
        "REFER" | "UNREFER" => {
            let urgency = (name == "REFER").then_some(Urgency::Routine);
            correct(only.map(|visit| Correction::ReferAnyway(visit, urgency)))
        }
        "MERGE" => number
            .zip(second.parse().ok())
            .map(|(from, into)| Command::Merge(from, into)),
        "MOVE" if second.eq_ignore_ascii_case("NEW") => number.map(Command::MoveToNew),
        "MOVE" if second.eq_ignore_ascii_case("NONE") => {
            correct(number.map(|photo| Correction::Move(photo, None)))
        }
        "MOVE" => correct(
            number
                .zip(second.parse().ok())
                .map(|(photo, visit)| Correction::Move(photo, Some(visit))),
        ),
        "CLOSE" => bare(Command::CloseDay),
        "EXPORT" => bare(Command::Stick(StickTask::Export)),
        "BACKUP" => bare(Command::Stick(StickTask::Backup)),
        "PURGE" => bare(Command::Stick(StickTask::Purge)),
        "STATUS" => bare(Command::Status),
        "TIME" => time(rest),
        _ => return None,
    })
}

/// Reads `age=61 sex=f`. One bad field refuses them all.
fn details(visit: u32, fields: &str) -> Option<Command> {
    let (mut details, mut given) = (Details::default(), Vec::new());
    for field in fields.split_whitespace() {
        let (name, value) = field.split_once('=')?;
        let detail = Detail::named(name).filter(|detail| !given.contains(detail))?;
        details.set(detail, &unescape(value)?).ok()?;
        given.push(detail);
    }
    (!given.is_empty()).then_some(Command::Describe(visit, details, given))
}

fn time(text: &str) -> Option<Command> {
    if let Ok(seconds) = text.parse() {
        return Timestamp::from_second(seconds).ok().map(Command::SetTime);
    }
    // A date alone would be read as midnight.
    let local = || {
        text.parse()
            .ok()
            .filter(|_| text.contains(':'))
            .map(Command::SetLocalTime)
    };
    text.parse().ok().map(Command::SetTime).or_else(local)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Command, Refusal> {
        Request::parse(line.as_bytes()).map(|request| match request {
            Request::Command(_, command) => command,
            other => panic!("{other:?}"),
        })
    }

    #[test]
    fn commands_are_read_in_any_case_and_spacing() {
        let noon = "2026-06-02T12:00:00Z".parse().unwrap();
        for (line, command) in [
            (" next ", Command::Press(Button::Next)),
            ("id  A 7%2A", Command::Id("A 7*".into())),
            ("EYE 3  os", Command::Correct(Correction::Eye(3, Eye::Left))),
            (
                "PRESENT 2 RIGHT",
                Command::Correct(Correction::Absent(2, Eye::Right, false)),
            ),
            ("MOVE 3 new", Command::MoveToNew(3)),
            ("MOVE 3 4", Command::Correct(Correction::Move(3, Some(4)))),
            ("OPINION 9", Command::Opinion(9)),
            ("TIME 1780401600", Command::SetTime(noon)),
            ("TIME 2026-06-02T17:30:00+05:30", Command::SetTime(noon)),
            (
                "TIME 2026-06-02 12:00",
                Command::SetLocalTime(jiff::civil::datetime(2026, 6, 2, 12, 0, 0, 0)),
            ),
        ] {
            assert_eq!(parse(line), Ok(command), "{line}");
        }
    }

    #[test]
    fn each_refusal_names_its_cause() {
        for (line, refusal) in [
            ("JUMP", Refusal::UnknownCommand),
            ("$NEXT", Refusal::BadChecksum),
            ("$NEXT*0000", Refusal::BadChecksum),
            ("CLOSE now", Refusal::BadArgument),
            ("REFER 1 2", Refusal::BadArgument),
            ("EYE 3 middle", Refusal::BadArgument),
            ("DETAILS 1", Refusal::BadArgument),
            ("DETAILS 1 age=61 weight=70", Refusal::BadArgument),
            ("DETAILS 1 age=61 age=16", Refusal::BadArgument),
            ("DETAILS 1 acuity_left=0", Refusal::BadArgument),
            ("ID 100%", Refusal::BadArgument),
            ("TIME 2026-06-02", Refusal::BadArgument),
        ] {
            assert_eq!(parse(line), Err(refusal), "{line}");
        }
        assert_eq!(Request::parse(b"$7 WORKING*1234"), Ok(Request::Echo));
    }
}
