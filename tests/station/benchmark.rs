//! Measures the station with few records and with many: `cargo bench --bench station`.
//!
//! Any arguments are photographs to time in place of the sample.

#![allow(dead_code, reason = "the tests use the rest of the harness")]

mod harness;
mod pack;
mod photos;
mod retina;
mod wire;

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use fovea::Screening;
use fovea::record::{Capture, Change, Digest, Setup, Stamp, Store};

use harness::Camp;

const PHOTOS_A_VISIT: u32 = 4;
const PHOTOS_A_DAY: u32 = 800;
const STORED: [u32; 3] = [100, 10_000, 100_000];
const STARTS: usize = 21;
const SHOTS: usize = 35;
const IDLE: Duration = Duration::from_secs(10);

fn main() {
    let files = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with("--"));
    let mut jpegs: Vec<_> = files.map(|file| fs::read(file).unwrap()).collect();
    if jpegs.is_empty() {
        jpegs.push(photos::SAMPLE.into());
    }
    let screener = fovea::Screener::new(fovea::model::Pack::embedded().unwrap()).unwrap();
    let screening = screener
        .screen("a.jpg".as_ref(), photos::SAMPLE, fovea::Opinion::WhenUnsure)
        .screening;
    let mut camps = STORED.map(|stored| {
        let mut camp = Camp::new("");
        camp.arguments.clear();
        fill(&camp, stored, &screening);
        camp
    });
    rustix::fs::sync();
    println!(
        "| stored captures | {} |",
        STORED.map(|stored| stored.to_string()).join(" | ")
    );
    for format in ["csv", "jsonl", "html", "fhir", "dhis2"] {
        compare(&format!("export {format}, ms"), &mut camps, 3, |camp, _| {
            timed(|| _ = camp.succeeds(&["export", "--format", format, "--out", "/dev/null"]))
        });
    }
    compare("start-up, ms", &mut camps, STARTS, |camp, _| {
        camp.kill();
        timed(|| {
            camp.power_on();
            camp.wire.expect("HELLO");
            camp.wire.expect("STATUS");
        })
    });
    compare(
        "file closed to result shown, less screening, ms",
        &mut camps,
        SHOTS,
        |camp, shot| {
            camp.shoot(
                // One retina under two IDs would be a question.
                &format!("B{}_Retina_OD_{shot}.jpg", shot % jpegs.len()),
                &photos::unique(&jpegs[shot % jpegs.len()]),
            );
            let waited = timed(|| {
                let visit = &camp.wire.expect("RESULT").fields["visit"];
                camp.shows(&[&format!("#{visit} B{}", shot % jpegs.len())]);
            });
            let export = camp.succeeds(&["export", "--format", "jsonl", "--day", "last"]);
            // An urgent result would stay on the display in place of the next.
            let first: serde_json::Value =
                serde_json::from_str(export.lines().next().unwrap()).unwrap();
            camp.wire.ask(&format!("SHOW {}", first["record"]["visit"]));
            waited
                - serde_json::from_str::<Screening>(export.lines().last().unwrap())
                    .unwrap()
                    .ms
        },
    );
    compare("idle, % of a core", &mut camps, 1, |camp, _| {
        let before = processor_time(camp);
        std::thread::sleep(IDLE);
        100.0 * (processor_time(camp) - before).div_duration_f64(IDLE)
    });
    compare("peak memory, MiB", &mut camps, 1, |camp, _| {
        let status = fs::read_to_string(process(camp).join("status")).unwrap();
        let peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))
            .unwrap();
        peak.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
    });
}

/// Prints each camp's median and worst. The camps take turns, so that other load falls on all alike.
fn compare(
    what: &str,
    camps: &mut [Camp],
    rounds: usize,
    measure: impl Fn(&mut Camp, usize) -> f64,
) {
    let mut figures = vec![Vec::new(); camps.len()];
    for round in 0..rounds {
        camps
            .iter_mut()
            .zip(&mut figures)
            .for_each(|(camp, figures)| figures.push(measure(camp, round)));
    }
    let cells = figures.into_iter().map(|mut figures| {
        figures.sort_by(f64::total_cmp);
        match figures[..] {
            [only] => format!("{only:.2}"),
            _ => format!("{:.0} ({:.0})", figures[rounds / 2], figures[rounds - 1]),
        }
    });
    println!("| {what} | {} |", cells.collect::<Vec<_>>().join(" | "));
}

fn timed(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1000.0
}

fn process(camp: &Camp) -> PathBuf {
    format!("/proc/{}", camp.station.as_ref().unwrap().id()).into()
}

fn processor_time(camp: &Camp) -> Duration {
    let threads = fs::read_dir(process(camp).join("task")).unwrap();
    let stats =
        threads.map(|thread| fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap());
    stats
        .map(|stats| Duration::from_nanos(stats.split(' ').next().unwrap().parse().unwrap()))
        .sum()
}

/// Days of a usual camp, all closed but for the last 100 captures.
fn fill(camp: &Camp, captures: u32, screening: &Screening) {
    let mut store = Store::create(&camp.path("data"))
        .unwrap()
        .for_notes()
        .unwrap();
    let stamp = Stamp::new(&jiff::ZonedDateTime::now(), true);
    let setup = Setup {
        thresholds: "{}".into(),
        ..Setup::default()
    };
    let mut changes = Vec::new();
    for photo in 1..=captures {
        let (visit, content) = (
            photo.div_ceil(PHOTOS_A_VISIT),
            Digest::of(&photo.to_le_bytes()),
        );
        if photo % PHOTOS_A_VISIT == 1 {
            changes.push(Change::OpenVisit {
                visit,
                id: content.to_uuid(),
                patient: Some(format!("S{visit}")),
                study: None,
            });
        }
        let (screening, fingerprint) = (screening.clone(), Some(vec![0; 576]));
        let capture = Capture {
            content,
            extension: Some("jpg"),
            screening,
            study: None,
            is_dicom: false,
            fingerprint,
            clues: Default::default(),
        };
        changes.push(Change::AddPhoto {
            photo,
            visit: Some(visit),
            capture: Box::new(capture),
        });
        store.note_file(content, content).unwrap();
        if (captures - photo) % PHOTOS_A_DAY == 100 {
            changes.push(Change::CloseDay);
            store
                .apply(&std::mem::take(&mut changes), &stamp, &setup)
                .unwrap();
        }
    }
    store.apply(&changes, &stamp, &setup).unwrap();
}
