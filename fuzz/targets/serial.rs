//! Lines on the serial port, carried out by a station. A `#` line is a photograph arriving.
#![no_main]

mod common;

use std::time::Duration;

use fovea::readout::serial::{Request, Transcript};
use fovea::record::{Capture, Change, Day, Digest};
use fovea::station::{Arrival, Care, Effect, Event, Now, Rules, Station};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let rules = Rules {
        idle: Duration::from_secs(180),
        can_capture: true,
        has_second_opinion: true,
        seed: Digest::of(bytes),
        care: Care {
            acuity_limit: "6/12".parse().ok(),
            can_print: true,
            ..Care::default()
        },
    };
    let (mut station, mut transcript) = (
        Station::resume(rules, Day::default()),
        Transcript::default(),
    );
    let mut now = Now {
        uptime: Duration::ZERO,
        time: jiff::Timestamp::constant(1_780_401_600, 0)
            .to_zoned_datetime(jiff::tz::TimeZone::UTC),
        clock_set: false,
    };
    let mut photographs = 0;
    for line in bytes.split(|&byte| byte == b'\n') {
        now.uptime += Duration::from_secs(20);
        let event = match Request::parse(line) {
            Ok(Request::Command(name, command)) => Event::Serial(name, command),
            _ if line.starts_with(b"#") => photograph(line, &now),
            _ => Event::Drained,
        };
        let mut has_closed = false;
        for effect in station.handle(event, &now) {
            match effect {
                Effect::Send(line) => {
                    let sent = transcript.frame(&line);
                    assert!(
                        sent.bytes().all(|byte| (b' '..=b'~').contains(&byte)),
                        "{sent}"
                    );
                    assert_eq!(sent.matches(['$', '*']).count(), 2, "{sent}");
                }
                Effect::Store(changes) => changes.iter().for_each(|change| match change {
                    Change::AddPhoto { .. } => photographs += 1,
                    Change::CloseDay => has_closed = true,
                    _ => {}
                }),
                _ => {}
            }
        }
        let day = station.day();
        let in_visits: usize = day.all_visits().map(|visit| visit.photos.len()).sum();
        if has_closed {
            photographs = in_visits + day.waiting.len();
        }
        assert_eq!(
            in_visits + day.waiting.len(),
            photographs,
            "one is lost or doubled"
        );
    }
});

fn photograph(line: &[u8], now: &Now) -> Event {
    let decision = ["refer", "no_referral", "retake", "error"][line.len() % 4];
    let capture = Capture {
        content: Digest::of(line),
        extension: None,
        screening: common::screening("", decision),
        study: None,
        is_dicom: false,
        fingerprint: None,
        clues: Default::default(),
    };
    Event::Captured {
        capture: Box::new(capture),
        arrival: Some(Arrival::at(now.uptime)),
        twin: None,
    }
}
